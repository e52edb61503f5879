"""Each fast way of scoring Gaussians, against the plain one."""

import numpy as np
import pytest
from support import random_model

from bayescli.model.covariance import Factored, Full
from bayescli.model.gaussians import MIN_PATTERN_ROWS, Gaussian, Gaussians
from bayescli.model.kernels import PANEL_ROWS, fastest_kernel

FORMS = ["full", "shared", "diagonal"]


def random_gaussians(random, features, form):
    if form == "factored":
        covariance = Factored(random.uniform(0.5, 2, features), random.standard_normal((2, features)))
        return Gaussians(Gaussian(mean, covariance) for mean in random.standard_normal((3, features)))
    return random_model(random, 3, features, form).densities.as_gaussians()


def assert_equal_but_for_a_shared_term(log_f, expected):
    np.testing.assert_allclose(log_f - log_f[:, :1], expected - expected[:, :1], atol=1e-9)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("features", [1, PANEL_ROWS, PANEL_ROWS + 1, 2 * PANEL_ROWS + 7])
def test_each_kernel_gives_the_log_densities(form, features):
    random = np.random.default_rng(features)
    gaussians = random_gaussians(random, features, form)
    x = random.standard_normal((1500, features))
    kernel = fastest_kernel(gaussians.means, [f.covariance for f in gaussians], gaussians.centre, gaussians.shared)
    assert_equal_but_for_a_shared_term(kernel.log_likelihoods(x), gaussians.log_densities(x))


@pytest.mark.parametrize("form", [*FORMS, "factored"])
def test_a_common_pattern_of_missing_cells_is_scored_as_a_rare_one_is(form):
    random = np.random.default_rng(0)
    gaussians = random_gaussians(random, 6, form)
    x = random.standard_normal((3 * MIN_PATTERN_ROWS, 6))
    x[0::3, [1, 4]] = np.nan
    x[1::3] = np.nan
    x[2::3][random.random((MIN_PATTERN_ROWS, 6)) < 0.3] = np.nan
    assert_equal_but_for_a_shared_term(gaussians.log_likelihoods(x), gaussians.log_densities(x))


@pytest.mark.parametrize("form", [*FORMS, "factored"])
def test_leaving_out_each_group_in_closed_form_gives_the_marginal_densities(form):
    random = np.random.default_rng(0)
    gaussians = random_gaussians(random, 6, form)
    x = random.standard_normal((20, 6))
    groups = [np.array([0]), np.array([1, 3, 4]), np.array([5])]
    for group, found in zip(groups, gaussians[0].log_densities_without(x, groups), strict=True):
        kept = np.delete(np.arange(6), group)
        np.testing.assert_allclose(found, gaussians.marginal(kept)[0].log_density(x[:, kept]))


def test_a_triangle_inverted_by_halves_gives_the_inverse():
    matrix = np.cov(np.random.default_rng(0).standard_normal((101, 300)))
    np.testing.assert_allclose(Full(matrix).precision, np.linalg.inv(matrix), atol=1e-12)
