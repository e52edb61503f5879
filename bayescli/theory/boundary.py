"""The surface on which two classes are equally good, as an equation in the features' own units."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayescli.arrays import Array
from bayescli.model.covariance import Gaussian
from bayescli.model.model import Model
from bayescli.theory.log_ratio import LogRatio
from bayescli.theory.two_classes import TwoClasses

Shape = Literal["none", "points", "hyperplane", "ellipse", "hyperbola", "parabola", "lines", "quadric"]

NEGLIGIBLE = 1e-10  # on whitened axes, so in no unit


@dataclass(frozen=True, eq=False)
class Boundary:
    """log P(a|x)/P(b|x) = x′·quadratic·x + linear·x + constant, and a is preferred from `threshold` up."""

    classes: tuple[str, str]
    kind: Shape
    quadratic: Array | None  # (d, d), or (d,) for a diagonal
    linear: Array
    constant: float
    threshold: float  # NaN if the costs make the real boundary another surface
    likelihood_ratio_threshold: float
    roots: list[float] | None  # in one dimension
    winner: str | None  # if the kind is "none"
    mahalanobis: float
    digits: int  # that the coefficients need, as far from the origin their terms nearly cancel
    influence: Array  # each linear term's size over one standard deviation, at the midpoint of the means


def boundary(model: Model, a: int, b: int) -> Boundary:
    f_a, f_b, rule = model.densities[a], model.densities[b], model.rule
    pair = TwoClasses(model, a, b)
    ratio = pair.under_a
    threshold = rule.threshold(a, b) if rule.pairwise else math.nan
    ratio_threshold = rule.likelihood_ratio_threshold(a, b) if rule.pairwise else math.nan
    cut = ratio_threshold
    if math.isnan(cut):
        cut = -rule.among(np.array([a, b])).log_prior_odds(0, 1)

    middle = (f_a.mean + f_b.mean) / 2
    slope = f_a.covariance.solve(f_a.mean - middle) - f_b.covariance.solve(f_b.mean - middle)
    at_middle = float(f_a.log_density(middle[None])[0] - f_b.log_density(middle[None])[0])
    quadratic, linear, constant = None, slope, at_middle - slope @ middle
    if abs(ratio.g).max() > NEGLIGIBLE:
        quadratic = (f_b.covariance.precision - f_a.covariance.precision) / 2
        bent = quadratic * middle if quadratic.ndim == 1 else quadratic @ middle
        linear, constant = slope - 2 * bent, constant + bent @ middle

    spread = (f_a.covariance.deviations + f_b.covariance.deviations) / 2
    remoteness = (abs(middle) / spread).max()
    kind = _shape(ratio, cut, len(middle))
    # With no boundary, the mean of the log ratio is on the same side of the cut as all of it.
    a_wins = -ratio.mean > cut or (-ratio.mean == cut and a < b)
    return Boundary(
        (model.classes[a], model.classes[b]),
        kind,
        quadratic,
        linear,
        float(constant) + rule.log_prior_odds(a, b),
        threshold,
        ratio_threshold,
        roots(f_a, f_b, cut) if len(middle) == 1 else None,
        model.classes[a if a_wins else b] if kind == "none" else None,
        pair.mahalanobis,
        min(16, 6 + int(math.log10(max(remoteness / 10, 1)) * (1 if quadratic is None else 2))),
        abs(slope) * spread,
    )


def _shape(ratio: LogRatio, cut: float, dimension: int) -> Shape:
    """On the ratio's axes, log f_a/f_b = ½ Σ [y² − (y − δ)²/(1 − g)] − c: an axis is curved unless its g is 0."""
    curved = abs(ratio.g) > NEGLIGIBLE
    g, sloped = ratio.g[curved], bool((abs(ratio.offset[~curved]) > NEGLIGIBLE).any())
    heights = ratio.offset[curved] ** 2 / (2 * g)
    vertex = float(heights.sum()) - ratio.c - cut
    at_vertex = abs(vertex) <= NEGLIGIBLE * (abs(heights).sum() + abs(g).sum() + abs(cut))
    saddle = len(g) > 0 and g.min() < 0 < g.max()
    crosses = sloped or saddle or (len(g) > 0 and not at_vertex and (vertex > 0) == (g[0] > 0))
    if math.isinf(cut) or not crosses:
        return "none"
    if dimension == 1:
        return "points"
    if len(g) == 0:
        return "hyperplane"
    if dimension > 2:
        return "quadric"
    if len(g) == 1:
        return "parabola" if sloped else "lines"
    return ("lines" if at_vertex else "hyperbola") if saddle else "ellipse"


def roots(f_a: Gaussian, f_b: Gaussian, cut: float) -> list[float]:
    """Where log f_a/f_b crosses the cut, in one dimension."""
    ratio = LogRatio.of(f_a, f_b)
    if _shape(ratio, cut, 1) == "none":
        return []
    (sd_a,), (sd_b,), (g,) = f_a.covariance.deviations, f_b.covariance.deviations, ratio.g
    delta, level = (f_a.mean[0] - f_b.mean[0]) / sd_b, 2 * (ratio.c + cut)
    # g y² − 2 δ y + δ² + (1 − g)·level = 0, solved without cancellation.
    last = delta**2 + (sd_a / sd_b) ** 2 * level
    if abs(g) <= NEGLIGIBLE:
        solutions = [last / (2 * delta)]
    else:
        far = delta + math.copysign(sd_a / sd_b * math.sqrt(max(delta**2 - g * level, 0)), delta)
        solutions = [far / g, last / far]
    return sorted(float(f_b.mean[0] + sd_b * y) for y in solutions)
