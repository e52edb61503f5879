"""Array types, small functions that NumPy lacks, and the ways in which work on arrays is divided."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


CACHE_CELLS = 1 << 16  # so many doubles stay in a core's own cache
LARGE_CELLS = 1 << 20  # so many repay the cost of a call, and still take only 8 MB
NEGLIGIBLE_LOG = -50  # its exp is lost in a sum with 1, and exp is slow where it underflows
TINY = 1e-300  # stands in for 0 where a logarithm or a quotient must stay finite


class Mapper(Protocol):
    """`map`, or a parallel stand-in that keeps the order."""

    def __call__[T, R](self, function: Callable[[T], R], items: Iterable[T], /) -> Iterator[R]: ...


def slices(rows: int, width: int, cells: int = CACHE_CELLS, least: int = 1) -> Iterator[slice]:
    """Return runs of rows that hold about `cells` numbers at `width` numbers a row."""
    step = max(least, cells // max(width, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def members(codes: Indices, groups: int) -> list[Indices]:
    """Return the positions of each code from 0 to `groups` − 1, in their order."""
    keys = codes.astype(np.uint16) if groups <= 1 << 16 else codes  # NumPy sorts 16-bit keys in linear time
    ends = np.bincount(codes, minlength=groups).cumsum()
    return [*np.split(np.argsort(keys, kind="stable"), ends[:-1])[:groups]]


def first_true(mask: Mask) -> Indices:
    """Return the first true column of each row, or else the last. `argmax` is many times slower on short rows."""
    columns = mask.shape[1]
    countdown = np.arange(columns, 0, -1, dtype=np.int16)  # which holds the greatest number of classes
    first: Indices = columns - (mask * countdown).max(axis=1, initial=1)
    return first.astype(int)


def off_diagonal(size: int) -> Mask:
    """Return the places of the errors in a confusion matrix, which are also the costs of 0/1 loss."""
    return ~np.eye(size, dtype=bool)


def quotient(
    numerator: Array | float, denominator: Array | Indices | np.floating | float, otherwise: float = 0.0
) -> Array:
    """Return the ratio where the denominator is positive, and `otherwise` elsewhere."""
    defined = np.greater(denominator, 0)
    return np.where(defined, numerator / np.where(defined, denominator, 1), otherwise)


def distinct_rows(table: NDArray[Any]) -> tuple[Indices, Indices]:
    """Return the first row of each kind, and each row's kind. `np.unique` along an axis is several times slower."""
    packed = np.ascontiguousarray(table)
    as_bytes = packed.view(f"V{packed.shape[1] * packed.itemsize}").ravel()
    _, first, kind = np.unique(as_bytes, return_index=True, return_inverse=True)
    return first, kind


def standardised(values: Array) -> Array:
    """Return centred columns of length 1. A missing cell takes its column's least value."""
    x: Array = values - np.nan_to_num(np.fmin.reduce(values))
    x[np.isnan(x)] = 0
    x -= x.mean(axis=0)
    x /= np.maximum(np.sqrt(np.einsum("nd,nd->d", x, x)), TINY)
    return x


def centred_ranks(values: Array) -> Array:
    """Return each cell's rank in its column, from −½ to ½. Ties share their rank, and a missing cell gets 0."""
    ranks = np.zeros(values.shape)
    for j, column in enumerate(values.T):
        known = ~np.isnan(column)
        _, kind, counts = np.unique(column[known], return_inverse=True, return_counts=True)
        ranks[known, j] = (counts.cumsum() - counts / 2)[kind] / len(kind) - 0.5
    return ranks


def log_sum_exp(terms: Array) -> Array:
    """Return log Σ exp(terms) over the first axis. The terms are overwritten."""
    top = np.maximum(terms.max(axis=0), np.finfo(terms.dtype).min)
    terms -= top
    np.maximum(terms, NEGLIGIBLE_LOG, out=terms)
    total: Array = top + np.log(np.exp(terms, out=terms).sum(axis=0))
    return total


def sums_by(codes: Indices, values: Array | None, groups: int = 0) -> Array:
    """Return the sum of each code's values, or else its count."""
    return np.bincount(codes, values, groups).astype(float, copy=False)


def tallied[T](names: Iterable[T], counts: Iterable[float]) -> Counter[T]:
    """Pair names with their counts, leaving out those of 0."""
    pairs = zip(names, np.asarray(counts).tolist(), strict=False)
    return Counter({name: count for name, count in pairs if count})


def any_in_row(mask: Mask) -> Mask:
    return np.asarray(mask.any(axis=1))


@dataclass(frozen=True, eq=False)
class MissingBatch:
    """Rows that lack equally many cells."""

    rows: Indices
    patterns: Indices  # (patterns, missing cells): the features that each distinct pattern lacks
    pattern: Indices  # of each row

    @property
    def cells(self) -> tuple[Indices, Indices]:
        """An index that picks (rows, missing cells) from an array of all the rows."""
        return self.rows[:, None], self.patterns[self.pattern]


class MissingPatterns:
    """Where rows lack cells, arranged so that the missing cells can be solved for in batches."""

    def __init__(self, mask: Mask) -> None:
        self.mask = mask
        self.counts = np.count_nonzero(mask, axis=1)
        self.batches: list[MissingBatch] = []
        rows_by_count = members(self.counts, int(self.counts.max(initial=0)) + 1)
        for count, alike in enumerate(rows_by_count[1:], start=1):
            for part in slices(len(alike), count**2, LARGE_CELLS):
                rows = alike[part]
                first, pattern = distinct_rows(np.packbits(mask[rows], axis=1))
                _, features = np.nonzero(mask[rows[first]])
                self.batches.append(MissingBatch(rows, features.reshape(-1, count), pattern))
