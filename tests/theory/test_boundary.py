"""`boundary`."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from support import IRIS, TEXTBOOK, WINE, model_of, posteriors, random_model, typed, words, write

from bayescli.reports.text.page import typeset
from bayescli.reports.text.region_map import map_page
from bayescli.theory.boundary import boundary
from bayescli.theory.regions import regions
from bayescli.theory.view import default_view


@pytest.mark.parametrize("form", ["full", "shared", "diagonal"])
def test_the_equation_is_the_log_odds(form, random):
    model, x = random_model(random, 3, 4, form), random.standard_normal((20, 4))
    found, log_p = boundary(model, 2, 0).log_odds, np.log(model.posteriors(x))
    quadratic = {"full": lambda q: ((x @ q) * x).sum(axis=1), "diagonal": lambda q: x**2 @ q, "shared": lambda q: 0}
    odds = quadratic[form](found.quadratic) + x @ found.linear + found.constant
    np.testing.assert_allclose(odds, log_p[:, 2] - log_p[:, 0], atol=1e-10)


@pytest.mark.parametrize("origin", [0, 1e4])
def test_the_printed_equation_can_be_used_as_it_stands(cli, origin):
    frame = pd.read_csv(IRIS)
    frame.iloc[:, :4] += origin
    data = write("t.csv", frame)
    text = cli("boundary", cli.train(data, "--covariance", "full"), "--classes", "virginica,versicolor").out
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
    assert len(cli("boundary", model, "--classes", "1,2").out.splitlines()) < 40
    assert "Abridged: this leaves out 78 products" in words(cli("boundary", model, "--classes", "1,2").out)
    table = pd.read_csv(io.StringIO(cli("boundary", model, "--classes", "1,2", "--format", "csv").out))
    expected = cli.report("boundary", model, "--classes", "1,2")["boundaries"][0]["quadratic"]
    assert table[table.term == "quadratic"].value.tolist() == np.ravel(expected).tolist()


def test_an_unknown_axis_lists_the_known_ones(cli):
    cli.refuses("boundary", TEXTBOOK, "--axes", "x1,height", naming=["height", "'x1', 'x2'"], status=2)


@pytest.mark.parametrize("form", ["full", "shared", "diagonal"])
def test_the_default_view_two_classes_has_two_whitened_axes(form, random):
    model = random_model(random, 2, 5, form)
    view = default_view(model).model
    np.testing.assert_allclose(view.densities.components.pooled(model.rule.priors).matrix, np.eye(2), atol=1e-9)
    assert np.ptp(view.densities.components.means[:, 1]) == pytest.approx(0, abs=1e-9)


def test_the_terminal_map_shows_each_side():
    model = model_of([[0, 0], [4, 0]], [[1, 1]] * 2)
    lines = typeset(map_page(default_view(model), model)).decode().splitlines()
    assert sum("a" * 30 + "b" * 30 in line.lower() for line in lines) == 18


@pytest.mark.parametrize(
    "options", [["--covariance", "shared"], ["--covariance", "full", "--calibrate", "--log", "petal_width"]]
)
def test_the_discriminant_functions_give_the_posteriors(cli, options):
    model, x = (
        cli.train(IRIS, *options, "--priors", "setosa=0.5,versicolor=0.3,virginica=0.2"),
        pd.read_csv(IRIS).iloc[:, :4],
    )
    found = cli.report("boundary", model)
    z = np.c_[x.iloc[:, :3], np.log(x.petal_width) if "--log" in options else x.petal_width]
    scores = [
        z @ f["linear"] + f["constant"] + (((z @ f["quadratic"]) * z).sum(axis=1) if f["quadratic"] else 0)
        for f in found["discriminants"]
    ]
    np.testing.assert_allclose(softmax(scores, axis=0).T, posteriors(cli.classify(model, IRIS)), atol=1e-9)
    assert (found["features"][3] == "log(petal_width)") == ("--log" in options)
    assert "discriminant functions" in cli("boundary", model, "--functions").out


def test_cuts_are_in_the_users_own_unit(cli):
    model = typed(
        ("a", 0.5, [1], [1]), ("b", 0.5, [3], [1]), transforms={"x1": {"kind": "asinh", "centre": 5, "scale": 10}}
    )
    found, cut = cli.report("boundary", model), 5 + 10 * np.sinh(2)
    assert [*found["boundaries"][0]["roots"], found["regions"][0]["to"]] == pytest.approx([cut, cut])


def test_the_cut_on_one_axis_is_where_a_row_with_only_that_feature_changes_class(cli):
    calibration = {"temperature": 3, "offsets": [0.8, -0.8]}
    model = typed(("a", 0.3, [0, 0], [1, 1]), ("b", 0.7, [2, 1], [1, 1]), calibration=calibration)
    (cut,) = cli.report("boundary", model, "--axes", "x1")["boundaries"][0]["roots"]
    assert float(cli.classify(model, f"--point={cut},NA").p_a[0]) == pytest.approx(0.5)
