"""The picture of `boundary`: regions on a plane, or densities and cuts on a line."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from bayescli.arrays import Array, quotient
from bayescli.model.model import Model
from bayescli.model.transforms import Transform, in_own_units, transform_of
from bayescli.reports.drawing import colour, marker, view_caption
from bayescli.reports.numbers import number
from bayescli.reports.plots.canvas import CURVES_ASPECT, DASHES, INK, Legend, add_caption, add_legend, label
from bayescli.theory.regions import regions
from bayescli.theory.view import Scatter, View

GRID_POINTS = 500  # along an axis: about one for every two pixels
CURVE_POINTS = 200  # enough for a smooth ellipse or bell
ELLIPSE_RADIUS = np.sqrt(-2 * np.log(0.05))  # which holds 95% of a bivariate normal
LEAST_ASPECT = 0.6  # of the shorter side to the longer; a thinner strip is hard to read
TICKS = 7  # on a transformed axis, about as many as on a plain one

# With more than these, the picture is crowded, and is drawn more lightly.
FEW_CLASSES = 5  # and the means are named, as colour and shape alone are then hard to follow
FEW_COMPONENTS = 3
MANY_COMPONENTS = 10
FEW_ROWS = 600
FEW_MISTAKES = 100


def draw_boundaries(view: View, whole: Model, scatter: Scatter | None, axes: Axes) -> None:
    """Draw on the axes where the classes are normal, with ticks in the features' own units."""
    model = view.model
    extent = view.extent(scatter.points if scatter else None)
    if len(extent) == 1:
        legend = _draw_line(axes, model, extent[0], scatter)
    else:
        if view.projection:  # the axes have one unit, so they get one scale
            extent = _squarer(extent)
            axes.set_aspect("equal")
        legend = _draw_plane(axes, model, extent, scatter)
    if scatter and len(scatter.mistaken):
        legend.append((Line2D([], [], ls="", marker="o", ms=9, mfc="none", mec=INK, mew=0.9), "misclassified"))
    add_legend(axes, legend)
    axes.set_xlim(*extent[0])
    _label_axes(axes, view, extent)
    axes.set_title("Decision regions" if model.rule.costs is None else "Decision regions under the costs")
    caption = view_caption(view, whole)
    if scatter and len(scatter.points) < scatter.population:
        caption += f" {len(scatter.points):,} of {scatter.population:,} rows are drawn."
    add_caption(axes, caption.strip())


def _squarer(extent: Array) -> Array:
    """Widen the shorter side at both ends, if it is too short."""
    spans = np.ptp(extent, axis=1)
    shortfall = np.maximum(LEAST_ASPECT * spans.max() - spans, 0)
    return np.asarray(extent + shortfall[:, None] * [-0.5, 0.5])


def _label_axes(axes: Axes, view: View, extent: Array) -> None:
    for j, axis in enumerate([axes.xaxis, axes.yaxis][: len(extent)]):
        title = label(view.titles[j], 64)
        transform = transform_of(view.model.schema.features[j], view.model.transforms)
        if transform is None:
            axis.set_label_text(title)
        else:
            axis.set_label_text(f"{title} ({transform.kind} scale)")
            ticks = _round_values(transform, extent[j])
            axis.set_ticks(transform(ticks), [number(tick, 8) for tick in ticks])


def _round_values(transform: Transform, limits: Array) -> Array:
    """Return a round value near the middle of each of a few even steps along a transformed axis."""
    marks = transform.inverse(np.linspace(limits[0], limits[1], 2 * TICKS + 1))
    starts = marks[:-1:2]
    middles = marks[1::2]
    ends = marks[2::2]
    # The search keeps clear of each step's ends, so that no two ticks touch.
    lows = starts * 0.75 + middles * 0.25
    highs = middles * 0.5 + ends * 0.5
    return np.array([_roundest(low, high) for low, high in zip(lows, highs, strict=True)])


def _roundest(low: float, high: float) -> float:
    units = 10.0 ** np.floor(np.log10(high - low)) * np.array([100, 50, 10, 5, 2, 1])
    for multiple in np.ceil(low / units) * units:
        if multiple <= high:
            return float(multiple) + 0.0  # adding 0 turns −0 into 0
    return low


