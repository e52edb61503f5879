"""The reports of `train` and `accumulate`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping

from rich.text import Text

from bayescli.fit.blend import AUTO_FULL_FEATURES
from bayescli.fit.summary import Summary
from bayescli.model.model import Model, Training
from bayescli.names import counted, listed
from bayescli.render.numbers import count, number, percent
from bayescli.render.text.model import cost_lines, estimate_in_words
from bayescli.render.text.page import Grid, Page, heading, paragraph, remark
from bayescli.results import Trained

MOST_CLASSES = 50
MOST_FEATURES = 12


def training_page(trained: Trained, correlations_advice: str) -> Page:
    model, training = trained.model, trained.model.training
    assert training is not None and model.counts is not None
    yield _headline("Trained on", trained.rows, len(model.features), len(model.classes))
    yield from _columns(model.label or "", trained.label_guessed, training.weights, trained.left_out)
    if len(model.features) <= MOST_FEATURES:
        yield paragraph(f"Features: {listed(model.features)}.")
    yield paragraph(f"Estimate: {estimate_in_words(model)}.")
    if training.compared:
        yield paragraph(_comparison(model, training))
    if training.estimate.covariance == "auto" and training.blend.diagonal:
        yield paragraph(f"Above {AUTO_FULL_FEATURES} features, correlations are left out. {correlations_advice}")

    held_out, baseline = training.leave_one_out, model.rule.baseline()
    rates = held_out.by_class if held_out else [None] * len(model.classes)
    by_class = zip(model.classes, model.counts, model.rule.priors, rates, strict=True)
    rows = [[name, count(n), number(prior), percent(rate)] for name, n, prior, rate in by_class][:MOST_CLASSES]
    rows.append(["All", count(model.counts.sum()), "1", percent(held_out.error_rate if held_out else None)])
    yield paragraph("")
    yield Grid(["Class", "Weight" if training.weights else "Rows", "Prior", "Leave-one-out error"], rows)
    if len(model.classes) > MOST_CLASSES:
        yield remark(f"The first {MOST_CLASSES} classes; the model file has them all.")
    yield paragraph("")
    yield paragraph(f"Deciding from the priors alone would err on {percent(baseline.error_rate)}.")
    if held_out is None:
        yield remark("There are too few rows to leave one out.")
    elif held_out.rows < trained.rows:
        yield remark(f"The leave-one-out figures are from {held_out.rows:,} of the rows.")
    cramped = [name for name, n in zip(model.classes, model.counts, strict=True) if 2 < n == len(model.features) + 1]
    if held_out and cramped and training.blend.name == "full":
        yield remark(f"Without a row, the covariance of {listed(cramped)} is singular, so each counts as an error.")
    yield from cost_lines(model)
    if model.rule.costs is not None and held_out:
        yield paragraph(
            f"The leave-one-out risk is {number(held_out.risk)}; from the priors alone, {number(baseline.risk)}."
        )


def moments_page(summary: Summary) -> Page:
    roles, moments = summary.roles, summary.moments
    yield _headline("Accumulated", moments.total_rows, len(roles.numeric + roles.categorical), len(moments.classes))
    yield from _columns(roles.label, roles.label_guessed, roles.weights, roles.left_out)


def _headline(verb: str, rows: int, features: int, classes: int) -> Text:
    sizes = f"{counted(rows, 'row')}, {counted(features, 'feature')} and {counted(classes, 'class', 'classes')}"
    return heading(f"{verb} {sizes}")


def _columns(label: str, guessed: bool, weights: str | None, left_out: Mapping[str, str]) -> Page:
    yield paragraph(f"Label: '{label}'" + (", guessed as the last column." if guessed else "."))
    if weights is not None:
        yield paragraph(f"Weights: '{weights}'.")
    by_reason = defaultdict(list)
    for name, reason in left_out.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        yield paragraph(f"Left out ({reason}): {listed(names, len(names))}.")


def _comparison(model: Model, training: Training) -> str:
    costs = model.rule.costs is not None
    figures = ", ".join(
        f"{'best blend' if name == 'blend' else name} "
        + ("singular" if loss is None else number(loss.risk) if costs else percent(loss.error_rate))
        for name, loss in (training.compared or {}).items()
    )
    verdict = "No textbook estimate did as well" if training.blend.name == "blend" else "No blend did clearly better"
    indicators = " Indicator features are not normal, so only pooled estimates were tried."
    return f"{verdict}. Leave-one-out {'risk' if costs else 'error'}: {figures}." + (
        indicators if model.categories else ""
    )
