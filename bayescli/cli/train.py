from bayescli.cli import process
from bayescli.cli.flags import Cluster, CostMatrix, Costs, Jobs, Output, Priors, Quiet, TrainingData
from bayescli.cli.terminal import Terminal
from bayescli.options import ColumnOptions, FitOptions, ReadOptions
from bayescli.reports.data.formats import check_names_json
from bayescli.storage.output import check_files, write_file
lazy from bayescli.reports.text.training import training_page

EXAMPLE = "bayescli train loans.csv --label status --costs default:repaid=5 -o model.json"


def train(
    data: TrainingData,
    *,
    output: Output,
    reading: ReadOptions,
    jobs: Jobs,
    columns: ColumnOptions,
    fit: FitOptions,
    quiet: Quiet,
    priors: Priors,
    costs: Costs,
    cost_matrix: CostMatrix,
    cluster: Cluster,
) -> None:
    """Learn a model from labelled rows.

    Where it helps on held-out rows, the default drops columns and adds transforms, components and calibration.

    A textbook --covariance does none of this, and skips incomplete rows, unless you ask.
    """
    from bayescli.jobs import train as job
    from bayescli.rows.context import Context
    from bayescli.rows.sources import rule_options
    from bayescli.storage.model_file import dump_model

    process.prepare_for_data()
    check_files([*data, cost_matrix], output)
    check_names_json(output)
    rule = rule_options(priors, costs, cost_matrix, reading.encoding)
    with Terminal(quiet=quiet) as terminal:
        trained = job.train(data, columns, fit, rule, Context(reading, terminal, jobs), cluster)
    write_file(output, dump_model(trained.model))
    if not quiet:
        terminal.report(training_page(trained))
