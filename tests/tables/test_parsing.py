"""Seeded random tables, whole and damaged, as they stand and rewritten for the parser."""

import csv
import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import LOANS, write

from bayescli.errors import BayesError
from bayescli.options import ReadOptions
from bayescli.rows.context import Context
from bayescli.rows.sources import opened
from bayescli.tables.table import Request
from bayescli.tables.text import cutting
from bayescli.tables.text import table as text_table
from bayescli.tables.text.layout import Layout
from bayescli.tables.text.table import TextTable


@pytest.fixture
def small_head(monkeypatch):
    """Read no further than the layout needs, so that the rest of a small file is cut into blocks."""
    monkeypatch.setattr(cutting, "HEAD_BYTES", 64)


NOTES = ["", "plain", 'say "hi"', "two\nlines", "a,b;c|d\te", '"', "1,2\n3,4\n", "naïve 名", "007", "x\r\ny"]


def random_table(random):
    """A table's text in a random layout, its numbers and notes, and the line on which each row starts."""
    delimiter, end = random.choice([",", ";", "\t", "|"]), random.choice(["\n", "\r\n"])
    decimal = random.choice([".", ","]) if delimiter != "," else "."
    x = random.normal(0, 100, (200, random.integers(2, 5))).round(2)
    x[random.random(len(x)) < random.choice([0, 0.1]), 1] = np.nan
    notes, place = random.choice(NOTES[: random.choice([2, 10])], len(x)).tolist(), random.integers(x.shape[1] + 1)
    text = io.StringIO(newline="")
    text.write(random.choice(["", "\ufeff", f"A title{end}{end}", f"# a comment{end}"]))
    writer = csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=int(random.integers(2)))
    names, lines = [f"f{j}" for j in range(x.shape[1])], []
    writer.writerow([*names[:place], "note", *names[place:]])
    for i, (row, note) in enumerate(zip(x, notes, strict=True)):
        if random.random() < 0.02:
            text.write(random.choice(["", delimiter * len(names), " "]) + end)
        lines.append(text.getvalue().count("\n") + 1)
        cells = [random.choice(["", "NA"]) if np.isnan(v) else str(v).replace(".", decimal) for v in row]
        if note == "plain" and i % 2:
            notes[i] = '5" pipe'
            text.write(delimiter.join([*cells[:place], notes[i], *cells[place:]]) + end)
        else:
            writer.writerow([*cells[:place], note, *cells[place:]])
    return text.getvalue(), names, x, notes, lines


@pytest.fixture(params=[True, False], ids=["as it stands", "rewritten"])
def parser(request, monkeypatch):
    monkeypatch.setattr(Layout, "is_plain", request.param)


@pytest.mark.parametrize("size", [50, 900, 1 << 20])
@pytest.mark.parametrize("seed", range(12))
def test_random_layouts_read_back_equal(seed, size, block_size, small_head, parser):
    block_size(size)
    text, names, x, notes, lines = random_table(np.random.default_rng(seed))
    with opened(write("t.csv", text), (), Context()) as table:
        blocks = [part.read() for part in table.blocks(Request(table.find(names), (), table.find(["note"])), 10**6)]
    assert (len(blocks) > 1) == (size < 1000)
    np.testing.assert_array_equal(np.concatenate([block.x for block in blocks]), x)
    assert [note or "" for block in blocks for note in block.carried[0]] == notes
    assert [block.locate(row) for block in blocks for row in range(len(block.x))] == [f"line {n}" for n in lines]


@pytest.mark.parametrize("size", [300, 1 << 20])
@pytest.mark.parametrize(
    ("row", "naming"),
    [
        ("1,2,a", "column 'note'"),
        ("1,2,a,b,c", "'c'"),
        ("1,2 kg,a,b", "column 'v'"),
        ("1,-inf,a,b", "infinite"),
        ('1,2,a,"open', "quote"),
        ("1,2,a,\udcff", "--encoding"),
    ],
)
def test_a_fault_is_placed_after_quoted_line_breaks(cli, row, naming, size, block_size, small_head, parser):
    block_size(size)
    rows = [f'{i % 7}.5,{i % 5},{"ab"[i % 2]},"two\nlines"\n' for i in range(400)]
    text = "u,v,y,note\n" + "".join(rows[:300]) + row + "\n" + "".join(rows[300:])
    model = cli.train(write("good.csv", "u,v,y,note\n" + "".join(rows)), "-l", "y", "--covariance", "full")
    data = write("t.csv", text.encode(errors="surrogateescape"))
    for command in (["train", data, "-l", "y"], ["classify", model, data]):
        cli.refuses(*command, naming=["t.csv, line 602", naming])


def damaged(content, random):
    content = bytearray(content)
    for _ in range(random.integers(1, 4)):
        at = int(random.integers(len(content)) * random.choice([0.05, 1]))
        pieces = [
            b"",
            b",",
            b'"',
            b"\n",
            b"\r",
            b";",
            b" ",
            b"#",
            b"\0",
            b"\xff",
            b"e999",
            b"-",
            b"[",
            b"}",
            b"null",
            b"0",
        ]
        content[at : at + random.choice([0, 1, 3, 40])] = pieces[random.integers(len(pieces))]
    return bytes(content)


