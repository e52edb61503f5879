"""Class means and scatter, which merge and subtract without a second look at the rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal

import numpy as np

from bayescli.arrays import Array, Indices, Mask, members, quotient, slices
from bayescli.errors import DataError
from bayescli.model.covariance import variances_of
from bayescli.names import Names, listed, positions, union

Detail = Literal["full", "pooled", "diagonal"]
"""Which scatters are whole matrices: every class's, only their sum, or none."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Labelled rows without holes."""

    classes: Names
    features: Names
    x: Array  # (rows, features)
    label: Indices
    weight: Array | None = None

    @property
    def weights(self) -> Array:
        return np.ones(len(self.x)) if self.weight is None else self.weight

    def take(self, rows: Indices | Mask | slice) -> Rows:
        weight = None if self.weight is None else self.weight[rows]
        return replace(self, x=self.x[rows], label=self.label[rows], weight=weight)

    def aligned(self, classes: Names, features: Names) -> Rows:
        """The same rows under other names; a new feature, being an indicator not yet met, is 0."""
        x = self.x if features == self.features else _gather(self.x, 1, positions(features, self.features))
        return Rows(classes, features, x, positions(self.classes, classes)[self.label], self.weight)

    @staticmethod
    def joined(parts: list[Rows]) -> Rows:
        classes, features = union(*(part.classes for part in parts)), union(*(part.features for part in parts))
        parts = [part.aligned(classes, features) for part in parts]
        weighted = any(part.weight is not None for part in parts)
        return Rows(
            classes,
            features,
            np.concatenate([part.x for part in parts]),
            np.concatenate([part.label for part in parts]),
            np.concatenate([part.weights for part in parts]) if weighted else None,
        )


