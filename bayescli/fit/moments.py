"""Class means and scatter, which merge and subtract without a second look at the rows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Literal, get_args

import numpy as np

from bayescli.arrays import LARGE_CELLS, Array, Indices, Mask, members, quotient, slices
from bayescli.errors import DataError
from bayescli.model.covariance import variances_of
from bayescli.model.dataset import Design
from bayescli.model.schema import Features
from bayescli.names import Names, listed, positions, union

Form = Literal["diagonal", "residuals", "pooled", "full"]
"""What is kept of the correlations: nothing, the centred rows, the pooled scatter, or each class's scatter."""

SCATTER_RANGE = (1e-280, 1e290)  # within which products and sums of scatters still fit in a double
LEAST_REMAINDER = 1e-6  # of a weight or a variance after a subtraction; less has lost six digits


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
    rounding: Array | None = None  # (d,): R, the variances that rounding hides, if a blend is to add them

    @classmethod
    @np.errstate(over="ignore", invalid="ignore")
    def of(cls, rows: Design, form: Form) -> Moments:
        """Return the moments of complete rows."""
        classes = len(rows.classes)
        d = len(rows.features)
        weight = np.zeros(classes)
        mean = np.zeros((classes, d))
        scatter = np.zeros((classes, d, d) if form == "full" else (classes, d))
        groups = members(rows.label, classes)
        ordered = _as_columns(rows.x, np.concatenate([*groups, np.empty(0, int)]))
        for k, z in enumerate(_by_class(ordered, groups)):
            if len(groups[k]):
                weight[k], mean[k] = _centre(z, None if rows.weight is None else rows.weight[groups[k]])
                scatter[k] = z @ z.T if form == "full" else np.einsum("dn,dn->d", z, z)
        pooled = ordered @ ordered.T if form == "pooled" else scatter.sum(axis=0)
        residuals = ordered.T if form == "residuals" else None
        sizes = np.array(list(map(len, groups)), int)
        return cls(rows.classes, rows.features, sizes, weight, mean, scatter, pooled, residuals)

    @property
    def form(self) -> Form:
        if self.pooled.ndim == 2:
            return "full" if self.scatter.ndim == 3 else "pooled"
        return "diagonal" if self.residuals is None else "residuals"

    def serves(self, form: Form) -> bool:
        """Whether these moments keep at least what that form does."""
        order = get_args(Form)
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
        return np.asarray(variances_of(self.pooled) + self.weight @ self.offsets**2)

    @property
    def constant(self) -> Mask:
        means = self.mean[self.rows > 0]
        constant: Mask = (variances_of(self.pooled) == 0) & (means == means[:1]).all(axis=0)
        return constant

    @np.errstate(over="ignore", invalid="ignore")
    def check_range(self) -> None:
        """Refuse features whose variances a double cannot hold."""
        scatter = self.total_scatter
        least, most = SCATTER_RANGE
        extreme = ~((scatter < most) & ((scatter > least) | self.constant))
        if extreme.any():
            names = self.names(extreme)
            raise DataError(f"The values in {names} are too large or too small to be squared.", "Change their unit.")

    def reduced(self, form: Form) -> Moments:
        """Drop whatever that form does not keep."""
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
        """Return the moments of other classes and features. A new class is empty, and a new indicator is 0."""
        moments = self
        if classes != self.classes:
            moments = self._of_classes(classes)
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
        target = None if self.target is None else self.target[features]
        return replace(kept, target=target, rounding=None if self.rounding is None else self.rounding[features])

    def _of_classes(self, classes: Names) -> Moments:
        """The pooled scatter stays, so only empty classes may go."""
        places = positions(classes, self.classes)
        rows, weight, mean, scatter = (
            _gather(v, places, range(1)) for v in (self.rows * 1.0, self.weight, self.mean, self.scatter)
        )
        return replace(self, classes=classes, rows=rows.astype(int), weight=weight, mean=mean, scatter=scatter)

    def __add__(self, other: Moments) -> Moments:
        classes = union(self.classes, other.classes)
        features = union(self.features, other.features)
        a = self.reduced(other.form).aligned(classes, features)
        b = other.reduced(self.form).aligned(classes, features)
        return a._combined(b, 1)

    def minus(self, part: Design) -> Moments | None:
        """Return the moments without some of their rows, or None if the subtraction would not be accurate."""
        rest = self._combined(Moments.of(part, self.form), -1)
        keeps_weights = (rest.weight > LEAST_REMAINDER * self.weight).all()
        keeps_variances = (rest.class_diagonals >= LEAST_REMAINDER * self.class_diagonals).all()
        return rest if keeps_weights and keeps_variances else None

    @np.errstate(over="ignore", invalid="ignore")
    def _combined(self, other: Moments, sign: int) -> Moments:
        """Chan, Golub and LeVeque's update: W = W_a + W_b + (n_a n_b / n) δδ′, with δ = μ_b − μ_a."""
        weight = self.weight + sign * other.weight
        share = quotient(sign * other.weight, weight)
        gap = other.mean - self.mean
        z = np.sqrt(abs(share * self.weight))[:, None] * gap
        scatter = self.scatter + sign * other.scatter
        for part in slices(len(z), scatter[:1].size, LARGE_CELLS):
            scatter[part] += sign * (z[part, :, None] * z[part, None, :] if scatter.ndim == 3 else z[part] ** 2)
        pooled = self.pooled + sign * (other.pooled + (z.T @ z if self.pooled.ndim == 2 else (z**2).sum(axis=0)))
        mean = self.mean + share[:, None] * gap
        return Moments(self.classes, self.features, self.rows + sign * other.rows, weight, mean, scatter, pooled)


def _as_columns(x: Array, order: Indices) -> Array:
    """Return a copy of the rows in that order, as (features, rows)."""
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
    """Turn a class's columns x into √w (x − μ), and return its weight and μ."""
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
