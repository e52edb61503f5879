"""Every shared option, defined once. A command takes a group of them as one argument."""

import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, is_dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from bayescli.errors import OptionError
from bayescli.names import split_list
from bayescli.tables.options import Reading

if TYPE_CHECKING:
    from bayescli.jobs.data.column_options import ColumnOptions
    from bayescli.model.preferences import Preferences


def option(panel: str, help: str, *names: str, metavar: str = "") -> Any:
    return typer.Option(*names, help=help, metavar=metavar, rich_help_panel=panel, show_default=False)


def files(help: str, metavar: str = "DATA") -> Any:
    return typer.Argument(help=help, metavar=metavar, show_default=False)


COLUMNS, ESTIMATE, RULE, SHOW = "Columns", "Estimate", "Priors and costs", "What to show"
OUTPUT, READING, SCALE = "Output", "Reading tables", "Scale"

ModelPath = Annotated[str, files("A model file, or - for standard input.", "MODEL")]
Output = Annotated[str | None, option(OUTPUT, "Write here, whole or not at all.", "-o", "--output", metavar="FILE")]
Quiet = Annotated[bool, option(OUTPUT, "Print only the result, warnings and errors.", "-q", "--quiet")]
Format = Annotated[
    Literal["table", "csv", "json"] | None,
    option(OUTPUT, "table, csv or json. Else the extension of -o decides.", "--format", metavar="FORMAT"),
]
Plot = Annotated[str | None, option(OUTPUT, "Draw a picture: .png, .svg or .pdf.", metavar="FILE")]
Label = Annotated[
    str | None,
    option(
        COLUMNS, "The column of classes; else the model's, or in training the last.", "-l", "--label", metavar="COL"
    ),
]
Classes = Annotated[str | None, option(SHOW, "The pair for equations, distances, the ROC and the plot.", metavar="A,B")]
Covariance = Annotated[
    Literal["auto", "full", "shared", "diagonal"] | None,
    option(ESTIMATE, "auto (the default), full (QDA), shared (LDA) or diagonal (naive Bayes).", metavar="KIND"),
]
Cluster = Annotated[
    str | None, option(SCALE, "Run on this Dask scheduler, whose workers see the same files.", metavar="ADDRESS")
]


@dataclass(frozen=True)
class ReadingFlags:
    delimiter: Annotated[
        str | None, option(READING, "The separator: a character, tab or space.", "-d", "--delimiter", metavar="CHAR")
    ] = None
    decimal: Annotated[str | None, option(READING, "The decimal mark: . or ,", metavar="CHAR")] = None
    encoding: Annotated[str | None, option(READING, "The text encoding, if not UTF-8.", metavar="NAME")] = None
    header: Annotated[bool | None, option(READING, "Whether the first row holds names.", "--header/--no-header")] = None
    sheet: Annotated[str | None, option(READING, "A workbook's sheet, by name or number.", metavar="NAME")] = None
    na_values: Annotated[str | None, option(READING, "More ways to write a missing value.", metavar="A,B")] = None
    exact_labels: Annotated[
        bool, option(READING, "Take labels and rows as they are: ?, NA, near-duplicates, totals.", "--exact-labels")
    ] = False
    jobs: Annotated[
        int | None, option(SCALE, "Threads; by default one a core, up to 8.", "-j", "--jobs", metavar="N")
    ] = None

    def reading(self, paths: Sequence[str], cost_matrix: str | None = None) -> Reading:
        """How to read these tables; an option that applies to none of them is an error."""
        reading = Reading(
            self.delimiter,
            self.decimal,
            self.encoding,
            self.header,
            self.sheet,
            split_list(self.na_values),
            self.exact_labels,
        )
        unused = [field.name for field in fields(self) if getattr(self, field.name) is not field.default]
        unused = [name for name in unused if name != "jobs" and not (name == "encoding" and cost_matrix)]
        if unused and not paths:
            raise OptionError("There is no table to read.", f"Drop `{unused[0]}`.")
        if unused:
            reading.check_applies_to(paths)
        return reading


@dataclass(frozen=True)
class ColumnFlags:
    label: Label = None
    features: Annotated[
        str | None, option(COLUMNS, "Use these; else every numeric column but identifiers.", metavar="A,B")
    ] = None
    ignore: Annotated[str | None, option(COLUMNS, "Leave these out.", metavar="A,B")] = None
    categorical: Annotated[str | None, option(COLUMNS, "Turn these into indicator features.", metavar="A,B")] = None
    weights: Annotated[str | None, option(COLUMNS, "The column of frequency weights.", metavar="COL")] = None

    def columns(self) -> "ColumnOptions":
        from bayescli.jobs.data.column_options import ColumnOptions

        for name in ("label", "features", "weights"):
            if getattr(self, name) == "":
                raise OptionError("An option is empty.", f"Give `{name}` a column's name.")
        features, ignore, categorical = map(split_list, (self.features, self.ignore, self.categorical))
        return ColumnOptions(self.label, features, ignore, categorical, self.weights)


@dataclass(frozen=True)
class RuleFlags:
    priors: Annotated[str | None, option(RULE, "equal, or by class: a=0.2,b=4/5.", metavar="PRIORS")] = None
    costs: Annotated[str | None, option(RULE, "By error: TRUE:DECIDED=4,... Others cost 1.", metavar="COSTS")] = None
    cost_matrix: Annotated[
        str | None,
        option(RULE, "A table with a row for each true class and a column for each decision.", metavar="FILE"),
    ] = None

    def preferences(self, encoding: str | None) -> "Preferences":
        from bayescli.jobs.data.preferences import read_preferences

        return read_preferences(self.priors, self.costs, self.cost_matrix, encoding)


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
