"""The JSON files that bayescli keeps: written to read well in a diff, and checked key by key when loaded."""

from __future__ import annotations

import codecs
import difflib
import math
from collections.abc import Collection, Iterator, Mapping
from typing import Any, NoReturn

import numpy as np
from pydantic_core import from_json, to_json

from bayescli.arrays import Array
from bayescli.errors import ModelError
from bayescli.names import Names, tidy


def dump(document: Mapping[str, Any]) -> bytes:
    """Strict JSON with a line for each key and each row of a matrix."""
    return b"".join(_pieces(document, b"")) + b"\n"


def _pieces(value: Any, indent: bytes) -> Iterator[bytes]:
    if isinstance(value, np.ndarray) and value.ndim == 1:
        yield to_json(value.tolist(), inf_nan_mode="null").replace(b",", b", ")
    elif not isinstance(value, Mapping | list | tuple | np.ndarray) or not len(value):
        yield to_json(value.tolist() if isinstance(value, np.ndarray) else value, inf_nan_mode="null")
    elif not isinstance(value, Mapping) and not isinstance(value[0], Mapping | np.ndarray):
        yield b"[" + b", ".join(to_json(item, inf_nan_mode="null") for item in value) + b"]"
    else:
        brackets = b"{}" if isinstance(value, Mapping) else b"[]"
        keyed = value.items() if isinstance(value, Mapping) else ((None, item) for item in value)
        for i, (key, item) in enumerate(keyed):
            yield (b"," if i else brackets[:1]) + b"\n  " + indent + (b"" if key is None else to_json(key) + b": ")
            yield from _pieces(item, indent + b"  ")
        yield b"\n" + indent + brackets[1:]


def load(content: bytes, source: str, expected_format: str, version: int) -> Node:
    noun = expected_format.removeprefix("bayescli-")
    content = content.removeprefix(codecs.BOM_UTF8)
    if not content.strip():
        raise ModelError(f"{source} is empty, so it is not a {noun} file.")
    try:
        root = Node(from_json(content), source)
    except ValueError as error:
        raise ModelError(f"{source} is not a {noun} file: it is not valid JSON ({error}).") from None
    if not isinstance(root.value, dict):
        raise ModelError(f"{source} is not a {noun} file: it is not a JSON object.")
    if root["format"].value != expected_format:
        root["format"].refuse(f"must be '{expected_format}', not '{root['format'].text()}'")
    if (found := root["version"].whole(least=1)) > version:
        root["version"].refuse(f"is {found}, from a later release; this one reads up to version {version}. Upgrade it")
    return root


class Node:
    """A value in a JSON document that knows its own key, so that a fault can name it."""

    def __init__(self, value: Any, source: str, key: str = "") -> None:
        self.value, self.source, self.key = value, source, key

    def refuse(self, problem: str) -> NoReturn:
        raise ModelError(f"{self.source}: the key '{self.key}' {problem}.")

    def _child(self, key: str) -> Node:
        if not isinstance(self.value, dict):
            self.refuse("must be an object")
        return Node(self.value.get(key), self.source, f"{self.key}.{key}" if self.key else key)

    def __getitem__(self, key: str) -> Node:
        return self.get(key) or self._child(key).refuse("is missing")

    def get(self, key: str) -> Node | None:
        child = self._child(key)
        return None if child.value is None else child

    def check_spelling(self, keys: Collection[str]) -> None:
        """Other keys are comments, unless one looks like a slip for a known key, which would be ignored in silence."""
        for key, _ in self.entries():
            if key not in keys and (meant := difflib.get_close_matches(key.lower(), keys, 1, 0.75)):
                self._child(key).refuse(f"is unknown; write '{meant[0]}'")

    def entries(self) -> list[tuple[str, Node]]:
        if not isinstance(self.value, dict):
            self.refuse("must be an object")
        return [(key, self._child(key)) for key in self.value]

    def items(self, least: int = 0) -> list[Node]:
        if not isinstance(self.value, list) or len(self.value) < least:
            self.refuse(f"must be a list of at least {least}" if least else "must be a list")
        return [Node(item, self.source, f"{self.key}[{i}]") for i, item in enumerate(self.value)]

    def text(self, choices: Collection[str] = ()) -> str:
        if not isinstance(self.value, str) or (choices and self.value not in choices):
            self.refuse(f"must be one of {', '.join(choices)}" if choices else "must be text, in quotes")
        return self.value

    def names(self, least: int = 0) -> Names:
        return distinct(self.items(least))

    def flag(self) -> bool:
        if not isinstance(self.value, bool):
            self.refuse("must be true or false")
        return self.value

    def number(self, least: float = -math.inf, most: float = math.inf) -> float:
        if type(self.value) not in (int, float) or not abs(self.value) < 1.7e308 or not least <= self.value <= most:
            bounds = f" from {least:g} to {most:g}" if most < math.inf else f" of at least {least:g}"
            self.refuse("must be a finite number" + (bounds if least > -math.inf else ""))
        return float(self.value)

    def whole(self, least: int = 0) -> int:
        if not self.number(least, 1e18).is_integer():
            self.refuse("must be a whole number")
        return int(self.value)

    def array(self, *shapes: tuple[int, ...]) -> Array:
        """Finite numbers in one of the shapes."""
        for shape in shapes:
            rows = self.value if len(shape) == 2 else [self.value]
            if (
                isinstance(self.value, list)
                and len(self.value) == shape[0]
                and all(_is_row(r, shape[-1]) for r in rows)
            ):
                try:
                    values = np.array(self.value, float).reshape(shape)
                except OverflowError:
                    break
                if np.isfinite(values).all():
                    return values
        forms = (
            f"a list of length {s[0]}" if len(s) == 1 else f"a {s[0]} by {s[1]} matrix (a list of rows)" for s in shapes
        )
        self.refuse(f"must be {' or '.join(forms)}, of finite numbers")


def distinct(nodes: list[Node]) -> Names:
    names: dict[str, None] = {}
    for node in nodes:
        if (name := tidy(node.text())) in names:
            node.refuse(f"repeats the name '{name}'")
        names[name] = None
    return tuple(names)


def _is_row(row: Any, length: int) -> bool:
    return isinstance(row, list) and len(row) == length and set(map(type, row)) <= {int, float}
