from typing import Annotated

from bayescli.cli import process
from bayescli.cli.options import (
    OUTPUT,
    Cluster,
    Format,
    ModelPath,
    Output,
    Quiet,
    ReadingFlags,
    RuleFlags,
    files,
    option,
)
from bayescli.cli.terminal import Terminal, goes_to_terminal, write_page
from bayescli.errors import OptionError
from bayescli.storage.output import check_files
from bayescli.streams import check_present
from bayescli.tables.options import PARQUET, extension

EXAMPLE = "bayescli classify model.json new.csv --keep id -o scores.csv"

ROWS, DOUBT = "Rows", "Doubtful rows"


def classify(
    model: ModelPath,
    data: Annotated[list[str] | None, files("Tables to score; - is standard input.")] = None,
    *,
    point: Annotated[
        list[str] | None,
        option(ROWS, "Score typed values: 5.1,3.5 or length=5.1,width=3.5. May be repeated.", metavar="VALUES"),
    ] = None,
    keep: Annotated[
        str | None, option(ROWS, "Columns to carry: all, none or names; else all but the features.", metavar="A,B")
    ] = None,
    details: Annotated[
        bool, option(ROWS, "Add discriminants, risks, density, distance and typicality.", "--details")
    ] = False,
    min_posterior: Annotated[
        float | None, option(DOUBT, "Leave a decision empty if its posterior is lower.", metavar="P")
    ] = None,
    min_typicality: Annotated[
        float | None, option(DOUBT, "Leave it empty if the row is less typical of that class.", metavar="P")
    ] = None,
    max_missing: Annotated[
        float, option(DOUBT, "From 1,000 rows up, fail if a feature is missing in a greater share (0.5).", metavar="F")
    ] = 0.5,
    output: Output = None,
    output_dir: Annotated[
        str | None, option(OUTPUT, "Write a file for each input, under its name.", metavar="DIR")
    ] = None,
    format: Format = None,
    verbatim: Annotated[
        bool, option(OUTPUT, "Put no apostrophe before cells that look like formulas.", "--verbatim")
    ] = False,
    quiet: Quiet = False,
    rule: RuleFlags,
    flags: ReadingFlags,
    cluster: Cluster = None,
) -> None:
    """Give each row its posteriors and the decision of least expected loss."""
    paths = data or []
    _check_usage(paths, point, output, output_dir, format, cluster)

    from bayescli.jobs import score_files
    from bayescli.jobs.classify import Scoring, parse_keep
    from bayescli.jobs.data.points import PointTable
    from bayescli.model.prediction import Scorer
    from bayescli.storage.model_file import load_model

    process.prepare_for_data()
    inputs = [model, *paths, rule.cost_matrix]
    check_files(inputs, output)
    loaded = load_model(model).preferring(rule.preferences(flags.encoding))
    reading = flags.reading(paths, rule.cost_matrix)
    scoring = Scoring(Scorer(loaded, details, min_posterior, min_typicality), reading, parse_keep(keep), max_missing)
    sources = [PointTable(point, loaded, reading)] if point else paths

    with Terminal(flags.jobs, quiet=quiet) as terminal:
        if output_dir is not None:
            outputs = score_files.outputs_in(output_dir, paths, format, verbatim)
            if not cluster:
                check_present(paths)
            score_files.create_folder(output_dir)
            check_files(inputs, None, *(file.path for file in outputs.values()))
            if cluster:
                from bayescli.jobs.run.cluster import write_each_on_cluster

                write_each_on_cluster(cluster, scoring, outputs, terminal)
            else:
                score_files.write_each(scoring, outputs, terminal)
        elif format == "table" or (format is None and goes_to_terminal(output) and not verbatim):
            from bayescli.render.text.predictions import Preview

            if verbatim:
                raise OptionError("Only CSV output guards against formulas.", "Drop `verbatim`.")
            preview = Preview(loaded)
            for done in scoring.run(sources, lambda _, scored: scored, terminal):
                preview.add(done.result.names, done.result.carried, done.result.scores)
            terminal.clear()
            write_page(preview.page(), output)
        else:
            score_files.write_scores(scoring, sources, score_files.ScoreFile.at(output, format, verbatim), terminal)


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
