"""Transforms, components, calibration, and folds that keep repeated rows together."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import softmax
from scipy.stats import chi2, norm
from support import blobs, posteriors, read_json, rings, typed, words, write

import bayescli
from bayescli.fit.steps.components import Tree
from bayescli.model.dataset import Design
from bayescli.model.schema import Feature


def measured(model, frame):
    return model.error_rate(frame)["observed"]


def skewed(rows, seed):
    frame = blobs(rows, 3, seed=seed)
    return np.exp(2 * frame.drop(columns="y")).join(frame.y)


def test_gaussian_data_get_the_textbook_estimate(cli, random):
    model = cli.fit(write("t.csv", blobs(1000, 3, seed=random.integers(99))))
    assert not {"transforms", "calibration"} & model.keys()
    assert model["training"]["shrinkage"] == 0 and "mean" in model["classes"][0]


def test_skew_is_straightened_in_any_unit():
    frame, test, best = skewed(400, 0), skewed(4000, 1), norm.sf(3**0.5 / 2)
    model = bayescli.train(frame)
    assert (
        measured(model, test)["error_rate"]
        < best + 0.02
        < measured(bayescli.train(frame, covariance="full"), test)["error_rate"]
    )
    rescaled = bayescli.train(frame.assign(v0=frame.v0 * 1000 + 7)).classify(test.assign(v0=test.v0 * 1000 + 7))
    np.testing.assert_allclose(posteriors(rescaled), posteriors(model.classify(test)), atol=1e-6)


def test_a_value_with_no_logarithm_is_named_in_every_command(cli):
    frame = skewed(40, 0)
    model = cli.train(write("t.csv", frame), "--log", "v1")
    frame.loc[5, "v1"] = -1
    for command in (["train", "--log", "v1"], ["classify", model], ["error-rate", model]):
        cli.refuses(*command, write("bad.csv", frame), naming=["line 7", "'v1'", "logarithm"])


def test_rings_get_components_and_an_honest_figure(cli):
    report = words(cli("train", write("t.csv", rings(900)), "-o", "m.json").err)
    found = cli.report("error-rate", "m.json", write("q.csv", rings(3000, 1)))
    assert "Components:" in report and "--covariance shared" in report
    assert found["observed"]["error_rate"] < 0.03
    assert found["leave_one_out"]["error_rate"] == pytest.approx(found["observed"]["error_rate"], abs=0.015)


def test_a_class_gets_at_most_a_component_for_every_ten_rows(cli):
    assert [len(entry["components"]) for entry in cli.fit(write("t.csv", blobs(70)), "--components", 9)["classes"]] == [
        3,
        3,
    ]


def test_calibration_undoes_counting_the_same_evidence_four_times(cli):
    frame = blobs(3000, 1)
    for j in range(1, 4):
        frame.insert(0, f"again{j}", frame.v0 + blobs(3000, 1, gap=0, seed=j).v0 / 100)
    found = cli.fit(write("t.csv", frame), "--covariance", "diagonal", "--calibrate")["calibration"]
    assert found["temperature"] == pytest.approx(4, rel=0.15)


def test_every_posterior_follows_from_the_numbers_in_the_file(cli):
    components = [{"weight": 0.3, "mean": [0, 1, 0.2]}, {"weight": 0.7, "mean": [2, -1, 0.4]}]
    model = typed(
        ("", 0, [0]),
        features=["x1", "x2", "missing(x2)"],
        missing_flags=["x2"],
        classes=[
            {"name": "a", "prior": 0.2, "mean": [1, 0, 0.1]},
            {"name": "b", "prior": 0.8, "components": components},
        ],
        covariance=[1, 4, 0.25],
        transforms={"x1": {"kind": "log"}},
        calibration={"temperature": 3, "offsets": [0.4, -0.4]},
    )

    def expected(z, share):
        a, *b = (np.nanprod(norm.pdf(z, mean, [1, 2, 0.5])) for mean in ([1, 0, 0.1], [0, 1, 0.2], [2, -1, 0.4]))
        return softmax(
            np.log([0.2, 0.8]) + share * np.array([0.4, -0.4]) + np.log([a, np.dot([0.3, 0.7], b)]) / (1 + 2 * share)
        )

    found = posteriors(cli.classify(model, write("q.csv", "x1,x2\n5,1\n5,NA\nNA,NA\n")))
    np.testing.assert_allclose(
        found, [expected([np.log(5), 1, 0], 1), expected([np.log(5), np.nan, 1], 0.5), [0.2, 0.8]]
    )


def test_the_figure_on_noise_is_near_chance(cli):
    errors = [
        cli.fit(write("t.csv", blobs(40, 10, gap=0, seed=seed)))["training"]["leave_one_out"]["error_rate"]
        for seed in range(15)
    ]
    assert np.mean(errors) > 0.45


@pytest.mark.parametrize("kind", ["runs", "copies", "groups"])
def test_repeated_rows_are_not_learned_by_heart(cli, kind):
    subjects = blobs(120, 4, gap=0.5)
    frame = subjects.loc[subjects.index.repeat(4)].rename_axis("who").reset_index()
    frame.iloc[:, 1:5] += np.random.default_rng(0).normal(0, 0 if kind == "copies" else 0.05, (480, 4))
    data = write("t.csv", frame if kind == "runs" else frame.sample(frac=1, random_state=1))
    model = cli.train(data, "--groups" if kind == "groups" else "--ignore", "who")
    found = cli.report("error-rate", model, data, "--cv", 4)
    assert min(found[key]["error_rate"] for key in ("leave_one_out", "observed")) > 0.22
    if kind != "groups":
        assert "repeat one another" in cli("train", data, "--ignore", "who", "--covariance", "full", "-q").err


def test_copies_that_chance_explains_are_no_repeats(cli):
    frame = pd.DataFrame(np.random.default_rng(0).integers(3, size=(500, 3)), columns=["u", "v", "y"])
    assert "fold with its copies" not in words(cli("train", write("t.csv", frame), "-o", "m.json").err)


def test_a_tree_cuts_where_the_classes_change():
    random = np.random.default_rng(0)
    x = random.integers(4, size=(2000, 6)).astype(float)
    label = ((x[:, 2] > 0) & (x[:, 4] > 1)) * 1
    design = Design(("a", "b"), tuple(Feature(f"x{j}") for j in range(6)), x, label)
    component, owners = Tree(design).components(64)
    assert owners.tolist() == [0, 0, 1]
    np.testing.assert_array_equal(component, np.where(label, 2, x[:, 4] > 1))


@pytest.mark.parametrize("readings", [5, 20])
def test_runs_of_any_length_are_kept_whole(cli, readings):
    errors = []
    for seed in range(4):
        subjects = blobs(43, 8, gap=0, seed=seed).sample(frac=1, random_state=seed)
        frame = subjects.loc[subjects.index.repeat(readings)].reset_index(drop=True)
        frame.iloc[:, :8] += 0.02 * np.random.default_rng(seed).standard_normal((len(frame), 8))
        errors.append(cli.fit(data := write("t.csv", frame))["training"]["leave_one_out"]["error_rate"])
    assert np.mean(errors) > 0.36
    assert "run of rows" in words(cli("error-rate", cli.train(data), data, "--cv", "5").err)
    textbook = cli.train(data, "--covariance", "full")
    assert "--groups" in cli("error-rate", textbook, data, "--cv", "5").err


def test_a_table_sorted_by_size_has_no_runs(cli):
    frame = blobs(400, 4, gap=0).sample(frac=1, random_state=0)
    frame.iloc[:, :4] += 4.5 * np.random.default_rng(1).standard_normal((400, 1))
    assert "run of rows" not in words(cli("train", write("t.csv", frame.sort_values("v0")), "-o", "m.json").err)


def test_slow_drift_is_not_learned_by_heart(cli):
    frame = blobs(1000, 8, gap=0)
    frame.iloc[:, :8] = frame.iloc[:, :8].cumsum()
    assert "run of rows" in words(cli("train", write("t.csv", frame), "-o", "m.json").err)


def with_a_column_that_the_sample_finds_constant():
    frame = skewed(3000, seed=0)[["v0", "y"]].assign(rare=0)
    frame.loc[[1235, 2235], "rare"] = 1
    return frame


@pytest.mark.parametrize("covariance", ["full", "shared", "diagonal"])
def test_the_search_takes_no_step_that_the_sample_cannot_fit(covariance):
    frame = with_a_column_that_the_sample_finds_constant()
    model = bayescli.train(frame, "y", covariance=covariance, transform="auto", sample=300)
    plain = bayescli.train(frame, "y", covariance=covariance)
    np.testing.assert_allclose(posteriors(model.classify(frame)), posteriors(plain.classify(frame)), atol=1e-9)


def test_held_out_distances_count_a_column_that_the_sample_finds_constant():
    bayescli.train(with_a_column_that_the_sample_finds_constant(), "y", sample=300).save("model.json")
    medians = read_json("model.json")["training"]["distances"]["medians"]
    assert medians == pytest.approx([chi2.median(1) / 2] * 2, abs=0.1)  # one of the two features adds to the distance


@pytest.mark.parametrize(("prevalence", "scored"), [(0.3, 2000), (0.04, 5000), (0.01, 20_000)])
def test_a_rare_class_gets_more_held_out_rows(cli, prevalence, scored):
    frame = blobs(20_000, 1, gap=0)
    is_rare = np.arange(20_000) < prevalence * 20_000
    frame = frame.assign(v0=frame.v0 + is_rare, y=np.where(is_rare, "rare", "usual"))
    training = cli.fit(write("t.csv", frame), "--components", 1)["training"]
    assert training["leave_one_out"]["rows"] == pytest.approx(scored, rel=0.01)
