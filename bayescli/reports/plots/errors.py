"""The pictures of `error-rate`."""

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from bayescli.arrays import Array
from bayescli.measure.observed import Observed
from bayescli.names import Names
from bayescli.reports.drawing import colour
from bayescli.reports.numbers import number, percent
from bayescli.reports.plots.canvas import CURVES_ASPECT, DASHES, GREY, INK, Legend, add_legend, label
from bayescli.results import ErrorReport
from bayescli.theory.two_classes import TwoClasses

# The most classes for which a confusion matrix has room for each kind of text.
LARGE_TEXT_CLASSES = 6
ANNOTATED_CLASSES = 12
NAMED_CLASSES = 40
LEVEL_LETTERS = 36  # of all the names together; with more they are slanted, so as not to collide
DARK_SHARE = 0.4  # a cell of more is too dark for black text

ROC_POINTS = 150  # enough for a smooth curve
SPIKE = 2.5  # a density that is this many times its median is a spike, and is cut off
LEAST_BINS = 15  # fewer show no shape
MOST_BINS = 60  # more are too thin to see
HEADROOM = 1.05  # so that the highest curve does not touch the frame


def draw_errors(report: ErrorReport, axes: Axes) -> None:
    """Draw what was asked for or else, for two classes, their scores and, for more, the confusion matrix."""
    focus = report.focus
    pair = None if focus.negative is None else TwoClasses(report.model, focus.negative, focus.positive)
    if report.shows_calibration and report.observed:
        _draw_reliability(axes, report.model.classes, report.observed)
    elif report.shows_roc or (pair and not pair.under_a.deviation):  # identical classes have no score to spread out
        _draw_roc(axes, report, pair)
    elif pair:
        _draw_scores(axes, pair, report.observed)
    else:
        _draw_confusion(axes, report)


def _draw_scores(axes: Axes, pair: TwoClasses, observed: Observed | None) -> None:
    """Draw the two distributions of the log odds of b, the positive class, with the errors shaded."""
    names = [label(name) for name in pair.names]
    ratio_cut = pair.model.likelihood_ratio_threshold(pair.a, pair.b)
    edges, densities, cut = _log_odds_densities(pair, ratio_cut)
    errors = None if math.isnan(ratio_cut) else pair.point(ratio_cut).errors
    scores = (edges[1:] + edges[:-1]) / 2
    cuts = [cut] if math.isfinite(cut) else []
    legend = Legend()
    for i, k in enumerate((pair.a, pair.b)):
        (curve,) = axes.plot(scores, densities[i], color=colour(k), lw=1.8)
        legend.append((curve, f"{names[i]}, in theory"))
        if errors:
            is_wrong = scores > cut if k == pair.a else scores < cut
            hatch = "////" if k == pair.a else "\\\\\\\\"
            fill = "none" if observed else (colour(k), 0.3)
            x = np.sort(np.r_[scores[is_wrong], cuts])
            area = axes.fill_between(x, np.interp(x, scores, densities[i]), fc=fill, ec=colour(k), hatch=hatch, lw=0)
            legend.append((area, f"taken for {names[1 - i]}: {percent(errors[i])}"))
    if cuts:
        legend.append((axes.axvline(cut, color=INK, lw=0.9), f"cut at {number(round(cut, 12))}"))
    title = "Measured and theoretical scores" if observed else "Theoretical distribution of the score"
    axes.set(xlabel=f"log P({names[1]} | x) / P({names[0]} | x)", ylabel="Density", title=title)

    masses = densities * np.diff(edges)
    limits = _score_limits(scores, masses, cuts)
    top = _top_of_densities(scores, densities, masses, cuts)
    if observed:
        for ranked, k in ((observed.ranking.negative, pair.a), (observed.ranking.positive, pair.b)):
            values, weights = ranked.sorted()
            if len(values):
                heights, bin_edges = _histogram(values, weights, limits)
                bars = axes.stairs(heights, bin_edges, fill=True, color=(colour(k), 0.25), lw=0)
                legend.append((bars, f"{label(pair.model.classes[k])}, measured"))
                top = max(top, HEADROOM * float(heights.max()))
    axes.set(xlim=limits, ylim=(0, top))
    axes.set_box_aspect(CURVES_ASPECT)
    add_legend(axes, legend)


