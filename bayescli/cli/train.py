from typing import Annotated, Literal

from bayescli.cli import process
from bayescli.cli.options import (
    SHAPE,
    Cluster,
    ColumnFlags,
    Covariance,
    Log,
    Output,
    Quiet,
    ReadFlags,
    RuleFlags,
    Sample,
    files,
    option,
)
from bayescli.cli.terminal import Terminal
from bayescli.names import split_list
from bayescli.storage.output import check_files, write_file

EXAMPLE = "bayescli train loans.csv --label status --costs default:repaid=5 -o model.json"


def train(
    data: Annotated[list[str], files("Labelled tables or moments files; - is standard input.")],
    *,
    output: Output = None,
    columns: ColumnFlags,
    covariance: Covariance = None,
    quiet: Quiet = False,
    rule: RuleFlags,
    select: Annotated[
        str | None,
        option(SHAPE, "Keep this many features, chosen stepwise; auto also chooses how many.", metavar="N|auto"),
    ] = None,
    incomplete: Annotated[
        Literal["use", "skip"] | None,
        option(SHAPE, "Learn from rows with missing cells, or leave them out.", metavar="use|skip"),
    ] = None,
    transform: Annotated[
        Literal["auto", "none"] | None,
        option(SHAPE, "Whether to straighten skewed columns where that helps.", metavar="auto|none"),
    ] = None,
    log: Log = None,
    components: Annotated[
        str | None, option(SHAPE, "How many Gaussians each class may have.", metavar="N|auto")
    ] = None,
    calibrate: Annotated[
        bool | None,
        option(SHAPE, "Always, or never, adjust the posteriors on held-out rows.", "--calibrate/--no-calibrate"),
    ] = None,
    pooling: Annotated[
        float | None, option(SHAPE, "From 0 to 1: draw each class's covariance towards the pooled one.", metavar="L")
    ] = None,
    shrinkage: Annotated[
        float | None, option(SHAPE, "From 0 to 1: draw the covariances towards the pooled variances.", metavar="G")
    ] = None,
    mle: Annotated[bool, option(SHAPE, "Divide by n, as scikit-learn does, and not by n - 1.", "--mle")] = False,
    flags: ReadFlags,
    sample: Sample = None,
    cluster: Cluster = None,
) -> None:
    """Learn a model from labelled rows.

    The default adds transforms, components and calibration where held-out rows show that they help.

    A textbook --covariance adds none of these, and skips incomplete rows, unless you ask.
    """
    from bayescli.fit.options import FitOptions
    from bayescli.jobs import train as job
    from bayescli.jobs.data.summariser import Summariser
    from bayescli.storage.model_file import dump_model

    process.prepare_for_data()
    check_files([*data, rule.cost_matrix], output)
    fit = FitOptions.parse(
        covariance,
        pooling=pooling,
        shrinkage=shrinkage,
        mle=mle,
        incomplete=incomplete,
        transform=transform,
        components=components,
        calibrate=calibrate,
        select=select,
        sample=sample,
        log=split_list(log),
        groups=columns.groups,
    )
    summariser = Summariser(columns.columns(), fit)
    with Terminal(quiet=quiet) as terminal:
        context = flags.context(data, terminal, rule.cost_matrix)
        trained = job.train(data, summariser, rule.options(flags.encoding), context, cluster)
    write_file(output, dump_model(trained.model))
    if not quiet:
        from bayescli.reports.text.training import training_page

        terminal.report(training_page(trained))
