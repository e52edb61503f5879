"""The reports of `train` and `accumulate`."""

from __future__ import annotations

from collections import defaultdict

from rich.text import Text

from bayescli.fit.repeats import FOLDS_IN_WORDS
from bayescli.fit.summary import Summary
from bayescli.model.model import Model
from bayescli.model.roles import Roles
from bayescli.model.training import Training
from bayescli.names import counted, listed
from bayescli.reports.numbers import count, number, percent
from bayescli.reports.text.model import cost_lines, method_in_words, shape_lines
from bayescli.reports.text.page import Grid, Page, advice, heading, paragraph, remark
from bayescli.results import Trained

MOST_CLASSES = 50
MOST_NAMES = 12

_STEPS = {
    "full": "full",
    "shared": "shared",
    "selection": "with selection",
    "blend": "best blend",
    "transforms": "with transforms",
    "components": "with components",
}


def training_page(trained: Trained) -> Page:
    model, training = trained.model, trained.model.training
    assert training is not None
    yield _headline("Trained on", trained.rows, len(model.schema.columns), len(model.classes))
    yield from _columns(trained.roles)
    if training.selection:
        steps = [
            f"'{step.feature}'" + (f" ({number(step.f_to_enter)})" if step.f_to_enter else "")
            for step in training.selection
        ]
        yield paragraph(f"Selected, each with its F to enter: {', '.join(steps)}.")
    else:
        if model.schema.numeric:
            yield paragraph(f"Numbers: {listed(model.schema.numeric, MOST_NAMES)}.")
        if model.schema.categories:
            yield paragraph(f"Categories: {listed(model.schema.categories, MOST_NAMES)}.")
    yield paragraph("")
    yield from shape_lines(model)
    yield from _choice(model, training)
    if training.sample_rows:
        yield paragraph(
            f"The Gaussians were fitted on a sample of {training.sample_rows:,} rows, and the priors on all."
        )
    yield paragraph("")
    yield from _held_out(trained, training)


def moments_page(summary: Summary) -> Page:
    yield _headline("Accumulated", summary.census.rows.total(), len(summary.roles.columns), len(summary.classes))
    yield from _columns(summary.roles)
    yield paragraph(f"The file stores {counted(len(summary.rows), 'row')} of the data, so guard it as you do the data.")


def _headline(verb: str, rows: int, columns: int, classes: int) -> Text:
    sizes = f"{counted(rows, 'row')}, {counted(columns, 'column')} and {counted(classes, 'class', 'classes')}"
    return heading(f"{verb} {sizes}")


def _columns(roles: Roles) -> Page:
    yield paragraph(f"Label: '{roles.label}'" + (", guessed as the last column." if roles.label_guessed else "."))
    for use, name in (("Weights", roles.weights), ("Groups", roles.groups)):
        if name is not None:
            yield paragraph(f"{use}: '{name}'.")
    by_reason = defaultdict(list)
    for name, reason in roles.left_out.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        yield paragraph(f"Left out ({reason}): {listed(names, 100)}.")


def _choice(model: Model, training: Training) -> Page:
    if not training.compared:
        return
    has_costs = model.rule.costs is not None
    figures = ", ".join(
        f"{_STEPS.get(step, step)} {number(loss.risk, 3) if has_costs else percent(loss.error_rate)}"
        for step, loss in training.compared.items()
        if loss
    )
    yield paragraph(f"{'Risk' if has_costs else 'Error'} of what was tried: {figures}.")
    if training.textbook_name and model.densities.as_gaussians() and not (model.transforms or model.calibration):
        yield remark("Nothing gave clearly better posteriors than this textbook estimate.")
    else:
        yield advice("For a textbook model, use `covariance=shared` or `covariance=full`.")


def _held_out(trained: Trained, training: Training) -> Page:
    model, held_out, baseline = trained.model, training.leave_one_out, trained.model.rule.baseline()
    assert model.counts is not None
    rates = held_out.by_class if held_out else [None] * len(model.classes)
    by_class = zip(model.classes, model.counts, model.rule.priors, rates, strict=True)
    rows = [[name, count(n), number(prior), percent(rate)] for name, n, prior, rate in by_class][:MOST_CLASSES]
    rows.append(["All", count(model.counts.sum()), "1", percent(held_out.error_rate if held_out else None)])
    yield Grid(["Class", "Weight" if training.weights else "Rows", "Prior", "Held-out error"], rows)
    if len(model.classes) > MOST_CLASSES:
        yield remark(f"The first {MOST_CLASSES} classes; the model file has them all.")
    yield paragraph("")
    if held_out is None:
        yield remark("There are too few rows to hold any out.")
    else:
        on_some = f" on {held_out.rows:,} of the rows" if held_out.rows < trained.rows else ""
        honest = ", and allows for the choosing" if training.compared else ""
        yield paragraph(f"The error is from {method_in_words(held_out.method)} cross-validation{on_some}{honest}.")
    if trained.repeats:
        yield paragraph(FOLDS_IN_WORDS[trained.repeats])
    elif model.densities.is_mixture:
        yield advice("If several rows come from one subject, name its column with `groups`, or this error is too low.")
    yield paragraph(f"Deciding from the priors alone would err on {percent(baseline.error_rate)}.")
    cramped = [name for name, n in zip(model.classes, model.counts, strict=True) if 2 < n == len(model.features) + 1]
    if held_out and cramped and training.textbook_name == "full":
        yield remark(f"Without a row, the covariance of {listed(cramped)} is singular, so each counts as an error.")
    yield from cost_lines(model)
    if model.rule.costs is not None and held_out:
        yield paragraph(
            f"The held-out risk is {number(held_out.risk, 3)}; from the priors alone, {number(baseline.risk, 3)}."
        )
