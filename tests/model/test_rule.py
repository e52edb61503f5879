"""Densities, posteriors and decisions."""

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from support import model_of, random_model

from bayescli.model.covariance import Covariance, Factored
from bayescli.model.gaussians import Gaussian, Gaussians

FORMS = ["full", "shared", "diagonal"]


def scipy_log_densities(model, row):
    known = ~np.isnan(row)
    if not known.any():
        return np.zeros(len(model.classes))
    marginals = ((f.mean[known], f.covariance.matrix[np.ix_(known, known)]) for f in model.densities.components)
    return np.array([multivariate_normal(mean, covariance).logpdf(row[known]) for mean, covariance in marginals])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("d", "holes"), [(1, 0), (5, 0), (110, 0), (3, 0.4), (12, 0.2)])
def test_posteriors_are_bayes_theorem_on_the_known_cells(form, d, holes):
    random = np.random.default_rng(d)
    model, x = random_model(random, 3, d, form), random.standard_normal((3000, d))
    x[random.random(x.shape) < holes] = np.nan
    checked = np.arange(0, 3000, 10 * d + 40)
    expected = np.array([scipy_log_densities(model, row) for row in x[checked]])
    found = model.posteriors(x)
    np.testing.assert_allclose(model.densities.log_densities(x)[checked], expected, atol=1e-9)
    np.testing.assert_allclose(found[checked], softmax(expected + np.log(model.rule.priors), axis=1), atol=1e-10)
    np.testing.assert_allclose(found.sum(axis=1), 1, rtol=1e-14)


@pytest.mark.parametrize("form", FORMS)
def test_a_row_far_out_is_decided_as_its_direction_is(form, random):
    model, directions = random_model(random, 4, 3, form), random.standard_normal((200, 3))
    expected = [scipy_log_densities(model, 1e6 * direction).argmax() for direction in directions]
    found = model.posteriors(directions * 10.0 ** random.integers(6, 307, (200, 1)))
    np.testing.assert_array_equal(found, np.eye(4)[expected])


def test_no_perturbed_rule_has_a_lower_risk(random):
    model = random_model(random, 3, 1, costs=True)
    x = np.linspace(-12, 12, 4001)[:, None]
    joint = np.exp([scipy_log_densities(model, row) for row in x[::10]]) * model.rule.priors

    def risk(decisions):
        return (joint * model.rule.costs[:, decisions[::10]].T).sum()

    rivals = [model.decide(x + shift) for shift in random.normal(0, 0.5, 10)]
    rivals += [random_model(random, 3, 1, costs=True).decide(x) for _ in range(10)]
    assert risk(model.decide(x)) <= min(map(risk, rivals))


def test_two_classes_are_a_likelihood_ratio_test(random):
    model, x = random_model(random, 2, 3, costs=True), 2 * random.standard_normal((300, 3))
    (first, second), costs = model.rule.priors, model.rule.costs
    log_f = np.array([scipy_log_densities(model, row) for row in x])
    cut = np.log(costs[1, 0] * second / (costs[0, 1] * first))
    assert model.rule.likelihood_ratio_threshold(0, 1) == pytest.approx(cut)
    np.testing.assert_array_equal(model.decide(x) == 0, log_f[:, 0] - log_f[:, 1] >= cut)


@pytest.mark.parametrize("unit", [1, 0.1, 7e5])
@pytest.mark.parametrize("costs", [None, 3 * (1 - np.eye(3))])
def test_a_tie_goes_to_the_first_class_in_any_unit(unit, costs):
    model = model_of(unit * np.array([[5], [1], [0]]), [[[3 * unit**2]]] * 3, costs=costs)
    assert model.decide(unit * np.array([[3.0], [0.5]])).tolist() == [0, 1]


def test_a_tiny_risk_is_not_rounded_to_zero():
    model = model_of([[0], [20]], [[1], [1]])
    assert model.rule.risks(model.posteriors(np.zeros((1, 1))))[0, 0] == pytest.approx(np.exp(-200), rel=1e-9, abs=0)


def test_neighbours_far_from_the_other_classes_keep_their_digits():
    model = model_of([[0], [1], [1e8], [1e8 + 1]], [[[1]]] * 4)
    near, far = model.posteriors(np.array([[0.75], [1e8 + 0.75]]))
    np.testing.assert_allclose(far[2:], near[:2], rtol=1e-7)


def test_a_free_error_is_made_even_where_the_other_posterior_underflows():
    assert model_of([[0], [1]], [[1], [1]], costs=[[0, 0], [1, 0]]).decide(np.array([[-800.0]])).tolist() == [1]


def test_factors_behave_as_their_matrix(random):
    factored = Factored(random.uniform(0.5, 2, 7), random.standard_normal((3, 7)))
    full, x = (
        Covariance.of(np.diag(factored.noise.variances) + factored.factors.T @ factored.factors),
        random.standard_normal((40, 7)),
    )
    np.testing.assert_allclose(factored.solve(x), full.solve(x))
    np.testing.assert_allclose(factored.colour(factored.whiten(x)), x)
    np.testing.assert_allclose(factored.precisions, full.precisions)
    x[random.random(x.shape) < 0.3] = np.nan
    np.testing.assert_allclose(*(Gaussians([Gaussian(np.ones(7), c)]).log_densities(x) for c in (factored, full)))
