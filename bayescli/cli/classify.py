from typing import TYPE_CHECKING, Annotated

from bayescli.cli import process
from bayescli.cli.flags import Cluster, CostMatrix, Costs, Format, Jobs, ModelPath, Output, Priors, Quiet, files
from bayescli.cli.terminal import Terminal, goes_to_terminal, write_page
from bayescli.errors import OptionError
from bayescli.options import ClassifyOptions, ReadOptions
from bayescli.options.group import Flag, Panel
from bayescli.paths import PARQUET, extension
from bayescli.storage.output import check_files, create_folder
from bayescli.streams import check_present

if TYPE_CHECKING:
    from bayescli.jobs.classify import Scoring
    from bayescli.jobs.run.context import Context
    from bayescli.jobs.score_files import ScoreFile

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

    from bayescli.jobs import classify as job
    from bayescli.jobs import score_files
    from bayescli.jobs.data.points import point_table
    from bayescli.jobs.data.sources import rule_options
    from bayescli.storage.model_file import load_model

    process.prepare_for_data()
    inputs = [model, *paths, cost_matrix]
    check_files(inputs, output)
    with Terminal(quiet=quiet) as terminal:
        loaded = load_model(model)
        context = terminal.context(reading, jobs)
        rule = rule_options(priors, costs, cost_matrix, reading.encoding)
        sources = [point_table(point, loaded.schema.columns, reading)] if point else paths
        scoring = job.Scoring(job.with_rule(loaded, rule, sources, context), options)
        if output_dir is not None:
            _write_each(
                scoring,
                score_files.outputs_in(output_dir, paths, format, verbatim),
                output_dir,
                inputs,
                context,
                cluster,
            )
        elif format == "table" or (format is None and goes_to_terminal(output) and not verbatim):
            from bayescli.reports.text.predictions import Preview

            score_files.check_verbatim(verbatim, "table")
            preview = Preview(scoring.model)
            for done in scoring.run(sources, lambda _, scored: scored, context):
                preview.add(done.result)
            terminal.clear()
            write_page(preview.page(), output)
        else:
            score_files.write_scores(scoring, sources, score_files.ScoreFile.at(output, format, verbatim), context)


def _write_each(
    scoring: "Scoring",
    outputs: "dict[str, ScoreFile]",
    folder: str,
    inputs: list[str | None],
    context: "Context",
    cluster: str | None,
) -> None:
    from bayescli.jobs.run.cluster import write_each_on_cluster
    from bayescli.jobs.score_files import write_each

    if not cluster:
        check_present(outputs)
    create_folder(folder)
    check_files(inputs, None, *(file.path for file in outputs.values()))
    if cluster:
        write_each_on_cluster(cluster, scoring, outputs, context)
    else:
        write_each(scoring, outputs, context)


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
    if format == "table" and extension(output or "") == PARQUET:
        raise OptionError(f"{output} can only be written as Parquet.", "Drop `format`.")
    if cluster and folder is None:
        raise OptionError("Each worker writes its own files.", "Give `cluster` an `output_dir`.")