@pytest.mark.parametrize("seed", range(4))
def test_random_damage_gives_a_result_or_a_clear_error(cli, seed):
    random = np.random.default_rng(seed)
    table = b"".join(LOANS.read_bytes().splitlines(keepends=True)[:60])
    model = cli.train(write("good.csv", table), "--costs", "default:repaid=5")
    cli("accumulate", "good.csv", "-o", "moments.json")
    statuses = set()
    for _ in range(15):
        write("t.csv", damaged(table, random))
        write("m.json", damaged(Path(model).read_bytes(), random))
        write("s.json", damaged(Path("moments.json").read_bytes(), random))
        train = ["--covariance", "full", "-q"]
        for command in (
            ["train", "t.csv", *train],
            ["classify", model, "t.csv"],
            ["error-rate", "m.json"],
            ["train", "s.json", *train],
        ):
            outcome = cli(*command, status=(0, 1))
            assert outcome.status == 0 or outcome.err.splitlines()[-1].startswith("error: ")
            statuses.add(outcome.status)
    assert statuses == {0, 1}


def what_is_read(path, delimiter):
    """The line, the numbers and the other cells of each row, or else the error."""
    try:
        with opened(path, (), Context(ReadOptions.of({"delimiter": delimiter}))) as table:
            numbers = table.find(["income", "debt_ratio"])
            others = [j for j in range(len(table.columns)) if j not in numbers]
            blocks = [pending.read() for pending in table.blocks(Request(numbers, (), others), 10**6)]
    except BayesError as error:
        return str(error)
    return [
        (block.locate(i), np.nan_to_num(block.x[i], nan=-1).tolist(), [cells[i] or "" for cells in block.carried])
        for block in blocks
        for i in range(len(block.x))
    ]


ODD_LAYOUTS = ["padded", "padded and quoted", "aligned", "aligned and quoted", "stray quotes", "padded, stray quotes"]


def loans_saved_as(form):
    frame = pd.read_csv(LOANS, dtype=str, nrows=60)
    quoted = frame.assign(note=['say "hi"', "a, b", "", "two  spaces"] * 15, site="north")
    stray = frame.assign(note=["5~ pipe", "a, b"] * 30)
    return {
        "plain": frame.to_csv(index=False),
        "padded": frame.to_csv(index=False).replace(",", " ,  "),
        "padded and quoted": quoted.to_csv(index=False, sep=";").replace(";", " ; "),
        "aligned": frame.to_string(index=False),
        "aligned and quoted": quoted.to_csv(index=False, sep="\t", quoting=csv.QUOTE_ALL).replace("\t", " \t "),
        "stray quotes": stray.to_csv(index=False).replace("~", '"'),
        "padded, stray quotes": stray.to_csv(index=False).replace("~", '"').replace(",", " , "),
    }[form].encode()


@pytest.mark.parametrize("form", ["plain", *ODD_LAYOUTS])
def test_a_chunk_that_is_not_audited_gives_the_cells_errors_and_lines_of_one_that_is(form, random, monkeypatch):
    table = loans_saved_as(form)
    delimiter = "space" if form.startswith("aligned") else None
    kinds = set()
    for content in [table, *(damaged(table, random) for _ in range(40))]:
        unaudited = what_is_read(write("t.csv", content), delimiter)
        with monkeypatch.context() as patch:
            patch.setattr(text_table, "parse_quickly", lambda *_: None)
            assert unaudited == what_is_read("t.csv", delimiter), content
        kinds.add(type(unaudited))
    assert kinds == {str, list}


@pytest.mark.parametrize("form", ODD_LAYOUTS)
def test_an_odd_layout_needs_no_audit(form, monkeypatch):
    delimiter = "space" if form.startswith("aligned") else None
    monkeypatch.setattr(text_table, "audit", lambda *_: pytest.fail("audited"))
    assert len(what_is_read(write("t.csv", loans_saved_as(form)), delimiter)) == 60


def test_a_spelling_of_missing_cells_that_the_parser_has_learned_changes_no_number(block_size, monkeypatch):
    block_size(2000)
    frame = pd.read_csv(LOANS)
    frame.loc[::7, "income"] = np.nan
    data = write("t.csv", frame.to_csv(index=False, na_rep="NA"))
    learned = what_is_read(data, None)
    monkeypatch.setattr(TextTable, "_saw_missing", lambda *_: None)
    assert learned == what_is_read(data, None)
    assert [numbers[0] for _, numbers, _ in learned] == frame.income.fillna(-1).tolist()


def test_counting_a_byte_in_slices_agrees_with_counting_it_at_once(random):
    data = random.bytes(700_001)
    assert cutting.count_byte(data, b"\n") == data.count(b"\n")
