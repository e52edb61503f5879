"""The reports of `train` and `accumulate`."""

from collections import defaultdict

from rich.text import Text

from bayescli.fit.repeats import FOLDS_IN_WORDS
from bayescli.fit.summary import Summary
from bayescli.model.model import Model
from bayescli.model.roles import Reason, Roles
from bayescli.model.training import SelectionStep, Training
from bayescli.names import counted, listed
from bayescli.reports.numbers import count, number, percent
from bayescli.reports.text.model import cost_lines, held_out_in_words, method_in_words, shape_lines
from bayescli.reports.text.page import Grid, Page, advice, heading, paragraph, remark
from bayescli.results import Trained

CLASS_ROWS = 50  # about a page
LEFT_OUT_NAMES = 100  # more than of the features, as a column that was left out is easily missed

_STEPS = {
    "selection": "with selection",
    "blend": "best blend",
    "transforms": "with transforms",
    "components": "with components",
    "unscreened": "with every column",
    "screened": "with fewer columns",
}


def training_page(trained: Trained) -> Page:
    model = trained.model
    training = model.training
    assert training is not None
    yield _headline("Trained on", trained.rows, len(model.schema.columns), len(model.classes))
    yield from _columns(trained.roles)
    if training.weights_are_counts:
        yield paragraph("This is a table of counts, so each line was taken as that many rows.")
    yield from _features(model, training)
    yield paragraph("")
    yield from shape_lines(model)
    if training.sample_rows:
        sample = f"a sample of {training.sample_rows:,} rows"
        yield paragraph(f"The Gaussians were fitted on {sample}, and the priors on all.")
    yield from _choice(model, training)
    yield paragraph("")
    yield from _classes(model, training)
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
    guessed = ", guessed as the last column" if roles.label_guessed else ""
    yield paragraph(f"Label: '{roles.label}'{guessed}.")
    if roles.weights is not None:
        yield paragraph(f"Weights: '{roles.weights}'.")
    if roles.groups in roles.left_out:
        yield paragraph(f"Groups: '{roles.groups}', which {Reason.SUBJECT}.")
        yield advice("The error is for new subjects. For more rows of these same ones, use `groups=none`.")
    elif roles.groups is not None:
        yield paragraph(f"Groups: '{roles.groups}'.")
    by_reason = defaultdict(list)
    for name, reason in roles.left_out.items():
        if name != roles.groups:
            by_reason[reason].append(name)
    for reason, names in by_reason.items():
        if reason != Reason.NO_SIGNAL:
            yield paragraph(f"Left out ({reason}): {listed(names, LEFT_OUT_NAMES)}.")
    if useless := by_reason[Reason.NO_SIGNAL]:
        columns = counted(len(useless), "column")
        yield paragraph(f"Left out {columns} with {Reason.NO_SIGNAL}: {listed(useless, LEFT_OUT_NAMES)}.")
        yield advice("To keep every column, use `select=none`.")


def _features(model: Model, training: Training) -> Page:
    if training.selection:
        steps = ", ".join(map(_selection_step, training.selection))
        yield paragraph(f"Selected, each with its F to enter: {steps}.")
        return
    if model.schema.numeric:
        yield paragraph(f"Numbers: {listed(model.schema.numeric)}.")
    if model.schema.indicated:
        yield paragraph(f"Categories: {listed(model.schema.indicated)}.")


def _selection_step(step: SelectionStep) -> str:
    return f"'{step.feature}' ({number(step.f_to_enter)})" if step.f_to_enter else f"'{step.feature}'"


def _choice(model: Model, training: Training) -> Page:
    """Say what the search compared, if there was one."""
    if not training.compared:
        return
    tried = {_STEPS.get(step, step): loss for step, loss in training.compared.items() if loss}
    rows = [
        [step, percent(loss.error_rate), number(loss.risk, 3), number(loss.log_loss or 0, 3)]
        for step, loss in tried.items()
    ]
    grid = Grid(["What was tried", "Error", "Risk", "Log loss"], rows)
    yield paragraph("")
    yield grid.without("Risk") if model.rule.costs is None else grid
    yield paragraph("")
    if training.textbook_name and model.densities.as_gaussians() and not (model.transforms or model.calibration):
        yield remark("Nothing gave clearly better posteriors than this textbook estimate.")
    else:
        yield advice("For a textbook model, use `covariance=shared` or `covariance=full`.")


def _classes(model: Model, training: Training) -> Page:
    assert model.counts is not None
    held_out = training.leave_one_out
    rows = []
    for k, name in enumerate(model.classes[:CLASS_ROWS]):
        error_rate = held_out.by_class[k] if held_out else None
        rows.append([name, count(model.counts[k]), number(model.rule.priors[k]), percent(error_rate)])
    rows.append(["All", count(float(model.counts.sum())), "1", percent(held_out.error_rate if held_out else None)])
    yield Grid(["Class", "Weight" if training.weights else "Rows", "Prior", "Held-out error"], rows)
    if len(model.classes) > CLASS_ROWS:
        yield remark(f"The first {CLASS_ROWS} classes; the model file has them all.")


def _held_out(trained: Trained, training: Training) -> Page:
    """Say where the held-out error comes from, and what to compare it with."""
    model = trained.model
    held_out = training.leave_one_out
    baseline = model.rule.baseline()
    if held_out is None:
        yield remark(f"There are too few {'groups' if trained.roles.groups else 'rows'} to hold any out.")
    else:
        source = f"The error is from {method_in_words(held_out.method)} cross-validation"
        if held_out.rows < trained.rows:
            source += f" on {held_out.rows:,} of the rows"
        if training.compared:
            source += ", and allows for the choosing"
        yield paragraph(f"{source}.")
        yield paragraph(held_out_in_words(held_out))
    if trained.repeats:
        yield paragraph(FOLDS_IN_WORDS[trained.repeats])
    elif model.densities.is_mixture and not (training.weights_are_counts or (training.steps and training.steps.groups)):
        yield advice("If several rows come from one subject, name its column with `groups`, or this error is too low.")
    log_loss = number(model.rule.log_loss_of_priors(), 3)
    yield paragraph(f"The priors alone would err on {percent(baseline.error_rate)}, with a log loss of {log_loss}.")
    if held_out and training.textbook_name == "full" and (small := _classes_with_no_spare_row(model)):
        yield remark(f"Without a row, the covariance of {listed(small)} is singular, so each counts as an error.")
    yield from cost_lines(model)
    if held_out and model.rule.costs is not None:
        risk = number(held_out.risk, 3)
        yield paragraph(f"The held-out risk is {risk}; from the priors alone, {number(baseline.risk, 3)}.")


def _classes_with_no_spare_row(model: Model) -> list[str]:
    """Return the classes that have just the rows that a full covariance of several features needs."""
    assert model.counts is not None
    needed = len(model.features) + 1
    return [name for name, rows in zip(model.classes, model.counts, strict=True) if rows == needed and rows > 2]
