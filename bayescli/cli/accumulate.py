from typing import Annotated

from bayescli.cli import process
from bayescli.cli.options import ColumnFlags, Covariance, Output, Quiet, ReadingFlags, files
from bayescli.cli.terminal import Terminal
from bayescli.storage.output import check_files, write_file

EXAMPLE = "bayescli accumulate march.csv --label status -o march.moments.json"


def accumulate(
    data: Annotated[list[str], files("Labelled tables or moments files; - is standard input.")],
    *,
    output: Output = None,
    quiet: Quiet = False,
    columns: ColumnFlags,
    covariance: Covariance = None,
    flags: ReadingFlags,
) -> None:
    """Write a shard's moments and tuning rows, which train reads like data.

    Up to 500 features they serve any estimate. For more, give the --covariance that train will use.
    """
    from bayescli.fit.blend import Estimate
    from bayescli.jobs import train as training
    from bayescli.jobs.data.labels import skipped_notice
    from bayescli.jobs.data.summariser import Summariser
    from bayescli.storage.moments_file import dump_moments

    process.prepare_for_data()
    check_files(data, output)
    summariser = Summariser(columns.columns(), flags.reading(data), Estimate(covariance or "auto"))
    with Terminal(flags.jobs, quiet=quiet) as terminal:
        summary = training.accumulate(data, summariser, terminal)
    if summary.skipped.rows:
        terminal.notify(skipped_notice(summary.skipped))
    write_file(output, dump_moments(summary))
    if not quiet:
        from bayescli.render.text.training import moments_page

        terminal.report(moments_page(summary))
