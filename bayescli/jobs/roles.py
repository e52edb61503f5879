"""Choosing the label and the features, from the options and the first block of the first table."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from bayescli.core.arrays import Array
from bayescli.core.limits import check_size
from bayescli.core.names import Directory, Names, counted, listed
from bayescli.core.summary import Roles, Summary
from bayescli.errors import DataError, Notice, OptionError
from bayescli.files.layout import LABEL_NAMES
from bayescli.files.table import Column, Table
from bayescli.jobs.workers import Workers

_IDENTIFIER = re.compile(
    r"|index|idx|row ?names?|rowid|uuid|guid|identifier|unnamed \d+|index level \d+|id( .*)?|.* (id|identifier)"
    r"|(sample|row|record|case|patient|subject|participant|respondent|customer|client|account|user|serial|order"
    r"|observation|obs|specimen|passenger|student|employee|item|line)( ?id|( code)? (number|no|num|nr|index|code))"
)
_IDENTIFIER_IF_WHOLE = re.compile(r"no|nr|row|obs|key|pk|sn|s no|sr no|sl no")  # NO is also nitric oxide
TEXT = "text"


@dataclass(frozen=True)
class ColumnOptions:
    label: str | None = None
    features: Names = ()
    ignore: Names = ()
    categorical: Names = ()
    weights: str | None = None

    def __post_init__(self) -> None:
        uses: dict[str, str] = {}
        claims = {"label": [self.label], "weights": [self.weights], "ignore": self.ignore}
        for use, names in (claims | {"features": [*self.features, *self.categorical]}).items():
            for name in filter(None, names):
                if uses.setdefault(name, use) != use:
                    raise OptionError(f"The column '{name}' is named for two uses: {uses[name]} and {use}.")

    @property
    def names(self) -> Names:
        return tuple(filter(None, (self.label, self.weights, *self.features, *self.ignore, *self.categorical)))


def choose_roles(table: Table, options: ColumnOptions, workers: Workers) -> Roles:
    features, ignored, categorical = (
        list(dict.fromkeys(table.find(names))) for names in (options.features, options.ignore, options.categorical)
    )
    weights = table.find([options.weights]) if options.weights else []
    table.find(list(dict.fromkeys(options.names)))
    claimed = {*features, *ignored, *categorical, *weights}
    free = [j for j in range(len(table.columns)) if j not in claimed]
    check_size(0, len(features) or len(free) - 1)
    columns, numbers = _survey(table, free, table.find([options.label])[0] if options.label else None, bool(features))
    label = table.find([options.label])[0] if options.label else _guess_label(table, columns, numbers, workers)

    left_out, idle = {table.columns[j]: "ignored" for j in ignored}, {}
    numeric = [j for j in features if j not in categorical]
    for j in free:
        name, values = table.columns[j], numbers[j]
        if j == label:
            continue
        reason = "not among the features given" if features else _objection(name, values)
        if reason is None:
            numeric.append(j)
            continue
        left_out[name or f"column {j + 1}"] = reason
        if values is not None and reason in ("empty", "constant") and len(table.directory.matches(name)) == 1:
            idle[name] = float(np.fmax.reduce(values, initial=np.nan))
    if not len(columns[label]):
        numeric, left_out, idle = (
            [j for j in numeric + free if j != label and not _is_identifier(table.columns[j])],
            {},
            {},
        )
    if not numeric and not categorical:
        reasons = "; ".join(f"'{name}' is {reason}" for name, reason in list(left_out.items())[:8])
        raise DataError(
            f"{table.name} has no numeric column to learn from ({reasons or 'it has only the label'}).",
            "Check `delimiter` and `decimal`, or name columns with `features` or `categorical`.",
        )
    return Roles(
        table.columns[label],
        tuple(table.columns[j] for j in numeric),
        tuple(table.columns[j] for j in categorical),
        table.columns[weights[0]] if weights else None,
        label_guessed=not options.label,
        features_named=bool(features),
        left_out=left_out,
        idle=idle,
    )


def _survey(
    table: Table, free: list[int], label: int | None, features_named: bool
) -> tuple[list[Column], dict[int, Array | None]]:
    """The first block's columns, and the free ones as numbers. A glance will do if more rows could change nothing."""

    def settled(j: int, column: Column, values: Array | None) -> bool:
        if label is None and j == free[-1]:
            return values is None and _label_kind(table, j, column, values)[0] is None
        if j == label or features_named or _is_identifier(table.columns[j]):
            return True
        return values is not None and _objection(table.columns[j], values) is None and not _may_be_counter(values)

    for glance in (True, False):
        columns = table.preview(glance)
        numbers = {j: table.as_numbers(columns[j]) for j in free}
        if len(columns[0]) and all(settled(j, columns[j], values) for j, values in numbers.items()):
            break
    return columns, numbers


