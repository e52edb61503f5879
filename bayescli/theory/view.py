"""A model as seen on one or two axes, for drawing."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.model.model import Model
from bayescli.theory.canonical import Canonical, canonical_variates


@dataclass(frozen=True, eq=False)
class View:
    model: Model  # whose features are the axes
    projection: tuple[Array, Array] | None = None  # axes and origin

    def place(self, x: Array) -> Array:
        return x if self.projection is None else (x - self.projection[1]) @ self.projection[0].T

    def shortfall(self, features: int, classes: int) -> str:
        """How much the view shows of a model of that size; empty if all of it."""
        sizes = (len(self.model.features), features, "dimensions"), (len(self.model.classes), classes, "classes")
        return " and ".join(f"{part} of {whole} {noun}" for part, whole, noun in sizes if part < whole)

    def extent(self, points: Array | None = None) -> Array:
        """(axes, 2): limits that hold three standard deviations of each class, and nearly all the points."""
        reach = 3.2 * np.array([f.covariance.deviations for f in self.model.densities])
        low, high = (self.model.densities.means - reach).min(axis=0), (self.model.densities.means + reach).max(axis=0)
        if points is not None and len(points):
            span = high - low
            low = np.clip(points.min(axis=0) - 0.03 * span, low - span / 2, low)
            high = np.clip(points.max(axis=0) + 0.03 * span, high, high + span / 2)
        return np.column_stack([low, high])


@dataclass(frozen=True, eq=False)
class Scatter:
    """Rows to draw on a view."""

    points: Array
    label: Indices | None
    mistaken: Indices
    population: int


def view_of(model: Model) -> View:
    """The features themselves if there are at most two; else the first two canonical variates."""
    if len(model.features) <= 2:
        return View(model)
    canonical = canonical_variates(model)
    axes = list(canonical.coefficients.T[:2])
    names = [f"Canonical variate {i + 1} ({share:.1%})" for i, share in enumerate(canonical.proportion[:2])]
    while len(axes) < 2:
        axis, name = _next_axis(model, canonical, np.array(axes).reshape(-1, len(model.features)))
        axes.append(axis)
        names.append(name)
    densities = model.densities.image(np.array(axes), canonical.origin)
    flat = replace(model, features=tuple(names), densities=densities, categories={}, training=None)
    return View(flat, (np.array(axes), canonical.origin))


def _next_axis(model: Model, canonical: Canonical, taken: Array) -> tuple[Array, str]:
    """The means have no more to show, so show where the spreads differ most or, if they do not, the leading feature."""
    within, densities, priors = canonical.within, model.densities, model.rule.priors
    white_taken = within.whiten(taken * within.values if densities.diagonal else taken @ within.values)

    def apart(white: Array) -> Array:
        return white - white @ white_taken.T @ white_taken

    name = "Direction of greatest difference in spread"
    if not (densities.shared or densities.diagonal):
        identity = np.eye(densities.dimension)
        gaps = [apart(apart(within.whiten(within.whiten(f.covariance.values).T) - identity).T) for f in densities]
        disagreement = sum(prior * gap @ gap for prior, gap in zip(priors, gaps, strict=True))
        # The identity breaks a tie in favour of the axes not yet taken.
        white = np.linalg.eigh(disagreement + apart(identity))[1][:, -1]
        white = white * np.sign(white[abs(white).argmax()])
    else:
        ratios = np.log([f.covariance.variances / within.variances for f in densities])
        interest = canonical.alone if densities.shared else priors @ ratios**2
        for j in np.argsort(-interest, kind="stable"):
            unit = np.zeros(densities.dimension)
            unit[j] = 1
            white = apart(within.whiten(unit * within.values if densities.diagonal else within.values[j]))
            if np.linalg.norm(white) > 0.05 * within.deviations[j]:
                break
        name = f"{model.features[j]}, net of the first axis" if len(taken) else model.features[j]
    return within.solve(within.colour(white / np.linalg.norm(white))), name
