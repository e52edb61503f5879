"""The surface on which two classes are equally good, and each class's own discriminant function."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayescli.arrays import Array
from bayescli.model.gaussians import Gaussian
from bayescli.model.model import Model
from bayescli.model.transforms import in_own_units
from bayescli.theory.log_ratio import LogRatio
from bayescli.theory.two_classes import TwoClasses

Shape = Literal["none", "points", "hyperplane", "ellipse", "hyperbola", "parabola", "lines", "quadric", "mixture"]

NEGLIGIBLE = 1e-10  # on whitened axes, so in no unit


@dataclass(frozen=True, eq=False)
class Equation:
    """x′·quadratic·x + linear·x + constant, on the transformed features."""

    quadratic: Array | None  # (d, d), or (d,) for a diagonal
    linear: Array
    constant: float
    digits: int  # that the coefficients need, as far from the origin their terms nearly cancel
    influence: Array  # each linear term's size over one standard deviation


@dataclass(frozen=True, eq=False)
class Boundary:
    """Class a is preferred where log P(a|x)/P(b|x) reaches the threshold."""

    classes: tuple[str, str]
    kind: Shape
    threshold: float  # NaN if the costs make the real boundary another surface
    likelihood_ratio_threshold: float
    mahalanobis: float
    log_odds: Equation | None = None  # None for a mixture
    roots: list[float] | None = None  # in one dimension, in the feature's own unit
    winner: str | None = None  # if the kind is "none"


def boundary(model: Model, a: int, b: int) -> Boundary:
    pair, rule = TwoClasses(model, a, b), model.rule
    threshold = rule.threshold(a, b) if rule.pairwise else math.nan
    cut = ratio_threshold = model.likelihood_ratio_threshold(a, b) if rule.pairwise else math.nan
    gaussians = model.densities.among([a, b]).as_gaussians()
    if gaussians is None:
        return Boundary(pair.names, "mixture", threshold, ratio_threshold, pair.mahalanobis)
    if math.isnan(cut):
        cut = -model.temperature * model.among(np.array([a, b])).log_odds_constant(0, 1)

    f_a, f_b = gaussians
    ratio, cuts = LogRatio.of(f_a, f_b), None
    kind = _shape(ratio, cut, len(f_a.mean))
    if len(f_a.mean) == 1:
        cuts = in_own_units(np.c_[roots(f_a, f_b, cut)], model.schema.features, model.transforms)[:, 0].tolist()
    # With no boundary, the mean of the log ratio is on the same side of the cut as all of it.
    a_wins = -ratio.mean > cut or (-ratio.mean == cut and a < b)
    winner = model.classes[a if a_wins else b] if kind == "none" else None
    equation = _log_odds(
        f_a, f_b, bool(abs(ratio.g).max() > NEGLIGIBLE), model.temperature, model.log_odds_constant(a, b)
    )
    return Boundary(pair.names, kind, threshold, ratio_threshold, pair.mahalanobis, equation, cuts, winner)


def _log_odds(f_a: Gaussian, f_b: Gaussian, curved: bool, temperature: float, offset: float) -> Equation:
    """(log f_a/f_b)/T + offset, expanded about the midpoint of the means, where it loses no digits."""
    middle = (f_a.mean + f_b.mean) / 2
    slope = (f_a.covariance.solve(f_a.mean - middle) - f_b.covariance.solve(f_b.mean - middle)) / temperature
    at_middle = float(f_a.log_density(middle[None])[0] - f_b.log_density(middle[None])[0]) / temperature
    quadratic, linear, constant = None, slope, at_middle - slope @ middle
    if curved:
        quadratic = (f_b.covariance.precision - f_a.covariance.precision) / (2 * temperature)
        bent = quadratic * middle if quadratic.ndim == 1 else quadratic @ middle
        linear, constant = slope - 2 * bent, constant + bent @ middle
    spread = (f_a.covariance.deviations + f_b.covariance.deviations) / 2
    return Equation(quadratic, linear, float(constant) + offset, _digits(middle / spread, curved), abs(slope) * spread)


def _digits(standardised_mean: Array, curved: bool) -> int:
    return min(16, 6 + int(math.log10(max(abs(standardised_mean).max() / 10, 1)) * (2 if curved else 1)))


def discriminants(model: Model) -> list[Equation] | None:
    """log π_k + b_k + (log f_k)/T for each class, less what all share. A mixture has no such polynomial."""
    gaussians = model.densities.as_gaussians()
    if gaussians is None:
        return None
    temperature, functions = model.temperature, []
    for f, log_prior, offset in zip(gaussians, model.rule.log_priors, model.offsets, strict=True):
        linear, spread = f.covariance.solve(f.mean) / temperature, f.covariance.deviations
        quadratic, constant = None, log_prior + offset - linear @ f.mean / 2
        if not gaussians.shared:
            quadratic = -f.covariance.precision / (2 * temperature)
            constant -= f.covariance.log_det / (2 * temperature)
        influence = abs(f.covariance.solve(f.mean - gaussians.centre)) * spread
        functions.append(Equation(quadratic, linear, float(constant), _digits(f.mean / spread, True), influence))
    return functions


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
