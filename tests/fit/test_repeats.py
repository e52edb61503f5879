import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from support import as_dataset, blobs, readings, words, write

import bayescli
from bayescli.arrays import centred_ranks
from bayescli.fit.repeats import Repeats
from bayescli.model.dataset import Design
from bayescli.model.schema import Feature
from bayescli.options import FitOptions


def animals(seed, each=1):
    """Five measurements that nearly follow one size, with so many readings of each animal."""
    random = np.random.default_rng(seed)
    count = 200 // each
    x = random.normal(size=(count, 1)) + random.normal(0, 0.1 if each == 1 else 2, (count, 5))
    x = np.exp(x.repeat(each, axis=0) + random.normal(0, 0.02, (200, 5)))
    return pd.DataFrame(x.round(4)).add_prefix("v").assign(y=random.choice(["a", "b"], count).repeat(each))


@pytest.mark.parametrize("order", [["v0"], ["y", "v3"], ["y", "tank", "v1"]])
@pytest.mark.parametrize("columns", [2, 5])
def test_a_table_that_is_sorted_by_a_measurement_has_no_runs(cli, order, columns):
    frame = animals(0).assign(tank=np.arange(200) % 2).sort_values(order, ascending=columns == 5)
    data = write("t.csv", frame.iloc[:, [*range(columns), 5]] if columns == 5 else frame[[order[-1], "v4", "y"]])
    assert "run of rows" not in words(cli("train", data, "-o", "m.json").err)


def test_runs_are_found_beside_a_column_that_rises(cli):
    data = write("t.csv", animals(0, each=5).assign(hours=np.arange(200) * 0.25))
    assert "run of rows" in words(cli("train", data, "-l", "y", "-o", "m.json").err)


def test_centred_ranks(random):
    values = random.integers(6, size=(40, 3)).astype(float)
    values[:5, 1] = np.nan
    expected = (rankdata(values, axis=0, nan_policy="omit") - 0.5) / [40, 35, 40] - 0.5
    np.testing.assert_allclose(centred_ranks(values), np.nan_to_num(expected), atol=1e-12)


def test_the_order_of_rows_that_chance_repeats_makes_no_runs(cli):
    answers = pd.DataFrame(np.random.default_rng(0).integers(3, size=(2000, 4)), columns=["u", "v", "w", "y"])
    data = write("t.csv", answers.sort_values(["u", "v", "w"]))
    assert "run of rows" not in words(cli("train", data, "-o", "m.json").err)


@pytest.mark.parametrize("trained_with", [[], ["--groups", "who"]])
def test_the_user_may_take_every_row_as_independent(cli, trained_with):
    data = write("t.csv", readings(30, 10)[0].assign(who=np.arange(300) // 10 + 0.5))
    columns = "-l", "y", "--features", "v0,v1,v2,v3,v4"
    cli("accumulate", data, *columns, *trained_with, "-o", "a.json")
    careful = cli.train("a.json", to="careful.json")
    careless = cli.train("a.json", "--groups", "none", to="careless.json")

    def errors(model, *options):
        found = cli.report("error-rate", model, data, "--cv", 3, *options)
        return found["leave_one_out"]["error_rate"], found["observed"]["error_rate"]

    assert min(errors(careful)) > 0.25
    assert max(errors(careless)) < 0.1
    assert errors(careful, "--groups", "none")[1] < 0.1


@pytest.mark.parametrize(("subjects", "each"), [(8, 40), (14, 20), (46, 7)])
def test_no_fold_cuts_a_run(subjects, each):
    frame, who = readings(subjects, each)
    label = who % 2
    rows = as_dataset(Design(("a", "b"), tuple(map(Feature, frame.columns[:6])), frame.iloc[:, :6].to_numpy(), label))
    fold = Repeats.found(FitOptions(), rows).folds(label, 10)
    assert len(set(zip(who, fold, strict=True))) == subjects and len(set(fold)) >= 4


def test_copies_of_a_subject_give_a_candidate_no_more_wins():
    def promised(frame):
        return bayescli.train(frame, "y", groups="who", components=1).error_rate()["leave_one_out"]["error_rate"]

    people = [blobs(24, 6, gap=0, seed=seed).assign(who=np.arange(24)) for seed in range(16)]
    flattery = [promised(frame) - promised(frame.loc[frame.index.repeat(10)]) for frame in people]
    assert np.mean(flattery) < 0.02
