"""Columns that name, number or date the rows. In a sorted file they leak the label."""

import re

import numpy as np

from bayescli.arrays import Array, Mask, any_in_row
from bayescli.names import Names

_NAME = re.compile(
    r"index|idx|row ?names?|uuid|guid|identifier|unnamed \d+|index level \d+|id( .*)?|.* (id|identifier)"
    r"|(sample|row|record|case|patient|subject|participant|respondent|customer|client|account|user|serial|order"
    r"|observation|obs|specimen|passenger|student|employee|item|line)( ?id|( code)? (number|no|num|nr|index|code))"
    r"|no|nr|row|obs|key|pk|sn|s no|sr no|sl no"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|\d{{4}}[-/](0\d|1[0-2])|\d\d?:\d\d"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*\d{{2,4}}|{_MONTH}[- ]?(\d\d?,? )?\d{{2,4}})([T :].*)?",
    re.IGNORECASE,
)

LEAST_ROWS = 20


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def is_named_like_one(name: str) -> bool:
    return name in ("", "#") or bool(_NAME.fullmatch(words_of(name)))


def are_dates(names: Names) -> bool:
    return 2 * sum(bool(_DATE.fullmatch(name[:40])) for name in names[:50]) > len(names[:50])


def are_whole(values: Array) -> Mask:
    """For each column. The first rows settle most columns, which saves a look at the rest."""
    whole = ~any_in_row(values[:8].T % 1 > 0)
    whole[whole] = ~(values[:, whole] % 1 > 0).any(axis=0)
    return whole


def number_the_rows(cells: Array, least_rows: int = LEAST_ROWS) -> bool:
    """Whether whole numbers strictly rise or fall, count up in runs, or are distinct and fill most of their range."""
    known = cells[~np.isnan(cells)]
    if len(known) < least_rows or (span := np.ptp(known) + 1) < least_rows:
        return False
    steps = np.diff(known)
    counts_up = known[0] in (0, 1) and steps.min() >= 0 and steps.max() <= 1
    is_shuffled = len(known) <= span < 2 * len(known) and np.diff(np.sort(known)).all()
    return bool(steps.min() > 0 or steps.max() < 0 or counts_up or is_shuffled)