def _log_odds_densities(pair: TwoClasses, ratio_cut: float) -> tuple[Array, Array, float]:
    """Return the edges of the bins, both densities and the cut, taken from log f_a/f_b to the log odds of b."""
    edges, densities = pair.score_densities(ratio_cut)
    temperature = pair.model.temperature
    constant = pair.model.log_odds_constant(pair.b, pair.a)
    if not math.isfinite(constant):
        constant = 0.0
    return constant - edges[::-1] / temperature, temperature * densities[:, ::-1], constant - ratio_cut / temperature


def _score_limits(scores: Array, masses: Array, cuts: list[float]) -> tuple[float, float]:
    """Return a range that holds the cut and the middle 98% of each class, with a margin."""
    quantiles = [np.quantile(scores, [0.01, 0.99], weights=mass, method="inverted_cdf") for mass in masses]
    ends = np.concatenate([*quantiles, cuts])
    margin = 0.1 * np.ptp(ends)
    return ends.min() - margin, ends.max() + margin


def _top_of_densities(scores: Array, densities: Array, masses: Array, cuts: list[float]) -> float:
    """Return the height to show. At an extreme of the score its density has a spike, which would flatten the rest."""
    medians = [np.quantile(densities[i], 0.5, weights=masses[i], method="inverted_cdf") for i in range(2)]
    usual = float(max(medians))
    top = HEADROOM * float(densities.max())
    if top <= SPIKE * usual:
        return top
    # The errors lie at the cut, so the curves get a sixth of the height there, if that leaves enough of the rest.
    at_cut = float(np.interp(cuts, scores, densities.max(axis=0)).sum())
    return min(SPIKE * usual, max(6 * at_cut, 0.5 * usual))


def _histogram(values: Array, weights: Array, limits: tuple[float, float]) -> tuple[Array, Array]:
    """Return the density in each bin, and the bins' edges."""
    bins = int(np.clip(2 * len(values) ** 0.5, LEAST_BINS, MOST_BINS))
    counts, edges = np.histogram(values, bins, limits, weights=weights)
    return counts / weights.sum() / np.diff(edges), edges


def _draw_roc(axes: Axes, report: ErrorReport, pair: TwoClasses | None) -> None:
    """Draw the measured curve, the theoretical one, and the model's rule. `pair` has the negative class first."""
    observed = report.observed
    points = observed.roc() if observed else []
    legend = Legend()
    rule = None
    if observed and points:
        x, y = np.transpose([(1 - point.specificity, point.sensitivity) for point in points])
        (curve,) = axes.plot(x, y, color=colour(0), lw=1.8, clip_on=False)
        legend.append((curve, f"measured, area {observed.ranking.area():.3f}"))
        figures = observed.by_class[report.focus.positive]
        # The class's own figures count all the other classes, which the curve of one pair does not.
        is_against_all = pair is None or len(observed.by_class) == 2
        if figures.sensitivity and figures.specificity and is_against_all:
            rule = 1 - figures.specificity.value, figures.sensitivity.value
    if pair and (report.shows_theory or not points):
        roc = pair.roc(size=ROC_POINTS)
        errors = np.array([(0, 1), *(point.errors for point in roc.points), (1, 0)])
        style: dict[str, Any] = {"color": GREY, "lw": 1.1, "ls": DASHES} if points else {"color": colour(0), "lw": 1.8}
        (curve,) = axes.plot(errors[:, 0], 1 - errors[:, 1], clip_on=False, **style)
        legend.append((curve, f"theoretical, area {roc.auc:.3f}"))
        if roc.operating_point and not points:
            false_alarms, misses = roc.operating_point.errors
            rule = false_alarms, 1 - misses
    legend.append((_draw_diagonal(axes), "chance"))
    if rule:
        (dot,) = axes.plot(*rule, "o", color=colour(1), mec=INK, ms=8, clip_on=False)
        legend.append((dot, f"the model's rule\n({percent(rule[0])}, {percent(rule[1])})"))
    kind = "ROC" if points else "Theoretical ROC"
    positive = label(report.model.classes[report.focus.positive])
    axes.set(xlabel="1 − specificity", ylabel="Sensitivity", title=f"{kind} for detecting '{positive}'")
    _show_unit_square(axes)
    add_legend(axes, legend)


