"""The estimates, leave-one-out, and the choice of `auto`."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import multivariate_normal
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.naive_bayes import GaussianNB
from support import IRIS, WINE, blobs, posteriors, random_frame, random_rows, write

import bayescli
from bayescli.fit.blend import Blend
from bayescli.fit.leave_one_out import leave_one_out
from bayescli.fit.moments import Moments
from bayescli.fit.recipe import Components
from bayescli.fit.search.grid import grid_log_likelihoods
from bayescli.model.densities import Densities

PEERS = {
    "full": QuadraticDiscriminantAnalysis(),
    "shared": LinearDiscriminantAnalysis(solver="lsqr"),
    "diagonal": GaussianNB(var_smoothing=0),
}


@pytest.mark.parametrize("covariance", PEERS)
def test_maximum_likelihood_is_scikit_learns(covariance):
    frame = pd.read_csv(WINE)
    x = frame.drop(columns="cultivar")
    found = bayescli.train(frame, covariance=covariance, mle=True).classify(x)
    np.testing.assert_allclose(posteriors(found), PEERS[covariance].fit(x, frame.cultivar).predict_proba(x), atol=1e-8)


def test_posteriors_are_those_of_mass():
    frame = pd.read_csv(IRIS)
    found = posteriors(bayescli.train(frame, covariance="shared").classify(frame))[0]
    np.testing.assert_allclose(found, [1, 3.8963579276864796e-22, 2.6111682749481194e-42], rtol=1e-9)


@pytest.mark.parametrize("covariance", ["full", "shared"])
def test_decisions_survive_any_invertible_affine_map(covariance, random):
    frame = random_frame(random.integers(99), [40, 30, 50], 4)
    mapped = frame.copy()
    mapped.iloc[:, :4] = (frame.iloc[:, :4].to_numpy() @ random.standard_normal((4, 4)) + 100) * [1e-6, 1, 1e3, 1e9]
    before, after = (bayescli.train(rows, covariance=covariance).classify(rows) for rows in (frame, mapped))
    assert before.decision.equals(after.decision)
    np.testing.assert_allclose(posteriors(before), posteriors(after), atol=1e-7)


def test_auto_does_not_depend_on_units(random):
    frame = random_frame(random.integers(99), [12, 15, 9], 10)
    scaled = frame.copy()
    scaled.iloc[:, :10] *= 10.0 ** random.integers(-8, 9, 10)
    np.testing.assert_allclose(*(posteriors(bayescli.train(f).classify(f)) for f in (frame, scaled)), atol=1e-8)


def by_the_formula(rows, kept, blend):
    """Each class's mean and covariance from the kept rows, with D and v from them all."""
    classes, less = len(rows.classes), int(not blend.mle)

    def moments(rows):
        groups = [(rows.x[rows.label == k], rows.weights[rows.label == k]) for k in range(classes)]
        n = np.array([w.sum() for _, w in groups])
        scatter = [np.cov(x.T, aweights=w, ddof=0) * w.sum() for x, w in groups]
        return n, [np.average(x, 0, w) for x, w in groups], scatter, sum(scatter) / (n.sum() - less * classes)

    n, _, _, pooled = moments(rows)
    target, v = np.diag(np.diag(pooled)), (n.sum() - classes) / classes
    n, means, scatter, pooled = moments(rows.take(kept))
    for k in range(classes):
        w = blend.pooling * v / ((1 - blend.pooling) * (n[k] - 1) + blend.pooling * v)
        covariance = (1 - blend.shrinkage) * (
            (1 - w) * scatter[k] / (n[k] - less) + w * pooled
        ) + blend.shrinkage * target
        yield means[k], np.diag(np.diag(covariance)) if blend.diagonal else covariance


BLENDS = [Blend(), Blend(1), Blend(diagonal=True), Blend(0.3, 0.2), Blend(0.5, mle=True), Blend(0.7, 0.1, True, True)]


@pytest.mark.parametrize("blend", BLENDS, ids=str)
def test_a_blend_is_its_formula(blend):
    rows = random_rows(np.random.default_rng(0), [9, 14, 20], 3)
    densities = blend.gaussians(Moments.of(rows, "full"))
    for found, (_, covariance) in zip(densities, by_the_formula(rows, slice(None), blend), strict=True):
        np.testing.assert_allclose(found.covariance.matrix, covariance, rtol=1e-12)


@pytest.mark.parametrize("blend", BLENDS, ids=str)
@pytest.mark.parametrize("weighting", ["none", "equal", "unequal"])
def test_leaving_one_out_equals_fitting_again(blend, weighting):
    random = np.random.default_rng(1)
    weights = {"none": None, "equal": np.full(30, 3.0), "unequal": random.uniform(1, 4, 30)}[weighting]
    rows = random_rows(random, [8, 10, 12], 3, weights)
    found = leave_one_out(Moments.of(rows, "full"), blend, rows).log_f
    expected = [
        [multivariate_normal(*parameters).logpdf(x) for parameters in by_the_formula(rows, np.arange(30) != i, blend)]
        for i, x in enumerate(rows.x)
    ]
    np.testing.assert_allclose(np.diff(found), np.diff(expected), atol=1e-9)


