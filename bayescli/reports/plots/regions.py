"""The picture of `boundary`: regions on a plane, or densities and cuts on a line."""

from __future__ import annotations

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke

from bayescli.arrays import Array
from bayescli.model.model import Model
from bayescli.model.transforms import Transform, in_own_units, transform_of
from bayescli.reports.drawing import colour, marker, view_caption
from bayescli.reports.numbers import number
from bayescli.reports.plots.canvas import INK, add_caption, add_legend, label
from bayescli.theory.regions import regions
from bayescli.theory.view import Scatter, View

GRID = 500
ELLIPSE = np.sqrt(-2 * np.log(0.05))  # the radius that holds 95% of a bivariate normal
NAMED_MEANS = 5  # with more classes, colour and shape alone are hard to follow

Legend = list[tuple[Artist, str]]


def draw_boundaries(view: View, whole: Model, scatter: Scatter | None, axes: Axes) -> None:
    """The axes are those on which the classes are normal, and their ticks are in the features' own units."""
    model, extent = view.model, view.extent(scatter.points if scatter else None)
    if view.projection and len(extent) == 2:  # the axes have one unit, so they get one scale
        extent = _squarer(extent)
        axes.set_aspect("equal")
    legend = (_line if len(extent) == 1 else _plane)(axes, model, extent, scatter)
    if scatter and len(scatter.mistaken):
        legend.append((Line2D([], [], ls="", marker="o", ms=9, mfc="none", mec=INK, mew=0.9), "misclassified"))
    add_legend(axes, legend)
    axes.set_xlim(*extent[0])
    for axis, feature, title, limits in zip(
        (axes.xaxis, axes.yaxis), model.schema.features, view.titles, extent, strict=False
    ):
        transform = transform_of(feature, model.transforms)
        axis.set_label_text(label(title, 64) + (f" ({transform.kind} scale)" if transform else ""))
        if transform:
            ticks = _round_values(transform, limits)
            axis.set_ticks(transform(ticks), [number(tick, 8) for tick in ticks])
    axes.set_title("Decision regions" if model.rule.costs is None else "Decision regions under the costs")
    sampled = scatter and len(scatter.points) < scatter.population
    rows = f"{len(scatter.points):,} of {scatter.population:,} rows are drawn." if scatter and sampled else ""
    add_caption(axes, f"{view_caption(view, whole)} {rows}".strip())


def _squarer(extent: Array) -> Array:
    """With the shorter side widened to at least 60% of the longer."""
    spans = np.ptp(extent, axis=1)
    return np.asarray(extent + np.maximum(0.6 * spans.max() - spans, 0)[:, None] * [-0.5, 0.5])


def _round_values(transform: Transform, limits: Array) -> Array:
    """The roundest value in each of a few even steps along a transformed axis."""
    edges, values = transform.inverse(np.linspace(limits[0], limits[1], 15)), []
    for low, high in zip(edges[:-1:2] * 0.75 + edges[1::2] * 0.25, edges[1::2] * 0.5 + edges[2::2] * 0.5, strict=True):
        steps = 10.0 ** np.floor(np.log10(high - low)) * np.array([100, 50, 10, 5, 2, 1])
        values.append(next((value for value in np.ceil(low / steps) * steps if value <= high), low))
    return np.asarray(np.array(values) + 0.0)


def _tint(k: int, strength: float = 0.2) -> tuple[float, float, float]:
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour(k)))
    return red, green, blue