def _tint(k: int, strength: float) -> tuple[float, float, float]:
    """Return the colour of class k, thinned with white."""
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour(k)))
    return red, green, blue


def _draw_plane(axes: Axes, model: Model, extent: Array, scatter: Scatter | None) -> Legend:
    is_crowded = len(model.classes) > FEW_CLASSES
    _fill_regions(axes, model, extent, is_crowded)
    if scatter:
        _draw_points(axes, scatter)
    legend = Legend()
    for k, mean in enumerate(model.densities.moments().means):
        name = label(model.classes[k])
        _draw_ellipses(axes, model, k, is_crowded)
        legend.append((_draw_mean(axes, mean, k), name))
        if is_crowded:
            halo = [withStroke(linewidth=2.5, foreground="white")]
            axes.annotate(name, tuple(mean), (6, 5), textcoords="offset points", size=8, path_effects=halo, zorder=5)
    axes.set_ylim(*extent[1])
    owner = "component" if model.densities.is_mixture else "class"
    legend.append((Line2D([], [], color=INK, lw=0.9), "boundary"))
    legend.append((Line2D([], [], color="#777777", ls=DASHES), f"95% of a {owner}"))
    return legend


def _fill_regions(axes: Axes, model: Model, extent: Array, is_crowded: bool) -> None:
    xs, ys = (np.linspace(low, high, GRID_POINTS) for low, high in extent)
    merits = _merits(model, np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))
    winners = merits.argmax(axis=1)
    second, best = np.partition(merits, -2, axis=1)[:, -2:].T
    tie_break = 1e-12  # puts a tied point on the winner's side of the contour
    for k in np.unique(winners):
        # The lead over the best rival is continuous, so its zero contour is a smooth curve and not a staircase.
        ahead = np.maximum(best - second, tie_break)
        behind = np.minimum(merits[:, k] - best, -tie_break)
        lead = np.where(winners == k, ahead, behind).reshape(GRID_POINTS, GRID_POINTS)
        # Among many classes some hues are alike, so every three take turns at two strengths.
        strength = (0.42, 0.24)[k // 3 % 2] if is_crowded else 0.2
        axes.contourf(xs, ys, lead, [0, np.inf], colors=[_tint(k, strength)], antialiased=True)
        if lead.min() < 0:
            axes.contour(xs, ys, lead, [0], colors=INK, linewidths=0.9)


def _merits(model: Model, points: Array) -> Array:
    """Return smooth, finite scores whose greatest is the decision: log(posterior · stake), or else −log(regret)."""
    rule = model.rule
    log_f = model.log_likelihoods_at(points)
    if rule.error_costs is not None:
        with np.errstate(divide="ignore"):
            return np.maximum(rule.log_joint(log_f) + np.log(rule.error_costs), -1e200)
    return -np.log(np.maximum(rule.regrets(rule.posteriors(log_f)), 1e-300))


def _draw_points(axes: Axes, scatter: Scatter) -> None:
    x, y = scatter.points.T
    size = 16 if len(x) <= FEW_ROWS else 7
    if scatter.label is None:
        axes.scatter(x, y, size, INK, lw=0, alpha=0.5)
    else:
        for k in np.unique(scatter.label).tolist():
            own = scatter.label == k
            axes.scatter(x[own], y[own], size, colour(k), marker=marker(k), lw=0, alpha=0.8)
    wrong = scatter.mistaken
    if len(wrong) <= FEW_MISTAKES:
        axes.scatter(x[wrong], y[wrong], 5 * size, facecolors="none", edgecolors=INK, lw=0.9)
    else:
        axes.scatter(x[wrong], y[wrong], 2.5 * size, facecolors="none", edgecolors=INK, lw=0.3)


def _draw_ellipses(axes: Axes, model: Model, k: int, is_crowded: bool) -> None:
    """Draw an ellipse for each component of class k."""
    angles = np.linspace(0, 2 * np.pi, CURVE_POINTS)
    circle = ELLIPSE_RADIUS * np.column_stack([np.cos(angles), np.sin(angles)])
    components = model.densities.of_class(k)
    width = 0.7 if is_crowded or len(components) > FEW_COMPONENTS else 1.2
    alpha = 0.4 if len(components) > MANY_COMPONENTS else 1
    for _, gaussian in components:
        x, y = (gaussian.mean + gaussian.covariance.colour(circle)).T
        axes.plot(x, y, color=colour(k), lw=width, ls=DASHES, alpha=alpha)


def _draw_mean(axes: Axes, mean: Array, k: int) -> Artist:
    (dot,) = axes.plot(*mean, ls="", marker=marker(k), ms=9, color=colour(k), mec=INK, mew=1.1, zorder=4)
    dot.set_path_effects([withStroke(linewidth=3.5, foreground="white")])
    return dot


def _draw_line(axes: Axes, model: Model, limits: Array, scatter: Scatter | None) -> Legend:
    low, high = limits
    # An even grid alone could miss the peak of a narrow class.
    offsets = np.linspace(-5, 5, CURVE_POINTS)
    near_means = [gaussian.mean + gaussian.covariance.deviations * offsets for gaussian in model.densities.moments()]
    x = np.unique(np.clip(np.r_[np.linspace(low, high, GRID_POINTS), *near_means], low, high))
    heights = np.exp(model.densities.log_densities(x[:, None])) * model.rule.priors
    top = 1.12 * float(heights.max())
    _fill_intervals(axes, model, low, high, top)
    legend = Legend()
    for k, name in enumerate(model.classes):
        style = ("-", "--", "-.")[k // 6 % 3]  # six colours are easy to tell apart
        (curve,) = axes.plot(x, heights[:, k], color=colour(k), lw=1.8, ls=style)
        legend.append((curve, label(name)))
    bottom = 0.0
    if scatter:
        lane_height = top * min(0.04, 0.3 / len(model.classes))
        bottom = _draw_rug(axes, scatter, lane_height)
    axes.set_yticks([tick for tick in axes.get_yticks() if tick >= 0])
    axes.set(ylim=(bottom, top), ylabel="Prior × density")
    axes.set_box_aspect(CURVES_ASPECT)
    legend.append((Line2D([], [], color=INK, lw=0.9), "cut"))
    return legend


def _fill_intervals(axes: Axes, model: Model, low: float, high: float, top: float) -> None:
    """Tint the regions between the limits, and mark each cut between them with its value."""
    visible = [region for region in regions(model) if region.end > low and region.start < high]
    for position, region in enumerate(visible):
        axes.axvspan(max(region.start, low), min(region.end, high), color=_tint(region.winner, 0.16), lw=0)
        if position > 0:
            axes.axvline(region.start, color=INK, lw=0.9)
            cut, *ends = in_own_units(np.c_[[region.start, low, high]], model.schema.features, model.transforms)[:, 0]
            # Far from 0, the leading digits are the same all along the axis.
            common_digits = int(np.log10(quotient(abs(cut), np.ptp(ends)) + 1))
            text = number(cut, 4 + common_digits)
            axes.annotate(text, (region.start, top), (3, -4), textcoords="offset points", size=8, rotation=90, va="top")


def _draw_rug(axes: Axes, scatter: Scatter, lane_height: float) -> float:
    """Draw a stroke for each row, in its class's lane under the axis. Return the bottom of the lanes."""
    x = scatter.points[:, 0]
    lanes = np.zeros(len(x), int) if scatter.label is None else scatter.label
    y = -lane_height * (lanes + 1)
    colours = INK if scatter.label is None else [colour(k) for k in lanes]
    axes.scatter(x, y, 30, colours, marker="|", lw=0.8, alpha=0.7)
    axes.scatter(x[scatter.mistaken], y[scatter.mistaken], 45, facecolors="none", edgecolors=INK, lw=0.6)
    axes.axhline(0, color=INK, lw=0.5)
    return float(-lane_height * (lanes.max(initial=0) + 1.8))
