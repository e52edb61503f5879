"""Moments and the tuning sample."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from support import as_dataset, random_rows

from bayescli.fit.moments import Moments
from bayescli.fit.sample import Sample
from bayescli.model.dataset import Design
from bayescli.model.schema import Feature


def assert_same(found, expected):
    for name in ("rows", "weight", "mean", "scatter", "pooled"):
        np.testing.assert_allclose(getattr(found, name), getattr(expected, name), rtol=1e-8, atol=1e-7)


def test_moments_are_numpys(random):
    rows = random_rows(random, [30, 50], 3, random.integers(1, 5, 80).astype(float))
    moments = Moments.of(rows, "full")
    for k in range(2):
        x, weights = rows.x[rows.label == k], rows.weight[rows.label == k].astype(int)
        np.testing.assert_allclose(moments.mean[k], np.average(x, 0, weights))
        np.testing.assert_allclose(moments.scatter[k] / (weights.sum() - 1), np.cov(x.T, fweights=weights))


@pytest.mark.parametrize("detail", ["full", "pooled", "diagonal"])
def test_moments_are_the_same_for_any_split(detail, random):
    rows = random_rows(random, [40, 3, 60], 4, random.uniform(0.5, 2, 103))
    rows = replace(rows, x=rows.x + 1e6)
    parts = np.split(random.permutation(103), np.sort(random.integers(0, 103, 6)))
    assert_same(
        reduce(Moments.__add__, (Moments.of(rows.take(part), detail) for part in parts)), Moments.of(rows, detail)
    )


def test_subtraction_undoes_addition_or_declines(random):
    rows = random_rows(random, [40, 60], 3)
    part, rest = rows.take(slice(20)), rows.take(slice(20, None))
    assert_same(Moments.of(rows, "full").minus(part), Moments.of(rest, "full"))
    rows.x[0, 0] = 1e12
    assert Moments.of(rows, "full").minus(part) is None


def test_a_constant_has_variance_exactly_zero_after_merging():
    rows = Design(("a",), (Feature("x"),), np.full((7, 1), 0.1), np.zeros(7, int), np.linspace(0.3, 2, 7))
    assert (Moments.of(rows.take(slice(3)), "full") + Moments.of(rows.take(slice(3, 7)), "full")).constant.all()


def test_rare_classes_keep_all_their_rows_under_one_cap():
    sample = Sample.of(as_dataset(random_rows(np.random.default_rng(0), [5000, 30, 3000], 1)), 2000)
    assert np.bincount(sample.rows.label).tolist() == [985, 30, 985]


def test_the_sample_does_not_depend_on_the_blocks(random):
    rows = as_dataset(random_rows(random, [4000, 50, 2500], 1))
    parts = np.split(np.arange(6550), np.sort(random.integers(0, 6550, 9)))
    sample = reduce(Sample.__add__, (Sample.of(rows.take(part), 500) for part in parts))
    np.testing.assert_array_equal(sample.rows.values, Sample.of(rows, 500).rows.values)


def test_files_are_sampled_in_proportion_to_their_rows():
    def of_file(number, size):
        rows = Design(("a",), (Feature("x"),), np.full((size, 1), float(number)), np.zeros(size, int))
        return Sample.of(as_dataset(rows), 2000).of_file(number, 30_000 * number)

    merged = (of_file(0, 30_000) + of_file(1, 10_000)).rows
    assert len(merged) == 2000
    assert merged.values.mean() == pytest.approx(0.25, abs=0.04)
