"""The columns, rows and options of `train`."""

import numpy as np
import pandas as pd
import pytest
from support import IRIS, LINE, LOANS, SAMPLES, random_frame, write

FRAME = pd.read_csv(IRIS)


def parameters(model):
    return np.concatenate(
        [np.ravel(entry[key]) for entry in model["classes"] for key in ("prior", "mean", "covariance")]
    )


def test_the_report_says_what_was_done(cli):
    report = " ".join(cli("train", LOANS, "--costs", "default:repaid=5", "-o", "m.json").err.split())
    for words in ("600 rows", "'status', guessed", "'loan_id'", "full (QDA)", "priors alone", "'default' costs 5"):
        assert words in report


@pytest.mark.parametrize(
    ("names", "order"), [(["10", "9", "-1"], ["-1", "9", "10"]), (["b", "None", "01"], ["01", "None", "b"])]
)
def test_classes_are_text_in_numeric_or_code_point_order(cli, names, order):
    data = write("t.csv", FRAME.assign(species=np.repeat(names, 50)))
    assert [entry["name"] for entry in cli.fit(data)["classes"]] == order


def test_incomplete_rows_are_counted_or_refused(cli):
    holes = FRAME.assign(petal_width=FRAME.petal_width.mask(FRAME.index < 3))
    assert "3 in 'setosa'" in cli("train", write("t.csv", holes), "-q", "--incomplete", "skip").err
    holes = FRAME.assign(petal_width=FRAME.petal_width.mask(FRAME.index % 3 > 0))
    cli.refuses("train", write("t.csv", holes), "--covariance", "full", naming=["petal_width", "--ignore"])


def test_a_weight_is_that_many_copies(cli):
    frame = FRAME.assign(w=np.arange(150) % 4)
    weighted = cli.fit(write("w.csv", frame), "--weights", "w", "--covariance", "full")
    copies = cli.fit(write("c.csv", FRAME.loc[frame.index.repeat(frame.w)]), "--covariance", "full")
    np.testing.assert_allclose(parameters(weighted), parameters(copies), rtol=1e-12)


def test_weights_that_are_no_frequencies_need_mle(cli):
    data = write("t.csv", FRAME.assign(w=1 / 150))
    cli.refuses("train", data, "--weights", "w", naming=["--mle"])
    np.testing.assert_allclose(parameters(cli.fit(data, "--weights", "w", "--mle")), parameters(cli.fit(IRIS, "--mle")))
    cli.refuses("train", write("t.csv", FRAME.assign(w=-1)), "--weights", "w", naming=["line 2", "negative"])


def test_indicators_equal_dummies_even_if_the_base_level_comes_last(cli, block_size):
    block_size(2000)
    frame = random_frame(0, [2000, 2000], 2)
    frame["site"] = [*np.random.default_rng(0).choice(["m", "z"], 3990), *["a"] * 10]
    dummies = pd.get_dummies(frame, columns=["site"], prefix_sep="=", drop_first=True, dtype=int)
    found = cli.fit(write("t.csv", frame), "-l", "label", "--categorical", "site", "--covariance", "shared")
    expected = cli.fit(write("d.csv", dummies), "-l", "label", "--covariance", "shared")
    assert (found["features"], found["categories"]) == (expected["features"], {"site": ["a", "m", "z"]})
    np.testing.assert_allclose(found["covariance"], expected["covariance"], atol=1e-14)


def test_priors_and_costs_go_by_name(cli):
    data = write("t.csv", LINE.replace("A", "<=5:0").replace("B", ">5"))
    model = cli.fit(data, "--priors", ">5=2/3,<=5:0=0.33", "--costs", "<=5:0:>5=1/4")
    assert [entry["prior"] for entry in model["classes"]] == pytest.approx(np.array([0.33, 2 / 3]) / (0.33 + 2 / 3))
    assert model["costs"] == [[0, 0.25], [1, 0]]


@pytest.mark.parametrize(
    "matrix",
    [
        None,
        "Costs\n\n;repaid;default\nrepaid;0;1,0\ndefault;10/2;0\n",
        '"default" "repaid"\n"default" 0 5\n"repaid" 1 0\n',
    ],
)
def test_a_cost_matrix_is_read_like_any_table(cli, matrix):
    path = write("costs.csv", matrix) if matrix else SAMPLES / "loan_costs.csv"
    assert cli.fit(LOANS, "--cost-matrix", path)["costs"] == [[0, 5], [1, 0]]


@pytest.mark.parametrize(
    ("options", "naming"),
    [
        (["--priors", "A=0.5,B=0.6"], "1.1"),
        (["--priors", "A=1"], "'B'"),
        (["--priors", "A=-1,B=2"], "negative"),
        (["--priors", "0.5,0.5"], "a=0.2"),
        (["--costs", "A:C=2"], "'C'"),
        (["--costs", "A:B=1/0"], "TRUE:DECIDED"),
        (["--costs", "A:B=2", "--cost-matrix", "c.csv"], "not both"),
        (["--cost-matrix", "c.csv"], "no cost"),
        (["--covariance", "shared", "--pooling", "0.5"], "--pooling"),
        (["--shrinkage", "2"], "0 to 1"),
        (["--label", "y", "--features", "x,y"], "two uses"),
        (["--covariance", "round"], "round"),
        (["--components", "0"], "--components"),
        (["--priors", "estimate"], "classify"),
    ],
)
def test_options_that_cannot_apply_are_refused(cli, options, naming):
    write("c.csv", "true,A,B\nA,0,1\n")
    cli.refuses("train", write("t.csv", LINE), *options, naming=[naming], status=2)


@pytest.mark.parametrize("scale", [1e200, 1e-200])
def test_values_whose_squares_leave_a_double_are_refused(cli, scale):
    cli.refuses("train", write("t.csv", FRAME.assign(petal_width=FRAME.petal_width * scale)), naming=["petal_width"])


def test_limits_are_refused(cli):
    def table(features, classes):
        header = ",".join(f"f{j}" for j in range(features))
        return write("t.csv", f"{header},y\n" + "".join(f"{f'{k}.5,' * features}c{k}\n" for k in range(classes)))

    cli.refuses("train", table(100_001, 2), naming=["100,000"])
    cli.refuses("train", table(4097, 2), "--covariance", "shared", naming=["4,096"])
    cli.refuses("train", table(4000, 20), "-l", "y", "--covariance", "full", naming=["2 GiB"])
    cli.refuses("train", table(1, 10_001), "-l", "y", naming=["10,000"])
    cli.refuses("train", write("t.csv", LINE + "1" * (17 << 20)), naming=["line 8", "16 MiB"])


def test_whole_numbers_written_as_floats_make_no_new_level_or_class(cli):
    frame = FRAME.assign(tier=[1, 2] * 75, species=np.repeat([0, 1, 2], 50))
    first, options = write("a.csv", frame), ["-l", "species", "--categorical", "tier"]
    assert cli.fit(first, write("b.csv", frame.astype({"tier": float})), *options)["categories"] == {"tier": ["1", "2"]}
    found = cli.fit(first, write("b.csv", frame.astype({"species": float})), *options)
    assert [(entry["name"], entry["count"]) for entry in found["classes"]] == [("0", 100), ("1", 100), ("2", 100)]


def test_constant_columns_do_not_count_towards_the_500(cli):
    zeros = pd.DataFrame(np.zeros((150, 700))).add_prefix("z")
    found = cli.fit(write("t.csv", pd.concat([zeros, FRAME], axis=1)))
    np.testing.assert_allclose(parameters(found), parameters(cli.fit(IRIS)), rtol=1e-12)
