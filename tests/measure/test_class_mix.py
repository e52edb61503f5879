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
