from typing import Annotated

from bayescli.cli import process
from bayescli.cli.flags import CostMatrix, Costs, Format, Jobs, ModelPath, Output, Priors, Quiet, files
from bayescli.cli.terminal import Terminal, write_data, write_page
from bayescli.options import ErrorOptions, ReadOptions
from bayescli.reports.data.formats import report_format
from bayescli.storage.output import check_files
lazy from bayescli.reports.data.documents import error_document
lazy from bayescli.reports.data.long_tables import error_rows
lazy from bayescli.reports.text.error_rate import error_page

EXAMPLE = "bayescli error-rate model.json loans.csv --cv 10 --max-error 0.2"


def error_rate(
    model: ModelPath,
    data: Annotated[list[str] | None, files("Labelled tables to measure on; - is standard input.")] = None,
    *,
    options: ErrorOptions,
    output: Output,
    format: Format,
    quiet: Quiet,
    priors: Priors,
    costs: Costs,
    cost_matrix: CostMatrix,
    reading: ReadOptions,
    jobs: Jobs,
) -> None:
    """Measure how often the model errs on labelled rows, and give its theoretical error."""
    from bayescli.checks.error_gates import check_gates
    from bayescli.jobs import error_rate as job
    from bayescli.rows.context import Context
    from bayescli.rows.sources import rule_options
    from bayescli.storage.model_file import load_model

    paths = data or []
    check_files([model, *paths, cost_matrix], output, options.plot)
    chosen_format = report_format(format, output)
    rule = rule_options(priors, costs, cost_matrix, reading.encoding)
    if paths:
        process.prepare_for_data()
    with Terminal(quiet=quiet) as terminal:
        report = job.error_rate(load_model(model), paths, options, rule, Context(reading, terminal, jobs))

    if chosen_format == "table":
        write_page(error_page(report), output)
    else:
        write_data(chosen_format, output, report, error_document, error_rows)
    check_gates(report, options, rule, terminal)
