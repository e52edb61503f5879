"""A look at the first rows of the columns whose use the options leave open, and the guess at the label."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from bayescli.arrays import Array
from bayescli.checks.identifiers import are_whole, is_named_like_an_identifier, words_of
from bayescli.errors import DataError, Listener
from bayescli.names import counted, listed
from bayescli.tables.frame import Coded
from bayescli.tables.table import Head, Table
from bayescli.tables.text.header import LABEL_NAMES

_PLAINLY_LABELS = {"class", "label", "target"}
_ALSO_OF_MEASUREMENTS = {"y", "target", "outcome"}
_NAME_IT = "Name the label with `label`."

EXAMINED_COLUMNS = 2000  # of a wider table, so that the guess stays quick
SUGGESTED_COLUMNS = 6
ROWS_TO_SEE_REPEATS = 6  # in fewer rows, even a label may seldom repeat
FEW_WORDS = 5  # a column with no more different words may be a label, however seldom they repeat
FEW_FRACTIONS = 10  # likewise for numbers with fractions
FEW_SCORES = 10  # as many as the digits
FEW_WHOLE_NUMBERS = 30  # more whole numbers are a measurement,
ROWS_PER_NUMBERED_CLASS = 100  # unless each has this many rows


@dataclass(frozen=True, eq=False)
class SurveyedColumn:
    table: Table
    head: Head
    position: int
    values: Array  # NaN where a cell is no number
    is_text: bool
    is_empty: bool
    has_words: bool
    is_whole: bool  # whether none of its numbers has a fraction

    @property
    def name(self) -> str:
        """Its name in the header, which may be empty."""
        return self.table.columns[self.position]

    @property
    def title(self) -> str:
        return self.table.titles[self.position]

    @cached_property
    def numbers(self) -> Array:
        return self.values[~np.isnan(self.values)]

    @cached_property
    def levels(self) -> Coded:
        return self.table.spelling.levels(self.head.cells(self.position))


def survey(table: Table, positions: Sequence[int]) -> list[SurveyedColumn]:
    """Look at the first rows of those columns. One that starts empty is followed further."""
    columns = {column.position: column for column in _surveyed(table, positions)}
    empty = [j for j, column in columns.items() if column.is_empty]
    columns |= {column.position: column for column in _surveyed(table, empty, long=True) if not column.is_empty}
    return list(columns.values())


def _surveyed(table: Table, positions: Sequence[int], long: bool = False) -> list[SurveyedColumn]:
    if not positions:
        return []
    head = table.head(positions, long)
    kinds = head.is_text.tolist(), head.is_empty.tolist(), head.has_words.tolist(), are_whole(head.values).tolist()
    return list(map(partial(SurveyedColumn, table, head), positions, head.values.T, *kinds, strict=True))


def guess_label(table: Table, columns: Sequence[SurveyedColumn], listener: Listener) -> int:
    """Return the position of the last column, if nothing speaks against it."""
    # A column with no name and no cells is an accident of saving; one with a name was meant as the label.
    columns = [column for column in columns if column.name or not column.is_empty]
    if not columns:
        raise DataError(f"{table.name} has no column left for the label.", _NAME_IT)
    *others, last = columns
    called_label = [column.title for column in others if column.name.casefold() in _PLAINLY_LABELS]
    if objection := _objection(last) or _objection_beside(last, others):
        fact = f"{table.name}: the last column, '{last.title}', {objection}, so it was not taken as the label."
        categories = [column for column in others if column.is_text or _is_binary(column)]
        if candidates := called_label or _likely(categories) or _likely(others[:EXAMINED_COLUMNS]):
            fact += f" The label may be {listed(candidates, SUGGESTED_COLUMNS)}."
        raise DataError(fact, _NAME_IT)
    if called_label and last.name.casefold() not in _PLAINLY_LABELS:
        fact = f"{table.name}: the label may be '{called_label[0]}', or the last column, '{last.title}'."
        raise DataError(fact, _NAME_IT)
    if last.name.casefold() not in LABEL_NAMES:
        # Beside a label of words, columns of 0 and 1 are just features.
        alike = [c for c in others[:EXAMINED_COLUMNS] if c.is_text or (not last.is_text and _is_binary(c))]
        if rivals := _likely(alike):
            fact = f"The label was taken to be the last column, '{last.title}'"
            listener.warn(f"{fact}; {listed(rivals, SUGGESTED_COLUMNS)} would also do.", "Name it with `label`.")
    return last.position


def _is_binary(column: SurveyedColumn) -> bool:
    return column.is_whole and len(column.numbers) > 0 and column.numbers.min() == 0 and column.numbers.max() == 1


def _likely(columns: Sequence[SurveyedColumn]) -> list[str]:
    return [column.title for column in columns if not _objection(column) and _classes_and_rows(column)[0] > 1]


def _classes_and_rows(column: SurveyedColumn) -> tuple[int, int]:
    if column.is_text or not len(column.numbers):
        labels = column.table.spelling.labels(column.head.cells(column.position))
        return len(labels.names), int(labels.counts.sum())
    return len(set(column.numbers.tolist())), len(column.numbers)


def _objection(column: SurveyedColumn) -> str | None:
    """Return what speaks against a column as the label."""
    classes, rows = _classes_and_rows(column)
    if rows == 0:
        return "is empty" if len(column.values) else None
    if words_of(column.name) in LABEL_NAMES - _ALSO_OF_MEASUREMENTS and classes < rows:
        return None
    kind = _other_kind(column, classes, rows)
    return kind and _looks_like(kind, classes, rows)


def _objection_beside(last: SurveyedColumn, others: Sequence[SurveyedColumn]) -> str | None:
    """Many whole numbers may be numbered classes, but not if a plainer label stands beside them."""
    classes, rows = _classes_and_rows(last)
    if last.is_text or classes <= FEW_SCORES or words_of(last.name) in LABEL_NAMES - _ALSO_OF_MEASUREMENTS:
        return None
    plain = [c for c in others[:EXAMINED_COLUMNS] if _is_binary(c) or (c.is_text and len(c.levels.names) <= FEW_WORDS)]
    return _looks_like("a score", classes, rows) if _likely(plain) else None


def _looks_like(kind: str, classes: int, rows: int) -> str:
    return f"looks like {kind} ({counted(classes, 'distinct value')} in {counted(rows, 'row')})"


def _other_kind(column: SurveyedColumn, classes: int, rows: int) -> str | None:
    is_mostly_distinct = 2 * classes > rows
    seldom_repeats = is_mostly_distinct and rows >= ROWS_TO_SEE_REPEATS
    if column.name and is_named_like_an_identifier(column.name) and (classes > FEW_WHOLE_NUMBERS or seldom_repeats):
        return "an identifier"
    if column.is_text:
        return "an identifier" if seldom_repeats and classes > FEW_WORDS else None
    if column.is_whole:
        is_measurement = seldom_repeats or (classes > FEW_WHOLE_NUMBERS and rows < ROWS_PER_NUMBERED_CLASS * classes)
    else:
        is_measurement = is_mostly_distinct or classes > FEW_FRACTIONS
    return "a measurement" if is_measurement else None
