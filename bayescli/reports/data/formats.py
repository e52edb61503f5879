"""Reports for programs: strict JSON, and CSV."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterable, Sequence
from types import SimpleNamespace
from typing import Any

from pydantic_core import to_json

from bayescli.reports.escaping import guarded


def as_json(document: dict[str, Any]) -> bytes:
    return to_json(document, inf_nan_mode="null", fallback=lambda array: array.tolist()) + b"\n"


def as_csv(rows: Iterable[Sequence[Any]], delimiter: str = ",", verbatim: bool = False) -> bytes:
    def cell(value: Any) -> Any:
        if isinstance(value, str):
            return value if verbatim else guarded(value)
        return None if value is None or math.isnan(value) else repr(float(value)).removesuffix(".0")

    # The writer quotes the characters of its own line end, so it is given both, and then the return is taken off.
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter).writerows(map(cell, row) for row in rows)
    return "".join(f"{line[:-2]}\n" for line in lines).encode()
