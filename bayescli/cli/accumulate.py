from typing import Annotated

from bayescli.cli import process
from bayescli.cli.options import ColumnFlags, Covariance, Log, Output, Quiet, ReadFlags, Sample, files
from bayescli.cli.terminal import Terminal
from bayescli.names import split_list
from bayescli.storage.output import check_files, write_file

EXAMPLE = "bayescli accumulate march.csv --label status -o march.moments.json"


def accumulate(
    data: Annotated[list[str], files("Labelled tables or moments files; - is standard input.")],
    *,
    output: Output = None,
    columns: ColumnFlags,
    covariance: Covariance = None,
    quiet: Quiet = False,
    log: Log = None,
    flags: ReadFlags,
    sample: Sample = None,
) -> None:
    """Reduce a part of the data to a moments file, which train reads like data.

    The file holds a sample of the rows, so treat it as you treat the data.

    Up to 500 features it serves any model. For more, give the --covariance that train will use.
    """
    from bayescli.fit.options import FitOptions
    from bayescli.jobs import accumulate as job
    from bayescli.jobs.data.summariser import Summariser
    from bayescli.jobs.data.training_rows import warn_of_unlabelled
    from bayescli.storage.moments_file import dump_moments

    process.prepare_for_data()
    check_files(data, output)
    options = FitOptions.parse(covariance, log=split_list(log), sample=sample, groups=columns.groups)
    with Terminal(quiet=quiet) as terminal:
        summary = job.accumulate(data, Summariser(columns.columns(), options), flags.context(data, terminal))
    warn_of_unlabelled(summary.census.unlabelled, terminal)
    write_file(output, dump_moments(summary))
    if not quiet:
        from bayescli.reports.text.training import moments_page

        terminal.report(moments_page(summary))
