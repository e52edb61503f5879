"""Telling which columns show any sign of the class."""

import math

import numpy as np

from bayescli.arrays import Array, Indices, Mask, quotient
from bayescli.fit import tuning
from bayescli.fit.moments import Moments
from bayescli.fit.steps.selection import Stepwise
from bayescli.fit.tails import chi_square_tail, f_tail
from bayescli.memo import remembered
from bayescli.model.dataset import Dataset

GAPS = tuning.SCREENING_BINS  # the bin of the missing cells


def false_discovery_rate(rows: int) -> float:
    return tuning.FALSE_DISCOVERY_RATE * min(1, tuning.ROWS_AT_THAT_RATE / rows)


def tied_to_the_class(rows: Dataset, held_out: Indices) -> tuple[Mask, Array]:
    """Return which columns pass a χ² test or a rank test without the held-out rows, and their lesser p-values."""
    numeric, *texts = (
        whole - _table(rows, bins[held_out], rows.label[held_out], whole.shape[-1]) for bins, whole in _binned(rows)
    )
    by_chi_square = np.concatenate([_chi_square_test(table) for table in (numeric, *texts)])
    by_rank = _rank_test(numeric[:, :, :GAPS])
    rate = false_discovery_rate(len(rows))
    passes = _discoveries(by_chi_square, rate)
    passes[: len(by_rank)] |= _discoveries(by_rank, rate)
    return passes, np.minimum(by_chi_square, np.r_[by_rank, np.ones(len(texts))])


def adding_to(moments: Moments, entered: Indices, level: float) -> Mask:
    """Return which features add to those that have entered, by a partial F test. Some tell only together."""
    stepwise = Stepwise(moments)
    for j in entered:
        stepwise.enter(j)
    p = f_tail(stepwise.f_to_enter(), len(moments.classes) - 1, stepwise.freedom)
    return p < level


@remembered
def _binned(rows: Dataset) -> list[tuple[Indices, Array]]:
    """Return the bins of all the numeric columns, and then those of each text column, each with its table of counts."""
    binned = [(_quantile_bins(rows.values), GAPS + 1)]
    for codes in rows.codes.T:
        is_common = np.bincount(codes + 1) >= tuning.ROWS_PER_LEVEL
        bins = np.where(is_common, np.cumsum(is_common), 0)[codes + 1]  # the rare levels share one
        binned.append((bins[:, None], int(is_common.sum()) + 1))
    return [(bins, _table(rows, bins, rows.label, size)) for bins, size in binned]


def _quantile_bins(values: Array) -> Indices:
    ordered = np.sort(values, axis=0)
    known = np.count_nonzero(~np.isnan(values), axis=0)
    edges = np.take_along_axis(ordered, np.arange(1, GAPS)[:, None] * known // GAPS, axis=0)
    # Counted in both ways, a value that spans several edges falls between those below it and those above.
    bins = np.zeros_like(values, np.int8)
    for edge in edges:
        bins += values > edge
        bins += values >= edge
    return np.where(np.isnan(values), np.int8(GAPS), bins // 2)


def _table(rows: Dataset, bins: Indices, label: Indices, size: int) -> Array:
    """Return the counts as (columns, classes, bins)."""
    shape = bins.shape[1], len(rows.classes), size
    cells = (np.arange(shape[0]) * shape[1] + label[:, None]) * size + bins
    return np.bincount(cells.ravel(), minlength=math.prod(shape)).reshape(shape).astype(float)


def _chi_square_test(table: Array) -> Array:
    by_class = table.sum(axis=2, keepdims=True)
    by_bin = table.sum(axis=1, keepdims=True)
    expected = by_class * quotient(by_bin, by_class.sum(axis=1, keepdims=True))
    statistic = quotient((table - expected) ** 2, expected).sum(axis=(1, 2))
    freedom = (np.count_nonzero(by_class, axis=(1, 2)) - 1) * (np.count_nonzero(by_bin, axis=(1, 2)) - 1)
    return chi_square_tail(statistic, freedom)


def _rank_test(table: Array) -> Array:
    """Return the p-values of Kruskal and Wallis's test, in which the rows of a bin are tied."""
    by_class = table.sum(axis=2)
    by_bin = table.sum(axis=1)
    n = by_bin.sum(axis=1, keepdims=True)
    ranks = by_bin.cumsum(axis=1) - by_bin / 2 - n / 2  # from their mean
    between = quotient(np.einsum("ckb,cb->ck", table, ranks) ** 2, by_class).sum(axis=1)
    statistic = (n[:, 0] - 1) * quotient(between, (by_bin * ranks**2).sum(axis=1))
    return chi_square_tail(statistic, np.count_nonzero(by_class, axis=1) - 1)


def _discoveries(p: Array, rate: float) -> Mask:
    """Return which tests pass by Benjamini and Hochberg's rule."""
    ordered = np.sort(p)
    is_under = ordered <= rate * np.arange(1, len(p) + 1) / max(len(p), 1)
    return np.asarray(p <= ordered[is_under].max(initial=-1))
