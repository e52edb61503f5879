"""The columns, rows and options of `train`."""

import numpy as np
import pandas as pd
import pytest
from support import IRIS, LINE, LOANS, SAMPLES, random_frame, write

FRAME = pd.read_csv(IRIS)
FEATURES = list(FRAME.columns[:4])


def parameters(model):
    return np.concatenate(
        [np.ravel(entry[key]) for entry in model["classes"] for key in ("prior", "mean", "covariance")]
    )


def test_the_report_says_what_was_done(cli):
    report = " ".join(cli("train", LOANS, "--costs", "default:repaid=5", "-o", "m.json").err.split())
    for words in ("600 rows", "'status', guessed", "'loan_id'", "full (QDA)", "priors alone", "'default' costs 5"):
        assert words in report


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("patient_id", np.arange(150) * 7 % 150),
        ("PatientID", np.arange(150) * 7),
        ("Sample Number", np.arange(150) * 3),
        ("t", np.arange(500, 650)),
        ("visit", np.arange(150) // 3),
        ("loan", np.delete(np.arange(151), 9)[::-1]),
        ("serial", np.arange(150) * 7 % 150 + 1000),
        ("batch", 7),
        ("flag", [1, np.nan] * 75),
        ("blank", np.nan),
        ("day", "2024-01-31"),
    ],
)
def test_columns_that_are_no_features_are_left_out_and_named(cli, name, values):
    data = write("t.csv", FRAME.assign(**{name: values}))
    assert f"'{name}'" in cli("train", data, "-l", "species", "-o", "m.json").err
    assert cli.fit(data, "-l", "species")["classes"] == cli.fit(IRIS)["classes"]


@pytest.mark.parametrize("name", ["refractive index", "mach_number", "humid", "NO", "ID (mm)", "Index"])
def test_measurements_with_names_near_an_identifiers_are_kept(cli, name):
    assert name in cli.fit(write("t.csv", FRAME.rename(columns={"petal_width": name})))["features"]


def test_a_counter_that_breaks_off_after_the_head_is_a_feature(cli):
    frame = random_frame(0, [4000, 4000], 2)
    frame.insert(0, "t", np.arange(8000) % 7000)
    assert cli.fit(write("t.csv", frame), "--covariance", "full")["features"] == ["t", "x1", "x2"]


def test_features_overrides_the_choice(cli):
    assert cli.fit(LOANS, "--features", "INCOME, loan_id")["features"] == ["income", "loan_id"]


def test_a_late_number_in_an_empty_column_is_an_error(cli):
    first, second = write("a.csv", FRAME.assign(late=np.nan)), write("b.csv", FRAME.assign(late=[np.nan] * 149 + [2]))
    cli.refuses("train", first, second, "-l", "species", naming=["b.csv, line 151", "'late'", "--features"])


def test_a_doubtful_label_is_refused_or_warned_of(cli):
    cli.refuses("train", write("t.csv", FRAME.iloc[:, ::-1]), naming=["measurement", "'species'", "--label"])
    cli.refuses("train", write("t.csv", FRAME.assign(tag=[f"n{i}" for i in range(150)])), naming=["identifier"])
    assert "'species' would also do" in cli("train", write("t.csv", FRAME.assign(site=["p", "q"] * 75)), "-q").err


@pytest.mark.parametrize(
    ("names", "order"), [(["10", "9", "-1"], ["-1", "9", "10"]), (["b", "None", "01"], ["01", "None", "b"])]
)
def test_classes_are_text_in_numeric_or_code_point_order(cli, names, order):
    data = write("t.csv", FRAME.assign(species=np.repeat(names, 50)))
    assert [entry["name"] for entry in cli.fit(data)["classes"]] == order


@pytest.mark.parametrize("slip", ["Setosa", "setosa.", "ｓｅｔｏｓａ", "Total", "mean", "species"])
def test_a_slip_does_not_become_a_class(cli, slip):
    data = write("t.csv", FRAME.assign(species=FRAME.species.where(FRAME.index != 20, slip)))
    cli.refuses("train", data, naming=["line 22", slip, "--exact-labels"])
    assert len(cli.fit(data, "--exact-labels")["classes"]) == 4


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
        (["--sheet", "1"], "workbook"),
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


def test_a_short_counter_is_warned_of(cli):
    frame = random_frame(0, [5, 5], 1).sort_values("label")
    frame.insert(0, "mouse", range(1, 11))
    assert "'mouse' counts the rows" in cli("train", write("t.csv", frame), "-q").err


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
