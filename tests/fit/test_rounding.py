"""The variance that rounding hides."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import WINE, random_rows, rings

import bayescli
from bayescli.fit.blend import Blend
from bayescli.fit.leave_one_out import leave_one_out
from bayescli.fit.moments import Moments
from bayescli.fit.recipe import Components
from bayescli.fit.search.grid import grid_log_likelihoods
from bayescli.fit.steps.rounding import rounding_variances
from bayescli.model.dataset import Design
from bayescli.model.schema import Feature


def design_of(x):
    return Design(("a",), tuple(Feature(f"x{j}") for j in range(x.shape[1])), x, np.zeros(len(x), int))


def test_the_step_is_the_median_distance_to_the_nearest_other_value(random):
    x = np.c_[random.normal(size=41), random.poisson(3, 41) / 4, random.lognormal(2, 1, 41) * (random.random(41) < 0.2)]
    x[random.choice(41, 10, replace=False)] = np.nan
    steps = []
    for column in x[~np.isnan(x[:, 0])].T:
        steps.append(np.median([abs(column[column != value] - value).min() for value in column]))
    np.testing.assert_allclose(rounding_variances(design_of(x)), np.square(steps) / 12)


def test_a_constant_or_empty_column_has_no_step():
    assert rounding_variances(design_of(np.array([[2, np.nan]] * 3))).tolist() == [0, 0]


@pytest.mark.parametrize(("pooling", "shrinkage"), [(0, 1e-6), (0.5, 0.2), (1, 0.03), (1, 1)])
def test_every_way_of_scoring_adds_the_same_variances(random, pooling, shrinkage):
    rows = random_rows(random, [30, 40], 3)
    added = np.array([0.3, 0, 2])
    moments = replace(Moments.of(rows, "full"), rounding=added)
    plain = Blend(pooling, shrinkage, mle=True)
    blend = replace(plain, rounded=True)
    gaussians = blend.gaussians(moments)
    for ours, without in zip(gaussians, plain.gaussians(moments), strict=True):
        np.testing.assert_allclose(ours.covariance.matrix, without.covariance.matrix + np.diag(added), atol=1e-12)

    log_odds = np.diff(gaussians.log_densities(rows.x))[:, 0]
    (grid,) = grid_log_likelihoods(Components(moments, np.arange(2)), blend, [shrinkage], rows.x)
    np.testing.assert_allclose(grid[1] - grid[0], log_odds, atol=1e-4)
    weightless = replace(rows, weight=np.full(70, 1e-12))  # so that leaving one out changes nothing
    np.testing.assert_allclose(np.diff(leave_one_out(moments, blend, weightless).log_f)[:, 0], log_odds, atol=1e-7)


@pytest.mark.parametrize("levels", [["usual", "rare"], [0, 1]])
def test_a_rare_level_does_not_decide(levels):
    frame, fresh = rings(600), rings(1000, seed=1)
    is_rare = np.isin(np.arange(600), frame.index[frame.y == "b"][:2])
    model = bayescli.train(frame.assign(site=np.take(levels, is_rare * 1)), "y", features=["u", "v", "site"])
    assert model.error_rate(fresh.assign(site=levels[1]))["observed"]["error_rate"] < 0.05


def test_a_class_that_was_never_measured_in_one_column_is_still_found():
    frame = pd.read_csv(WINE)
    column = frame.drop(columns="cultivar").columns[3]
    model = bayescli.train(frame.assign(**{column: frame[column].mask(frame.cultivar == 1)}), "cultivar")
    assert model.error_rate(frame)["observed"]["error_rate"] < 0.06