def _plane(axes: Axes, model: Model, extent: Array, scatter: Scatter | None) -> Legend:
    xs, ys = (np.linspace(low, high, GRID) for low, high in extent)
    merits = _merits(model, np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))
    winners, (second, best) = merits.argmax(axis=1), np.partition(merits, -2, axis=1)[:, -2:].T
    many, legend = len(model.classes) > NAMED_MEANS, Legend()
    for k in np.unique(winners):
        # The lead over the best rival is continuous, so its zero contour is a smooth curve and not a staircase.
        lead = np.where(winners == k, np.maximum(best - second, 1e-12), np.minimum(merits[:, k] - best, -1e-12))
        lead = lead.reshape(GRID, GRID)
        axes.contourf(
            xs, ys, lead, [0, np.inf], colors=[_tint(k, (0.42, 0.24)[k // 3 % 2] if many else 0.2)], antialiased=True
        )
        if lead.min() < 0:
            axes.contour(xs, ys, lead, [0], colors=INK, linewidths=0.9)

    if scatter:
        _rows(axes, scatter)

    angles = np.linspace(0, 2 * np.pi, 200)
    circle = ELLIPSE * np.column_stack([np.cos(angles), np.sin(angles)])
    for k, (name, f) in enumerate(zip(model.classes, model.densities.moments(), strict=True)):
        components = model.densities.of_class(k)
        for _, part in components:
            width, alpha = 0.7 if many or len(components) > 3 else 1.2, 0.4 if len(components) > 10 else 1
            axes.plot(
                *(part.mean + part.covariance.colour(circle)).T, color=colour(k), lw=width, ls=(0, (4, 2)), alpha=alpha
            )
        (mean,) = axes.plot(*f.mean, ls="", marker=marker(k), ms=9, color=colour(k), mec=INK, mew=1.1, zorder=4)
        mean.set_path_effects([withStroke(linewidth=3.5, foreground="white")])
        legend.append((mean, label(name)))
        if many:
            halo = [withStroke(linewidth=2.5, foreground="white")]
            place = (f.mean[0], f.mean[1])
            axes.annotate(label(name), place, (6, 5), textcoords="offset points", size=8, path_effects=halo, zorder=5)
    axes.set_ylim(*extent[1])
    return [
        *legend,
        (Line2D([], [], color=INK, lw=0.9), "boundary"),
        (
            Line2D([], [], color="#777777", ls=(0, (4, 2))),
            "95% of a component" if model.densities.is_mixture else "95% of a class",
        ),
    ]


def _rows(axes: Axes, scatter: Scatter) -> None:
    (x, y), size = scatter.points.T, 16 if len(scatter.points) <= 600 else 7
    if scatter.label is None:
        axes.scatter(x, y, size, INK, lw=0, alpha=0.5)
    for k in np.unique(scatter.label) if scatter.label is not None else ():
        own = scatter.label == k
        axes.scatter(x[own], y[own], size, colour(k), marker=marker(k), lw=0, alpha=0.8)
    wrong = scatter.mistaken
    area, width = (2.5 * size, 0.3) if len(wrong) > 100 else (5 * size, 0.9)
    axes.scatter(x[wrong], y[wrong], area, facecolors="none", edgecolors=INK, lw=width)


def _merits(model: Model, points: Array) -> Array:
    """Smooth scores whose greatest is the decision: the log of posterior times stake or, failing that, −log risk."""
    rule = model.rule
    log_f = model.log_likelihoods_at(points)
    if rule.error_costs is not None:
        with np.errstate(divide="ignore"):
            return np.maximum(rule.log_joint(log_f) + np.log(rule.error_costs), -1e200)
    return -np.log(np.maximum(rule.regrets(rule.posteriors(log_f)), 1e-300))


def _line(axes: Axes, model: Model, extent: Array, scatter: Scatter | None) -> Legend:
    ((low, high),) = extent
    near_means = [f.mean + f.covariance.deviations * np.linspace(-5, 5, 200) for f in model.densities.moments()]
    x = np.unique(np.clip(np.r_[np.linspace(low, high, GRID), *near_means], low, high))
    heights = np.exp(model.densities.log_densities(x[:, None])) * model.rule.priors
    top, legend = 1.12 * heights.max(), Legend()
    visible = [region for region in regions(model) if region.end > low and region.start < high]
    for i, region in enumerate(visible):
        axes.axvspan(max(region.start, low), min(region.end, high), color=_tint(region.winner, 0.16), lw=0)
        if i:
            axes.axvline(region.start, color=INK, lw=0.9)
            cut, *ends = in_own_units(np.c_[[region.start, low, high]], model.schema.features, model.transforms)[:, 0]
            text = number(cut, 4 + max(0, int(np.log10(abs(cut) / np.ptp(ends) + 1))))
            axes.annotate(text, (region.start, top), (3, -4), textcoords="offset points", size=8, rotation=90, va="top")
    for k, name in enumerate(model.classes):
        (curve,) = axes.plot(x, heights[:, k], color=colour(k), lw=1.8, ls=("-", "--", "-.")[k // 6 % 3])
        legend.append((curve, label(name)))
    bottom = 0.0
    if scatter:
        lanes = np.zeros(len(scatter.points), int) if scatter.label is None else scatter.label
        step = top * min(0.04, 0.3 / len(model.classes))
        depths, bottom = -step * (lanes + 1), -step * (lanes.max(initial=0) + 1.8)
        colours = INK if scatter.label is None else [colour(k) for k in lanes]
        axes.scatter(scatter.points[:, 0], depths, 30, colours, marker="|", lw=0.8, alpha=0.7)
        axes.scatter(
            scatter.points[scatter.mistaken, 0], depths[scatter.mistaken], 45, facecolors="none", edgecolors=INK, lw=0.6
        )
        axes.axhline(0, color=INK, lw=0.5)
    axes.set_yticks([tick for tick in axes.get_yticks() if tick >= 0])
    axes.set(ylim=(bottom, top), ylabel="Prior × density")
    axes.set_box_aspect(0.68)
    return [*legend, (Line2D([], [], color=INK, lw=0.9), "cut")]
