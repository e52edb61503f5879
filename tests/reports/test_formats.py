"""Which format an output gets."""

import pytest

from bayescli.errors import OptionError
from bayescli.options import PlotOptions
from bayescli.reports.data.formats import as_csv, report_format, scores_format, scores_name


@pytest.mark.parametrize(
    ("chosen", "path", "of_report", "of_scores"),
    [
        (None, None, "table", "csv"),
        (None, "out.txt", "table", "csv"),
        (None, "out.CSV.gz", "csv", "csv"),
        (None, "out.json", "json", "json"),
        (None, "out.tsv", "tsv", "tsv"),
        ("csv", "out.tsv", "tsv", "tsv"),
        ("json", "out.tsv", "json", "json"),
        ("table", "out.csv", "table", "table"),
    ],
)
def test_the_choice_comes_before_the_extension(chosen, path, of_report, of_scores):
    assert report_format(chosen, path) == of_report
    assert scores_format(chosen, path) == of_scores


def test_parquet_and_pictures_go_by_the_extension():
    assert scores_format(None, "out.parquet") == "parquet"
    assert PlotOptions(plot="out.PNG").plot == "out.PNG"
    with pytest.raises(OptionError, match="picture format"):
        PlotOptions(plot="out.png.gz")


@pytest.mark.parametrize(
    ("choose", "chosen", "path"),
    [
        (report_format, None, "out.png"),
        (report_format, "csv", "out.parquet"),
        (scores_format, None, "out.xlsx"),
        (scores_format, None, "out.zip"),
        (scores_format, None, "out.parquet.gz"),
        (scores_format, "csv", "out.parquet"),
        (scores_format, "table", "out.parquet"),
    ],
)
def test_a_name_that_would_mislead_is_refused(choose, chosen, path):
    with pytest.raises(OptionError, match=path):
        choose(chosen, path)


@pytest.mark.parametrize(
    ("chosen", "name", "expected"),
    [
        (None, "in.parquet", "in.parquet"),
        (None, "in.xlsx", "in.csv"),
        ("csv", "in.tsv", "in.tsv"),
        ("csv", "in.jsonl.gz", "in.csv.gz"),
        ("json", "in.2024.csv", "in.2024.jsonl"),
    ],
)
def test_scores_keep_the_name_of_their_input_unless_it_misleads(chosen, name, expected):
    assert scores_name(chosen, name) == expected


def test_whole_numbers_have_no_decimals_in_csv():
    assert as_csv([[1.0, -20.0, 1.05, 1e22, float("nan"), None, "1.0"]]) == b"1,-20,1.05,1e+22,,,1.0\n"
