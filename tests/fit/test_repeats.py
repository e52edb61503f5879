import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from support import words, write

from bayescli.arrays import centred_ranks


def animals(seed, readings=1):
    """Five measurements that nearly follow one size, with so many readings of each animal."""
    random = np.random.default_rng(seed)
    count = 200 // readings
    x = random.normal(size=(count, 1)) + random.normal(0, 0.1 if readings == 1 else 2, (count, 5))
    x = np.exp(x.repeat(readings, axis=0) + random.normal(0, 0.02, (200, 5)))
    return pd.DataFrame(x.round(4)).add_prefix("v").assign(y=random.choice(["a", "b"], count).repeat(readings))


@pytest.mark.parametrize("order", [["v0"], ["y", "v3"], ["y", "tank", "v1"]])
@pytest.mark.parametrize("columns", [2, 5])
def test_a_table_that_is_sorted_by_a_measurement_has_no_runs(cli, order, columns):
    frame = animals(0).assign(tank=np.arange(200) % 2).sort_values(order, ascending=columns == 5)
    data = write("t.csv", frame.iloc[:, [*range(columns), 5]] if columns == 5 else frame[[order[-1], "v4", "y"]])
    assert "run of rows" not in words(cli("train", data, "-o", "m.json").err)


def test_runs_are_found_beside_a_column_that_rises(cli):
    data = write("t.csv", animals(0, readings=5).assign(hours=np.arange(200) * 0.25))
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
