"""`error-rate`: measurement beside theory, and the gates on them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from bayescli.errors import GateError, Listener, Notice, OptionError
from bayescli.jobs.boundary import chosen_pair
from bayescli.jobs.plots import write_plot
from bayescli.jobs.run.context import Context
from bayescli.measure.observed import Focus, Observed, Tally
from bayescli.model.model import Model
from bayescli.model.preferences import RuleOptions
from bayescli.names import NameIndex
from bayescli.options import ErrorOptions
from bayescli.results import ErrorReport
from bayescli.theory.error_rates import theoretical_error
from bayescli.theory.two_classes import TwoClasses, listed_pairs, separations

if TYPE_CHECKING:
    from bayescli.jobs.data.sources import Source


def _check_without_rows(model: Model, options: ErrorOptions, rule: RuleOptions) -> None:
    needing_rows = {
        "cv": options.cv is not None,
        "label": options.label is not None,
        "calibration": options.calibration,
    }
    for option, is_given in needing_rows.items():
        if is_given:
            raise OptionError("There are no rows to measure on.", f"Give `{option}` a labelled table.")
    # A trained model is never gated on theory, which flatters it.
    if model.training and (options.max_error is not None or options.max_risk is not None):
        remedy = "Give labelled data to `max_error` and `max_risk`."
        if rule.given:
            raise OptionError("The stored held-out figures hold only for the stored priors and costs.", remedy)
        if model.training.leave_one_out is None:
            raise OptionError("The model was trained on too few rows to have held-out figures.", remedy)


def error_rate(
    model: Model, sources: Sequence[Source], options: ErrorOptions, rule: RuleOptions, context: Context
) -> ErrorReport:
    if not sources:
        _check_without_rows(model, options, rule)
    model = model.with_rule(rule)
    pair = chosen_pair(model, options.classes) or ((0, 1) if len(model.classes) == 2 else None)
    if options.roc and pair is None and not (sources and options.positive):
        remedy = "Choose two with `classes`, or give labelled rows and set one against the rest with `positive`."
        raise OptionError(f"An ROC is for two classes, and the model has {len(model.classes)}.", remedy)
    focus = _focus(model, pair, options.positive)
    observed, groups = _observed(model, sources, options, focus, context) if sources else (None, None)
    context.listener.progress("Working out the theoretical errors")
    report = ErrorReport(
        model,
        theoretical_error(model, context.workers.map),
        separations(model, [pair] if pair else listed_pairs(model), context.workers.map if model.is_mixture() else map),
        focus,
        observed,
        TwoClasses(model, *pair).roc() if options.roc and pair else None,
        options.roc,
        options.calibration,
        rule.given,
        groups,
    )
    if options.plot:
        from bayescli.reports.plots.errors import draw_errors

        write_plot(options, lambda axes: draw_errors(report, axes), context.listener)
    return report


def _focus(model: Model, pair: tuple[int, int] | None, positive: str | None) -> Focus:
    """By default the rarer class is the one to be detected; of equals, the later."""
    among = list(pair or range(len(model.classes)))
    if positive is None:
        sizes = model.rule.priors if model.counts is None else model.counts
        k = among[::-1][int(np.argmin(sizes[among[::-1]]))]
    else:
        k = among[NameIndex([model.classes[k] for k in among]).position(positive, "class", "the positive class")]
    return Focus(k, sum(pair) - k if pair else None)


def _observed(
    model: Model, sources: Sequence[Source], options: ErrorOptions, focus: Focus, context: Context
) -> tuple[Observed, str | None]:
    from bayescli.jobs.data.model_reader import trained_groups
    from bayescli.jobs.labelled_rows import LabelledRows

    rows, folds = LabelledRows(sources, context, options.label, options.groups), options.cv
    tally = Tally(model.rule, focus, options.roc)
    if folds is None:
        return rows.tested(model, tally), None
    return rows.cross_validated(model, folds, tally), options.groups or trained_groups(model)


def check_gates(report: ErrorReport, options: ErrorOptions, rule: RuleOptions, listener: Listener) -> None:
    model, observed = report.model, report.observed
    stored = model.training and model.training.leave_one_out
    if observed:
        # Unless the user chose the priors, they are only a guess at the mix of classes that these rows show.
        priors_chosen = rule.priors is not None or (model.counts is not None and not model.has_training_priors)
        risk = observed.risk if priors_chosen else max(observed.risk, observed.mean_cost)
        source, error = f"observed ({observed.method})", observed.error_rate
    elif stored:
        source, error, risk = f"stored held-out ({stored.method})", stored.error_rate, stored.risk
    else:
        source, error, risk = "theoretical", report.theoretical.error_rate, report.theoretical.risk
    failures = {}
    for noun, value, most in (("error", error, options.max_error), ("risk", risk, options.max_risk)):
        if most is not None and value > most + 1e-12 * abs(most):
            failures[f"`max_{noun}`"] = f"The {source} {noun}, {value:.6g}, is over the maximum of {most:g}."
        elif most is not None:
            listener.notify(Notice(f"The {source} {noun}, {value:.6g}, is within the maximum of {most:g}."))
    if failures:
        raise GateError(" ".join(failures.values()), f"That fails {' and '.join(failures)}.")
