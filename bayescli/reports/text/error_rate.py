"""The report of `error-rate`, for people."""

from __future__ import annotations

import math

import numpy as np

from bayescli.arrays import off_diagonal
from bayescli.measure.observed import Observed
from bayescli.names import listed
from bayescli.reports.numbers import count, known_digits, number, percent, with_error
from bayescli.reports.text.model import cost_lines, method_in_words
from bayescli.reports.text.observed import confusion_table, observed_page
from bayescli.reports.text.page import Grid, Page, advice, heading, paragraph, remark
from bayescli.results import ErrorReport
from bayescli.theory.two_classes import Roc, Separation

MOST_PAIRS = 15


def error_page(report: ErrorReport) -> Page:
    yield from _summary(report)
    yield from _cautions(report)
    yield from cost_lines(report.model)
    if report.observed:
        yield from observed_page(report, report.observed)
    yield from _theory(report)
    yield from _pairs(report.pairs, len(report.model.classes))
    if report.roc:
        yield from _roc(report.roc, in_full=report.observed is None)


def _summary(report: ErrorReport) -> Page:
    model, theory, observed = report.model, report.theoretical, report.observed
    stored, rows = model.training and model.training.leave_one_out, []
    if observed:
        names = {"test": "Measured on the test rows", "resubstitution": "Measured on the training rows"}
        name = names.get(observed.method, f"Cross-validated, {method_in_words(observed.method)}")
        basis = f"{count(observed.errors)} of {count(observed.rows)} rows"
        rows.append([name, percent(observed.error_rate), number(observed.mean_cost, 3), basis])
        blind = observed.baseline
        rows.append(
            ["Priors alone, on these rows", percent(blind.error_rate), number(blind.mean_cost, 3), "no feature used"]
        )
        if abs(observed.weighted_error_rate - observed.error_rate) > 0.005 * observed.error_rate:
            weighted = percent(observed.weighted_error_rate), number(observed.risk, 3)
            rows.append(["Weighted by the priors", *weighted, "the same rows"])
    if stored:
        basis = f"{method_in_words(stored.method)}, {stored.rows:,} rows"
        rows.append(["Held out in training", percent(stored.error_rate), number(stored.risk, 3), basis])
    if not observed:
        baseline = model.rule.baseline()
        rows.append(["Priors alone", percent(baseline.error_rate), number(baseline.risk, 3), "no feature used"])
    if stored or observed:
        figures = percent(theory.error_rate), number(theory.risk, 3)
        rows.append(["Theoretical", *figures, theory.method])
    else:  # an exercise, whose answer is wanted to more digits
        error = with_error(100 * theory.error_rate, 100 * theory.standard_error, "%")
        rows.insert(0, ["Theoretical", error, with_error(theory.risk, theory.risk_standard_error), theory.method])
    columns = [0, 1, 3] if model.rule.costs is None else [0, 1, 2, 3]
    headers = ["Figure", "Error", "Mean cost", "Basis"]
    yield Grid([headers[j] for j in columns], [[row[j] for j in columns] for row in rows], words=[len(columns) - 1])
    yield paragraph("")


def _cautions(report: ErrorReport) -> Page:
    model, observed = report.model, report.observed
    stored = model.training and model.training.leave_one_out
    if observed:
        yield from _weaknesses(report, observed)
    elif stored and not report.rule_replaced and stored.risk >= model.rule.baseline().risk:
        yield advice("The model does no better than the priors alone. Check `priors` and `costs`.", "yellow")
    caution = "The theoretical figure holds only if the model's Gaussians are the truth"
    yield remark(caution + (". It flatters a fitted model, so expect the measured one." if stored or observed else "."))
    if observed and observed.method == "loo" and model.training and model.training.covariance == "auto":
        yield remark("Leave-one-out keeps the choices that training made. K folds would make them again in each.")
    if observed and report.groups:
        yield remark(f"Rows that share a value of '{report.groups}' were left out together.")
    if stored and report.rule_replaced:
        yield remark("The figure from training is under its priors and costs, and not those given here.")


