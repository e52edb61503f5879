from functools import partial
from itertools import chain
from typing import Annotated

from bayescli.cli import process
from bayescli.cli.flags import CostMatrix, Costs, Format, Jobs, ModelPath, Output, Priors, Quiet
from bayescli.cli.terminal import Terminal, goes_to_terminal, write_data, write_page
from bayescli.options import BoundaryOptions, ReadOptions
from bayescli.options.group import Flag, Panel
from bayescli.reports.data.formats import report_format
from bayescli.storage.output import check_files
lazy from bayescli.reports.data.documents import boundary_document
lazy from bayescli.reports.data.long_tables import boundary_rows
lazy from bayescli.reports.text.boundary import boundary_page
lazy from bayescli.reports.text.region_map import map_page

EXAMPLE = "bayescli boundary model.json --plot regions.png --data loans.csv"


def boundary(
    model: ModelPath,
    *,
    options: BoundaryOptions,
    data: Annotated[str | None, Flag(Panel.COMMON, "Draw the rows of this table in the plot.", "FILE")],
    output: Output,
    format: Format,
    quiet: Quiet,
    priors: Priors,
    costs: Costs,
    cost_matrix: CostMatrix,
    functions: Annotated[bool, Flag(Panel.MORE, "Print each class's discriminant function in place of the pairs.")],
    reading: ReadOptions,
    jobs: Jobs,
) -> None:
    """Show the equation of the boundary between each two classes, and draw the regions."""
    from bayescli.jobs import boundary as job
    from bayescli.rows.context import Context
    from bayescli.rows.sources import rule_options
    from bayescli.storage.model_file import load_model

    check_files([model, data, cost_matrix], output, options.plot)
    chosen_format = report_format(format, output)
    shows_map = chosen_format == "table" and goes_to_terminal(output) and not options.plot and not functions
    rule = rule_options(priors, costs, cost_matrix, reading.encoding)
    if data:
        process.prepare_for_data()
    with Terminal(quiet=quiet) as terminal:
        report = job.boundary(load_model(model), data, options, rule, Context(reading, terminal, jobs), shows_map)

    if chosen_format != "table":
        return write_data(chosen_format, output, report, boundary_document, partial(boundary_rows, functions=functions))
    page = boundary_page(report, functions)
    return write_page(chain(page, map_page(report.view, report.whole)) if shows_map and report.view else page, output)
