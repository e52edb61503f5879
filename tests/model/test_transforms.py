"""Applying transforms."""

import numpy as np
import pytest

from bayescli.model.schema import Schema
from bayescli.model.transforms import Asinh, Log, transformed


@pytest.mark.parametrize("rows", [0, 5, 3000])
def test_columns_transformed_together_are_as_each_alone(rows):
    random = np.random.default_rng(0)
    schema = Schema(tuple(f"x{j}" for j in range(60)), flagged=("x0",))
    transforms = {name: Asinh(centre=random.normal(), scale=random.uniform(0.1, 2)) for name in schema.numeric[:50]}
    transforms["x7"] = Log()
    x = random.uniform(0.1, 9, (rows, 61))
    x[:1, :2] = np.nan, 1.7e308

    expected = x.copy()
    for j in range(50):
        expected[:, j] = transforms[f"x{j}"](x[:, j])
    np.testing.assert_allclose(transformed(x, schema.features, transforms), expected, rtol=1e-15)
