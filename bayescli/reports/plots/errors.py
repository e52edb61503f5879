"""The pictures of `error-rate`."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from bayescli.measure.observed import Observed, wilson_interval
from bayescli.names import Names
from bayescli.reports.drawing import colour
from bayescli.reports.numbers import number, percent
from bayescli.reports.plots.canvas import INK, add_legend, label
from bayescli.results import ErrorReport
from bayescli.theory.two_classes import TwoClasses

ANNOTATED_CLASSES = 12
NAMED_CLASSES = 40


def draw_errors(report: ErrorReport, axes: Axes) -> None:
    focus, observed = report.focus, report.observed
    pair = None if focus.negative is None else TwoClasses(report.model, focus.negative, focus.positive)
    if report.shows_calibration and observed:
        draw_reliability(report.model.classes, observed, axes)
    elif report.shows_roc or (pair and not pair.under_a.deviation):  # identical classes have no score to spread out
        draw_roc(report, pair, axes)
    elif pair:
        draw_scores(pair, observed, axes)
    else:
        draw_confusion(report, axes)


def draw_scores(pair: TwoClasses, observed: Observed | None, axes: Axes) -> None:
    """The two distributions of the log odds of b, the positive class, with the errors shaded."""
    names, model = [label(name) for name in pair.names], pair.model
    cut = model.likelihood_ratio_threshold(pair.a, pair.b)
    edges, densities = pair.score_densities(cut)
    constant = model.log_odds_constant(pair.b, pair.a)
    constant = constant if math.isfinite(constant) else 0.0
    edges, densities = constant - edges[::-1] / model.temperature, model.temperature * densities[:, ::-1]
    errors, cut = pair.point(cut).errors if not math.isnan(cut) else (0, 0), constant - cut / model.temperature
    cuts, middles = [cut] if math.isfinite(cut) else [], (edges[1:] + edges[:-1]) / 2
    legend: list[tuple[Artist, str]] = []
    for i, k in enumerate((pair.a, pair.b)):
        (curve,) = axes.plot(middles, densities[i], color=colour(k), lw=1.8)
        legend.append((curve, f"{names[i]}, in theory"))
        if not math.isnan(cut):
            wrong, hatch = (middles > cut, "////") if i == 0 else (middles < cut, "\\\\\\\\")
            at = np.sort(np.r_[middles[wrong], cuts])
            heights = np.interp(at, middles, densities[i])
            area = axes.fill_between(
                at, heights, fc="none" if observed else (colour(k), 0.3), ec=colour(k), hatch=hatch, lw=0
            )
            legend.append((area, f"taken for {names[1 - i]}: {percent(errors[i])}"))
    if math.isfinite(cut):
        legend.append((axes.axvline(cut, color=INK, lw=0.9), f"cut at {number(round(cut, 12))}"))
    title = "Measured and theoretical scores" if observed else "Theoretical distribution of the score"
    axes.set(xlabel=f"log P({names[1]} | x) / P({names[0]} | x)", ylabel="Density", title=title)
    # Where the score has an extreme value its density has a spike, which must not flatten all the rest.
    masses = densities * np.diff(edges)
    ends = np.r_[*(np.quantile(middles, [0.01, 0.99], weights=m, method="inverted_cdf") for m in masses), cuts]
    usual = max(np.quantile(d, 0.5, weights=m, method="inverted_cdf") for d, m in zip(densities, masses, strict=True))
    top = 1.05 * densities.max()
    if top > 2.5 * usual:
        top = min(2.5 * usual, max(6 * np.interp(cuts, middles, densities.max(axis=0)).sum(), 0.5 * usual))
    margin = 0.1 * np.ptp(ends)
    limits = ends.min() - margin, ends.max() + margin
    for scores, k in ((observed.ranking.negative, pair.a), (observed.ranking.positive, pair.b)) if observed else ():
        values, weights = scores.sorted()
        if len(values):
            counts, bins = np.histogram(values, int(np.clip(len(values) ** 0.5 * 2, 15, 60)), limits, weights=weights)
            heights = counts / weights.sum() / np.diff(bins)
            bars = axes.stairs(heights, bins, fill=True, color=(colour(k), 0.25), lw=0)
            legend.append((bars, f"{label(model.classes[k])}, measured"))
            top = max(top, 1.05 * heights.max())
    axes.set(xlim=limits, ylim=(0, top))
    axes.set_box_aspect(0.68)
    add_legend(axes, legend)


def draw_roc(report: ErrorReport, pair: TwoClasses | None, axes: Axes) -> None:
    """`pair` is the negative class and the positive one."""
    observed, positive, legend = report.observed, report.focus.positive, list[tuple[Artist, str]]()
    points, operating = observed.roc() if observed else [], None
    if observed and points:
        x, y = np.transpose([(1 - point.specificity, point.sensitivity) for point in points])
        (curve,) = axes.plot(x, y, color=colour(0), lw=1.8, clip_on=False)
        legend.append((curve, f"measured, area {observed.ranking.area():.3f}"))
        figures = observed.by_class[positive]
        if figures.sensitivity and figures.specificity and (pair is None or len(observed.by_class) == 2):
            operating = 1 - figures.specificity.value, figures.sensitivity.value
    if pair:
        roc = pair.roc(size=150)
        errors = np.array([(0, 1), *(point.errors for point in roc.points), (1, 0)])
        style: dict[str, Any] = (
            {"color": "#555555", "lw": 1.1, "ls": (0, (4, 2))} if points else {"color": colour(0), "lw": 1.8}
        )
        (curve,) = axes.plot(errors[:, 0], 1 - errors[:, 1], clip_on=False, **style)
        legend.append((curve, f"theoretical, area {roc.auc:.3f}"))
        if roc.operating_point and not points:
            operating = roc.operating_point.errors[0], 1 - roc.operating_point.errors[1]
    (chance,) = axes.plot([0, 1], [0, 1], color="#999999", lw=0.8, ls=":")
    legend.append((chance, "chance"))
    if operating:
        (dot,) = axes.plot(*operating, "o", color=colour(1), mec=INK, ms=8, clip_on=False)
        legend.append((dot, f"the model's rule\n({percent(operating[0])}, {percent(operating[1])})"))
    title = f"{'ROC' if points else 'Theoretical ROC'} for detecting '{label(report.model.classes[positive])}'"
    axes.set(
        xlabel="1 − specificity", ylabel="Sensitivity", title=title, aspect=1, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02)
    )
    add_legend(axes, legend)


def draw_reliability(classes: Names, observed: Observed, axes: Axes) -> None:
    bins = [b for b in observed.calibration if b.rows]
    x, y = np.transpose([(b.mean_posterior, b.share) for b in bins])
    intervals = np.transpose([wilson_interval(b.share, b.rows) for b in bins])
    (ideal,) = axes.plot([0, 1], [0, 1], color="#999999", lw=0.8, ls=":")
    (curve,) = axes.plot(x, y, "o-", color=colour(0), lw=1.5, clip_on=False)
    axes.vlines(x, *intervals, color=colour(0), lw=0.9)
    subject = label(classes[observed.focus.positive]) if len(classes) == 2 else "the likeliest class"
    axes.set(xlabel=f"Posterior of {subject}", ylabel="Share of rows for which it was true", title="Calibration")
    axes.set(aspect=1, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    add_legend(axes, [(curve, "measured, with\n95% intervals"), (ideal, "perfect")])


def draw_confusion(report: ErrorReport, axes: Axes) -> None:
    """The measured matrix if there is one, as it is the one to believe."""
    names, shares, title = [label(name) for name in report.model.classes], report.theoretical.confusion, "Theoretical"
    if observed := report.observed:
        totals = observed.confusion.sum(axis=1, keepdims=True)
        shares, title = observed.confusion / np.where(totals, totals, 1), "Measured"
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
