from typing import Annotated

from bayescli.cli import process
from bayescli.cli.flags import Jobs, Only, Output, Quiet, TrainingData
from bayescli.cli.terminal import Terminal
from bayescli.options import ColumnOptions, FitOptions, ReadOptions
from bayescli.reports.data.formats import check_names_json
from bayescli.storage.output import check_files, write_file
lazy from bayescli.reports.text.training import moments_page

EXAMPLE = "bayescli accumulate march.csv --label status -o march.moments.json"


def accumulate(
    data: TrainingData,
    *,
    output: Output,
    reading: ReadOptions,
    jobs: Jobs,
    columns: ColumnOptions,
    fit: Annotated[FitOptions, Only(("covariance", "log", "sample", "groups"))],
    quiet: Quiet,
) -> None:
    """Reduce a part of the data to a moments file, which train reads like data.

    The file holds a sample of the rows, so treat it as you treat the data.

    Up to 500 features it serves any model. For more, give the --covariance that train will use.
    """
    from bayescli.checks.labels import warn_of_unlabelled
    from bayescli.jobs import accumulate as job
    from bayescli.rows.context import Context
    from bayescli.storage.moments_file import dump_moments

    process.prepare_for_data()
    check_files(data, output)
    check_names_json(output)
    with Terminal(quiet=quiet) as terminal:
        summary = job.accumulate(data, columns, fit, Context(reading, terminal, jobs))
    warn_of_unlabelled(summary.census.unlabelled, terminal)
    write_file(output, dump_moments(summary))
    if not quiet:
        terminal.report(moments_page(summary))
