"""Columns that number the rows. In a sorted file they leak the label."""

import re

import numpy as np

from bayescli.arrays import Array

_NAME = re.compile(
    r"index|idx|row ?names?|uuid|guid|identifier|unnamed \d+|index level \d+|id( .*)?|.* (id|identifier)"
    r"|(sample|row|record|case|patient|subject|participant|respondent|customer|client|account|user|serial|order"
    r"|observation|obs|specimen|passenger|student|employee|item|line)( ?id|( code)? (number|no|num|nr|index|code))"
)
_NAME_IF_WHOLE = re.compile(r"no|nr|row|obs|key|pk|sn|s no|sr no|sl no")  # NO is also nitric oxide

COUNTER_VALUES = 20


def words_of(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).casefold()


def named_like_one(name: str, known: Array | None = None) -> bool:
    """`known` holds the column's numbers, if they have been seen."""
    if name in ("", "#") or _NAME.fullmatch(words_of(name)):
        return True
    return known is not None and bool(_NAME_IF_WHOLE.fullmatch(words_of(name))) and not (known % 1).any()


def creeps(known: Array) -> bool:
    """Whether the numbers are constant, or whole and never fall nor rise by more than 1."""
    steps = np.diff(known)
    return bool(((steps == 0) | (steps == 1)).all()) and not (steps.any() and known[0] % 1)


def is_counter(known: Array, values: int = COUNTER_VALUES) -> bool:
    counts = creeps(known) and (known[0] in (0, 1) or bool((np.diff(known) == 1).all()))
    return counts and bool(known[-1] - known[0] + 1 >= values)
