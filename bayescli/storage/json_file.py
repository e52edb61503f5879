"""The JSON files that bayescli keeps: written to read well in a diff, and checked key by key when loaded."""

import difflib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import is_dataclass
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict, StrictFloat, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails, to_json

from bayescli.errors import ModelError
from bayescli.names import tidy

Vector = list[StrictFloat]
Matrix = list[Vector]
Shape = tuple[int, ...]

MAX_COUNT = 10**14  # beyond any table's rows, and the counts of all classes still add up within 64 bits
MISSPELLING_LIKENESS = 0.75  # by difflib's ratio: one wrong letter in four


class KeyFault(Exception):
    """What is wrong with a key. Pydantic lets it pass from a validator unchanged, as it is no ValueError."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"the key '{key}' {problem}")


class Document(BaseModel):
    """An object in a file, whose fields are its keys in their order.

    Loading validates it. Writing makes it by `model_construct`, with arrays in place of the lists, as a wide model has
    millions of numbers that need no copying and no checking.
    """

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_spelling(cls, given: Any, info: ValidationInfo) -> Any:
        """Take an unknown key for a comment, unless it looks like a known one, which would be ignored in silence."""
        if not isinstance(given, dict):
            return given
        later_keys = info.context or ()
        known = cls.model_fields.keys() - later_keys
        for key in given.keys() - cls.model_fields:
            if meant := difflib.get_close_matches(key.lower(), known, n=1, cutoff=MISSPELLING_LIKENESS):
                raise KeyFault(key, f"is unknown; write '{meant[0]}'")
        return given

    def entries(self) -> dict[str, Any]:
        """Return the keys to write, with their values: those that were given, and are not None."""
        return {key: value for key, value in self if key in self.model_fields_set and value is not None}


def dump(document: Document) -> bytes:
    """Return strict JSON with a line for each key and for each row of a matrix."""
    return b"".join(_pieces(document, b"")) + b"\n"


def _pieces(value: Any, indent: bytes) -> Iterator[bytes]:
    if isinstance(value, list | tuple | np.ndarray):
        if len(value) == 0 or isinstance(value[0], str | int | float | np.number | None):
            yield _on_one_line(value)
        else:
            yield from _on_lines(b"[]", ((b"", item) for item in value), indent)
    elif isinstance(value, Document):
        yield from _pieces(value.entries(), indent)
    elif is_dataclass(value):
        yield from _pieces(vars(value), indent)
    elif isinstance(value, Mapping) and value:
        yield from _on_lines(b"{}", ((to_json(key) + b": ", item) for key, item in value.items()), indent)
    else:
        yield to_json(value, inf_nan_mode="null")


def _on_one_line(items: Any) -> bytes:
    if len(items) and isinstance(items[0], str):
        return b"[" + b", ".join(map(to_json, items)) + b"]"
    numbers = items.tolist() if isinstance(items, np.ndarray) else items
    return to_json(numbers, inf_nan_mode="null").replace(b",", b", ")


def _on_lines(brackets: bytes, items: Iterable[tuple[bytes, Any]], indent: bytes) -> Iterator[bytes]:
    """Write each item on a line of its own, after its prefix. There is at least one."""
    inner = indent + b"  "
    separator = brackets[:1]
    for prefix, item in items:
        yield separator + b"\n" + inner + prefix
        yield from _pieces(item, inner)
        separator = b","
    yield b"\n" + indent + brackets[1:]


@contextmanager
def loaded(content: bytes, source: str, format: str, version: int) -> Iterator[dict[str, Any]]:
    """Give the file's JSON object. A `KeyFault` within the block becomes an error that names the file."""
    try:
        root = _json_object(content, f"{source} is not a {format.removeprefix('bayescli-')} file")
        if root.get("format") != format:
            raise KeyFault("format", f"must be '{format}', not '{root.get('format', '')}'")
        found = root.get("version")
        if isinstance(found, int) and found > version:
            raise KeyFault("version", f"is {found}, from a later release; this one reads up to {version}. Upgrade it")
        yield root
    except KeyFault as fault:
        raise ModelError(f"{source}: {fault}.") from None


def _json_object(content: bytes, refusal: str) -> dict[str, Any]:
    try:
        root = json.loads(content, object_pairs_hook=_without_repeats)
    except (ValueError, RecursionError) as error:
        reason = f"it is not valid JSON ({error})" if content.strip() else "it is empty"
        raise ModelError(f"{refusal}: {reason}.") from None
    if not isinstance(root, dict):
        raise ModelError(f"{refusal}: it is not a JSON object.")
    return root


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    entries = dict(pairs)
    if len(entries) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise KeyFault(repeated, "stands twice in one object")
    return entries


def checked[D: Document](root: dict[str, Any], kind: type[D], later_keys: Collection[str] = ()) -> D:
    """Return the validated document. No unknown key is taken for one of `later_keys`, which its version lacks."""
    try:
        return kind.model_validate(root, context=later_keys)
    except ValidationError as error:
        # A value with several allowed forms fails each of them. The one that it went furthest in is the one meant.
        fault = max(error.errors(include_input=False), key=lambda fault: len(_steps_to(fault, root)))
        raise KeyFault("".join(_steps_to(fault, root)).lstrip("."), _problem(fault)) from None


def _steps_to(fault: ErrorDetails, root: dict[str, Any]) -> list[str]:
    """Return steps such as .classes, [1] and .mean, without the forms that Pydantic's location also names."""
    steps = []
    value: Any = root
    for step in fault["loc"]:
        if isinstance(value, dict) and step in value:
            steps.append(f".{step}")
            value = value[step]
        elif isinstance(value, list) and isinstance(step, int) and step < len(value):
            steps.append(f"[{step}]")
            value = value[step]
    if fault["type"] == "missing":
        last = fault["loc"][-1]
        steps.append(f"[{last}]" if isinstance(last, int) else f".{last}")
    return steps


def _problem(fault: ErrorDetails) -> str:
    """Reword Pydantic's message so that it can follow the name of a key."""
    if fault["type"] == "missing":
        return "is missing"
    problem = fault["msg"].replace("Input should", "must").partition(" or instance of")[0]
    if problem[0].islower():
        return problem
    return f"is wrong: {problem[0].lower()}{problem[1:]}"


def is_matrix(values: object) -> bool:
    return isinstance(values, list) and len(values) > 0 and isinstance(values[0], list)


def check_shape(values: Sequence[Any], key: str, *shapes: Shape) -> Shape:
    """Return the first of the shapes that a list, or a list of rows, has."""
    for shape in shapes:
        if _has_shape(values, shape):
            return shape
    raise KeyFault(key, f"must be {' or '.join(map(_shape_in_words, shapes))}")


def _has_shape(values: Sequence[Any], shape: Shape) -> bool:
    if len(values) != shape[0]:
        return False
    if len(shape) == 1:
        return not is_matrix(values)
    return not values or (is_matrix(values) and set(map(len, values)) == {shape[1]})


def _shape_in_words(shape: Shape) -> str:
    if len(shape) == 1:
        return f"a list of length {shape[0]}"
    return f"a {shape[0]} by {shape[1]} matrix (a list of rows)"


def distinct(names: Iterable[str], key: str) -> list[str]:
    """Return the names tidied, and refuse one that repeats. `key` may have {} for its position."""
    seen: dict[str, None] = {}
    for position, name in enumerate(map(tidy, names)):
        if name in seen:
            raise KeyFault(key.replace("{}", str(position)), f"repeats the name '{name}'")
        seen[name] = None
    return list(seen)
