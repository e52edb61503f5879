"""`error-rate`: theory beside measurement, and the gates on them."""

from __future__ import annotations

from bayescli.errors import GateError, Notice, OptionError
from bayescli.jobs.run.workers import Workers
from bayescli.measure.observed import Observed
from bayescli.model.model import Model
from bayescli.model.rule import Loss
from bayescli.results import ErrorReport
from bayescli.theory.error_rates import theoretical_error, two_class_error
from bayescli.theory.two_classes import TwoClasses, listed_pairs


def error_report(
    model: Model,
    pair: tuple[int, int] | None,
    roc: bool,
    observed: Observed | None,
    workers: Workers,
    preferences_replaced: bool = False,
    groups: str | None = None,
) -> ErrorReport:
    pairs = [pair] if pair else listed_pairs(model)
    first = TwoClasses(model, *pairs[0])
    reusable = len(model.classes) == 2 and pairs[0] == (0, 1)
    theoretical = two_class_error(first) if reusable else theoretical_error(model, workers.map)
    separations = [first.separation(), *(TwoClasses(model, *other).separation() for other in pairs[1:])]
    return ErrorReport(
        model, theoretical, separations, observed, first.roc() if roc else None, preferences_replaced, groups
    )


def check_gates_apply(model: Model, has_data: bool, preferences_replaced: bool) -> None:
    """A trained model is never gated on theory, which flatters it."""
    if has_data or model.training is None:
        return
    remedy = "Give labelled data to `max_error` and `max_risk`."
    if preferences_replaced:
        raise OptionError("The stored leave-one-out figures hold only for the stored priors and costs.", remedy)
    if model.training.leave_one_out is None:
        raise OptionError("The model was trained on too few rows to have leave-one-out figures.", remedy)


def check_gates(report: ErrorReport, max_error: float | None, max_risk: float | None, workers: Workers) -> None:
    stored = report.model.training and report.model.training.leave_one_out
    figures: Observed | Loss
    if report.observed:
        figures, source = report.observed, f"observed ({report.observed.method})"
    elif stored:
        figures, source = stored, "stored leave-one-out"
    else:
        figures, source = Loss(report.theoretical.error_rate, report.theoretical.risk), "theoretical"
    failures, options = [], []
    for noun, value, most, option in (
        ("error", figures.error_rate, max_error, "`max_error`"),
        ("risk", figures.risk, max_risk, "`max_risk`"),
    ):
        if most is not None and value > most + 1e-12 * abs(most):
            failures.append(f"The {source} {noun}, {value:.6g}, is over the maximum of {most:g}.")
            options.append(option)
        elif most is not None:
            workers.notify(Notice(f"The {source} {noun}, {value:.6g}, is within the maximum of {most:g}."))
    if failures:
        raise GateError(" ".join(failures), f"That fails {' and '.join(options)}.")
