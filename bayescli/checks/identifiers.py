"""Columns that name, number or date the rows. In a sorted file they leak the label."""

import re

import numpy as np

from bayescli.arrays import Array, Mask, any_in_row
from bayescli.errors import Listener
from bayescli.fit.summary import Summary
from bayescli.model.roles import Reason
from bayescli.names import Names, listed

_NAME = re.compile(
    r"index|idx|row ?names?|uuid|guid|identifier|unnamed \d+|index level \d+|id( .*)?|.* (id|identifier)"
    r"|(sample|row|record|case|patient|subject|participant|respondent|customer|client|account|user|serial|order"
    r"|observation|obs|specimen|passenger|student|employee|item|line)( ?id|( code)? (number|no|num|nr|index|code))"
    r"|no|nr|row|obs|key|pk|sn|s no|sr no|sl no"
)
_SUBJECT = re.compile(
    r"(patient|subject|participant|respondent|person|individual|specimen|animal|donor|volunteer)( name| code)?"
    r"|subj|(u?subj|pat|pt|hh|p) ?(id|no)|mrn|seqn"
)
_DATE_NAME = re.compile(r"((?<!to )(?<!up)(?<!candi)date(time)?|time ?stamp|\bdob|dt)\d*\b|ed (at|on)$")
_TIME_NAME = re.compile(r"\btime\b")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    rf"(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{2,4}}|\d{{4}}[-/](0\d|1[0-2])|\d\d?:\d\d"
    rf"|\d\d?[- ]?{_MONTH}[- ,]*\d{{2,4}}|{_MONTH}[- ]?(\d\d?,? )?\d{{2,4}})([T :].*)?",
    re.IGNORECASE,
)

# Dates as numbers: a spreadsheet's days, digits such as 20240131, and Unix seconds down to nanoseconds.
UNIX_TIMES = [(3e8 * unit, 4e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
DATES = [(3000, 73_000), (19_000_101, 21_001_231), *UNIX_TIMES]
RECENT_DATES = [(36_500, 55_000), *UNIX_TIMES]  # a time may also be a duration, so it must fit more closely
DATED_SHARE = 0.95  # the other cells may be a code for no date
DATE_CELLS = 50  # enough distinct cells to tell a column of dates
DATE_LENGTH = 40  # no date is longer, and a long cell would be slow to match
ROW_NUMBER_ROWS = 20  # fewer whole numbers may rise or fill their range by chance
REGULAR_STEPS = 2 / 3  # lie within a factor of 2 of their median; of a sorted measurement, under half do
COUNTER_ROWS = 8  # from this many, a column of 1, 2, 3... is at least worth a warning
SHUFFLED_ROWS = 1000  # the look at the first rows settles any shorter file
SHUFFLED_COLLISIONS = 20  # expected among the sampled numbers, if they were drawn at random from such a range
FILLED_RANGE = (0.9, 2)  # times the number of rows


def words_of(name: str) -> str:
    """Return the words of a column's name, in lower case, however they were joined."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def is_named_like_an_identifier(name: str) -> bool:
    return name in ("", "#") or bool(_NAME.fullmatch(words_of(name)))


def is_named_like_a_subject(name: str) -> bool:
    return bool(_SUBJECT.fullmatch(words_of(name)))


def may_name_subjects(name: str) -> bool:
    return bool(name) and (is_named_like_an_identifier(name) or is_named_like_a_subject(name))


def are_dates(cells: Names) -> bool:
    judged = cells[:DATE_CELLS]
    return 2 * sum(bool(_DATE.fullmatch(cell[:DATE_LENGTH])) for cell in judged) > len(judged)


def are_dates_as_numbers(name: str, numbers: Array) -> bool:
    """Whether the name says date or time, and nearly all the numbers lie where dates would."""
    words = words_of(name)
    if _DATE_NAME.search(words):
        ranges = DATES
    elif _TIME_NAME.search(words):
        ranges = RECENT_DATES
    else:
        return False
    return any(np.mean((first <= numbers) & (numbers <= last)) >= DATED_SHARE for first, last in ranges)


def are_whole(values: Array) -> Mask:
    """Return whether each column has only whole numbers. Its first rows mostly settle that."""
    whole = ~any_in_row(values[:8].T % 1 > 0)
    whole[whole] = ~(values[:, whole] % 1 > 0).any(axis=0)
    return whole


def number_the_rows(cells: Array) -> bool:
    """Whether whole numbers move in regular steps, count up in runs, or are distinct and fill most of their range."""
    known = cells[~np.isnan(cells)]
    if len(known) < ROW_NUMBER_ROWS:
        return False
    span = np.ptp(known) + 1
    if span < ROW_NUMBER_ROWS:
        return False
    steps = np.diff(known)
    counts_up = known[0] in (0, 1) and steps.min() >= 0 and steps.max() <= 1
    is_shuffled = len(known) <= span < FILLED_RANGE[1] * len(known) and _are_distinct(known)
    return bool(_are_regular(steps) or _are_regular(-steps) or counts_up or is_shuffled)


def _are_regular(steps: Array) -> bool:
    """The steps of a sorted measurement are uneven, while a numbering only skips some rows or starts a new block."""
    usual = np.median(steps)
    return bool(steps.min() > 0 and np.mean((usual / 2 <= steps) & (steps <= 2 * usual)) >= REGULAR_STEPS)


def may_count_the_rows(cells: Array) -> bool:
    """Whether a column is 1, 2, 3... in a table that is too short for that to be proof."""
    return COUNTER_ROWS <= len(cells) < ROW_NUMBER_ROWS and bool((cells == range(1, len(cells) + 1)).all())


def shuffled_row_numbers(summary: Summary, listener: Listener) -> dict[str, str]:
    """Find row numbers in a long file, whose first rows show too little of the range to tell that it is filled."""
    rows = summary.census.rows.total()
    if rows <= SHUFFLED_ROWS:
        return {}
    values = summary.rows.values
    would_collide = len(values) ** 2 / (2 * rows) > SHUFFLED_COLLISIONS
    found = []
    for j in np.flatnonzero(are_whole(values)):
        name = summary.roles.numeric[j]
        low, high = summary.ranges.get(name) or (values[:, j].min(), values[:, j].max())
        has_one_for_each_row = high - low + 1 == rows + summary.census.unlabelled
        fills_its_range = would_collide and FILLED_RANGE[0] * rows <= high - low < FILLED_RANGE[1] * rows
        if (has_one_for_each_row or fills_its_range) and _are_distinct(values[:, j]):
            found.append(name)
    if len(found) in (0, len(summary.roles.columns)):
        return {}
    warn_of_row_numbers(found, listener)
    return dict.fromkeys(found, Reason.ROW_NUMBERS)


def warn_of_row_numbers(columns: list[str], listener: Listener) -> None:
    fact = f"Left out {listed(columns)}: the values seem to number the rows, which can give the label away."
    listener.warn(fact, "If they are measurements, name the columns to use with `features`.")


def _are_distinct(numbers: Array) -> bool:
    return bool(np.diff(np.sort(numbers)).all())
