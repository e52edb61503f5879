"""Taking the last column for the label, unless it looks like something else."""

from __future__ import annotations

from collections.abc import Sequence

from bayescli.errors import DataError, Listener
from bayescli.jobs.columns.identifiers import is_named_like_one, words_of
from bayescli.jobs.columns.survey import Column
from bayescli.names import counted, listed
from bayescli.tables.table import Table
from bayescli.tables.text.header import LABEL_NAMES

_PLAINLY_LABELS = {"class", "label", "target"}
_ALSO_OF_MEASUREMENTS = {"y", "target", "outcome"}
_NAME_IT = "Name the label with `label`."


def guess_label(table: Table, columns: Sequence[Column], listener: Listener) -> int:
    # A column with no name and no cells is an accident of saving; one with a name was meant as the label.
    columns = [column for column in columns if column.name or not column.is_empty]
    if not columns:
        raise DataError(f"{table.name} has no column left for the label.", _NAME_IT)
    *others, last = columns
    called_so = [column.title for column in others if column.name.casefold() in _PLAINLY_LABELS]
    if objection := _objection(last)[0]:
        candidates = called_so or _likely([c for c in others if c.is_text or _is_binary(c)]) or _likely(others[:2000])
        advice = f" The label may be {listed(candidates, 6)}." if candidates else ""
        fact = f"{table.name}: the last column, '{last.title}', {objection}, so it was not taken as the label.{advice}"
        raise DataError(fact, _NAME_IT)
    if called_so and last.name.casefold() not in _PLAINLY_LABELS:
        raise DataError(
            f"{table.name}: the label may be '{called_so[0]}', or the last column, '{last.title}'.", _NAME_IT
        )
    if last.name.casefold() not in LABEL_NAMES:
        # Beside a label of words, columns of 0 and 1 are just features.
        rivals = _likely([c for c in others[:2000] if c.is_text or (not last.is_text and _is_binary(c))])
        if rivals:
            fact = f"The label was taken to be the last column, '{last.title}'; {listed(rivals, 6)} would also do."
            listener.warn(fact, "Name it with `label`.")
    return last.position


def _is_binary(column: Column) -> bool:
    return column.is_whole and len(column.numbers) > 0 and column.numbers.min() == 0 and column.numbers.max() == 1


def _likely(columns: Sequence[Column]) -> list[str]:
    verdicts = ((column.title, *_objection(column)) for column in columns)
    return [title for title, objection, classes in verdicts if objection is None and classes > 1]


def _objection(column: Column) -> tuple[str | None, int]:
    """What speaks against a column as the label, and its number of classes."""
    if column.is_text or not len(column.numbers):
        labels = column.table.spelling.labels(column.head.cells(column.position))
        classes, rows = len(labels.names), int(labels.counts.sum())
    else:
        classes, rows = len(set(column.numbers.tolist())), len(column.numbers)
    if rows == 0:
        return ("is empty" if len(column.values) else None), 0
    if words_of(column.name) in LABEL_NAMES - _ALSO_OF_MEASUREMENTS and classes < rows:
        return None, classes

    seldom_repeated = 2 * classes > rows and rows >= 6
    kind = None
    if column.name and is_named_like_one(column.name) and (classes > 30 or seldom_repeated):
        kind = "an identifier"
    elif column.is_text:
        kind = "an identifier" if seldom_repeated and classes > 5 else None
    elif not column.is_whole:
        kind = "a measurement" if classes > 10 or 2 * classes > rows else None
    elif seldom_repeated or (classes > 30 and rows < 100 * classes):
        kind = "a measurement"
    detail = f"{counted(classes, 'distinct value')} in {counted(rows, 'row')}"
    return (f"looks like {kind} ({detail})" if kind else None), classes
