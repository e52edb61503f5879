from functools import partial
from itertools import chain
from typing import Annotated

from bayescli.cli import process
from bayescli.cli.options import (
    COMMON,
    MORE,
    Classes,
    Format,
    Label,
    ModelPath,
    Output,
    Plot,
    Quiet,
    ReadFlags,
    RuleFlags,
    Title,
    option,
)
from bayescli.cli.terminal import Terminal, goes_to_terminal, report_format, write_data, write_page
from bayescli.names import split_list
from bayescli.storage.output import check_files

EXAMPLE = "bayescli boundary model.json --plot regions.png --data loans.csv"


def boundary(
    model: ModelPath,
    *,
    plot: Plot = None,
    data: Annotated[str | None, option(COMMON, "Draw the rows of this table in the plot.", metavar="FILE")] = None,
    output: Output = None,
    format: Format = None,
    quiet: Quiet = False,
    rule: RuleFlags,
    classes: Classes = None,
    axes: Annotated[
        str | None,
        option(MORE, "Use only these one or two features, or canonical variates such as CV1,CV3.", metavar="X,Y"),
    ] = None,
    functions: Annotated[
        bool, option(MORE, "Print each class's discriminant function in place of the pairs.", "--functions")
    ] = False,
    title: Title = None,
    label: Label = None,
    flags: ReadFlags,
) -> None:
    """Show the equation of the boundary between each two classes, and draw the regions."""
    from bayescli.jobs import boundary as job
    from bayescli.jobs.plots import PlotFile
    from bayescli.storage.model_file import load_model

    picture = PlotFile.asked(plot, title)
    check_files([model, data, rule.cost_matrix], output, plot)
    chosen_format = report_format(format, output)
    shows_map = chosen_format == "table" and goes_to_terminal(output) and not plot and not functions
    if data:
        process.prepare_for_data()
    with Terminal(quiet=quiet) as terminal:
        context = flags.context([data] if data else [], terminal, rule.cost_matrix)
        options = job.BoundaryOptions(
            rule=rule.options(flags.encoding),
            classes=split_list(classes),
            axes=split_list(axes),
            data=data,
            label=label,
            plot=picture,
            wants_view=shows_map,
        )
        report = job.boundary(load_model(model), options, context)

    if chosen_format != "table":
        from bayescli.reports.data.boundary import boundary_document, boundary_rows

        return write_data(chosen_format, output, report, boundary_document, partial(boundary_rows, functions=functions))
    from bayescli.reports.text.boundary import boundary_page
    from bayescli.reports.text.region_map import map_page

    page = boundary_page(report, functions)
    return write_page(chain(page, map_page(report.view, report.whole)) if shows_map and report.view else page, output)