def narrowed(summary: Summary, options: ColumnOptions, source: str) -> Summary:
    """Moments under the column options, which can leave features out of them but add nothing."""
    roles = summary.roles
    columns = (*roles.numeric, *roles.categorical)
    held = Directory(columns)
    again = "Run accumulate again with the same options."
    for use, given, stored in (("label", options.label, roles.label), ("weights", options.weights, roles.weights)):
        if given and not Directory([stored or ""]).matches(given):
            raise DataError(f"{source} was not accumulated with '{given}' as the {use}.", again)
    absent = [name for name in options.features if not held.matches(name)]
    absent += [name for name in options.categorical if not Directory(roles.categorical).matches(name)]
    absent += [name for name in options.ignore if not held.matches(name) + Directory([*roles.left_out]).matches(name)]
    if absent:
        raise DataError(f"{source} has no such feature as {listed(absent)}; it has {listed(columns, 30)}.", again)

    named = [columns[held.matches(name)[0]] for name in (*options.features, *options.categorical)]
    ignored = {columns[j] for name in options.ignore for j in held.matches(name)}
    kept = [name for name in dict.fromkeys(named if options.features else columns) if name not in ignored]
    dropped = set(columns).difference(kept)
    if with_holes := sorted(dropped.intersection(summary.skipped.by_column)):
        raise DataError(f"{source} lacks the rows that had holes in {listed(with_holes)}.", again)
    return summary.arranged(
        replace(
            roles,
            numeric=tuple(name for name in kept if name not in roles.categorical),
            categorical=tuple(name for name in kept if name in roles.categorical),
            label_guessed=roles.label_guessed and not options.label,
            features_named=roles.features_named or bool(options.features),
            left_out={**roles.left_out, **{name: "ignored" for name in columns if name in dropped}},
        )
    )


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def _is_identifier(name: str) -> bool:
    words = _words(name)
    return bool(_IDENTIFIER.fullmatch(words)) and (bool(words) or name in ("", "#"))


def _objection(name: str, values: Array | None) -> str | None:
    """Why a column is no feature. One that is merely constant so far is kept, and judged at the end."""
    if _is_identifier(name):
        return "named like an identifier" if name else "unnamed, like an index"
    if values is None:
        return TEXT
    holes = np.isnan(values)
    known = values[~holes] if holes.any() else values
    if not len(known):
        return "empty"
    if holes.any() and known.min() == known.max():
        return "constant"  # now, or its holes would cost rows for nothing
    if _IDENTIFIER_IF_WHOLE.fullmatch(_words(name)) and not (known % 1).any():
        return "named like an identifier"
    if _may_be_counter(known) and (known[0] in (0, 1) or (np.diff(known) == 1).all()) and known[-1] - known[0] >= 19:
        return "a counter, like an identifier"
    return None


def _may_be_counter(values: Array) -> bool:
    """Whole numbers that never fall, nor rise by more than 1; or a constant."""
    known = values[~np.isnan(values)]
    steps = np.diff(known)
    return bool(((steps == 0) | (steps == 1)).all()) and not (steps.any() and known[0] % 1)


def _guess_label(table: Table, columns: list[Column], numbers: dict[int, Array | None], workers: Workers) -> int:
    candidates = [j for j, values in numbers.items() if values is None or not np.isnan(values).all()] or list(numbers)
    if not candidates:
        raise DataError(f"{table.name} has no column left for the label.", "Name one with `label`.")
    # A column with no name and no cells is an accident of saving; one with a name was meant as the label.
    last = max(j for j in numbers if table.columns[j] or j in candidates)

    def likely(among: list[int]) -> list[str]:
        kinds = {j: _label_kind(table, j, columns[j], numbers[j]) for j in among if j != last}
        return [table.columns[j] for j, (objection, classes) in kinds.items() if objection is None and classes > 1]

    texts = [j for j in candidates if numbers[j] is None]
    objection, _ = _label_kind(table, last, columns[last], numbers[last])
    if objection:
        others = likely(texts) or likely(candidates[:2000])
        advice = f" The label may be {listed(others, 6)}." if others else ""
        raise DataError(
            f"{table.name}: the last column, '{table.columns[last]}', {objection}, so it was not taken as the label."
            + advice,
            "Name the label with `label`.",
        )
    if others := likely(texts):
        fact = f"The label was taken to be the last column, '{table.columns[last]}'; {listed(others, 6)} would also do."
        workers.notify(Notice(fact, "Name it with `label`.", warning=True))
    return last


def _label_kind(table: Table, j: int, column: Column, values: Array | None) -> tuple[str | None, int]:
    """What speaks against a column as the label, and its number of classes."""
    if values is None:
        names, codes = table.labels(column)
        classes, rows = len(names), int((codes >= 0).sum())
    else:
        known = values[~np.isnan(values)]
        distinct = np.unique(known)
        classes, rows = len(distinct), len(known)
    seldom_repeated = 2 * classes > rows and rows >= 6
    detail = f"({counted(classes, 'distinct value')} in {counted(rows, 'row')})"
    if rows == 0:
        return ("is empty" if len(column) else None), 0
    if _words(table.columns[j]) in LABEL_NAMES - {"y", "target", "outcome"} and classes < rows:
        return None, classes
    if _is_identifier(table.columns[j]) and (classes > 30 or seldom_repeated):
        return f"looks like an identifier {detail}", classes
    if values is None:
        return (f"looks like an identifier {detail}" if seldom_repeated and classes > 5 else None), classes
    fractional = column.dtype.kind == "f" and bool((distinct % 1).any())
    many = classes > 10 or 2 * classes > rows if fractional else classes > 30 and rows < 100 * classes
    return (f"looks like a measurement {detail}" if many or seldom_repeated else None), classes