def test_auto_keeps_the_textbook_estimate_on_iris(cli):
    training = cli.fit(IRIS)["training"]
    assert (training["pooling"], training["shrinkage"]) == (0, 0)
    assert training["leave_one_out"]["error_rate"] < 0.05


@pytest.mark.parametrize("load", [load_breast_cancer, load_digits])
def test_auto_learns_what_qda_refuses_and_beats_naive_bayes(load):
    frame = load(as_frame=True).frame
    x, folds = frame.drop(columns="target"), PredefinedSplit(np.arange(len(frame)) % 5)
    with pytest.raises(np.linalg.LinAlgError):
        QuadraticDiscriminantAnalysis().fit(x, frame.target)
    decided = [bayescli.train(frame.iloc[a], "target").classify(frame.iloc[b]) for a, b in folds.split()]
    error = np.mean([(table.decision != table.target.astype(str)).mean() for table in decided])
    assert error < 1 - cross_val_score(GaussianNB(), x, frame.target, cv=folds).mean()


def test_auto_is_tuned_under_the_costs(cli):
    data = write("t.csv", random_frame(3, [600, 15], 12))
    plain, costly = cli.fit(data)["training"], cli.fit(data, "--costs", "c1:c0=100")["training"]
    assert costly["leave_one_out"]["by_class"][1] < plain["leave_one_out"]["by_class"][1]
    assert costly["compared"]["blend"]["risk"] < costly["compared"]["shared"]["risk"] * 1.05


AWKWARD = {
    "collinear": ("1,2,a\n2,4,a\n4,8,a\n3,6,a\n7,1,b\n8,5,b\n9,2,b\n6,4,b\n", ["'a'", "'u', 'v'", "collinear"]),
    "constant in a class": ("1,0,a\n2,0,a\n4,0,a\n7,1,b\n8,5,b\n9,2,b\n6,4,b\n", ["'a'", "'v'", "constant"]),
    "one row": ("1,0,a\n7,1,b\n8,5,b\n9,2,b\n6,4,b\n", ["'a'", "one row"]),
    "a column marks the class": ("1,0,a\n2,0,a\n3,0,a\n1.5,1,b\n2.5,1,b\n3.5,1,b\n", ["'v'"]),
    "too few rows": ("1,0,a\n2,3,a\n8,5,b\n9,2,b\n", ["2 rows cannot span 2 features"]),
    "a row a class": ("1,0,a\n8,5,b\n", ["one row"]),
}


@pytest.mark.parametrize("case", AWKWARD)
def test_the_remedy_for_a_singular_estimate_works(cli, case):
    rows, naming = AWKWARD[case]
    data = write("t.csv", "u,v,y\n" + rows)
    cli.refuses("train", data, "--covariance", "full", naming=[*naming, "--covariance auto"])
    table = cli.classify(cli.train(data, "--covariance", "auto"), data)
    assert table.decision.equals(table.y)


def test_a_held_out_row_is_taken_out_of_the_moments_of_a_table_larger_than_its_sample(cli):
    noise = write("t.csv", blobs(400, features=150, gap=0))
    training = cli.fit(noise, "--covariance", "shared", "--calibrate", "--sample", 360)["training"]
    assert training["leave_one_out"]["error_rate"] > 0.4


def test_the_search_weighs_a_class_by_its_prior_times_its_cost(cli):
    data = write("t.csv", random_frame(3, [600, 15], 12))

    def blend(*options):
        training = cli.fit(data, *options)["training"]
        return training["pooling"], training["shrinkage"]

    assert blend("--costs", "c1:c0=40") == blend("--priors", "equal") != blend()


@pytest.mark.parametrize("pooling", [0, 0.5, 1])
def test_the_grid_gives_the_posteriors_of_the_fitted_mixture(random, pooling):
    rows = random_rows(random, [200, 20, 40, 120], 3)
    components = Components(Moments.of(rows, "full"), owners=np.array([0, 0, 1, 1]))
    shrinkages = [0.5, 0.01]
    grid = grid_log_likelihoods(components, Blend(pooling), shrinkages, rows.x)
    for shrinkage, quick in zip(shrinkages, grid, strict=True):
        gaussians = Blend(pooling, shrinkage).gaussians(components.moments)
        plain = Densities(gaussians, components.owners, components.weights).log_densities(rows.x)
        np.testing.assert_allclose(softmax(quick.T, axis=1), softmax(plain, axis=1), atol=1e-4)
