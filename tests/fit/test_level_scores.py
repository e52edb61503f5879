"""Text columns of many levels."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit
from sklearn.metrics import log_loss
from support import blobs, posteriors, read_json, typed, words, write

import bayescli
from bayescli.fit.steps import level_scores
from bayescli.fit.steps.level_scores import LevelScores
from bayescli.model.dataset import Dataset
from bayescli.model.schema import Schema

SHOP_EFFECTS = np.random.default_rng(99).normal(0, 1.2, 120)


def sales(rows, seed=0):
    """The rows, and each one's true chance of b."""
    random = np.random.default_rng(seed)
    shop, amount = random.integers(120, size=rows), random.normal(size=rows).round(3)
    chance = expit(SHOP_EFFECTS[shop] + 0.5 * amount)
    y = np.where(random.random(rows) < chance, "b", "a")
    return pd.DataFrame({"shop": [f"S{i}" for i in shop], "amount": amount, "y": y}), chance


def rows_of(codes, label, classes=2):
    levels = tuple(map(str, range(codes.max() + 1)))
    schema = Schema((), {"shop": levels}, scores={"shop": np.zeros((len(levels), classes - 1))})
    rows = len(codes)
    return Dataset(schema, np.empty((rows, 0)), codes[:, None], np.arange(rows), tuple("abcd"[:classes]), label)


def test_a_score_is_the_smoothed_log_odds_of_its_level_less_those_of_all(random, monkeypatch):
    monkeypatch.setattr(level_scores, "_prior_rows", lambda table: 7.0)
    code = random.integers(20, size=400)
    frame = pd.DataFrame({"code": code, "label": (random.random(400) < code / 25) * 1})
    fold = np.arange(400) % 10
    found = LevelScores.of(rows_of(frame.code.to_numpy(), frame.label.to_numpy()), "shop", fold)

    def scores(part):
        by_level, share = part.groupby("code").label, part.label.mean()
        return logit((by_level.sum() + 7 * share) / (by_level.size() + 7)) - logit(share)

    np.testing.assert_allclose(found.by_level[:, 0], scores(frame))
    np.testing.assert_allclose(found.by_row[fold == 3, 0], scores(frame[fold != 3])[frame.code[fold == 3]])


def test_the_imaginary_rows_are_those_of_the_beta_distribution_behind_the_levels(random):
    chances = random.beta(0.3 * 12, 0.7 * 12, 2000)
    hits = random.binomial(30, chances)
    assert level_scores._prior_rows(np.c_[30 - hits, hits] * 1.0) == pytest.approx(12, rel=0.15)


def test_scores_come_near_the_truth():
    (frame, _), (fresh, chance) = sales(8000), sales(8000, seed=1)
    model = bayescli.train(frame)
    assert model.features == ("amount", "score(shop)")
    assert log_loss(fresh.y, model.classify(fresh).p_b) < 1.03 * log_loss(fresh.y, chance)


def test_more_classes_get_more_scores():
    random = np.random.default_rng(0)
    shop = random.integers(160, size=6000)
    y = np.where(random.random(6000) < 0.6, shop % 8, random.integers(8, size=6000))
    frame = pd.DataFrame({"shop": [f"S{i}" for i in shop], "y": [f"c{k}" for k in y]})
    model = bayescli.train(frame[:4000], "y")
    assert model.features == tuple(f"score{i}(shop)" for i in range(1, 8))
    assert model.error_rate(frame[4000:])["observed"]["error_rate"] < 0.38  # 0.35 at best


@pytest.mark.parametrize("copies", [1, 2])
def test_scores_do_not_flatter_noise(cli, copies):
    promised = []
    for seed in range(4):
        frame = blobs(900, 2, gap=0, seed=seed).assign(shop=np.random.default_rng(seed).integers(120, size=900))
        model = cli.train(write("t.csv", pd.concat([frame] * copies)), "-l", "y", "--categorical", "shop")
        promised.append(read_json(model)["training"]["leave_one_out"]["error_rate"])
    assert np.mean(promised) > 0.47
    assert cli.report("error-rate", model, "t.csv", "--cv", 3)["observed"]["error_rate"] > 0.44


def test_a_rare_level_is_not_named_and_scores_as_a_new_one(cli):
    frame, _ = sales(2000)
    frame.loc[:3, "shop"] = "Ann Only"
    frame.loc[4:40, "shop"] = None
    report = words(cli("train", write("t.csv", frame), "-o", "m.json").err)
    assert "The model file lists 120 values by name" in report
    assert "Ann" not in str(read_json("m.json"))
    done = cli("classify", "m.json", write("q.csv", "shop,amount\nAnn Only,1\nnew,1\n"), "--keep", "none")
    assert len(set(done.out.splitlines()[1:])) == 1
    assert not done.err


def test_scores_that_are_written_by_hand(cli):
    classes = ("a", 0.5, [0, 0], [1, 1]), ("b", 0.5, [1, 2], [1, 1])
    keys = {"version": 3, "features": ["score1(shop)", "score2(shop)"]}
    model = typed(*classes, **keys, level_scores={"shop": {"S1": [1.5, 0], "S2": [-1, 1]}})
    scores = cli.classify(model, write("q.csv", "shop,n\nS1,1\nS2,2\nnew,3\n,4\n"))
    np.testing.assert_allclose(posteriors(scores)[:, 1], expit([-1, -1.5, -2.5, 0]))
    for wrong in ({"S1": [1, 0], "S2": [1]}, {"S1": [1, 2, 3]}):
        cli.refuses("inspect", typed(*classes, **keys, level_scores={"shop": wrong}), naming=["level_scores.shop"])


