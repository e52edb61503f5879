"""Every shared option, defined once. A command takes a group of them as one argument."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from bayescli.errors import OptionError
from bayescli.names import split_list
from bayescli.options import ReadOptions

if TYPE_CHECKING:
    from bayescli.errors import Listener
    from bayescli.jobs.columns.options import ColumnOptions
    from bayescli.jobs.run.context import Context
    from bayescli.model.preferences import RuleOptions


def option(panel: str, help: str, *names: str, metavar: str = "") -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


def files(help: str, metavar: str = "DATA") -> Any:
    return typer.Argument(help=help, metavar=metavar, show_default=False)


COMMON, RULE, GATES = "Common options", "Priors and costs", "Gates: exit with status 3"
COLUMNS, SHAPE, MORE = "Expert: columns", "Expert: the shape of the model", "Expert: more options"
READING, SCALE = "Expert: reading tables", "Expert: large data"

ModelPath = Annotated[str, files("A model file, or - for standard input.", "MODEL")]
Output = Annotated[str | None, option(COMMON, "Write the result to this file.", "-o", "--output", metavar="FILE")]
Quiet = Annotated[bool, option(COMMON, "Print only the result, warnings and errors.", "-q", "--quiet")]
Format = Annotated[
    Literal["table", "csv", "json"] | None,
    option(COMMON, "table, csv or json. By default the extension of -o decides.", "--format", metavar="FORMAT"),
]
Plot = Annotated[str | None, option(COMMON, "Draw a picture: .png, .svg or .pdf.", metavar="FILE")]
Title = Annotated[str | None, option(MORE, "The title of the plot; '' for none.", metavar="TEXT")]
Label = Annotated[
    str | None, option(MORE, "The column of true classes, if not the model's own.", "-l", "--label", metavar="COL")
]
Classes = Annotated[str | None, option(MORE, "Show only this pair of classes.", metavar="A,B")]
Groups = Annotated[str | None, option(MORE, "Keep rows that share this column's value in one fold.", metavar="COL")]
Covariance = Annotated[
    Literal["auto", "full", "shared", "diagonal"] | None,
    option(
        COMMON,
        "auto (the default), or a textbook model: full (QDA), shared (LDA) or diagonal (naive Bayes).",
        metavar="KIND",
    ),
]
Log = Annotated[str | None, option(SHAPE, "Take the logarithms of these columns.", metavar="A,B")]
Sample = Annotated[int | None, option(SCALE, "Keep up to this many rows for the steps that need rows.", metavar="N")]
Cluster = Annotated[
    str | None, option(SCALE, "Run on this Dask scheduler, whose workers see the same files.", metavar="ADDRESS")
]


@dataclass(frozen=True)
class ReadFlags:
    delimiter: Annotated[
        str | None, option(READING, "The separator: a character, tab or space.", "-d", "--delimiter", metavar="CHAR")
    ] = None
    decimal: Annotated[str | None, option(READING, "The decimal mark: . or ,", metavar="CHAR")] = None
    encoding: Annotated[str | None, option(READING, "The text encoding, if not UTF-8.", metavar="NAME")] = None
    header: Annotated[bool | None, option(READING, "Whether the first row holds names.", "--header/--no-header")] = None
    sheet: Annotated[str | None, option(READING, "A workbook's sheet, by name or number.", metavar="NAME")] = None
    na_values: Annotated[str | None, option(READING, "More ways to write a missing value.", metavar="A,B")] = None
    exact_labels: Annotated[
        bool,
        option(
            READING,
            "Accept labels such as NA, near-duplicate labels, and rows that look like totals.",
            "--exact-labels",
        ),
    ] = False
    jobs: Annotated[
        int | None,
        option(SCALE, "How many threads to use. By default one for each core, up to 8.", "-j", "--jobs", metavar="N"),
    ] = None

    def context(self, paths: Sequence[str], listener: "Listener", cost_matrix: str | None = None) -> "Context":
        """For a job on these tables; an option that applies to none of them is an error."""
        from bayescli.jobs.run.context import Context
        from bayescli.jobs.run.workers import Workers

        na_values = split_list(self.na_values)
        reading = ReadOptions(
            self.delimiter, self.decimal, self.encoding, self.header, self.sheet, na_values, self.exact_labels
        )
        given = [field.name for field in fields(self) if getattr(self, field.name) is not field.default]
        given = [name for name in given if name != "jobs" and not (name == "encoding" and cost_matrix)]
        if given and not paths:
            raise OptionError("There is no table to read.", f"Drop `{given[0]}`.")
        if given:
            reading.check_applies_to(paths)
        return Context(reading, Workers(self.jobs), listener)


@dataclass(frozen=True)
class ColumnFlags:
    label: Annotated[
        str | None, option(COMMON, "The column of classes. By default the last.", "-l", "--label", metavar="COL")
    ] = None
    features: Annotated[str | None, option(COMMON, "Use only these columns.", metavar="A,B")] = None
    ignore: Annotated[str | None, option(COMMON, "Leave these columns out.", metavar="A,B")] = None
    categorical: Annotated[
        str | None, option(COLUMNS, "Treat these columns as categories too; none uses no text column.", metavar="A,B")
    ] = None
    weights: Annotated[
        str | None, option(COLUMNS, "The column that says how many rows each row stands for.", metavar="COL")
    ] = None
    groups: Annotated[
        str | None,
        option(COLUMNS, "The column that says which rows are of one subject, and so share a fold.", metavar="COL"),
    ] = None

    def columns(self) -> "ColumnOptions":
        from bayescli.jobs.columns.options import ColumnOptions

        for name in ("label", "features", "weights", "groups"):
            if getattr(self, name) == "":
                raise OptionError("An option is empty.", f"Give `{name}` a column's name.")
        features, ignore, categorical = map(split_list, (self.features, self.ignore, self.categorical))
        return ColumnOptions(self.label, features, ignore, categorical, self.weights)


@dataclass(frozen=True)
class RuleFlags:
    priors: Annotated[
        str | None,
        option(RULE, "equal, or one for each class: a=0.2,b=4/5. classify also takes estimate.", metavar="PRIORS"),
    ] = None
    costs: Annotated[
        str | None, option(RULE, "What errors cost, as TRUE:DECIDED=4,... Any other error costs 1.", metavar="COSTS")
    ] = None
    cost_matrix: Annotated[
        str | None,
        option(RULE, "A table with a row for each true class and a column for each decision.", metavar="FILE"),
    ] = None

    def options(self, encoding: str | None) -> "RuleOptions":
        from bayescli.jobs.data.sources import rule_options

        return rule_options(self.priors, self.costs, self.cost_matrix, encoding)


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of a dataclass argument as an option, and hand the command the dataclass."""
    parameters = inspect.signature(command).parameters
    groups: dict[str, Any] = {name: p.annotation for name, p in parameters.items() if is_dataclass(p.annotation)}
    flat = [
        inner.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name, outer in parameters.items()
        for inner in (inspect.signature(groups[name]).parameters.values() if name in groups else [outer])
    ]

    @functools.wraps(command)
    def gathered(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in fields(group)})
        command(**values)

    gathered.__signature__ = inspect.Signature(flat)  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gathered
