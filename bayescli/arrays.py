"""Array types, and the two ways in which work on arrays is divided."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NewType, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

Carried = NewType("Carried", object)
"""A column on its way from the input to the output, unchanged. Only the writer looks inside."""

T = TypeVar("T")
R = TypeVar("R")

CACHE_CELLS = 1 << 16  # so many doubles stay in a core's own cache
LARGE_CELLS = 1 << 20  # so many repay the cost of a call, and still take only 8 MB


class Mapper(Protocol):
    """`map`, or a parallel stand-in that keeps the order."""

    def __call__(self, function: Callable[[T], R], items: Iterable[T], /) -> Iterator[R]: ...


def slices(rows: int, width: int, cells: int = CACHE_CELLS, least: int = 1) -> Iterator[slice]:
    """Runs of rows that hold about `cells` numbers at `width` numbers a row."""
    step = max(least, cells // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def members(codes: Indices, groups: int) -> list[Indices]:
    """The positions of each code from 0 to `groups` − 1, in their order."""
    # NumPy sorts 16-bit keys in linear time.
    order = np.argsort(codes.astype(np.uint16) if groups <= 1 << 16 else codes, kind="stable")
    return [*np.split(order, np.cumsum(np.bincount(codes, minlength=groups))[:-1])[:groups]]


def off_diagonal(size: int) -> Mask:
    """The errors of a confusion matrix, and so also the costs of 0/1 loss."""
    return ~np.eye(size, dtype=bool)


def quotient(numerator: Array | float, denominator: Array | float, otherwise: float = 0.0) -> Array:
    """The ratio where the denominator is positive, and `otherwise` elsewhere."""
    defined = np.greater(denominator, 0)
    return np.where(defined, numerator / np.where(defined, denominator, 1), otherwise)


def distinct_rows(table: NDArray[Any]) -> tuple[Indices, Indices]:
    """The first row of each kind, and each row's kind. Several times as fast as `np.unique` along an axis."""
    packed = np.ascontiguousarray(table)
    _, first, kind = np.unique(packed.view(f"V{packed.shape[1] * packed.itemsize}").ravel(), True, True)
    return first, kind


def log_sum_exp(terms: Array) -> Array:
    """Over the first axis, using up the terms."""
    top = np.maximum(terms.max(axis=0), np.finfo(terms.dtype).min)
    terms -= top
    np.maximum(terms, -50, out=terms)  # no effect on the sum, and exp is slow where it underflows
    total: Array = top + np.log(np.exp(terms, out=terms).sum(axis=0))
    return total


def sums_by(codes: Indices, values: Array | None, groups: int = 0) -> Array:
    """The sum of each code's values, or else its count."""
    return np.bincount(codes, values, groups).astype(float, copy=False)


def any_in_row(mask: Mask) -> Mask:
    return np.asarray(mask.any(axis=1))


@dataclass(frozen=True, eq=False)
class HoleBatch:
    """Rows that lack equally many cells."""

    rows: Indices
    patterns: Indices  # (patterns, holes): the features that each distinct pattern lacks
    pattern: Indices  # of each row

    @property
    def cells(self) -> tuple[Indices, Indices]:
        """An index of the holes, as (rows, holes)."""
        return self.rows[:, None], self.patterns[self.pattern]


class Holes:
    def __init__(self, mask: Mask) -> None:
        self.mask, self.counts = mask, np.count_nonzero(mask, axis=1)
        self.batches: list[HoleBatch] = []
        for count, alike in enumerate(members(self.counts, self.counts.max(initial=0) + 1)):
            for part in slices(len(alike) if count else 0, count**2, cells=1 << 20):
                rows = alike[part]
                first, pattern = distinct_rows(np.packbits(mask[rows], axis=1))
                self.batches.append(HoleBatch(rows, np.nonzero(mask[rows[first]])[1].reshape(-1, count), pattern))