def _draw_reliability(axes: Axes, classes: Names, observed: Observed) -> None:
    bins = [entry for entry in observed.calibration if entry.rows]
    x, y = np.transpose([(entry.mean_posterior, entry.share) for entry in bins])
    lows, highs = np.transpose([entry.interval for entry in bins if entry.interval])
    diagonal = _draw_diagonal(axes)
    (curve,) = axes.plot(x, y, "o-", color=colour(0), lw=1.5, clip_on=False)
    axes.vlines(x, lows, highs, color=colour(0), lw=0.9)
    subject = label(classes[observed.focus.positive]) if len(classes) == 2 else "the likeliest class"
    axes.set(xlabel=f"Posterior of {subject}", ylabel="Share of rows for which it was true", title="Calibration")
    _show_unit_square(axes)
    add_legend(axes, [(curve, "measured, with\n95% intervals"), (diagonal, "perfect")])


def _draw_diagonal(axes: Axes) -> Artist:
    (line,) = axes.plot([0, 1], [0, 1], color="#999999", lw=0.8, ls=":")
    return line


def _show_unit_square(axes: Axes) -> None:
    axes.set(aspect=1, xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))


def _draw_confusion(axes: Axes, report: ErrorReport) -> None:
    """Draw the measured matrix if there is one, as it is the one to believe."""
    shares: Array
    if report.observed:
        totals = report.observed.confusion.sum(axis=1, keepdims=True)
        shares = report.observed.confusion / np.where(totals, totals, 1)
        title = "Measured confusion"
    else:
        shares = report.theoretical.confusion
        title = "Theoretical confusion"
    # Colour goes by the square root, so that rare errors show.
    image = axes.imshow(100 * shares, cmap="Blues", norm=PowerNorm(0.5, 0, 100))
    axes.figure.colorbar(image, ax=axes, label="% of the true class", ticks=[0, 1, 5, 10, 25, 50, 75, 100], shrink=0.85)
    axes.set(xlabel="Decision", ylabel="True class", title=title)
    if len(shares) <= NAMED_CLASSES:
        _name_classes(axes, [label(name) for name in report.model.classes])
    if len(shares) <= ANNOTATED_CLASSES:
        _annotate_cells(axes, shares)


def _name_classes(axes: Axes, names: list[str]) -> None:
    places = range(len(names))
    size = 10 if len(names) <= ANNOTATED_CLASSES else 7
    lengths = [len(name) for name in names]
    if sum(lengths) > LEVEL_LETTERS and max(lengths) > 2:
        axes.set_xticks(places, names, size=size, rotation=45, ha="right")
    else:
        axes.set_xticks(places, names, size=size, rotation=0, ha="center")
    axes.set_yticks(places, names, size=size)


def _annotate_cells(axes: Axes, shares: Array) -> None:
    has_room = len(shares) <= LARGE_TEXT_CLASSES
    for (true, decided), share in np.ndenumerate(shares):
        if share >= 5e-4:  # which rounds to 0.1%
            text = f"{100 * share:.1f}"
        elif share and has_room:
            text = "<0.1"
        else:
            text = ""
        ink = "white" if share > DARK_SHARE else INK
        axes.text(decided, true, text, ha="center", va="center", size=10 if has_room else 7, c=ink)
