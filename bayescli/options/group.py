"""How a group of options is declared, and how it is made from what the user gave."""

from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from functools import cache
from typing import Any, Self

lazy from pydantic import TypeAdapter, ValidationError

from bayescli.errors import OptionError
from bayescli.names import split_list


class Panel(StrEnum):
    """The sections of a command's help, in their order."""

    COMMON = "Common options"
    COLUMNS = "Expert: columns"
    RULE = "Priors and costs"
    GATES = "Gates: exit with status 3"
    SHAPE = "Expert: the shape of the model"
    MORE = "Expert: more options"
    READING = "Expert: reading tables"
    SCALE = "Expert: large data"


@dataclass(frozen=True)
class Flag:
    """The annotation that describes an option. One with no metavar is a switch."""

    panel: Panel
    help: str
    metavar: str = ""
    parse: Callable[[Any], Any] | None = None  # from text, or from any other form that Python callers may use
    short: str = ""
    has_negative: bool = False  # whether the switch has a --no- form too
    may_be_empty: bool = True
    has_items: bool = False  # whether it is a list, though `split_list` is not its parser

    @property
    def is_list(self) -> bool:
        return self.has_items or self.parse is split_list


class WrongValue(Exception):
    """Raised by a parser, which does not know the name of its option."""

    def __init__(self, fact: str, wanted: str) -> None:
        self.fact = fact
        self.wanted = wanted


@dataclass(frozen=True)
class Options:
    """A group of options. A subclass checks in `__post_init__` that they go together."""

    @classmethod
    def of(cls, given: Mapping[str, Any], known_names: Container[object] = ()) -> Self:
        """Pick this group's options out of those given, and validate them. None stands for the default.

        Where a list is wanted, text that is one of the known names is that name, even if it holds a comma.
        """
        values = {
            option: _parsed(option, flag, given[option], known_names)
            for option, flag in cls.flags().items()
            if given.get(option) is not None
        }
        options: Self = _validated(cls, cls.with_defaults(values))
        return options

    @classmethod
    def with_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        """Add the defaults that depend on other options."""
        return values

    @classmethod
    def flags(cls) -> dict[str, Flag]:
        return {field.name: flag for field in fields(cls) if (flag := flag_of(field.type))}


def flag_of(annotation: Any) -> Flag | None:
    return next((note for note in getattr(annotation, "__metadata__", ()) if isinstance(note, Flag)), None)


def one_name(value: object) -> str:
    """Parse the name of a column or a class, which Python callers may give as a number."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        raise TypeError("label, weights and groups are the names of columns of the frame, not their values")
    return str(value)


def share(value: Any) -> float:
    if not 0 <= value <= 1:
        raise WrongValue(f"{value} is out of range.", "a value from 0 to 1")
    return float(value)


def word_or_count(word: str, least: int, refusal: str) -> Callable[[object], str | int]:
    """Return a parser for an option that is a certain word, in any case, or a whole number."""

    def parse(value: object) -> str | int:
        text = str(value)
        if text.lower() == word:
            return word
        if not text.isdecimal() or int(text) < least:
            raise WrongValue(refusal.format(text), f"{word}, or a whole number from {least} up")
        return int(text)

    return parse


def _parsed(option: str, flag: Flag, value: Any, known_names: Container[object]) -> Any:
    if isinstance(value, str):
        if not (value or flag.may_be_empty):
            raise OptionError("An option is empty.", f"Give `{option}` a column's name.")
        if flag.parse is split_list and value in known_names:
            value = [value]
    try:
        return flag.parse(value) if flag.parse else value
    except WrongValue as error:
        raise OptionError(error.fact, f"Give `{option}` {error.wanted}.") from None


def _validated(group: Any, values: dict[str, Any]) -> Any:
    if not values:
        return group()
    try:
        return _adapter(group).validate_python(values)
    except ValidationError as faults:
        fault = faults.errors()[0]
    option = fault["loc"][0]
    if fault["type"] == "literal_error":
        raise OptionError(f"There is no choice '{fault['input']}'.", f"Give `{option}` {fault['ctx']['expected']}.")
    raise TypeError(f"{option}: {fault['msg']}")


@cache
def _adapter(group: Any) -> Any:
    return TypeAdapter(group)
