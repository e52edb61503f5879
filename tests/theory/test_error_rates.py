"""Theoretical error rates, against closed forms, published figures and simulation."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.stats import chi2, ncx2, norm
from support import draw, model_of, random_model

from bayescli.model.densities import Densities
from bayescli.model.model import Calibration
from bayescli.theory.error_rates import theoretical_error
from bayescli.theory.two_classes import TwoClasses, listed_pairs

I8 = np.ones(8)


FUKUNAGA = {
    0.10027: ([0 * I8, [2.56, *[0] * 7]], [I8, I8]),
    0.09001: ([0 * I8, 0 * I8], [I8, 4 * I8]),
    0.018006: (
        [0 * I8, [3.86, 3.10, 0.84, 0.84, 1.64, 1.08, 0.26, 0.01]],
        [I8, [8.41, 12.06, 0.12, 0.22, 1.49, 1.77, 0.35, 2.73]],
    ),
}


@pytest.mark.parametrize("error", FUKUNAGA)
@pytest.mark.parametrize("rotated", [False, True])
def test_fukunagas_three_sets(error, rotated):
    means, covariances = map(np.array, FUKUNAGA[error])
    if rotated:
        mixing = np.random.default_rng(0).standard_normal((8, 8))
        means, covariances = means @ mixing, [mixing.T * variances @ mixing for variances in covariances]
    assert theoretical_error(model_of(means, covariances)).error_rate == pytest.approx(error, rel=4e-5)


@pytest.mark.parametrize("distance", [0.1, 2, 74])
def test_equal_covariances_give_the_normal_tail(distance):
    found = theoretical_error(model_of([[0, 0], [0, 2 * distance]], [[1, 4]] * 2))
    assert (found.method, found.error_rate) == ("closed-form", pytest.approx(norm.sf(distance / 2), rel=1e-11, abs=0))


@pytest.mark.parametrize(("d", "ratio"), [(1, 4), (3, 1.001), (50, 1e6), (400, 30)])
def test_nested_spheres_give_chi_square_tails(d, ratio):
    radius2 = d * np.log(ratio) / (1 - 1 / ratio)
    confusion = theoretical_error(model_of(np.zeros((2, d)), [np.ones(d), np.full(d, ratio)])).confusion
    np.testing.assert_allclose(
        confusion[[0, 1], [1, 0]], [chi2.sf(radius2, d), chi2.cdf(radius2 / ratio, d)], rtol=1e-9
    )


def test_shifted_spheres_give_noncentral_chi_square_tails():
    # With N(0, I) against N(m, 2I), the first wins inside |x + m|² = 2|m|² + 2d log 2.
    m = np.array([3.0, 4, 0])
    found = theoretical_error(model_of([0 * m, m], [np.eye(3), 2 * np.eye(3)])).confusion[0, 1]
    assert found == pytest.approx(ncx2.sf(50 + 6 * np.log(2), 3, 25), rel=1e-9)


def test_a_class_that_is_never_chosen_gives_true_zeros():
    model = model_of([[0, 0], [0, 0]], [[1, 1], [2, 2]], priors=[0.01, 0.99])
    assert theoretical_error(model).confusion.tolist() == [[0, 1], [0, 1]]


def assert_matches_simulation(model, random, draws=40_000):
    theory, classes = theoretical_error(model), len(model.classes)
    counts = [np.bincount(model.decide(draw(random, model, k, draws)), minlength=classes) for k in range(classes)]
    noise = np.sqrt(theory.confusion * (1 - theory.confusion) / draws + theory.confusion_standard_error**2)
    assert (abs(np.array(counts) / draws - theory.confusion) <= 5 * noise + 2 / draws).all()
    return theory


@pytest.mark.parametrize("form", ["full", "shared", "diagonal"])
@pytest.mark.parametrize(("classes", "d", "costs"), [(2, 4, True), (4, 1, False), (3, 3, True)])
def test_theory_matches_simulation_through_the_rule(form, classes, d, costs):
    random = np.random.default_rng(classes + d)
    theory = assert_matches_simulation(random_model(random, classes, d, form, costs), random)
    assert (theory.method == "sampled") == (d == 3)


@pytest.mark.parametrize("costs", [[[0, 0], [1, 0]], [[3, 1], [0, 2]], [[1, 1], [1, 1]], [[-5, 1], [2, -1]]])
@pytest.mark.parametrize("priors", [[0.3, 0.7], [0, 1], [1, 0]])
def test_odd_costs_and_priors_follow_the_rule(costs, priors):
    assert_matches_simulation(model_of([[0], [1]], [[1], [2]], priors, costs), np.random.default_rng(0), 5000)


@pytest.mark.parametrize("priors", [[0.3, 0.3, 0.4], [0.5, 0, 0.5]])
def test_identical_classes_and_zero_priors_among_three(priors):
    model = model_of([[0, 0], [0, 0], [1, 2]], [[1, 1], [1, 1], [2, 1]], priors)
    assert not assert_matches_simulation(model, np.random.default_rng(0)).confusion[:, 1].any()


def test_rare_cells_get_useful_estimates_and_honest_errors():
    # Four classes on the corners of a square: the two coordinates err independently.
    theory = theoretical_error(model_of([[0, 0], [0, 12], [12, 0], [12, 12]], [[1, 1]] * 4))
    tail = norm.sf(6)
    expected = np.array([tail * (1 - tail), tail * (1 - tail), tail**2])
    found, spread = theory.confusion[0, 1:], theory.confusion_standard_error[0, 1:]
    assert (abs(found - expected) < 5 * spread).all()
    assert (spread < 0.05 * expected).all()


def test_many_classes_are_sampled_plainly_and_list_the_closest_pairs():
    random = np.random.default_rng(0)
    model = random_model(random, 33, 2, "shared")
    assert_matches_simulation(model, random, 3000)
    distances = sorted(TwoClasses(model, a, b).mahalanobis for a in range(33) for b in range(a))
    assert [TwoClasses(model, *pair).mahalanobis for pair in listed_pairs(model)] == pytest.approx(distances[:100])


def test_bounds_are_their_integrals(random):
    model = random_model(random, 2, 1)
    (p, q), (f, g) = (
        model.rule.priors,
        (norm(f.mean[0], f.covariance.deviations[0]) for f in model.densities.components),
    )
    found = TwoClasses(model, 0, 1).separation()
    x = np.linspace(-20, 20, 10_001)
    bounds = [
        np.trapezoid(np.exp(s * (np.log(p) + f.logpdf(x)) + (1 - s) * (np.log(q) + g.logpdf(x))), x)
        for s in np.linspace(0, 1, 801)
    ]
    assert found.bhattacharyya_bound == pytest.approx(bounds[400], rel=1e-8)
    assert found.chernoff_bound == pytest.approx(min(bounds), rel=1e-4)
    x = np.linspace(-20, 20, 1_000_001)
    assert found.error_rate == pytest.approx(np.trapezoid(np.minimum(p * f.pdf(x), q * g.pdf(x)), x), abs=1e-8)


def test_the_roc_and_its_area():
    roc = TwoClasses(model_of([[0], [0]], [[1], [9]]), 0, 1).roc()
    for point in roc.points:
        missed, mistaken = point.errors
        assert mistaken == pytest.approx(2 * norm.cdf(norm.isf(missed / 2) / 3) - 1, abs=1e-9)
    assert len(roc.points) > 15
    assert roc.auc == pytest.approx(quad(lambda x: 4 * norm.pdf(x) * norm.sf(x / 3), 0, np.inf)[0], abs=1e-9)


@pytest.mark.parametrize(("classes", "d"), [(2, 3), (3, 1), (3, 2)])
def test_theory_follows_the_calibration(classes, d):
    random = np.random.default_rng(d)
    model = replace(random_model(random, classes, d), calibration=Calibration(2.5, random.normal(0, 0.3, classes)))
    assert (assert_matches_simulation(model, random).method == "sampled") == (d == 2)


def test_a_mixture_is_sampled():
    parts, x = model_of([[0], [-2], [3]], [[1], [1], [4]]), np.linspace(-20, 20, 100_001)
    densities = Densities(parts.densities.components, np.array([0, 1, 1]), np.array([1, 0.4, 0.6]))
    model = replace(model_of([[0], [1]], [[1], [1]]), densities=densities)
    expected = np.trapezoid(np.minimum(norm.pdf(x), 0.4 * norm.pdf(x, -2) + 0.6 * norm.pdf(x, 3, 2)), x) / 2
    found, pair = theoretical_error(model), TwoClasses(model, 0, 1).separation()
    assert (found.method, found.error_rate) == ("sampled", pytest.approx(expected, abs=4 * found.standard_error))
    assert (pair.error_rate, pair.chernoff_bound) == (pytest.approx(expected, abs=0.004), None)
