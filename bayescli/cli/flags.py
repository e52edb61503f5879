"""Turning the options into Typer's flags, and the flags that only the command line has."""

import functools
import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from bayescli.options.group import Flag, Options, Panel, flag_of


def files(help: str, metavar: str = "DATA") -> Any:
    return typer.Argument(help=help, metavar=metavar, show_default=False)


ModelPath = Annotated[str, files("A model file, or - for standard input.", "MODEL")]
TrainingData = Annotated[list[str], files("Labelled tables or moments files; - is standard input.")]
Output = Annotated[str | None, Flag(Panel.COMMON, "Write the result to this file.", "FILE", short="-o")]
Quiet = Annotated[bool, Flag(Panel.COMMON, "Print only the result, warnings and errors.", short="-q")]
Format = Annotated[
    Literal["table", "csv", "json"] | None,
    Flag(Panel.COMMON, "table, csv or json. By default the extension of -o decides.", "FORMAT"),
]
Jobs = Annotated[
    int | None, Flag(Panel.SCALE, "How many threads to use. By default one for each core, up to 8.", "N", short="-j")
]
Cluster = Annotated[
    str | None, Flag(Panel.SCALE, "Run on this Dask scheduler, whose workers see the same files.", "ADDRESS")
]
Priors = Annotated[
    str | None,
    Flag(
        Panel.RULE, "equal, or one for each class: a=0.2,b=4/5. classify also takes estimate.", "PRIORS", has_items=True
    ),
]
Costs = Annotated[
    str | None,
    Flag(Panel.RULE, "What errors cost, as TRUE:DECIDED=4,... Any other error costs 1.", "COSTS", has_items=True),
]
CostMatrix = Annotated[
    str | None, Flag(Panel.RULE, "A table with a row for each true class and a column for each decision.", "FILE")
]


@dataclass(frozen=True)
class Only:
    """The annotation for a command that takes only some options of a group."""

    options: tuple[str, ...]


def for_typer(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each option of a group as a flag of its own, and hand the command the validated group."""
    parameters = inspect.signature(command).parameters
    groups = {name: group for name, p in parameters.items() if (group := _group_of(p.annotation))}
    arguments = [p for p in parameters.values() if p.kind != p.KEYWORD_ONLY]
    options = [option for p in parameters.values() if p.kind == p.KEYWORD_ONLY for option in _options_of(p)]
    options.sort(key=lambda option: list(Panel).index(option[2].panel))

    @functools.wraps(command)
    def with_groups(**given: Any) -> None:
        for name, _, flag in options:
            if flag.is_list and given[name] is not None:
                given[name] = "\n".join(given[name])  # a line ends an item, as a comma does
        command(**{name: groups[name].of(given) if name in groups else given[name] for name in parameters})

    signature = inspect.Signature([*arguments, *(_typer_option(*option) for option in options)])
    with_groups.__signature__ = signature  # type: ignore[attr-defined]
    with_groups.__annotations__ = {name: p.annotation for name, p in signature.parameters.items()}
    return with_groups


def _bare(annotation: Any) -> Any:
    return annotation.__origin__ if get_origin(annotation) is Annotated else annotation


def _group_of(annotation: Any) -> type[Options] | None:
    kind = _bare(annotation)
    return kind if isinstance(kind, type) and issubclass(kind, Options) else None


def _options_of(parameter: inspect.Parameter) -> Iterator[tuple[str, Any, Flag]]:
    """Yield the name, the type and the flag of each option that a command's parameter stands for."""
    annotations = {parameter.name: parameter.annotation}
    if group := _group_of(parameter.annotation):
        only = get_args(parameter.annotation)[1:]
        annotations = {field.name: field.type for field in fields(group) if not only or field.name in only[0].options}
    for name, annotation in annotations.items():
        if flag := flag_of(annotation):
            yield name, _bare(annotation), flag


def _typer_option(name: str, kind: Any, flag: Flag) -> inspect.Parameter:
    spelling = "--" + name.replace("_", "-")
    if flag.has_negative:
        spelling += "/--no-" + spelling[2:]
    names = [flag.short, spelling] if flag.short else [spelling]
    default = False if kind is bool else None
    option = typer.Option(
        default, *names, help=flag.help, metavar=flag.metavar, rich_help_panel=flag.panel.value, show_default=False
    )
    annotation = _typed_as(kind, flag) | None
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=annotation)


def _typed_as(kind: Any, flag: Flag) -> Any:
    """Return the type in which Typer delivers an option. It reads numbers itself, and leaves other text to a parser."""
    if not flag.metavar:
        return bool
    if flag.is_list:
        return list[str]
    if flag.parse is None:
        return kind
    kinds = {_bare(member) for member in get_args(kind)} - {type(None)}
    return kinds.pop() if kinds in ({int}, {float}) else str


class _PlainHelp:
    """Typer would show Python's names for types: <bool>, <list[str]> and {DATA}."""

    def get_params(self, ctx: Any) -> list[Any]:
        parameters: list[Any] = super().get_params(ctx)  # type: ignore[misc]
        for parameter in parameters:
            if not (isinstance(parameter, TyperOption) and parameter.metavar):
                parameter.display_type_rich = lambda ctx: None
        return parameters

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        return [piece.replace("{", "").replace("}", "") for piece in super().collect_usage_pieces(ctx)]  # type: ignore[misc]


class PlainCommand(_PlainHelp, TyperCommand):
    pass


class PlainGroup(_PlainHelp, TyperGroup):
    pass
