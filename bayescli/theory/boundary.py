"""The surface on which two classes are equally good, and each class's own discriminant function."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from bayescli.arrays import Array
from bayescli.model.gaussians import Gaussian, Gaussians
from bayescli.model.model import Model
from bayescli.model.transforms import in_own_units
from bayescli.theory.log_ratio import LogRatio
from bayescli.theory.two_classes import TwoClasses

Shape = Literal["none", "points", "hyperplane", "ellipse", "hyperbola", "parabola", "lines", "quadric", "mixture"]

NEGLIGIBLE_TERM = 1e-10  # on whitened axes, so in no unit: a smaller slope or curvature is rounding
USUAL_DIGITS = 6  # of a coefficient, while the means are near the origin
NEAR_ORIGIN = 10  # standard deviations
MAX_DIGITS = 16  # all that a double has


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
    pair = TwoClasses(model, a, b)
    threshold = model.rule.threshold(a, b) if model.rule.pairwise else math.nan
    ratio_threshold = model.likelihood_ratio_threshold(a, b) if model.rule.pairwise else math.nan
    gaussians = model.densities.among([a, b]).as_gaussians()
    if gaussians is None:
        return Boundary(pair.names, "mixture", threshold, ratio_threshold, pair.mahalanobis)

    cut = ratio_threshold
    if math.isnan(cut):  # describe the surface of equal posteriors instead
        cut = -model.temperature * model.among(np.array([a, b])).log_odds_constant(0, 1)
    f_a, f_b = gaussians
    ratio = LogRatio.of(f_a, f_b)
    kind = _shape(ratio, cut, gaussians.dimension)
    is_curved = bool(abs(ratio.g).max() > NEGLIGIBLE_TERM)
    log_odds = _log_odds(f_a, f_b, is_curved, model.temperature, model.log_odds_constant(a, b))

    own_roots = None
    if gaussians.dimension == 1:
        own_roots = in_own_units(np.c_[roots(f_a, f_b, cut)], model.schema.features, model.transforms)[:, 0].tolist()
    winner = None
    if kind == "none":
        # With no boundary, the mean of the log ratio is on the same side of the cut as all of it.
        a_wins = -ratio.mean > cut or (-ratio.mean == cut and a < b)
        winner = model.classes[a if a_wins else b]
    return Boundary(pair.names, kind, threshold, ratio_threshold, pair.mahalanobis, log_odds, own_roots, winner)


def _log_odds(f_a: Gaussian, f_b: Gaussian, is_curved: bool, temperature: float, offset: float) -> Equation:
    """Return (log f_a/f_b)/T + offset. It is expanded about the midpoint of the means, where it loses no digits."""
    middle = (f_a.mean + f_b.mean) / 2
    slope = (f_a.covariance.solve(f_a.mean - middle) - f_b.covariance.solve(f_b.mean - middle)) / temperature
    at_middle = float(f_a.log_density(middle[None])[0] - f_b.log_density(middle[None])[0]) / temperature
    quadratic = None
    linear = slope
    constant = at_middle - slope @ middle
    if is_curved:
        quadratic = (f_b.covariance.precision - f_a.covariance.precision) / (2 * temperature)
        q_middle = quadratic * middle if quadratic.ndim == 1 else quadratic @ middle
        linear = slope - 2 * q_middle
        constant += q_middle @ middle
    deviations = (f_a.covariance.deviations + f_b.covariance.deviations) / 2
    digits = _digits(middle / deviations, degree=2 if is_curved else 1)
    return Equation(quadratic, linear, float(constant) + offset, digits, influence=abs(slope) * deviations)


def _digits(standardised_mean: Array, degree: int) -> int:
    """Each tenfold of distance from the origin cancels one digit for each degree of the polynomial."""
    tenfolds = math.log10(max(float(abs(standardised_mean).max()) / NEAR_ORIGIN, 1))
    return min(MAX_DIGITS, USUAL_DIGITS + int(tenfolds * degree))


def discriminants(model: Model) -> list[Equation] | None:
    """Return log π_k + b_k + (log f_k)/T for each class, less what all share. A mixture has no such polynomial."""
    gaussians = model.densities.as_gaussians()
    if gaussians is None:
        return None
    constants = model.rule.log_priors + model.offsets
    return [_discriminant(gaussians, k, model.temperature, constant) for k, constant in enumerate(constants)]


def _discriminant(gaussians: Gaussians, k: int, temperature: float, constant: float) -> Equation:
    mean = gaussians[k].mean
    covariance = gaussians[k].covariance
    quadratic = None
    linear = covariance.solve(mean) / temperature
    constant -= float(linear @ mean) / 2
    if not gaussians.shared:
        quadratic = -covariance.precision / (2 * temperature)
        constant -= covariance.log_det / (2 * temperature)
    influence = abs(covariance.solve(mean - gaussians.centre)) * covariance.deviations
    return Equation(quadratic, linear, float(constant), _digits(mean / covariance.deviations, degree=2), influence)


def _shape(ratio: LogRatio, cut: float, dimension: int) -> Shape:
    """On the ratio's axes, log f_a/f_b = ½ Σ [y² − (y − δ)²/(1 − g)] − c, so an axis is curved unless its g is 0."""
    is_curved = abs(ratio.g) > NEGLIGIBLE_TERM
    g = ratio.g[is_curved]
    is_sloped = bool((abs(ratio.offset[~is_curved]) > NEGLIGIBLE_TERM).any())
    is_saddle = len(g) > 0 and g.min() < 0 < g.max()

    heights = ratio.offset[is_curved] ** 2 / (2 * g)
    vertex = float(heights.sum()) - ratio.c - cut  # its height above the cut
    cuts_vertex = abs(vertex) <= NEGLIGIBLE_TERM * (abs(heights).sum() + abs(g).sum() + abs(cut))
    curves_towards_cut = len(g) > 0 and not cuts_vertex and (vertex > 0) == (g[0] > 0)

    if math.isinf(cut) or not (is_sloped or is_saddle or curves_towards_cut):
        return "none"
    if dimension == 1:
        return "points"
    if len(g) == 0:
        return "hyperplane"
    if dimension > 2:
        return "quadric"
    if len(g) == 1:
        return "parabola" if is_sloped else "lines"
    if is_saddle:
        return "lines" if cuts_vertex else "hyperbola"
    return "ellipse"


def roots(f_a: Gaussian, f_b: Gaussian, cut: float) -> list[float]:
    """Return where log f_a/f_b crosses the cut, in one dimension."""
    ratio = LogRatio.of(f_a, f_b)
    if _shape(ratio, cut, dimension=1) == "none":
        return []
    g = ratio.g[0]
    sd_a = f_a.covariance.deviations[0]
    sd_b = f_b.covariance.deviations[0]
    delta = (f_a.mean[0] - f_b.mean[0]) / sd_b
    level = 2 * (ratio.c + cut)
    # Solve g y² − 2 δ y + constant = 0 without cancellation, where y = (x − μ_b)/σ_b.
    constant = delta**2 + (sd_a / sd_b) ** 2 * level
    if abs(g) <= NEGLIGIBLE_TERM:
        solutions = [constant / (2 * delta)]
    else:
        q = delta + math.copysign(sd_a / sd_b * math.sqrt(max(delta**2 - g * level, 0)), delta)
        solutions = [q / g, constant / q]
    return sorted(float(f_b.mean[0] + sd_b * y) for y in solutions)
