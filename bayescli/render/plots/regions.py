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
from bayescli.render.numbers import number
from bayescli.render.palette import colour, marker
from bayescli.render.plots.canvas import INK, add_legend, label
from bayescli.theory.regions import regions
from bayescli.theory.view import Scatter, View

GRID = 500
ELLIPSE = np.sqrt(-2 * np.log(0.05))  # the radius that holds 95% of a bivariate normal
NAMED_MEANS = 6  # with more classes, colour and shape alone are hard to follow

Legend = list[tuple[Artist, str]]


def draw_boundaries(view: View, scatter: Scatter | None, features: int, classes: int, axes: Axes) -> None:
    """`features` and `classes` are those of the whole model, so that the title can own up to a smaller view."""
    model = view.model
    extent = view.extent(scatter.points if scatter else None)
    legend = (_line if len(model.features) == 1 else _plane)(axes, model, extent, scatter)
    if scatter and len(scatter.mistaken):
        ring = Line2D([], [], ls="", marker="o", ms=9, mfc="none", mec=INK, mew=0.9)
        legend.append((ring, "misclassified\nby the whole model" if view.projection else "misclassified"))
    add_legend(axes, legend)
    axes.set(xlim=extent[0], xlabel=label(model.features[0]))

    title = "Decision regions" if model.rule.costs is None else "Decision regions under the costs"
    if scatter and len(scatter.points) < scatter.population:
        title += f", with {len(scatter.points):,} of {scatter.population:,} rows"
    less = view.shortfall(features, classes)
    axes.set_title(f"{title}\nAnother classifier: {less}" if less else title)


def _tint(k: int, strength: float = 0.2) -> tuple[float, float, float]:
    red, green, blue = (1 - strength * (1 - part) for part in to_rgb(colour(k)))
    return red, green, blue


def _plane(axes: Axes, model: Model, extent: Array, scatter: Scatter | None) -> Legend:
    xs, ys = (np.linspace(low, high, GRID) for low, high in extent)
    merits = _merits(model, np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2))
    winners, (second, best) = merits.argmax(axis=1), np.partition(merits, -2, axis=1)[:, -2:].T
    for k in np.unique(winners):
        # The lead over the best rival is continuous, so its zero contour is a smooth curve and not a staircase.
        lead = np.where(winners == k, np.maximum(best - second, 1e-12), np.minimum(merits[:, k] - best, -1e-12))
        lead = lead.reshape(GRID, GRID)
        axes.contourf(xs, ys, lead, [0, np.inf], colors=[_tint(k)], antialiased=True)
        if lead.min() < 0:
            axes.contour(xs, ys, lead, [0], colors=INK, linewidths=0.9)

    if scatter:
        _rows(axes, scatter)

    angles = np.linspace(0, 2 * np.pi, 200)
    circle = ELLIPSE * np.column_stack([np.cos(angles), np.sin(angles)])
    many, legend = len(model.classes) > NAMED_MEANS, Legend()
    for k, (name, f) in enumerate(zip(model.classes, model.densities, strict=True)):
        axes.plot(*(f.mean + f.covariance.colour(circle)).T, color=colour(k), lw=0.7 if many else 1.2, ls=(0, (4, 2)))
        (mean,) = axes.plot(*f.mean, ls="", marker=marker(k), ms=9, color=colour(k), mec=INK, mew=1.1, zorder=4)
        mean.set_path_effects([withStroke(linewidth=3.5, foreground="white")])
        legend.append((mean, label(name)))
        if many:
            halo = [withStroke(linewidth=2.5, foreground="white")]
            place = (f.mean[0], f.mean[1])
            axes.annotate(label(name), place, (6, 5), textcoords="offset points", size=8, path_effects=halo, zorder=5)
    axes.set(ylim=extent[1], ylabel=label(model.features[1]))
    return [
        *legend,
        (Line2D([], [], color=INK, lw=0.9), "boundary"),
        (Line2D([], [], color="#777777", ls=(0, (4, 2))), "95% of a class"),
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
    log_f = model.densities.log_likelihoods(points)
    if rule.stakes is not None:
        with np.errstate(divide="ignore"):
            return np.maximum(rule.log_joint(log_f) + np.log(rule.stakes), -1e200)
    return -np.log(np.maximum(rule.regrets(rule.posteriors(log_f)), 1e-300))


def _line(axes: Axes, model: Model, extent: Array, scatter: Scatter | None) -> Legend:
    ((low, high),) = extent
    near_means = [f.mean + f.covariance.deviations * np.linspace(-5, 5, 200) for f in model.densities]
    x = np.unique(np.clip(np.r_[np.linspace(low, high, GRID), *near_means], low, high))
    heights = np.exp(model.densities.log_densities(x[:, None])) * model.rule.priors
    top, legend = 1.12 * heights.max(), Legend()
    visible = [region for region in regions(model) if region.end > low and region.start < high]
    for i, region in enumerate(visible):
        axes.axvspan(max(region.start, low), min(region.end, high), color=_tint(region.winner, 0.16), lw=0)
        if i:
            axes.axvline(region.start, color=INK, lw=0.9)
            text = number(region.start, 4 + max(0, int(np.log10(abs(region.start) / (high - low) + 1))))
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