@dataclass(frozen=True, eq=False)
class Moments:
    classes: Names
    features: Names
    rows: Indices  # (K,)
    weight: Array  # (K,) n_k
    mean: Array  # (K, d)
    scatter: Array  # (K, d, d) or (K, d): W_k = Σ w (x − μ_k)(x − μ_k)′
    pooled: Array  # (d, d) or (d,): W = Σ W_k

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, rows: Rows, detail: Detail) -> Moments:
        classes, d = len(rows.classes), len(rows.features)
        weight, mean = np.zeros(classes), np.zeros((classes, d))
        scatter = np.zeros((classes, d, d) if detail == "full" else (classes, d))
        pooled = np.zeros(d if detail == "diagonal" else (d, d))
        groups = members(rows.label, classes)
        for k, (z, weights) in enumerate(_by_class(rows, groups)):
            if len(groups[k]):
                weight[k], mean[k] = _centre(z, weights)
                square = np.einsum("dn,dn->d", z, z) if detail == "diagonal" else z @ z.T
                scatter[k] = square if detail == "full" else variances_of(square)
                pooled += square
        return cls(rows.classes, rows.features, np.array(list(map(len, groups)), int), weight, mean, scatter, pooled)

    @property
    def detail(self) -> Detail:
        return "full" if self.scatter.ndim == 3 else "pooled" if self.pooled.ndim == 2 else "diagonal"

    @cached_property
    def total(self) -> float:
        return float(self.weight.sum())

    @cached_property
    def total_rows(self) -> int:
        return int(self.rows.sum())

    @property
    def offsets(self) -> Array:
        """μ_k − μ, exactly 0 for a feature whose class means are equal."""
        from_first = self.mean - self.mean[0]
        offsets: Array = from_first - self.weight @ from_first / self.total
        return offsets

    @property
    def total_scatter(self) -> Array:
        """Each feature's scatter about the overall mean."""
        return variances_of(self.pooled) + self.weight @ self.offsets**2

    @property
    def constant(self) -> Mask:
        constant: Mask = (variances_of(self.pooled) == 0) & (self.mean == self.mean[0]).all(axis=0)
        return constant

    @np.errstate(over="ignore", invalid="ignore")
    def check_range(self) -> None:
        """Refuse features whose variances a double cannot hold."""
        scatter = self.total_scatter
        extreme = ~((scatter < 1e290) & ((scatter > 1e-280) | self.constant))
        if extreme.any():
            names = listed(self.features[j] for j in np.flatnonzero(extreme))
            raise DataError(f"The values in {names} are too large or too small to be squared.", "Change their unit.")

    def reduced(self, detail: Detail) -> Moments:
        """No more than that detail."""
        scatter = self.scatter if detail == "full" else self._class_diagonals
        return replace(self, scatter=scatter, pooled=variances_of(self.pooled) if detail == "diagonal" else self.pooled)

    @property
    def _class_diagonals(self) -> Array:
        return self.scatter if self.scatter.ndim == 2 else self.scatter.diagonal(axis1=1, axis2=2)

    def aligned(self, classes: Names, features: Names) -> Moments:
        """The same moments under other names; a new class is empty and a new feature is 0."""
        if (classes, features) == (self.classes, self.features):
            return self
        k, j = positions(classes, self.classes), positions(features, self.features)

        def by_feature(values: Array, first_axis: int) -> Array:
            for axis in range(first_axis, values.ndim if features != self.features else 0):
                values = _gather(values, axis, j)
            return values

        rows, weight, mean, scatter = (
            _gather(v, 0, k) for v in (self.rows * 1.0, self.weight, self.mean, self.scatter)
        )
        mean, scatter, pooled = by_feature(mean, 1), by_feature(scatter, 1), by_feature(self.pooled, 0)
        return Moments(classes, features, rows.astype(int), weight, mean, scatter, pooled)

    def __add__(self, other: Moments) -> Moments:
        classes, features = union(self.classes, other.classes), union(self.features, other.features)
        a, b = self.reduced(other.detail), other.reduced(self.detail)
        return a.aligned(classes, features)._combined(b.aligned(classes, features), 1)

    def minus(self, part: Moments) -> Moments | None:
        """These moments without some of their rows; None if cancellation would cost a variance six digits."""
        rest = self._combined(part.reduced(self.detail).aligned(self.classes, self.features), -1)
        accurate = (rest.weight > 1e-6 * self.weight).all() and (
            rest._class_diagonals >= 1e-6 * self._class_diagonals
        ).all()
        return rest if accurate else None

    @np.errstate(over="ignore", invalid="ignore")
    def _combined(self, other: Moments, sign: int) -> Moments:
        """Chan, Golub and LeVeque's update: W = W_a + W_b + (n_a n_b / n) δδ′, with δ = μ_b − μ_a."""
        weight = self.weight + sign * other.weight
        share = quotient(sign * other.weight, weight)
        gap = other.mean - self.mean
        z = np.sqrt(abs(share * self.weight))[:, None] * gap
        scatter = self.scatter + sign * other.scatter
        for part in slices(len(z), scatter[:1].size, cells=1 << 20):
            scatter[part] += sign * (z[part, :, None] * z[part, None, :] if scatter.ndim == 3 else z[part] ** 2)
        pooled = self.pooled + sign * (other.pooled + (z.T @ z if self.pooled.ndim == 2 else (z**2).sum(axis=0)))
        mean = self.mean + share[:, None] * gap
        return Moments(self.classes, self.features, self.rows + sign * other.rows, weight, mean, scatter, pooled)


def _by_class(rows: Rows, groups: list[Indices]) -> Iterator[tuple[Array, Array | None]]:
    """A copy of each class's rows, as columns, and their weights."""
    order = np.concatenate([*groups, np.empty(0, int)])
    if rows.x.flags.c_contiguous:
        ordered = rows.x[order].T
    else:  # feature by feature: `take` would first copy a whole array that is not contiguous
        ordered = np.empty(rows.x.shape[::-1])
        for feature, into in zip(rows.x.T, ordered, strict=True):
            feature.take(order, out=into, mode="clip")
    for group, end in zip(groups, accumulate(map(len, groups)), strict=True):
        yield ordered[:, end - len(group) : end], None if rows.weight is None else rows.weight[group]


def _centre(z: Array, weights: Array | None) -> tuple[float, Array]:
    """Turn a class's columns x into √w (x − μ), and give its weight and μ."""
    # Measured from the first row, a constant has variance exactly 0 and a large origin costs no digits.
    origin = z[:, 0].copy()
    z -= origin[:, None]
    total = z.shape[1] if weights is None else float(weights.sum())
    shift = (np.einsum("dn->d", z) if weights is None else np.einsum("dn,n->d", z, weights)) / total
    z -= shift[:, None]
    if weights is not None:
        z *= np.sqrt(weights)
    return total, origin + shift


def _gather(values: Array, axis: int, places: Indices) -> Array:
    """Take along an axis, with zeros where a place is −1."""
    if (places < 0).any():
        values = np.pad(values, [(0, int(other == axis)) for other in range(values.ndim)])
    return values.take(places, axis=axis)
