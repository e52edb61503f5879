from typing import Annotated

from bayescli.cli import process
from bayescli.cli.flags import Cluster, CostMatrix, Costs, Format, Jobs, ModelPath, Output, Priors, Quiet, files
from bayescli.cli.terminal import Terminal, goes_to_terminal, write_page
from bayescli.errors import OptionError
from bayescli.options import ClassifyOptions, ReadOptions
from bayescli.options.group import Flag, Panel
from bayescli.storage.output import check_files, create_folder
from bayescli.streams import check_present
lazy from bayescli.reports.text.predictions import Preview

EXAMPLE = "bayescli classify model.json new.csv --keep id --explain 2 -o scores.csv"


def classify(
    model: ModelPath,
    data: Annotated[list[str] | None, files("Tables to score; - is standard input.")] = None,
    *,
    output: Output,
    options: ClassifyOptions,
    point: Annotated[
        list[str] | None,
        Flag(Panel.COMMON, "Score these values, as 5.1,3.5 or length=5.1,width=3.5. May be repeated.", "VALUES"),
    ],
    format: Format,
    quiet: Quiet,
    priors: Priors,
    costs: Costs,
    cost_matrix: CostMatrix,
    verbatim: Annotated[bool, Flag(Panel.MORE, "Put no apostrophe before cells that look like formulas.")],
    reading: ReadOptions,
    jobs: Jobs,
    output_dir: Annotated[str | None, Flag(Panel.SCALE, "Write a file for each input, under its name.", "DIR")],
    cluster: Cluster,
) -> None:
    """Give each row its posteriors and the decision of least expected cost."""
    paths = data or []
    _check_usage(paths, point, output, output_dir, format, cluster)
    if options.cv is not None and (point or cluster or priors == "estimate"):
        raise OptionError(
            "Folds need all the labelled rows here.", "Use `cv` without `point`, `cluster` and `priors=estimate`."
        )

    from bayescli.cli import scores
    from bayescli.cli.points import point_table
    from bayescli.jobs import classify as job
    from bayescli.rows.context import Context
    from bayescli.rows.sources import rule_options
    from bayescli.storage.model_file import load_model

    process.prepare_for_data()
    inputs = [model, *paths, cost_matrix]
    check_files(inputs, output)
    if format is None and output_dir is None and goes_to_terminal(output) and not verbatim:
        format = "table"
    file = scores.ScoreFile.at(output, format, verbatim)
    with Terminal(quiet=quiet) as terminal:
        loaded = load_model(model)
        context = Context(reading, terminal, jobs)
        rule = rule_options(priors, costs, cost_matrix, reading.encoding)
        sources = [point_table(point, loaded, reading)] if point else paths
        scorer = job.classify(loaded, sources, options, rule, context)
        if output_dir is not None:
            outputs = scores.outputs_in(output_dir, paths, format, verbatim)
            if not cluster:  # a cluster's workers may see files that this machine does not
                check_present(paths)
            create_folder(output_dir)
            check_files(inputs, None, *(each.path for each in outputs.values()))
            if cluster:
                scores.write_each_on_cluster(cluster, scorer, outputs, context)
            else:
                scores.write_each(scorer, outputs, context)
        elif format == "table":
            preview = Preview(scorer.model)
            for _, scored in scorer.run(sources, lambda _, scored: scored, context):
                preview.add(scored)
            terminal.clear()
            write_page(preview.page(), output)
        else:
            scores.write_together(scorer, sources, file, context)


def _check_usage(
    paths: list[str],
    point: list[str] | None,
    output: str | None,
    folder: str | None,
    format: str | None,
    cluster: str | None,
) -> None:
    if bool(paths) == bool(point):
        fact = "Both tables and points were given." if paths else "There is nothing to classify."
        raise OptionError(fact, "Give a model and then tables (- for standard input), or else `point`.")
    if folder is not None and (output is not None or point or format == "table"):
        raise OptionError(
            "A directory takes the full scores of files.",
            "Use `output_dir` without `output`, `point` and `format=table`.",
        )
    if cluster and folder is None:
        raise OptionError("Each worker writes its own files.", "Give `cluster` an `output_dir`.")
