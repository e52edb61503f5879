import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Literal

from bayescli.cli import messages, process
from bayescli.cli.options import (
    SHOW,
    Classes,
    Format,
    Label,
    ModelPath,
    Output,
    Plot,
    Quiet,
    ReadingFlags,
    RuleFlags,
    files,
    option,
)
from bayescli.cli.terminal import Terminal, check_plot, report_format, write_data, write_page
from bayescli.errors import OptionError
from bayescli.names import split_list
from bayescli.storage.output import check_files

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from bayescli.results import ErrorReport

EXAMPLE = "bayescli error-rate model.json loans.csv --cv 10 --max-error 0.2"

MEASURING, GATES = "Measuring", "Gates"


def error_rate(
    model: ModelPath,
    data: Annotated[list[str] | None, files("Labelled tables to measure on; - is standard input.")] = None,
    *,
    cv: Annotated[
        str | None, option(MEASURING, "Cross-validate on DATA: loo, or a number of folds.", metavar="loo|K")
    ] = None,
    groups: Annotated[
        str | None, option(MEASURING, "Keep rows that share this column's value in one fold.", metavar="COL")
    ] = None,
    label: Label = None,
    classes: Classes = None,
    roc: Annotated[bool, option(SHOW, "The exact trade-off between the errors of two classes.", "--roc")] = False,
    max_error: Annotated[float | None, option(GATES, "Exit with 3 if the error rate is higher.", metavar="E")] = None,
    max_risk: Annotated[float | None, option(GATES, "Exit with 3 if the risk is higher.", metavar="R")] = None,
    output: Output = None,
    format: Format = None,
    plot: Plot = None,
    quiet: Quiet = False,
    rule: RuleFlags,
    flags: ReadingFlags,
) -> None:
    """Give the theoretical error table, and the measured error beside it."""
    from bayescli.jobs import error_rate as evaluation
    from bayescli.jobs.boundary import chosen_pair
    from bayescli.storage.model_file import load_model

    paths = data or []
    folds = _folds(cv)
    _check_usage(paths, cv, groups, label, max_error, max_risk)
    check_plot(plot)
    check_files([model, *paths, rule.cost_matrix], output, plot)
    chosen_format, reading = report_format(format, output), flags.reading(paths, rule.cost_matrix)
    preferences = rule.preferences(flags.encoding)
    loaded = load_model(model).preferring(preferences)
    pair = chosen_pair(loaded, split_list(classes)) or ((0, 1) if len(loaded.classes) == 2 else None)
    if roc and pair is None:
        raise OptionError(
            f"An ROC is for two classes, and the model has {len(loaded.classes)}.", "Choose two with `classes`."
        )
    if max_error is not None or max_risk is not None:
        evaluation.check_gates_apply(loaded, bool(paths), preferences.given)

    with Terminal(flags.jobs, quiet=quiet) as terminal:
        observed = None
        if paths:
            from bayescli.jobs.data.labelled import LabelledData
            from bayescli.jobs.measuring import cross_validated, tested

            process.prepare_for_data()
            rows = LabelledData(loaded, paths, reading, label, groups)
            observed = tested(rows, terminal) if folds is None else cross_validated(rows, folds, terminal)
        report = evaluation.error_report(loaded, pair, roc, observed, terminal, preferences.given, groups)
        if plot:
            terminal.plot(plot, _picture(report, pair))

    if chosen_format == "table":
        from bayescli.render.text.error_rate import error_page

        write_page(error_page(report, messages.as_flags("Add `cv=10` for a fair figure.")), output)
    else:
        from bayescli.render.data.reports import error_document, error_rows

        write_data(chosen_format, output, report, error_document, error_rows)
    evaluation.check_gates(report, max_error, max_risk, terminal)


def _folds(cv: str | None) -> int | Literal["loo"] | None:
    if cv is None or cv.lower() == "loo":
        return None if cv is None else "loo"
    if not cv.isdecimal() or int(cv) < 2:
        raise OptionError(f"Cannot make '{cv}' folds.", "Give `cv` loo, or a whole number from 2 up.")
    return int(cv)


def _check_usage(
    paths: list[str],
    cv: str | None,
    groups: str | None,
    label: str | None,
    max_error: float | None,
    max_risk: float | None,
) -> None:
    if not paths and (cv is not None or label is not None):
        raise OptionError("There are no rows to measure on.", f"Give `{'cv' if cv else 'label'}` a labelled table.")
    if groups is not None and cv is None:
        raise OptionError("Groups only shape the folds.", "Use `groups` with `cv`.")
    if max_error is not None and not 0 <= max_error <= 1:
        raise OptionError(f"No error rate is {max_error:g}.", "Give `max_error` a share from 0 to 1, such as 0.05.")
    if max_risk is not None and math.isnan(max_risk):
        raise OptionError("No risk can be compared with nan.", "Give `max_risk` a number.")


def _picture(report: "ErrorReport", pair: tuple[int, int] | None) -> "Callable[[Axes], None]":
    from bayescli.render.plots import errors as error_plots
    from bayescli.theory.two_classes import TwoClasses

    if pair is None:
        return partial(error_plots.draw_confusion, report)
    two = TwoClasses(report.model, *pair)
    # Identical classes have no score to spread out, and their ROC says so.
    return partial(error_plots.draw_roc if report.roc or not two.under_a.deviation else error_plots.draw_scores, two)
