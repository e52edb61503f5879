"""The pictures of `error-rate`."""

from __future__ import annotations

import math

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from bayescli.render.numbers import number, percent
from bayescli.render.palette import colour
from bayescli.render.plots.canvas import INK, add_legend, label
from bayescli.results import ErrorReport
from bayescli.theory.two_classes import TwoClasses

ANNOTATED_CLASSES = 12
NAMED_CLASSES = 40


def draw_scores(pair: TwoClasses, axes: Axes) -> None:
    """The two distributions of the log likelihood ratio, with the errors shaded."""
    names = [label(name) for name in pair.names]
    cut = pair.model.rule.likelihood_ratio_threshold(pair.a, pair.b)
    edges, densities = pair.score_densities(cut)
    cuts = [cut] if math.isfinite(cut) else []
    middles = (edges[1:] + edges[:-1]) / 2
    legend: list[tuple[Artist, str]] = []
    for i, k in enumerate((pair.a, pair.b)):
        (curve,) = axes.plot(middles, densities[i], color=colour(k), lw=1.8)
        legend.append((curve, names[i]))
        if not math.isnan(cut):
            wrong, hatch = (middles < cut, "////") if i == 0 else (middles > cut, "\\\\\\\\")
            at = np.sort(np.r_[middles[wrong], cuts])
            heights = np.interp(at, middles, densities[i])
            area = axes.fill_between(at, heights, fc=(colour(k), 0.3), ec=colour(k), hatch=hatch, lw=0)
            legend.append((area, f"taken for {names[1 - i]}: {percent(pair.point(cut).errors[i])}"))
    if math.isfinite(cut):
        legend.append((axes.axvline(cut, color=INK, lw=0.9), f"cut at {number(cut)}"))
    axes.set(
        xlabel=f"log f({names[0]}) / f({names[1]})", ylabel="Density", title="Theoretical distribution of the score"
    )
    # Where the score has an extreme value its density has a spike, which must not flatten all the rest.
    masses = densities * np.diff(edges)
    ends = np.r_[*(np.quantile(middles, [0.01, 0.99], weights=m, method="inverted_cdf") for m in masses), cuts]
    usual = max(np.quantile(d, 0.5, weights=m, method="inverted_cdf") for d, m in zip(densities, masses, strict=True))
    top = 1.05 * densities.max()
    if top > 2.5 * usual:
        top = min(2.5 * usual, max(6 * np.interp(cuts, middles, densities.max(axis=0)).sum(), 0.5 * usual))
    margin = 0.1 * np.ptp(ends)
    axes.set(xlim=(ends.min() - margin, ends.max() + margin), ylim=(0, top))
    axes.set_box_aspect(0.68)
    add_legend(axes, legend)


def draw_roc(pair: TwoClasses, axes: Axes) -> None:
    roc, (a, b) = pair.roc(size=150), map(label, pair.names)
    errors = np.array([(0, 1), *(point.errors for point in roc.points), (1, 0)])
    (curve,) = axes.plot(errors[:, 0], 1 - errors[:, 1], color=colour(0), lw=1.8, clip_on=False)
    (chance,) = axes.plot([0, 1], [0, 1], color="#999999", lw=0.8, ls="--")
    legend: list[tuple[Artist, str]] = [(curve, f"ROC, area {roc.auc:.4f}"), (chance, "chance")]
    if point := roc.operating_point:
        (dot,) = axes.plot(point.errors[0], 1 - point.errors[1], "o", color=colour(1), mec=INK, ms=8, clip_on=False)
        legend.append((dot, f"the model's rule\n({percent(point.errors[0])}, {percent(1 - point.errors[1])})"))
    axes.set(xlabel=f"P(decide {b} | {a})", ylabel=f"P(decide {b} | {b})", title="Theoretical ROC", aspect=1)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    add_legend(axes, legend)


def draw_confusion(report: ErrorReport, axes: Axes) -> None:
    """The measured matrix if there is one, as it is the one to believe."""
    names, shares, title = [label(name) for name in report.model.classes], report.theoretical.confusion, "Theoretical"
    if observed := report.observed:
        totals = observed.confusion.sum(axis=1, keepdims=True)
        shares, title = observed.confusion / np.where(totals, totals, 1), f"Observed ({observed.method})"
    image = axes.imshow(100 * shares, cmap="Blues", norm=PowerNorm(0.5, 0, 100))
    axes.figure.colorbar(image, ax=axes, label="% of the true class", ticks=[0, 1, 5, 10, 25, 50, 75, 100], shrink=0.85)
    axes.set(xlabel="Decision", ylabel="True class", title=f"{title} confusion")
    if len(names) <= NAMED_CLASSES:
        slanted, size = sum(map(len, names)) > 36 and max(map(len, names)) > 2, 10 if len(names) <= 12 else 7
        axes.set_xticks(
            range(len(names)), names, size=size, rotation=45 if slanted else 0, ha="right" if slanted else "center"
        )
        axes.set_yticks(range(len(names)), names, size=size)
    for (i, j), share in np.ndenumerate(shares) if len(names) <= ANNOTATED_CLASSES else ():
        text = f"{100 * share:.1f}" if share >= 5e-4 else "<0.1" if share and len(names) <= 6 else ""
        axes.text(
            j, i, text, ha="center", va="center", size=10 if len(names) <= 6 else 7, c="white" if share > 0.4 else INK
        )
