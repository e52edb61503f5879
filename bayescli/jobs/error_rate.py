"""`error-rate`: the measured error beside the theoretical one."""

from collections.abc import Sequence
from functools import partial

from bayescli.checks.error_gates import check_can_be_gated
from bayescli.errors import OptionError
from bayescli.measure.observed import Focus, Observed
from bayescli.measure.tally import Tally
from bayescli.model.model import Model
from bayescli.model.preferences import RuleOptions
from bayescli.names import NameIndex
from bayescli.options import ErrorOptions
from bayescli.results import ErrorReport
from bayescli.rows.context import Context
from bayescli.rows.sources import Source, warn_of_repeated_inputs
from bayescli.storage.output import write_file
from bayescli.theory.error_rates import theoretical_error
from bayescli.theory.two_classes import TwoClasses, chosen_pair, listed_pairs, separations
lazy from bayescli.reports.plots import canvas
lazy from bayescli.reports.plots.errors import draw_errors
lazy from bayescli.rows.labelled import LabelledRows


def error_rate(
    model: Model, sources: Sequence[Source], options: ErrorOptions, rule: RuleOptions, context: Context
) -> ErrorReport:
    if not sources:
        _check_needs_no_rows(options)
        check_can_be_gated(model, options, rule)
    model = model.with_rule(rule)
    pair = (0, 1) if len(model.classes) == 2 and not options.classes else chosen_pair(model, options.classes)
    if options.roc and pair is None and not (sources and options.positive):
        remedy = "Choose two with `classes`, or give labelled rows and set one against the rest with `positive`."
        raise OptionError(f"An ROC is for two classes, and the model has {len(model.classes)}.", remedy)
    focus = _focus(model, pair, options.positive)
    warn_of_repeated_inputs(sources, context.listener)
    observed = _observed(model, sources, options, focus, context) if sources else None

    context.listener.progress("Working out the theoretical errors")
    pairs = [pair] if pair else listed_pairs(model)
    report = ErrorReport(
        model=model,
        theoretical=theoretical_error(model, context.map),
        pairs=separations(model, pairs, context.map if model.densities.is_mixture else map),
        focus=focus,
        observed=observed,
        roc=TwoClasses(model, *pair).roc() if options.roc and pair else None,
        shows_roc=options.roc,
        shows_calibration=options.calibration,
        shows_theory=options.theory or observed is None,
        rule_replaced=rule.given,
        groups=(options.groups or model.trained_groups) if observed and observed.has_groups else None,
    )
    if options.plot:
        write_file(options.plot, canvas.picture(partial(draw_errors, report), options, context.listener))
    return report


def _check_needs_no_rows(options: ErrorOptions) -> None:
    needing_rows = {
        "cv": options.cv,
        "label": options.label is not None,
        "groups": options.groups is not None,
        "calibration": options.calibration,
    }
    for option, is_given in needing_rows.items():
        if is_given:
            raise OptionError("There are no rows to measure on.", f"Give `{option}` a labelled table.")


def _focus(model: Model, pair: tuple[int, int] | None, positive: str | None) -> Focus:
    """By default the rarer class is the one to be detected; of equals, the later."""
    among = list(pair or range(len(model.classes)))
    if positive is None:
        sizes = model.rule.priors if model.counts is None else model.counts
        k = min(reversed(among), key=lambda k: sizes[k])
    else:
        k = among[NameIndex([model.classes[k] for k in among]).position(positive, "class", "the positive class")]
    return Focus(k, sum(pair) - k if pair else None)


def _observed(
    model: Model, sources: Sequence[Source], options: ErrorOptions, focus: Focus, context: Context
) -> Observed:
    rows = LabelledRows(sources, context, options.label, options.groups)
    tally = Tally(model.rule, focus, options.roc, bool(model.training and model.training.weights_are_counts))
    return rows.cross_validated(model, options.cv, tally) if options.cv else rows.tested(model, tally)
