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
from bayescli.model.dataset import Design
from bayescli.model.schema import Features
from bayescli.names import Names, listed, positions, union

Form = Literal["diagonal", "residuals", "pooled", "full"]
"""What is kept of the correlations: nothing, the centred rows, the pooled scatter, or each class's scatter."""


@dataclass(frozen=True, eq=False)
class Moments:
    classes: Names
    features: Features
    rows: Indices  # (K,)
    weight: Array  # (K,) n_k
    mean: Array  # (K, d)
    scatter: Array  # (K, d, d) or (K, d): W_k = Σ w (x − μ_k)(x − μ_k)′
    pooled: Array  # (d, d) or (d,): W = Σ W_k
    residuals: Array | None = None  # (rows, d): Z with Z′Z = W, which is smaller than W where the rows are few
    target: Array | None = None  # (d,): D, if the "classes" are components and so cannot tell it

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, rows: Design, form: Form) -> Moments:
        """Of complete rows."""
        classes, d = len(rows.classes), len(rows.features)
        weight, mean = np.zeros(classes), np.zeros((classes, d))
        scatter = np.zeros((classes, d, d) if form == "full" else (classes, d))
        groups = members(rows.label, classes)
        ordered = _as_columns(rows.x, np.concatenate([*groups, np.empty(0, int)]))
        for k, z in enumerate(_by_class(ordered, groups)):
            if len(groups[k]):
                weight[k], mean[k] = _centre(z, None if rows.weight is None else rows.weight[groups[k]])
                scatter[k] = z @ z.T if form == "full" else np.einsum("dn,dn->d", z, z)
        pooled = ordered @ ordered.T if form == "pooled" else scatter.sum(axis=0)
        sizes, residuals = np.array(list(map(len, groups)), int), ordered.T if form == "residuals" else None
        return cls(rows.classes, rows.features, sizes, weight, mean, scatter, pooled, residuals)

    @property
    def form(self) -> Form:
        if self.pooled.ndim == 2:
            return "full" if self.scatter.ndim == 3 else "pooled"
        return "diagonal" if self.residuals is None else "residuals"

    def serves(self, form: Form) -> bool:
        order = ("diagonal", "residuals", "pooled", "full")
        return order.index(self.form) >= order.index(form)

    def names(self, features: Mask) -> str:
        return listed(self.features[j].name for j in np.flatnonzero(features))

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
        means = self.mean[self.rows > 0]
        constant: Mask = (variances_of(self.pooled) == 0) & (means == means[:1]).all(axis=0)
        return constant

    @np.errstate(over="ignore", invalid="ignore")
    def check_range(self) -> None:
        """Refuse features whose variances a double cannot hold."""
        scatter = self.total_scatter
        extreme = ~((scatter < 1e290) & ((scatter > 1e-280) | self.constant))
        if extreme.any():
            names = self.names(extreme)
            raise DataError(f"The values in {names} are too large or too small to be squared.", "Change their unit.")

    def reduced(self, form: Form) -> Moments:
        """With no more than that form keeps."""
        scatter = self.scatter if form == "full" else self.class_diagonals
        pooled = variances_of(self.pooled) if form == "diagonal" else self.pooled
        return replace(self, scatter=scatter, pooled=pooled, residuals=None if form == "diagonal" else self.residuals)

    @property
    def class_diagonals(self) -> Array:
        return self.scatter if self.scatter.ndim == 2 else self.scatter.diagonal(axis1=1, axis2=2)

    def pooled_row(self, j: int) -> Array:
        if self.residuals is None:
            return np.asarray(self.pooled[j])
        row: Array = self.residuals[:, j] @ self.residuals
        row[j] = self.pooled[j]
        return row

    def aligned(self, classes: Names, features: Features) -> Moments:
        """The same moments under other names; a new class is empty, and a new feature (an indicator) is 0."""
        moments = self
        if classes != self.classes:
            moments = self.among(positions(classes, self.classes), classes)
        if features != self.features:
            places = positions(features, self.features)
            mean, scatter = (_gather(v, places, range(1, v.ndim)) for v in (moments.mean, moments.scatter))
            pooled = _gather(self.pooled, places, range(self.pooled.ndim))
            residuals = None if self.residuals is None else _gather(self.residuals, places, range(1, 2))
            moments = replace(
                moments, features=features, mean=mean, scatter=scatter, pooled=pooled, residuals=residuals
            )
        return moments

    def keeping(self, features: Indices) -> Moments:
        kept = self.aligned(self.classes, tuple(self.features[j] for j in features))
        return kept if self.target is None else replace(kept, target=self.target[features])

    def among(self, places: Indices, classes: Names) -> Moments:
        """The pooled scatter stays, so only empty classes may go."""
        rows, weight, mean, scatter = (
            _gather(v, places, range(1)) for v in (self.rows * 1.0, self.weight, self.mean, self.scatter)
        )
        return replace(self, classes=classes, rows=rows.astype(int), weight=weight, mean=mean, scatter=scatter)

    def __add__(self, other: Moments) -> Moments:
        classes, features = union(self.classes, other.classes), union(self.features, other.features)
        a, b = self.reduced(other.form), other.reduced(self.form)
        return a.aligned(classes, features)._combined(b.aligned(classes, features), 1)

    def minus(self, part: Design) -> Moments | None:
        """These moments without some of their rows; None if cancellation would cost a variance six digits."""
        rest = self._combined(Moments.of(part, self.form), -1)
        kept = (rest.weight > 1e-6 * self.weight).all() and (rest.class_diagonals >= 1e-6 * self.class_diagonals).all()
        return rest if kept else None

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


def _as_columns(x: Array, order: Indices) -> Array:
    """A copy of the rows in that order, as (features, rows)."""
    if x.flags.c_contiguous or x.shape[1] > len(x):
        return np.ascontiguousarray(x)[order].T
    ordered = np.empty(x.shape[::-1])
    for feature, into in zip(x.T, ordered, strict=True):  # `take` would first copy an array that is not contiguous
        feature.take(order, out=into, mode="clip")
    return ordered


def _by_class(ordered: Array, groups: list[Indices]) -> Iterator[Array]:
    for group, end in zip(groups, accumulate(map(len, groups)), strict=True):
        yield ordered[:, end - len(group) : end]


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


def _gather(values: Array, places: Indices, axes: range) -> Array:
    """Take along those axes, with zeros where a place is −1."""
    if (places < 0).any():
        values = np.pad(values, [(0, int(axis in axes)) for axis in range(values.ndim)])
    for axis in axes:
        values = values.take(places, axis=axis)
    return values