def _weaknesses(report: ErrorReport, observed: Observed) -> Page:
    if observed.method == "resubstitution":
        yield advice("The model was fitted on these rows, which flatters it. Add `cv=10` for a fair figure.", "yellow")
    present, decided = observed.confusion.sum(axis=1) > 0, observed.confusion.sum(axis=0) > 0
    facts = ["It does no better on these rows than the priors alone."] * (
        observed.mean_cost >= observed.baseline.mean_cost
    )
    if never := [name for name, lacks in zip(report.model.classes, present & ~decided, strict=True) if lacks]:
        facts.append(f"It never decides {listed(never, 6)}.")
    if facts and present.sum() > 1:
        yield paragraph(" ".join(facts).replace("It", "The model", 1), "yellow")
        yield advice("If a rare class matters more than its share, say so with `priors` or `costs`.", "yellow")


def _theory(report: ErrorReport) -> Page:
    model, theory = report.model, report.theoretical
    confusion, spread = theory.confusion, theory.confusion_standard_error
    yield heading("Theoretical confusion: P(decision | true class)")
    errors = confusion.sum(axis=1, where=off_diagonal(len(confusion)))
    before = [[name, number(prior)] for name, prior in zip(model.classes, model.rule.priors, strict=True)]
    error_spreads = np.where(spread.diagonal() > 0, spread.diagonal(), spread.max(axis=1))
    is_exercise = model.training is None and report.observed is None
    after = [
        f"{known_digits(100 * error, 100 * se)}%" if is_exercise or se > 0.01 * error else percent(error)
        for error, se in zip(errors, error_spreads, strict=True)
    ]
    yield from confusion_table(
        model.classes,
        confusion,
        lambda i, j: known_digits(confusion[i, j], spread[i, j], 6 if is_exercise else 3),
        "Prior",
        before,
        after,
    )
    if theory.method == "sampled":
        yield remark("Sampled: only the last digit of a cell is uncertain. ~ is rough; < was never observed.")
    if theory.method == "closed-form":
        d, cut = report.pairs[0].mahalanobis, model.likelihood_ratio_threshold(0, 1)
        yield paragraph(
            f"The covariances are equal, with Mahalanobis distance D = {number(d, 6)} and D² = {number(d * d, 6)}."
        )
        if abs(cut) < 1e-12 and d:
            yield paragraph(f"Both errors are Φ(−D/2) = Φ({number(-d / 2, 6)}) = {number(confusion[0, 1], 6)}.")
        elif math.isfinite(cut) and d:
            yield paragraph(
                f"The log likelihood ratio is cut at t = {number(cut, 6)}, so the errors are Φ((±t − D²/2)/D)."
            )


def _pairs(pairs: list[Separation], classes: int) -> Page:
    yield heading("Theoretical errors of each pair alone, with no costs or calibration")
    chosen = pairs if len(pairs) <= MOST_PAIRS else sorted(pairs, key=lambda pair: pair.mahalanobis)[:MOST_PAIRS]
    rows = [
        [
            *pair.classes,
            *map(number, (pair.mahalanobis, pair.error_rate)),
            *("-" if bound is None else number(bound) for bound in (pair.chernoff_bound, pair.bhattacharyya_bound)),
        ]
        for pair in chosen
    ]
    yield Grid(["Class", "Class", "Distance", "Error", "Chernoff", "Bhattacharyya"], rows, keys=2)
    closest = (
        f" These are the {len(chosen)} closest of {classes * (classes - 1) // 2:,} pairs."
        if chosen is not pairs
        else ""
    )
    sampled = " A mixture's error is sampled, and has no bounds." * any(pair.chernoff_bound is None for pair in chosen)
    yield remark(f"The Mahalanobis distance, the error, and two upper bounds on it.{sampled}{closest}")


def _roc(roc: Roc, in_full: bool) -> Page:
    a, b = roc.classes
    yield heading("Theoretical ROC")
    if in_full:
        yield paragraph(f"'{a}' is decided when its log odds to '{b}' reach the threshold.")
        rows = [
            [
                *map(number, (p.threshold, p.likelihood_ratio_threshold, *p.errors)),
                "in use" if p == roc.operating_point else "",
            ]
            for p in roc.points
        ]
        yield Grid(["Threshold", "On log ratio", f"P({b} | {a})", f"P({a} | {b})", ""], rows, keys=1, words=[4])
    yield paragraph(f"The theoretical area under the curve is {number(roc.auc, 6 if in_full else 3)}.")
