from typing import Annotated

from bayescli.cli import process
from bayescli.cli.options import (
    COMMON,
    GATES,
    MORE,
    Classes,
    Format,
    Groups,
    Label,
    ModelPath,
    Output,
    Plot,
    Quiet,
    ReadFlags,
    RuleFlags,
    Title,
    files,
    option,
)
from bayescli.cli.terminal import Terminal, report_format, write_data, write_page
from bayescli.names import split_list
from bayescli.storage.output import check_files

EXAMPLE = "bayescli error-rate model.json loans.csv --cv 10 --max-error 0.2"


def error_rate(
    model: ModelPath,
    data: Annotated[list[str] | None, files("Labelled tables to measure on; - is standard input.")] = None,
    *,
    cv: Annotated[
        str | None, option(COMMON, "Cross-validate on DATA: leave one out, or use K folds.", metavar="loo|K")
    ] = None,
    roc: Annotated[bool, option(COMMON, "Show the trade-off between missed cases and false alarms.", "--roc")] = False,
    calibration: Annotated[bool, option(COMMON, "Show how often the posteriors came true.", "--calibration")] = False,
    plot: Plot = None,
    output: Output = None,
    format: Format = None,
    quiet: Quiet = False,
    rule: RuleFlags,
    max_error: Annotated[float | None, option(GATES, "Fail if the error rate is higher.", metavar="E")] = None,
    max_risk: Annotated[
        float | None, option(GATES, "Fail if the mean cost of a decision is higher.", metavar="R")
    ] = None,
    positive: Annotated[
        str | None, option(MORE, "The class to be detected. By default the rarer.", metavar="CLASS")
    ] = None,
    classes: Classes = None,
    groups: Groups = None,
    title: Title = None,
    label: Label = None,
    flags: ReadFlags,
) -> None:
    """Measure how often the model errs on labelled rows, and give its theoretical error."""
    from bayescli.jobs import error_rate as job
    from bayescli.jobs.plots import PlotFile
    from bayescli.storage.model_file import load_model

    paths, picture = data or [], PlotFile.asked(plot, title)
    check_files([model, *paths, rule.cost_matrix], output, plot)
    chosen_format = report_format(format, output)
    options = job.ErrorOptions(
        rule=rule.options(flags.encoding),
        label=label,
        groups=groups,
        classes=split_list(classes),
        positive=positive,
        cv=cv,
        roc=roc,
        calibration=calibration,
        max_error=max_error,
        max_risk=max_risk,
        plot=picture,
    )
    if paths:
        process.prepare_for_data()
    with Terminal(quiet=quiet) as terminal:
        context = flags.context(paths, terminal, rule.cost_matrix)
        report = job.error_rate(load_model(model), paths, options, context)

    if chosen_format == "table":
        from bayescli.reports.text.error_rate import error_page

        write_page(error_page(report), output)
    else:
        from bayescli.reports.data.error_rate import error_document, error_rows

        write_data(chosen_format, output, report, error_document, error_rows)
    job.check_gates(report, options, terminal)