def test_every_command_works_on_a_model_with_scores(cli):
    frame, _ = sales(2000)
    model = cli.train(write("t.csv", frame.assign(web=["yes", "no"] * 1000)), "-l", "y")
    bayescli.load(model).save("again.json")
    assert read_json("again.json") == read_json(model)
    scores = cli.classify(model, "t.csv", "--explain", 3, "--details")
    assert {"shop", "amount"} <= set(scores.reason_1) <= {"shop", "amount", "web", ""}
    point = cli.classify(model, f"--point={frame.amount[0]},yes,{frame.shop[0]}")
    np.testing.assert_allclose(posteriors(point), posteriors(scores)[:1])
    assert "score(shop)" in cli("inspect", model).out
    assert (
        "score(shop)"
        in cli("boundary", model, "--axes", "amount,score(shop)", "--data", "t.csv", "--plot", "p.png").out
    )
    assert len(cli.classify(model, "t.csv", "--cv", "loo")) == 2000

    fresh = sales(4000, seed=1)[0].assign(web=["yes", "no"] * 2000)
    assert not cli("classify", model, write("q.csv", fresh), "-q").err
    shifted = fresh.assign(shop=f"S{SHOP_EFFECTS.argmax()}")
    assert "'shop' has other values" in cli("classify", model, write("q.csv", shifted)).err


def test_blocks_shards_and_python_give_one_model(cli, block_size):
    frame = sales(3000)[0].sort_values("shop", ignore_index=True)  # so that no block has many levels
    bayescli.train(frame).save("python.json")
    expected = read_json("python.json")["level_scores"]["shop"]
    block_size(4000)
    shards = [write(f"{i}.csv", frame[1000 * i : 1000 * (i + 1)]) for i in range(3)]
    cli("accumulate", shards[0], "-o", "first.json")
    cli("accumulate", *shards[1:], "-o", "rest.json")
    for inputs in ([write("t.csv", frame)], ["first.json", "rest.json"]):
        assert cli.fit(*inputs)["level_scores"]["shop"] == expected
    cli("accumulate", "t.csv", "--sample", 1500, "-o", "sampled.json")
    assert np.shape(read_json("sampled.json")["pooled_scatter"]) == (1, 1)
    assert cli.fit("sampled.json")["features"] == ["amount", "score(shop)"]
    cli.refuses("train", "sampled.json", "--covariance", "shared", "--categorical", "shop", naming=["no indicators"])


def test_the_largest_columns_get_scores_where_indicators_would_be_too_many(cli):
    random = np.random.default_rng(0)
    text = {f"c{j}": np.char.add("L", random.integers(50 - j, size=1000).astype(str)) for j in range(13)}
    model = cli.fit(write("t.csv", blobs(1000).assign(**text)), "-l", "y", "--select", "none", "--components", 1)
    assert list(model["level_scores"]) == ["c0", "c1"]


def test_a_named_estimate_keeps_its_indicators(cli):
    cli("accumulate", write("t.csv", sales(3000)[0]), "--categorical", "shop", "--sample", 1000, "-o", "saved.json")
    assert len(cli.fit("saved.json", "--covariance", "shared")["features"]) == 120
    assert len(cli.fit("saved.json")["features"]) == 2


def test_the_names_of_many_patients_get_no_scores(cli):
    who = np.arange(1000) // 10
    y = np.where((who % 2 == 0) == (np.random.default_rng(0).random(1000) < 0.7), "a", "b")
    data = write("t.csv", blobs(1000, gap=0).assign(Patient=[f"P{i}" for i in who], y=y))
    assert cli.fit(data, "-l", "y")["features"] == ["v0", "v1"]


@pytest.mark.parametrize("options", [[], ["--categorical", "site"]])
@pytest.mark.parametrize(("cases", "size"), [(2, 10), (10, 20)])
def test_a_set_mix_of_classes_in_each_level_does_not_give_the_label_away(cli, options, cases, size):
    def study(seed):
        is_case = np.arange(2000) % size < cases
        x = np.random.default_rng(seed).normal(size=2000) + 0.7 * is_case
        return pd.DataFrame({"site": [f"H{i // size}" for i in range(2000)], "x": x, "y": is_case})

    model = cli.train(write("t.csv", study(0)), "-l", "y", *options)
    assert ("score(site)" in read_json(model)["features"]) == bool(options)
    fresh = cli.report("error-rate", model, write("q.csv", study(1)))["observed"]["log_loss"]
    assert read_json(model)["training"]["leave_one_out"]["log_loss"] == pytest.approx(fresh, abs=0.03)
    assert cli.report("error-rate", model, "t.csv", "--cv", 3)["observed"]["log_loss"] == pytest.approx(fresh, abs=0.03)


@pytest.mark.parametrize("classes", ["ab", "abcd"])
def test_a_model_that_lists_no_level_opens(cli, classes):
    frame = sales(2000)[0].assign(y=list(classes) * (2000 // len(classes)))
    model = cli.train(write("t.csv", frame), "--categorical", "shop")
    assert read_json(model)["level_scores"] == {"shop": {}}
    assert len(cli.classify(model, "t.csv")) == 2000
    assert "all score 0" in cli("inspect", model).out
    cli.refuses("train", write("t.csv", frame.rename(columns={"amount": "score(shop)"})), naming=["Rename"])


def test_a_short_first_file_does_not_lose_the_column(cli):
    frame, _ = sales(3000)
    assert "level_scores" in cli.fit(write("first.csv", frame[:80]), write("rest.csv", frame[80:]))


def test_a_sample_that_is_too_small_for_the_levels_is_named(cli):
    assert "give --sample more rows" in cli("train", write("t.csv", sales(3000)[0]), "--sample", 200, "-q").err
