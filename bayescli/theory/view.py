"""A model as seen on one or two axes."""

from __future__ import annotations

import re
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.errors import OptionError
from bayescli.model.model import Model
from bayescli.model.schema import Schema
from bayescli.names import NameIndex, Names, counted
from bayescli.theory.canonical import Canonical, canonical_variates


@dataclass(frozen=True, eq=False)
class View:
    model: Model  # whose features are the axes
    source: Model  # which reads and decides the rows that are drawn
    titles: Names  # of the axes
    loses_features: bool = False  # whether the whole model may decide a row otherwise than its place here says
    projection: tuple[Array, Array] | None = None  # axes and origin

    def place(self, z: Array) -> Array:
        return z if self.projection is None else (z - self.projection[1]) @ self.projection[0].T

    def among(self, classes: Indices) -> View:
        return replace(self, model=self.model.among(classes), source=self.source.among(classes))

    def extent(self, points: Array | None = None) -> Array:
        """(axes, 2): limits that hold three standard deviations of each Gaussian, and nearly all the points."""
        gaussians = self.model.densities.components
        ends = np.array([f.mean + side * 3.2 * f.covariance.deviations for f in gaussians for side in (-1, 1)])
        low, high = ends.min(axis=0), ends.max(axis=0)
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


def default_view(model: Model) -> View:
    """The features themselves if there are at most two; else the first two canonical variates."""
    if len(model.features) <= 2:
        return View(model, model, model.features)
    canonical = canonical_variates(model)
    return _projected(model, canonical, list(range(min(2, len(canonical.eigenvalues)))), size=2)


def view_on(model: Model, axes: Names) -> View:
    """On one or two features, or canonical variates such as CV1."""
    index = NameIndex(model.features)
    variates = [int(name[2:]) - 1 for name in axes if re.fullmatch(r"(?i)cv\d{1,5}", name) and not index.matches(name)]
    found = variates or [index.position(name, "feature", "the axes") for name in axes]
    if len(set(found)) != len(axes) or len(axes) > 2:
        fact = "The axes are one or two different features, or else canonical variates."
        raise OptionError(fact, "Give `axes` names like X,Y or CV1,CV3.")
    if not variates:
        marginal = model.marginal(np.array(found))
        return View(marginal, marginal, marginal.features, len(found) < len(model.features))
    canonical = canonical_variates(model)
    if not all(0 <= variate < len(canonical.eigenvalues) for variate in variates):
        raise OptionError(f"The model has {counted(len(canonical.eigenvalues), 'canonical variate')}.", "Check `axes`.")
    return _projected(model, canonical, variates, len(variates))


def _projected(model: Model, canonical: Canonical, variates: list[int], size: int) -> View:
    """Along every axis, the standard deviation within the classes is 1."""
    axes, names = canonical.coefficients.T[variates], [f"CV{i + 1}" for i in variates]
    titles = [f"Canonical variate {i + 1} ({canonical.proportion[i]:.1%} of the separation)" for i in variates]
    while len(axes) < size:
        axis, title = _further_axis(model, canonical, axes)
        axes, names, titles = np.vstack([axes, axis]), [*names, f"axis {len(axes) + 1}"], [*titles, title]
    densities = model.densities.image(axes, canonical.origin)
    flat = replace(model, schema=Schema(tuple(names)), densities=densities, transforms={}, training=None)
    # Under one shared covariance, the variates carry all that tells the classes apart.
    gaussians = model.densities.as_gaussians()
    is_linear = gaussians is not None and gaussians.shared and bool(model.rule.priors.all())
    is_whole = size == len(model.features) or (is_linear and len(variates) == len(canonical.eigenvalues))
    return View(flat, model, tuple(titles), not is_whole, (axes, canonical.origin))


def _further_axis(model: Model, canonical: Canonical, taken: Array) -> tuple[Array, str]:
    """The means have no more to show, so show where the spreads differ most or else the most telling feature."""
    within, gaussians = canonical.within, model.densities.moments()
    white_taken = within.whiten(within.times(taken))

    def apart(white: Array) -> Array:
        return white - white @ white_taken.T @ white_taken

    if gaussians.shared or gaussians.diagonal:
        for j in np.argsort(-canonical.alone, kind="stable"):
            white = apart(within.whiten(within.times(np.eye(1, gaussians.dimension, j)[0])))
            if np.linalg.norm(white) > 0.05 * within.deviations[j]:
                break
        title = model.formulas[j] + (", net of the first axis" if len(taken) else "")
    else:
        identity = np.eye(gaussians.dimension)
        gaps = [apart(apart(within.whiten(within.whiten(f.covariance.matrix).T) - identity).T) for f in gaussians]
        disagreement = sum(prior * gap @ gap for prior, gap in zip(model.rule.priors, gaps, strict=True))
        # The identity breaks a tie in favour of the axes not yet taken.
        white = np.linalg.eigh(disagreement + apart(identity))[1][:, -1]
        white, title = white * np.sign(white[abs(white).argmax()]), "Greatest difference in spread"
    return within.solve(within.colour(white / np.linalg.norm(white))), f"{title} (within-class SDs)"
