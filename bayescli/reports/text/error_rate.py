"""The report of `error-rate`, for people."""

import math

import numpy as np

from bayescli.arrays import off_diagonal
from bayescli.figures.intervals import wilson_interval
from bayescli.measure.observed import Observed
from bayescli.model.model import Model
from bayescli.model.training import HeldOut
from bayescli.names import listed
from bayescli.reports.numbers import ROUNDING, count, known_digits, number, percent, with_error
from bayescli.reports.text.model import NAMES_IN_A_SENTENCE, cost_lines, held_out_in_words, method_in_words
from bayescli.reports.text.observed import confusion_table, observed_page
from bayescli.reports.text.page import CAUTION, Grid, Page, advice, heading, paragraph, remark
from bayescli.results import ErrorReport
from bayescli.theory.two_classes import Roc, Separation

SHOWN_PAIRS = 15  # those of six classes
NOTABLE_REWEIGHTING = 0.005  # a smaller relative change of the error hardly shows in three digits
CLEAR_RATIO = 1.1  # by which the theoretical error must lie outside the interval of the held-out one,
CLEAR_GAP = 0.002  # and by this much more
NOTABLE_RELATIVE_ERROR = 0.01  # with more, a sampled figure does not have three good digits

_ON_A_RARE_CLASS = "If a rare class matters more than its share, say so with `priors` or `costs`."
_METHODS = {"test": "Measured on the test rows", "resubstitution": "Measured on the training rows"}


def error_page(report: ErrorReport) -> Page:
    yield _summary(report)
    yield paragraph("")
    yield from _cautions(report)
    yield from cost_lines(report.model)
    if report.observed:
        yield from observed_page(report, report.observed)
    if report.shows_theory:
        yield from _theory(report)


def _theory(report: ErrorReport) -> Page:
    yield from _theoretical_confusion(report)
    if report.theoretical.method == "closed-form":
        yield from _closed_form(report)
    yield from _pairs(report.pairs, len(report.model.classes))
    if report.roc:
        yield from _roc(report.roc, in_full=report.observed is None)


def _summary(report: ErrorReport) -> Grid:
    """Return the table of all the error rates, starting with the one to believe."""
    model = report.model
    theory = report.theoretical
    held_out = model.training and model.training.leave_one_out
    rows = _observed_summary(report.observed) if report.observed else []
    if held_out:
        basis = f"{method_in_words(held_out.method)}, {held_out.rows:,} rows"
        rows.append(_summary_row("Held out in training", held_out.error_rate, held_out.risk, basis))
    if not report.observed:
        baseline = model.rule.baseline()
        rows.append(_summary_row("Priors alone", baseline.error_rate, baseline.risk, "no feature used"))
    if held_out or report.observed:
        rows.append(_summary_row("Theoretical", theory.error_rate, theory.risk, theory.method))
    else:  # an exercise, whose answer is wanted to more digits
        error = with_error(100 * theory.error_rate, 100 * theory.standard_error, "%")
        risk = with_error(theory.risk, theory.risk_standard_error)
        rows.insert(0, ["Theoretical", error, risk, theory.method])
    grid = Grid(["Figure", "Error", "Mean cost", "Basis"], rows, text_columns=[3])
    return grid.without("Mean cost") if model.rule.costs is None else grid


def _observed_summary(observed: Observed) -> list[list[str]]:
    name = _METHODS.get(observed.method, f"Cross-validated, {method_in_words(observed.method)}")
    basis = f"{count(observed.errors)} of {count(observed.rows)} rows"
    baseline = observed.baseline
    rows = [
        _summary_row(name, observed.error_rate, observed.mean_cost, basis),
        _summary_row("Priors alone, on these rows", baseline.error_rate, baseline.mean_cost, "no feature used"),
    ]
    weighted = observed.weighted_error_rate
    if abs(weighted - observed.error_rate) > NOTABLE_REWEIGHTING * observed.error_rate:
        rows.append(_summary_row("Weighted by the priors", weighted, observed.risk, "the same rows"))
    return rows


def _summary_row(name: str, error_rate: float, mean_cost: float, basis: str) -> list[str]:
    return [name, percent(error_rate), number(mean_cost, 3), basis]


def _cautions(report: ErrorReport) -> Page:
    model = report.model
    observed = report.observed
    held_out = model.training and model.training.leave_one_out
    if observed:
        yield from _weaknesses(report, observed)
    elif held_out:
        yield paragraph(held_out_in_words(held_out))
        if not report.rule_replaced:
            yield from _weaknesses_in_training(model, held_out)
    if _disagrees_with_theory(report):
        yield paragraph("The Gaussians do not describe these data, so ignore the theoretical error.", CAUTION)
    else:
        expectation = " Expect the measured one." if held_out or observed else ""
        yield remark(f"The theoretical error holds only if the model's Gaussians are the truth.{expectation}")
    if not report.shows_theory:
        yield advice("For the theoretical tables, add `theory`.")
    if observed and observed.method == "loo" and model.training and model.training.covariance == "auto":
        yield remark("Leave-one-out keeps the choices that training made. K folds would make them again in each.")
    if observed and report.groups:
        folds = "" if observed.method in _METHODS else ", and were left out together"
        yield remark(f"Rows that share a value of '{report.groups}' count as one subject in the intervals{folds}.")
    if held_out and report.rule_replaced:
        yield remark("The figure from training is under its priors and costs, and not those given here.")


