from typing import Annotated

from bayescli.cli import messages, process
from bayescli.cli.options import (
    ESTIMATE,
    Cluster,
    ColumnFlags,
    Covariance,
    Output,
    Quiet,
    ReadingFlags,
    RuleFlags,
    files,
    option,
)
from bayescli.cli.terminal import Terminal
from bayescli.storage.output import check_files, write_file

EXAMPLE = "bayescli train loans.csv --label status --costs default:repaid=5 -o model.json"

CORRELATIONS = "To have them, give `shrinkage=0.1`, with `covariance=shared` for one matrix."


def train(
    data: Annotated[list[str], files("Labelled tables or moments files; - is standard input.")],
    *,
    output: Output = None,
    quiet: Quiet = False,
    columns: ColumnFlags,
    covariance: Covariance = None,
    pooling: Annotated[
        float | None, option(ESTIMATE, "From 0 to 1: draw each class's covariance towards the pooled one.", metavar="L")
    ] = None,
    shrinkage: Annotated[
        float | None, option(ESTIMATE, "From 0 to 1: draw the covariances towards the pooled variances.", metavar="G")
    ] = None,
    mle: Annotated[bool, option(ESTIMATE, "Divide by n, as scikit-learn does, and not by n - 1.", "--mle")] = False,
    rule: RuleFlags,
    flags: ReadingFlags,
    cluster: Cluster = None,
) -> None:
    """Fit class means, covariances and priors, and write the model."""
    from bayescli.fit.blend import Estimate
    from bayescli.jobs import train as training
    from bayescli.jobs.data.summariser import Summariser
    from bayescli.storage.model_file import dump_model

    process.prepare_for_data()
    check_files([*data, rule.cost_matrix], output)
    estimate = Estimate.asked(covariance, pooling, shrinkage, mle)
    summariser = Summariser(columns.columns(), flags.reading(data, rule.cost_matrix), estimate)
    with Terminal(flags.jobs, quiet=quiet) as terminal:
        trained = training.train(data, summariser, rule.preferences(flags.encoding), terminal, cluster)
    write_file(output, dump_model(trained.model))
    if not quiet:
        from bayescli.render.text.training import training_page

        terminal.report(training_page(trained, messages.as_flags(CORRELATIONS)))
