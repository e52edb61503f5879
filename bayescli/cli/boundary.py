from functools import partial
from itertools import chain
from typing import Annotated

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
    option,
)
from bayescli.cli.terminal import Terminal, check_plot, goes_to_terminal, report_format, write_data, write_page
from bayescli.errors import LimitError, OptionError
from bayescli.names import split_list
from bayescli.storage.output import check_files

EXAMPLE = "bayescli boundary model.json --plot regions.png --data loans.csv"

MOST_DRAWN_CLASSES = 60


def boundary(
    model: ModelPath,
    *,
    classes: Classes = None,
    axes: Annotated[str | None, option(SHOW, "The rule for these one or two features alone.", metavar="X,Y")] = None,
    data: Annotated[str | None, option(SHOW, "Draw these rows in the plot.", metavar="FILE")] = None,
    label: Label = None,
    output: Output = None,
    format: Format = None,
    plot: Plot = None,
    quiet: Quiet = False,
    rule: RuleFlags,
    flags: ReadingFlags,
) -> None:
    """Show the equation of the surface between each two classes, and draw the regions."""
    import numpy as np

    from bayescli.jobs.boundary import boundary_report, chosen_pair
    from bayescli.storage.model_file import load_model
    from bayescli.theory.view import view_of

    if (data is not None and plot is None) or (label is not None and data is None):
        raise OptionError("Rows are only for drawing.", "Use `data` with `plot`, and `label` with `data`.")
    check_plot(plot)
    check_files([model, data, rule.cost_matrix], output, plot)
    chosen_format, reading = report_format(format, output), flags.reading([data] if data else [], rule.cost_matrix)
    loaded = load_model(model).preferring(rule.preferences(flags.encoding))
    pair = chosen_pair(loaded, split_list(classes))
    report = boundary_report(loaded, pair, split_list(axes))
    drawn = np.array(sorted(pair)) if pair else np.arange(len(loaded.classes))

    with Terminal(flags.jobs, quiet=quiet) as terminal:
        if plot:
            if len(drawn) > MOST_DRAWN_CLASSES:
                raise LimitError(f"A plot holds at most {MOST_DRAWN_CLASSES} classes.", "Choose two with `classes`.")
            from bayescli.render.plots.regions import draw_boundaries

            view, scatter = view_of(report.model.among(drawn)), None
            if data:
                from bayescli.jobs import measuring
                from bayescli.jobs.data.labelled import LabelledData

                process.prepare_for_data()
                scatter = measuring.scatter(LabelledData(report.model, [data], reading, label), view, drawn, terminal)
            terminal.plot(plot, partial(draw_boundaries, view, scatter, len(loaded.features), len(loaded.classes)))

    if chosen_format != "table":
        from bayescli.render.data.reports import boundary_document, boundary_rows

        return write_data(chosen_format, output, report, boundary_document, boundary_rows)
    from bayescli.render.text.boundary import boundary_page

    page = boundary_page(report, messages.as_flags("Use `classes=A,B` for one pair's equation."))
    if goes_to_terminal(output) and not plot:
        from bayescli.render.text.region_map import map_page

        page = chain(page, map_page(view_of(report.model.among(drawn)), len(loaded.features), len(loaded.classes)))
    return write_page(page, output)
