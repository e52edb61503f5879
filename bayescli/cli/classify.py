from typing import TYPE_CHECKING, Annotated

from bayescli.cli import process
from bayescli.cli.options import (
    COMMON,
    GATES,
    MORE,
    SCALE,
    Cluster,
    Format,
    Groups,
    Label,
    ModelPath,
    Output,
    Quiet,
    ReadFlags,
    RuleFlags,
    files,
    option,
)
from bayescli.cli.terminal import Terminal, goes_to_terminal, write_page
from bayescli.errors import OptionError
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
    output: Output = None,
    keep: Annotated[
        str | None,
        option(
            COMMON,
            "The input columns to copy: all, none or names. By default all but the numeric features.",
            metavar="A,B",
        ),
    ] = None,
    point: Annotated[
        list[str] | None,
        option(COMMON, "Score these values, as 5.1,3.5 or length=5.1,width=3.5. May be repeated.", metavar="VALUES"),
    ] = None,
    explain: Annotated[int, option(COMMON, "Add the N columns that speak most for each decision.", metavar="N")] = 0,
    format: Format = None,
    quiet: Quiet = False,
    rule: RuleFlags,
    max_missing: Annotated[
        float | None,
        option(GATES, "From 1,000 rows up, fail if a column is missing in a greater share (0.5).", metavar="F"),
    ] = None,
    max_shift: Annotated[
        float | None, option(GATES, "Fail if a column has drifted by more standard deviations.", metavar="S")
    ] = None,
    max_undecided: Annotated[
        float | None, option(GATES, "Fail if a greater share is left undecided.", metavar="F")
    ] = None,
    min_posterior: Annotated[
        float | None, option(MORE, "Leave a row undecided if the decision's posterior is lower.", metavar="P")
    ] = None,
    min_typicality: Annotated[
        float | None, option(MORE, "Leave a row undecided if it is less typical of its class.", metavar="P")
    ] = None,
    details: Annotated[bool, option(MORE, "Add discriminants, risks, distances and typicality.", "--details")] = False,
    canonical: Annotated[bool, option(MORE, "Add the canonical scores.", "--canonical")] = False,
    cv: Annotated[
        str | None, option(MORE, "Score each labelled row with a model fitted without it.", metavar="loo|K")
    ] = None,
    groups: Groups = None,
    label: Label = None,
    verbatim: Annotated[
        bool, option(MORE, "Put no apostrophe before cells that look like formulas.", "--verbatim")
    ] = False,
    flags: ReadFlags,
    output_dir: Annotated[
        str | None, option(SCALE, "Write a file for each input, under its name.", metavar="DIR")
    ] = None,
    cluster: Cluster = None,
) -> None:
    """Give each row its posteriors and the decision of least expected cost."""
    paths = data or []
    _check_usage(paths, point, output, output_dir, format, cluster)
    if cv is not None and (point or cluster or rule.priors == "estimate"):
        raise OptionError(
            "Folds need all the labelled rows here.", "Use `cv` without `point`, `cluster` and `priors=estimate`."
        )

    from bayescli.jobs import classify as job
    from bayescli.jobs import score_files
    from bayescli.jobs.batch_checks import Gates
    from bayescli.jobs.data.points import point_table
    from bayescli.measure.cross_validation import parse_folds
    from bayescli.storage.model_file import load_model

    process.prepare_for_data()
    inputs = [model, *paths, rule.cost_matrix]
    check_files(inputs, output)
    options = job.ClassifyOptions(
        keep=job.parse_keep(keep),
        details=details,
        explain=explain,
        canonical=canonical,
        min_posterior=min_posterior,
        min_typicality=min_typicality,
        gates=Gates(max_missing, max_shift, max_undecided),
        cv=parse_folds(cv),
        label=label,
        groups=groups,
    )
    with Terminal(quiet=quiet) as terminal:
        loaded, context = load_model(model), flags.context(paths, terminal, rule.cost_matrix)
        sources = [point_table(point, loaded.schema.columns, context.reading)] if point else paths
        scoring = job.Scoring(job.with_rule(loaded, rule.options(flags.encoding), sources, context), options)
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
