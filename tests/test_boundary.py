"""`boundary` and `inspect`."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from support import IRIS, TEXTBOOK, WINE, model_of, random_model, typed, write

from bayescli.render.text.page import typeset
from bayescli.render.text.region_map import map_page
from bayescli.theory.boundary import boundary
from bayescli.theory.regions import regions
from bayescli.theory.view import view_of


@pytest.mark.parametrize("form", ["full", "shared", "diagonal"])
def test_the_equation_is_the_log_odds(form, random):
    model, x = random_model(random, 3, 4, form), random.standard_normal((20, 4))
    found, log_p = boundary(model, 2, 0), np.log(model.posteriors(x))
    quadratic = {"full": lambda q: ((x @ q) * x).sum(axis=1), "diagonal": lambda q: x**2 @ q, "shared": lambda q: 0}
    odds = quadratic[form](found.quadratic) + x @ found.linear + found.constant
    np.testing.assert_allclose(odds, log_p[:, 2] - log_p[:, 0], atol=1e-10)


@pytest.mark.parametrize("origin", [0, 1e4])
def test_the_printed_equation_can_be_used_as_it_stands(cli, origin):
    frame = pd.read_csv(IRIS)
    frame.iloc[:, :4] += origin
    data = write("t.csv", frame)
    text = cli("boundary", cli.train(data), "--classes", "virginica,versicolor").out
    formula = " ".join(re.search(r"x\) =(.*?)\n'", text, re.DOTALL)[1].split()).replace("·", "*").replace("²", "**2")
    table = cli.classify("model.json", data)[50:]
    odds = np.log(table.p_virginica.astype(float) / table.p_versicolor.astype(float))
    np.testing.assert_allclose(frame[50:].eval(formula), odds, atol=0.02)


@pytest.mark.parametrize(
    ("kind", "prior", "mean", "variances"),
    [
        ("hyperplane", 0.5, [1, 1], [1, 1]),
        ("ellipse", 0.5, [1, 0], [3, 5]),
        ("hyperbola", 0.5, [1, 0], [3, 0.5]),
        ("parabola", 0.5, [0, 1], [3, 1]),
        ("lines", 0.5, [1, 0], [3, 1]),
        ("lines", 0.5, [0, 0], [5, 0.2]),
        ("none", 0.95, [0, 0], [3, 3]),
        ("none", 0.5, [0, 0], [1, 1]),
        ("none", 1, [1, 1], [1, 1]),
    ],
)
def test_the_kind_survives_any_affine_map(kind, prior, mean, variances):
    mixing = np.array([[2, 1], [-1, 3]]) * [1e-5, 1e4]
    covariances = [mixing.T * v @ mixing for v in (np.ones(2), variances)]
    assert boundary(model_of(np.array([[0, 0], mean]) @ mixing, covariances, [1 - prior, prior]), 0, 1).kind == kind


@pytest.mark.parametrize(("classes", "costs"), [(2, True), (4, False), (4, True), (35, False)])
def test_regions_on_a_line_are_the_real_rule(classes, costs, random):
    model, x = random_model(random, classes, 1, costs=costs), np.linspace(-9, 9, 3001)
    found = regions(model)
    winners = np.array([region.winner for region in found])[np.searchsorted([region.end for region in found], x)]
    np.testing.assert_array_equal(winners, model.decide(x[:, None]))


def test_priors_and_costs_set_the_thresholds(cli):
    (found,) = cli.report("boundary", TEXTBOOK, "--priors", "a=2/3,b=1/3", "--costs", "b:a=4")["boundaries"]
    assert [found["threshold"], found["likelihood_ratio_threshold"]] == pytest.approx(np.log([4, 2]))


def test_costs_that_bend_the_boundaries_are_owned_up_to(cli):
    arguments = "boundary", cli.train(IRIS), "--costs", "setosa:virginica=9"
    assert {found["threshold"] for found in cli.report(*arguments)["boundaries"]} == {None}
    assert "not quadratic" in " ".join(cli(*arguments).out.split())


def test_many_terms_get_a_table_and_csv_has_them_all(cli):
    model = cli.train(WINE, "--covariance", "full")
    assert len(cli("boundary", model, "--classes", "1,2").out.splitlines()) < 30
    table = pd.read_csv(io.StringIO(cli("boundary", model, "--classes", "1,2", "--format", "csv").out))
    expected = cli.report("boundary", model, "--classes", "1,2")["boundaries"][0]["quadratic"]
    assert table[table.term == "quadratic"].value.tolist() == np.ravel(expected).tolist()


def test_an_unknown_axis_lists_the_known_ones(cli):
    cli.refuses("boundary", TEXTBOOK, "--axes", "x1,height", naming=["height", "'x1', 'x2'"], status=2)


@pytest.mark.parametrize("form", ["full", "shared", "diagonal"])
def test_the_view_of_two_classes_has_two_whitened_axes(form, random):
    model = random_model(random, 2, 5, form)
    view = view_of(model).model
    np.testing.assert_allclose(view.densities.pooled(model.rule.priors).matrix, np.eye(2), atol=1e-9)
    assert np.ptp(view.densities.means[:, 1]) == pytest.approx(0, abs=1e-9)


def test_the_terminal_map_shows_each_side():
    lines = typeset(map_page(view_of(model_of([[0, 0], [4, 0]], [[1, 1]] * 2)), 2, 2)).decode().splitlines()
    assert sum("a" * 30 + "b" * 30 in line.lower() for line in lines) == 18


@pytest.mark.parametrize("features", ["petal_width", "petal_width,sepal_width", "petal_width,sepal_width,petal_length"])
def test_plots_show_names_as_text_and_are_repeatable(cli, features):
    name = r"_[/b] $\nope{$"
    data = write("t.csv", IRIS.read_text().replace("setosa", name))
    model = cli.train(data, "--features", features)
    for path in ("one.svg", "two.svg"):
        assert name in cli("boundary", model, "--plot", path, "--data", data).out
    picture = Path("one.svg").read_text(encoding="utf-8")
    assert picture == Path("two.svg").read_text(encoding="utf-8")
    assert name in picture
    assert "misclassified" in picture
    assert ("Another classifier" in picture) == (features.count(",") == 2)


@pytest.mark.parametrize(("name", "start"), [("plot.PNG", b"\x89PNG"), ("plot.pdf", b"%PDF")])
def test_plot_formats_and_rows_without_labels(cli, name, start):
    cli("boundary", TEXTBOOK, "--plot", name, "--data", write("t.csv", "x1,x2\n3,4\n2,-1\n"))
    assert Path(name).read_bytes().startswith(start)


def test_published_diagnostics_of_iris(cli):
    found = cli.report("inspect", cli.train(IRIS))
    assert found["canonical"]["proportion"] == pytest.approx([0.9912126049653672, 0.008787395034632788])
    assert found["wilks_lambda"] == pytest.approx(0.0234386, abs=1e-7)
    assert (found["box_m"]["chi_square"], found["box_m"]["df"]) == (pytest.approx(140.943, abs=1e-3), 20)
    assert "covariances differ" in cli("inspect", "model.json").out
    assert "wilks_lambda,,,,,0.02343" in cli("inspect", "model.json", "--format", "csv").out


def test_coefficients_are_scikit_learns(cli):
    frame = pd.read_csv(WINE)
    found = cli.report("inspect", cli.train(WINE, "--covariance", "shared", "--mle"))["canonical"]["coefficients"]
    expected = LinearDiscriminantAnalysis(solver="eigen").fit(frame.iloc[:, :-1], frame.cultivar).scalings_[:, :2]
    np.testing.assert_allclose(np.abs(found), abs(expected), rtol=1e-6)


def test_what_a_feature_adds_is_the_change_in_wilks_lambda(cli):
    found = cli.report("inspect", cli.train(IRIS))
    for entry in found["ranking"]:
        without = cli.fit(IRIS, "--ignore", entry["feature"])["training"]["wilks_lambda"]
        assert entry["partial_r2"] == pytest.approx(1 - found["wilks_lambda"] / without)


def test_a_typed_model_gets_what_needs_no_sample(cli):
    found = cli.report("inspect", TEXTBOOK)
    assert (found["wilks_lambda"], found["box_m"]) == (None, None)
    assert found["distances"][0]["mahalanobis"] == pytest.approx(32**0.5)
    assert "same mean" in cli("inspect", typed(("a", 0.5, [0], [1]), ("b", 0.5, [0], [2]))).out