def _disagrees_with_theory(report: ErrorReport) -> bool:
    """Compare it with the best held-out error that there is, at the same mix of classes."""
    observed = report.observed
    held_out = report.model.training and report.model.training.leave_one_out
    if observed and observed.method != "resubstitution":
        sizes = observed.confusion.sum(axis=1)
        theoretical = 1 - float(sizes @ report.theoretical.confusion.diagonal() / sizes.sum())
        low, high = observed.interval
    elif held_out and not report.rule_replaced:
        theoretical = report.theoretical.error_rate
        low, high = held_out.interval or wilson_interval(held_out.error_rate, held_out.rows)
    else:
        return False
    return not low / CLEAR_RATIO - CLEAR_GAP <= theoretical <= high * CLEAR_RATIO + CLEAR_GAP


def _weaknesses_in_training(model: Model, held_out: HeldOut) -> Page:
    if held_out.beats_priors is False:
        yield paragraph("By its log loss, the model is not clearly better than the priors alone.", CAUTION)
    elif held_out.risk >= model.rule.baseline().risk:
        yield advice(f"The model's decisions gain nothing over the priors' own. {_ON_A_RARE_CLASS}", CAUTION)


def _weaknesses(report: ErrorReport, observed: Observed) -> Page:
    if observed.method == "resubstitution":
        yield advice("The model was fitted on these rows, which flatters it. Add `cv=10` for a fair figure.", CAUTION)
    is_present = observed.confusion.sum(axis=1) > 0
    is_decided = observed.confusion.sum(axis=0) > 0
    if is_present.sum() < 2:
        return
    if observed.log_loss >= observed.baseline.log_loss:
        yield paragraph("By its log loss, the model does no better on these rows than the priors alone.", CAUTION)
    if never_decided := [report.model.classes[k] for k in np.flatnonzero(is_present & ~is_decided)]:
        yield paragraph(f"The model never decides {listed(never_decided, NAMES_IN_A_SENTENCE)}.", CAUTION)
    elif observed.mean_cost >= observed.baseline.mean_cost:
        yield paragraph("The model's decisions gain nothing over the priors' own.", CAUTION)
    else:
        return
    yield advice(_ON_A_RARE_CLASS, CAUTION)


def _theoretical_confusion(report: ErrorReport) -> Page:
    model = report.model
    confusion = report.theoretical.confusion
    standard_errors = report.theoretical.confusion_standard_error
    is_exercise = model.training is None and report.observed is None

    def cell(true: int, decided: int) -> str:
        return known_digits(confusion[true, decided], standard_errors[true, decided], 6 if is_exercise else 3)

    errors = []
    for k, error in enumerate(confusion.sum(axis=1, where=off_diagonal(len(confusion)))):
        # A class's error is 1 less its diagonal cell, and so has that cell's standard error if there is one.
        standard_error = standard_errors[k, k] if standard_errors[k, k] > 0 else standard_errors[k].max()
        if is_exercise or standard_error > NOTABLE_RELATIVE_ERROR * error:
            errors.append(f"{known_digits(100 * error, 100 * standard_error)}%")
        else:
            errors.append(percent(error))
    priors = [number(prior) for prior in model.rule.priors]
    yield heading("Theoretical confusion: P(decision | true class)")
    yield from confusion_table(model.classes, confusion, cell, "Prior", priors, errors)
    if report.theoretical.method == "sampled":
        yield remark("Sampled: only the last digit of a cell is uncertain. ~ is rough; < was never observed.")


def _closed_form(report: ErrorReport) -> Page:
    """Show the working for two Gaussians with one covariance."""
    d = report.pairs[0].mahalanobis
    distance = f"D = {number(d, 6)} and D² = {number(d * d, 6)}"
    yield paragraph(f"The covariances are equal, with Mahalanobis distance {distance}.")
    if d == 0:
        return
    cut = report.model.likelihood_ratio_threshold(0, 1)
    if abs(cut) < ROUNDING:
        error = report.theoretical.confusion[0, 1]
        yield paragraph(f"Both errors are Φ(−D/2) = Φ({number(-d / 2, 6)}) = {number(error, 6)}.")
    elif math.isfinite(cut):
        yield paragraph(f"The log likelihood ratio is cut at t = {number(cut, 6)}, so the errors are Φ((±t − D²/2)/D).")


def _pairs(pairs: list[Separation], classes: int) -> Page:
    is_abridged = len(pairs) > SHOWN_PAIRS
    if is_abridged:
        pairs = sorted(pairs, key=lambda pair: pair.mahalanobis)[:SHOWN_PAIRS]
    rows = [
        [
            *pair.classes,
            number(pair.mahalanobis),
            number(pair.error_rate),
            *("-" if bound is None else number(bound) for bound in (pair.chernoff_bound, pair.bhattacharyya_bound)),
        ]
        for pair in pairs
    ]
    notes = ["The Mahalanobis distance, the error, and two upper bounds on it."]
    if any(pair.chernoff_bound is None for pair in pairs):
        notes.append("A mixture's error is sampled, and has no bounds.")
    if is_abridged:
        notes.append(f"These are the {len(pairs)} closest of {math.comb(classes, 2):,} pairs.")
    yield heading("Theoretical errors of each pair alone, with no costs or calibration")
    yield Grid(["Class", "Class", "Distance", "Error", "Chernoff", "Bhattacharyya"], rows, keys=2)
    yield remark(" ".join(notes))


def _roc(roc: Roc, in_full: bool) -> Page:
    a, b = roc.classes
    yield heading("Theoretical ROC")
    if in_full:
        yield paragraph(f"'{a}' is decided when its log odds to '{b}' reach the threshold.")
        rows = [
            [
                *map(number, (point.threshold, point.likelihood_ratio_threshold, *point.errors)),
                "in use" if point == roc.operating_point else "",
            ]
            for point in roc.points
        ]
        yield Grid(["Threshold", "On log ratio", f"P({b} | {a})", f"P({a} | {b})", ""], rows, text_columns=[4])
    yield paragraph(f"The theoretical area under the curve is {number(roc.auc, 6 if in_full else 3)}.")
