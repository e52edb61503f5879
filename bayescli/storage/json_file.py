"""The JSON files that bayescli keeps: written to read well in a diff, and checked key by key when loaded."""

from __future__ import annotations

import difflib
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import is_dataclass
from typing import Any, TypeVar, cast

import numpy as np
from pydantic import BaseModel, ConfigDict, StrictFloat, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails, to_json

from bayescli.arrays import Array
from bayescli.errors import ModelError
from bayescli.names import Names, tidy

Vector = list[StrictFloat]
Matrix = list[Vector]


def dump(document: Mapping[str, Any]) -> bytes:
    """Strict JSON with a line for each key and each row of a matrix."""
    return b"".join(_pieces(document, b"")) + b"\n"


def _pieces(value: Any, indent: bytes) -> Iterator[bytes]:
    value = vars(value) if is_dataclass(value) else value
    if not isinstance(value, Mapping | list | tuple | np.ndarray):
        yield to_json(value, inf_nan_mode="null")
    elif not len(value):
        yield b"{}" if isinstance(value, Mapping) else b"[]"
    elif not isinstance(value, Mapping) and isinstance(value[0], str):
        yield b"[" + b", ".join(map(to_json, value)) + b"]"
    elif not isinstance(value, Mapping) and isinstance(value[0], int | float | np.number | None):
        numbers = value.tolist() if isinstance(value, np.ndarray) else value
        yield to_json(numbers, inf_nan_mode="null").replace(b",", b", ")
    else:
        brackets = b"{}" if isinstance(value, Mapping) else b"[]"
        keyed = value.items() if isinstance(value, Mapping) else ((None, item) for item in value)
        for i, (key, item) in enumerate(keyed):
            yield (b"," if i else brackets[:1]) + b"\n  " + indent + (b"" if key is None else to_json(key) + b": ")
            yield from _pieces(item, indent + b"  ")
        yield b"\n" + indent + brackets[1:]


def without_nones(**values: Any) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


class KeyFault(Exception):
    def __init__(self, key: str, problem: str) -> None:
        super().__init__(f"the key '{key}' {problem}")


class Document(BaseModel):
    """An unknown key is a comment, unless it looks like a slip for a known one, which would be ignored in silence."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _check_spelling(cls, given: Any, info: ValidationInfo) -> Any:
        known = cls.model_fields.keys() - (info.context or ())
        for key in given.keys() - cls.model_fields if isinstance(given, dict) else ():
            if meant := difflib.get_close_matches(key.lower(), known, 1, 0.75):
                raise KeyFault(key, f"is unknown; write '{meant[0]}'")
        return given


D = TypeVar("D", bound=Document)


@contextmanager
def loaded(content: bytes, source: str, format: str, version: int) -> Iterator[dict[str, Any]]:
    """The JSON object. A `KeyFault` within the block becomes an error that names the file."""
    is_not = f"{source} is not a {format.removeprefix('bayescli-')} file"
    try:
        try:
            root = json.loads(content, object_pairs_hook=_without_repeats)
        except (ValueError, RecursionError) as error:
            reason = f"it is not valid JSON ({error})" if content.strip() else "it is empty"
            raise ModelError(f"{is_not}: {reason}.") from None
        if not isinstance(root, dict):
            raise ModelError(f"{is_not}: it is not a JSON object.")
        if root.get("format") != format:
            raise KeyFault("format", f"must be '{format}', not '{root.get('format', '')}'")
        if isinstance(found := root.get("version"), int) and found > version:
            raise KeyFault("version", f"is {found}, from a later release; this one reads up to {version}. Upgrade it")
        yield root
    except KeyFault as fault:
        raise ModelError(f"{source}: {fault}.") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(entries := dict(pairs)) < len(pairs):
        raise KeyFault(Counter(key for key, _ in pairs).most_common(1)[0][0], "stands twice in one object")
    return entries


def checked(root: dict[str, Any], kind: type[D], later_keys: Collection[str] = ()) -> D:
    """A key of a later version than the file's cannot have been meant."""
    try:
        return kind.model_validate(root, context=later_keys)
    except ValidationError as error:
        # A value with several allowed forms fails each of them. The one that it went furthest in is the one meant.
        fault = max(error.errors(include_input=False), key=lambda found: _key_of(root, found)[1])
        problem = "is missing" if fault["type"] == "missing" else fault["msg"].replace("Input should", "must")
        problem = problem if problem[0].islower() else f"is wrong: {problem[0].lower()}{problem[1:]}"
        raise KeyFault(_key_of(root, fault)[0], problem.partition(" or instance of")[0]) from None


def _key_of(value: Any, fault: ErrorDetails) -> tuple[str, int]:
    """Such as classes[1].mean, and its depth. Pydantic's location also names the forms that it tried."""
    steps = []
    for step in fault["loc"]:
        if (isinstance(value, dict) and step in value) or (isinstance(value, list) and isinstance(step, int)):
            steps.append(f"[{step}]" if isinstance(step, int) else f".{step}")
            value = cast(Any, value)[step]
    steps += [f".{fault['loc'][-1]}"] if fault["type"] == "missing" else []
    return "".join(steps).lstrip("."), len(steps)


def array(values: Any, key: str, *shapes: tuple[int, ...]) -> Array:
    """In one of the shapes. Null becomes NaN."""
    with suppress(ValueError):
        found = np.array(values, float)
        for shape in shapes:
            if found.shape == shape or (not found.size and found.shape[0] == shape[0] == 0):
                return found.reshape(shape)
    forms = (
        f"a list of length {s[0]}" if len(s) == 1 else f"a {s[0]} by {s[1]} matrix (a list of rows)" for s in shapes
    )
    raise KeyFault(key, f"must be {' or '.join(forms)}")


def distinct(names: Iterable[str], key: str) -> Names:
    """`key` has {} for the position."""
    seen: dict[str, None] = {}
    for position, name in enumerate(map(tidy, names)):
        if name in seen:
            raise KeyFault(key.replace("{}", str(position)), f"repeats the name '{name}'")
        seen[name] = None
    return tuple(seen)
