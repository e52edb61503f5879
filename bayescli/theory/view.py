"""A model as seen on one or two axes."""

import re
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.errors import OptionError
from bayescli.model.covariance import Covariance
from bayescli.model.model import Model
from bayescli.model.schema import Schema
from bayescli.names import NameIndex, Names, counted, listed
from bayescli.theory.canonical import Canonical, canonical_variates

VIEW_REACH = 3.2  # standard deviations about each Gaussian, which leaves a margin around its 95% contour
POINT_MARGIN = 0.03  # of the span, so that no point sits on the frame
MAX_WIDENING = 0.5  # of the span, at each end, so that a wild point cannot shrink the picture
MIN_NEW_PART = 0.05  # of a feature's standard deviation: with less off the first axis, it would show nothing new
VARIATE_NAME = re.compile(r"(?i)cv\d{1,5}")


@dataclass(frozen=True, eq=False)
class View:
    model: Model  # whose features are the axes
    source: Model  # which reads and decides the rows that are drawn
    titles: Names  # of the axes
    loses_features: bool = False  # whether the whole model may decide a row otherwise than its place here says
    projection: tuple[Array, Array] | None = None  # axes and origin

    def place(self, z: Array) -> Array:
        """Return where rows lie on the axes, from the source's transformed features."""
        if self.projection is None:
            return z
        axes, origin = self.projection
        return np.asarray((z - origin) @ axes.T)

    def among(self, classes: Indices) -> View:
        return replace(self, model=self.model.among(classes), source=self.source.among(classes))

    def extent(self, points: Array | None = None) -> Array:
        """Return (axes, 2): limits that hold the bulk of each Gaussian, and nearly all the points."""
        components = self.model.densities.components
        low = (components.means - VIEW_REACH * components.deviations).min(axis=0)
        high = (components.means + VIEW_REACH * components.deviations).max(axis=0)
        if points is not None and len(points):
            span = high - low
            low = np.clip(points.min(axis=0) - POINT_MARGIN * span, low - MAX_WIDENING * span, low)
            high = np.clip(points.max(axis=0) + POINT_MARGIN * span, high, high + MAX_WIDENING * span)
        return np.column_stack([low, high])


@dataclass(frozen=True, eq=False)
class Scatter:
    """Rows to draw on a view."""

    points: Array
    label: Indices | None
    mistaken: Indices
    population: int


def default_view(model: Model) -> View:
    """Return the view on the features if there are at most two, and else on the first two canonical variates."""
    if len(model.features) <= 2:
        return View(model, model, model.features)
    canonical = canonical_variates(model)
    return _projected(model, canonical, list(range(min(2, len(canonical.eigenvalues)))), size=2)


def view_on(model: Model, axes: Names) -> View:
    """Return the view on one or two features, or on canonical variates such as CV1."""
    index = NameIndex(model.features)
    screened_out = NameIndex((model.training and model.training.screened_out) or ())
    if unused := [name for name in axes if screened_out.matches(name) and not index.matches(name)]:
        fact = f"Training left out {listed(unused)}, which showed no sign of the class."
        raise OptionError(fact, "Choose other `axes`, or train with `select=none`.")
    variates = [int(name[2:]) - 1 for name in axes if VARIATE_NAME.fullmatch(name) and not index.matches(name)]
    found = variates or [index.position(name, "feature", "the axes") for name in axes]
    if len(set(found)) != len(axes) or len(axes) > 2:
        fact = "The axes are one or two different features, or else canonical variates."
        raise OptionError(fact, "Give `axes` names like X,Y or CV1,CV3.")
    if not variates:
        marginal = model.marginal(np.array(found))
        return View(marginal, marginal, marginal.features, loses_features=len(found) < len(model.features))
    canonical = canonical_variates(model)
    if not all(0 <= variate < len(canonical.eigenvalues) for variate in variates):
        raise OptionError(f"The model has {counted(len(canonical.eigenvalues), 'canonical variate')}.", "Check `axes`.")
    return _projected(model, canonical, variates, len(variates))


def _projected(model: Model, canonical: Canonical, variates: list[int], size: int) -> View:
    """Return the view on those variates, and on further axes up to `size`. Each has a within-class deviation of 1."""
    axes = canonical.coefficients.T[variates]
    names = [f"CV{i + 1}" for i in variates]
    titles = [f"Canonical variate {i + 1} ({canonical.proportion[i]:.1%} of the separation)" for i in variates]
    within = canonical.within
    while len(axes) < size:
        # The means have no more to show.
        direction, title = _further_direction(model, canonical, taken=within.whiten(within.times(axes)))
        axes = np.vstack([axes, within.solve(within.colour(direction / np.linalg.norm(direction)))])
        names.append(f"axis {len(axes)}")
        titles.append(f"{title} (within-class SDs)")
    densities = model.densities.image(axes, canonical.origin)
    projected = replace(model, schema=Schema(tuple(names)), densities=densities, transforms={}, training=None)

    # Under one shared covariance, the variates carry all that tells the classes apart.
    gaussians = model.densities.as_gaussians()
    is_linear = gaussians is not None and gaussians.shared and bool(model.rule.priors.all())
    is_whole = size == len(model.features) or (is_linear and len(variates) == len(canonical.eigenvalues))
    return View(projected, model, tuple(titles), loses_features=not is_whole, projection=(axes, canonical.origin))


def _further_direction(model: Model, canonical: Canonical, taken: Array) -> tuple[Array, str]:
    """Return a direction at right angles to those taken, and its title. All are on whitened axes."""
    moments = model.densities.moments()
    if moments.shared or moments.diagonal:
        j, direction = _best_new_feature(canonical, taken)
        return direction, f"{model.formulas[j]}, net of the first axis" if len(taken) else model.formulas[j]
    return _greatest_difference_in_spread(model, canonical.within, taken), "Greatest difference in spread"


def _best_new_feature(canonical: Canonical, taken: Array) -> tuple[int, Array]:
    """Return the feature that separates best of those that are not yet in view, and its part that is new."""
    within = canonical.within
    features = len(canonical.r2)
    for j in np.argsort(-canonical.r2, kind="stable").tolist():
        (unit,) = np.eye(1, features, j)
        direction = _net_of(taken, within.whiten(within.times(unit)))
        if np.linalg.norm(direction) > MIN_NEW_PART * within.deviations[j]:
            break
    return j, direction


def _greatest_difference_in_spread(model: Model, within: Covariance, taken: Array) -> Array:
    """Return the leading eigenvector of Σ π_k (S_k − I)², where S_k is a class's whitened covariance."""
    identity = np.eye(model.densities.dimension)
    disagreement = np.zeros_like(identity)
    for prior, f in zip(model.rule.priors, model.densities.moments(), strict=True):
        whitened = within.whiten(within.whiten(f.covariance.matrix).T)
        gap = _net_of(taken, _net_of(taken, whitened - identity).T)
        disagreement += prior * gap @ gap
    # The identity breaks a tie in favour of the directions not yet taken.
    direction = np.linalg.eigh(disagreement + _net_of(taken, identity)).eigenvectors[:, -1]
    return np.asarray(direction * np.sign(direction[abs(direction).argmax()]))


def _net_of(taken: Array, directions: Array) -> Array:
    """Return directions less their parts along orthonormal ones."""
    return np.asarray(directions - directions @ taken.T @ taken)
