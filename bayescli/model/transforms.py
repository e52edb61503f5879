"""Increasing functions that make a skewed feature more nearly normal."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayescli.arrays import Array, slices
from bayescli.model.schema import Feature, Features

# Each of these keeps a result finite.
MAX_EXP_ARGUMENT = 709
MAX_SINH_ARGUMENT = 600  # which leaves room for the scale
MAX_ASINH_ARGUMENT = 1e308


@dataclass(frozen=True)
class Log:
    """The natural logarithm, for a feature that is always positive."""

    kind: Literal["log"] = "log"

    def __call__(self, x: Array) -> Array:
        return np.log(x)

    def inverse(self, z: Array) -> Array:
        return np.exp(np.minimum(z, MAX_EXP_ARGUMENT))

    def log_slope(self, x: Array) -> Array:
        return -np.log(x)

    def formula(self, name: str) -> str:
        return f"log({name})"


@dataclass(frozen=True)
class Asinh:
    """asinh((x − centre)/scale): straight near the centre, a logarithm in the tails, and defined everywhere."""

    kind: Literal["asinh"] = "asinh"
    centre: float = 0.0
    scale: float = 1.0

    def __call__(self, x: Array) -> Array:
        return _asinh(x, self.centre, self.scale)

    def inverse(self, z: Array) -> Array:
        return self.centre + self.scale * np.sinh(np.clip(z, -MAX_SINH_ARGUMENT, MAX_SINH_ARGUMENT))

    def log_slope(self, x: Array) -> Array:
        return np.asarray(-np.log(np.hypot(x - self.centre, self.scale)))

    def formula(self, name: str) -> str:
        sign = "-" if self.centre > 0 else "+"
        shifted = f"({name} {sign} {abs(self.centre):.12g})" if self.centre else name
        return f"asinh({shifted}/{self.scale:.6g})"


Transform = Log | Asinh
Transforms = Mapping[str, Transform]  # by column


def transform_of(feature: Feature, transforms: Transforms) -> Transform | None:
    return transforms.get(feature.column) if feature.is_numeric else None


def transformed(x: Array, features: Features, transforms: Transforms) -> Array:
    """Return g(x), which is x itself and no copy if there are no transforms."""
    if not transforms:
        return x
    z = np.array(x, order="F")
    asinhs = []
    for j, transform in _placed(features, transforms):
        if isinstance(transform, Asinh):
            asinhs.append((j, transform.centre, transform.scale))
        else:
            z[:, j] = transform(z[:, j])
    # Training may give thousands of columns an asinh, and a call for each would cost more than the arithmetic.
    for part in slices(len(asinhs), len(z)):
        columns, centres, scales = map(np.array, zip(*asinhs[part], strict=True))
        z[:, columns] = _asinh(z[:, columns], centres, scales)
    return z


def in_own_units(z: Array, features: Features, transforms: Transforms) -> Array:
    """Return g⁻¹(z)."""
    x = np.array(z, float)
    for j, transform in _placed(features, transforms):
        x[:, j] = transform.inverse(x[:, j])
    return x


def log_jacobian(x: Array, features: Features, transforms: Transforms) -> Array:
    """Return log |g′(x)| of each row, over the cells that it has."""
    total = np.zeros(len(x))
    for j, transform in _placed(features, transforms):
        total += np.nan_to_num(transform.log_slope(x[:, j]))
    return total


def _asinh(x: Array, centre: Array | float, scale: Array | float) -> Array:
    with np.errstate(over="ignore"):
        standardised = (x - centre) / scale
    return np.asarray(np.arcsinh(np.clip(standardised, -MAX_ASINH_ARGUMENT, MAX_ASINH_ARGUMENT)))


def _placed(features: Features, transforms: Transforms) -> Iterator[tuple[int, Transform]]:
    """Yield the position and the transform of each feature that has one."""
    if not transforms:
        return
    for j, feature in enumerate(features):
        if transform := transform_of(feature, transforms):
            yield j, transform
