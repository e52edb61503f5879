import re

import numpy as np
import pytest
from support import blobs, write


@pytest.mark.parametrize(("rows", "features", "covariance"), [(200, 2, "shared"), (4000, 2, "full"), (200, 15, "full")])
def test_the_standard_errors_allow_for_the_training_rows(cli, rows, features, covariance):
    batch = write("q.csv", blobs(9000, features, gap=0.8, seed=99)[:5000])
    found = []
    for seed in range(12):
        model = cli.train(write("t.csv", blobs(rows, features, gap=0.8, seed=seed)), "--covariance", covariance)
        said = cli("classify", model, batch, "--priors", "estimate", "-o", "out.csv").err
        found.append(re.search(r"'b' (\d\.\d+) ± (\d\.\d+)", said).groups())
    shares, errors = np.array(found, float).T
    assert np.count_nonzero(abs(shares - 0.1) < 2.5 * errors) >= 10
    assert np.median(errors) < 3 * np.sqrt(np.mean((shares - 0.1) ** 2))


def estimate(cli, model, batch):
    said = cli("classify", model, write("q.csv", batch), "--priors", "estimate", "-o", "out.csv").err
    return [float(figure) for figure in re.search(r"'b' (\d\.\d+) ± (\d\.\d+)", said).groups()]


def test_counts_estimate_the_priors_as_their_copies_do(cli):
    people = blobs(3000, gap=1.5).assign(v0=lambda f: f.v0.round() + 0.0, v1=lambda f: f.v1.round() + 0.0)
    options = "-l", "y", "--weights", "n", "--covariance", "shared"
    model = cli.train(write("t.csv", people.value_counts().reset_index(name="n")), *options)
    batch = people[:2000]
    assert estimate(cli, model, batch.value_counts().reset_index(name="n")) == estimate(cli, model, batch)


def test_the_readings_of_one_subject_do_not_narrow_the_estimate(cli):
    model = cli.train(write("t.csv", blobs(20_000, gap=4).assign(who=range(20_000))), "-l", "y", "--groups", "who")
    people = blobs(100, gap=4, seed=1)[30:].assign(who=range(70))
    assert estimate(cli, model, people.loc[people.index.repeat(20)]) == pytest.approx(
        estimate(cli, model, people), rel=0.03
    )
