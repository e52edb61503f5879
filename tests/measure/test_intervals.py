import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest
from support import blobs, readings, typed, words, write

import bayescli
from bayescli.figures.intervals import effective_rows, wilson_interval

RULE = (("a", 0.5, [0], [1]), ("b", 0.5, [1], [1]))


def interval_of(frame, **options):
    model = bayescli.load(typed(*RULE, features=["v0"], label="y"))
    return model.error_rate(frame, **options)["observed"]


@pytest.mark.parametrize("errors", [0, 1, 12, 40])
def test_equal_units_count_as_rows(errors):
    assert effective_rows(7.0 * (np.arange(40) < errors), np.full(40, 7.0)) == pytest.approx(40)


@pytest.mark.parametrize("likeness", [0, 0.3, 0.9])
@pytest.mark.parametrize(("subjects", "rate"), [(10, 0.3), (60, 0.05), (200, 0.3)])
def test_an_interval_over_subjects_covers_without_being_wasteful(likeness, subjects, rate):
    random = np.random.default_rng(0)
    sizes = random.integers(2, 20, (500, subjects))
    spread = 1 / max(likeness, 1e-6) - 1
    errors = random.binomial(sizes, random.beta(rate * spread, (1 - rate) * spread, sizes.shape))
    shares = errors.sum(axis=1) / sizes.sum(axis=1)
    low, high = np.transpose(
        [wilson_interval(p, effective_rows(e, n)) for p, e, n in zip(shares, errors, sizes, strict=True)]
    )
    assert np.mean((low <= rate) & (rate <= high)) > 0.92
    assert np.mean(high - low) < 1.7 * 2 * 1.96 * shares.std()


def test_copies_of_a_subject_do_not_narrow_any_interval():
    people = blobs(60).assign(who=np.arange(60))
    found = interval_of(people.loc[people.index.repeat(9)], groups="who")
    alone = interval_of(people)
    assert found["interval"] == pytest.approx(binomtest(int(alone["errors"]), 60).proportion_ci(method="wilson"))
    for key in ("sensitivity_interval", "specificity_interval", "precision_interval"):
        assert found["by_class"][0][key] == pytest.approx(alone["by_class"][0][key])


def test_many_subjects_share_buckets():
    people = blobs(60_000).assign(who=np.arange(60_000))
    found = interval_of(people.loc[people.index.repeat(2)], groups="who")
    assert np.ptp(found["interval"]) == pytest.approx(np.ptp(interval_of(people)["interval"]), rel=0.03)


def test_the_models_own_groups_serve_where_the_rows_have_them(cli):
    frame, who = readings(20, 10)
    model = cli.train(write("t.csv", frame.assign(who=who)), "-l", "y", "--groups", "who", "--covariance", "shared")
    by_subject = cli.report("error-rate", model, "t.csv")["observed"]["interval"]
    by_row = cli.report("error-rate", model, write("q.csv", frame))["observed"]["interval"]
    assert np.ptp(by_subject) > 2 * np.ptp(by_row)
    assert cli.report("error-rate", model, "t.csv", "--groups", "none")["observed"]["interval"] == by_row
    assert "'who' count as one subject" in words(cli("error-rate", model, "t.csv").out)


def test_cross_validation_counts_runs_as_subjects(cli):
    data = write("t.csv", readings(20, 10)[0])
    assert np.ptp(cli.report("error-rate", cli.train(data), data, "--cv", 3)["observed"]["interval"]) > 0.28


def test_a_survey_weight_does_not_narrow_an_interval():
    frame = blobs(200)
    plain = bayescli.train(frame, covariance="shared").error_rate(frame)["observed"]["interval"]
    survey = frame.assign(w=500)
    weighted = bayescli.train(survey, "y", weights="w", covariance="shared").error_rate(survey)["observed"]["interval"]
    assert weighted == pytest.approx(plain)


def test_a_subject_is_one_however_its_number_is_written_and_a_gap_is_none(cli):
    people = blobs(60)
    twice = pd.concat([people.assign(who=range(60)), people.assign(who=[f" {i}.0" for i in range(60)])])
    model = typed(*RULE, features=["v0"], label="y")
    for frame in (twice, people.assign(who=["NA", "?", "", "-9"] * 15)):
        found = cli.report("error-rate", model, write("t.csv", frame), "--groups", "who", "--na-values", "-9")
        assert found["observed"]["interval"] == pytest.approx(interval_of(people)["interval"])
