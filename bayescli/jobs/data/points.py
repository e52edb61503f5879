"""Rows typed on the command line, as a table."""

from collections.abc import Sequence

import pandas as pd

from bayescli.errors import OptionError
from bayescli.model.model import Model
from bayescli.names import Directory, Names, counted, listed, split_list
from bayescli.tables.options import Reading
from bayescli.tables.typed import FrameTable


class PointTable(FrameTable):
    def __init__(self, points: Sequence[str], model: Model, reading: Reading) -> None:
        frame = pd.DataFrame([_cells(point, model.columns) for point in points], columns=model.columns, dtype=object)
        super().__init__(frame, reading, "the command line")

    def locate_previewed(self, row: int) -> str:
        return f"point {row + 1}"


def _cells(point: str, columns: Names) -> list[str]:
    """From "5.1,3.5", in the model's order, or from "length=5.1,width=3.5"."""
    items, directory = split_list(point), Directory(columns)
    if not any("=" in item[1:].replace("<=", "").replace(">=", "") for item in items):
        if len(items) != len(columns):
            raise OptionError(
                f"The point '{point}' has {counted(len(items), 'value')}, and the model needs {len(columns)}: "
                f"{listed(columns, 30)}."
            )
        return list(items)
    cells: dict[int, str] = {}
    for item in items:
        splits = [(item[:i], item[i + 1 :]) for i, sign in enumerate(item) if sign == "="]
        if not splits:
            raise OptionError(f"The point '{point}' names some values but not '{item}'. Name all, or none.")
        name, value = next((split for split in splits if directory.matches(split[0])), splits[0])
        j = directory.position(name, "feature", f"the point '{point}'")
        if j in cells:
            raise OptionError(f"The point '{point}' names '{name}' twice.")
        cells[j] = value
    if absent := [name for j, name in enumerate(columns) if j not in cells]:
        raise OptionError(f"The point '{point}' lacks {listed(absent)}. Write NA for a value that is unknown.")
    return [cells[j] for j in range(len(columns))]
