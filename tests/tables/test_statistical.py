"""The files of SPSS, Stata and Weka."""

import numpy as np
import pyreadstat
import pytest
from support import blobs, posteriors, write

SHARED = "--covariance", "shared"
PLAIN = blobs(80)
WITH_PAIN = PLAIN.assign(pain=np.arange(80) * 7 % 4)[["pain", "v0", "v1", "y"]]
WORDS = {0: "none", 1: "mild", 2: "bad", 3: "worst"}


def labelled_file(name, labels):
    if name.endswith(".dta"):
        WITH_PAIN.to_stata(name, write_index=False, value_labels={"pain": labels})
    else:
        pyreadstat.write_sav(WITH_PAIN, name, variable_value_labels={"pain": labels}, compress=name.endswith(".zsav"))
    return name


@pytest.mark.parametrize("name", ["t.dta", "t.sav", "t.zsav"])
@pytest.mark.parametrize("labels", [{0: "none", 3: "worst"}, WORDS | {2: "mild"}])
def test_a_scale_whose_values_lack_labels_of_their_own_is_numeric(cli, name, labels):
    assert cli.fit(labelled_file(name, labels), *SHARED) == cli.fit(write("t.csv", WITH_PAIN), *SHARED)


@pytest.mark.parametrize("name", ["t.dta", "t.sav"])
def test_a_fully_labelled_scale_is_text_unless_it_is_named_as_a_feature(cli, name):
    labelled_file(name, WORDS)
    as_words = write("words.csv", WITH_PAIN.assign(pain=WITH_PAIN.pain.map(WORDS)))
    as_numbers = write("numbers.csv", WITH_PAIN)
    for options, same in (([], as_words), (["--features", "pain,v0"], as_numbers)):
        assert cli.fit(name, *options) == cli.fit(same, *options)
        scores = cli.classify(cli.train(name, *options), name, "--keep", "pain")
        np.testing.assert_array_equal(posteriors(scores), posteriors(cli.classify("model.json", same)))
        assert set(scores.pain) == set(WORDS.values())


def arff_file(attribute, row):
    head = f"% a note\n@RELATION two blobs\n{attribute}\n@attribute v0 numeric\n@attribute\tv1\tINTEGER\n"
    lines = (row(i, f"{cells.v0},{cells.v1},{cells.y}") for i, cells in enumerate(PLAIN.itertuples()))
    return write("t.arff", head + "@attribute y {a, b} % the class\n@data\n" + "\n".join(lines))


@pytest.mark.parametrize(
    ("attribute", "row"),
    [
        ("@attribute 'my city' {Tromsø,'New York'}", lambda i, cells: ("Tromsø", "'New York'")[i > 5] + f",{cells}"),
        ("@attribute name string", lambda i, cells: f"'n {i}',{cells}"),
        ('@attribute day date "yyyy-MM-dd"', lambda i, cells: f"2020-01-0{i % 9 + 1},{cells}"),
        ("@attribute region {1,2,3}", lambda i, cells: f"{i % 3 + 1},{cells}"),
        ("", lambda i, cells: cells.replace(",", ", ") if i > 5 else cells),
        ("", lambda i, cells: "{{0 {},1 {},2 {}}}".format(*cells.split(",")).replace(",2 a", "")),
    ],
)
def test_valid_arff_gives_the_model_of_the_plain_table(cli, attribute, row):
    assert cli.fit(arff_file(attribute, row), *SHARED) == cli.fit(write("t.csv", PLAIN), *SHARED)


def test_nominal_codes_are_levels(cli):
    data = arff_file("@attribute region {1,2,3}", lambda i, cells: f"{i % 3 + 1 if i else '?'},{cells}")
    assert cli.fit(data, "--features", "region,v0")["categories"] == {"region": ["1", "2", "3"]}


@pytest.mark.parametrize(("extra", "naming"), [(",7,7", "too many cells"), (",{10}", "weight"), ("c", "declare")])
def test_nothing_in_an_arff_row_is_dropped(cli, extra, naming):
    cli.refuses("train", arff_file("", lambda i, cells: cells + extra * (i == 4)), naming=["line 12", naming])


def test_a_long_list_of_levels_with_a_fault_is_refused_at_once(cli):
    levels = ",".join(f"level{i}" for i in range(60))
    cli.refuses("train", arff_file(f"@attribute c {{{levels},New York}}", lambda i, cells: cells), naming=["line 3"])


@pytest.mark.parametrize("name", ["t.dta", "t.sav"])
@pytest.mark.parametrize("code", ["3", "Worst"])
def test_a_labelled_value_is_missing_by_its_number_or_by_its_label(cli, name, code):
    labelled_file(name, WORDS)
    assert cli.fit(name, "--na-values", code, "--categorical", "pain")["categories"]["pain"] == ["bad", "mild", "none"]
    model = cli.fit(name, "--na-values", code, "--features", "pain,v0", *SHARED)
    assert sum(entry["count"] for entry in model["classes"]) == 60
