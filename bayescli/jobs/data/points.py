"""Rows typed on the command line, as a table."""

from collections.abc import Sequence

from bayescli.errors import OptionError
from bayescli.names import NameIndex, Names, counted, listed, split_list, splits_at
from bayescli.options import ReadOptions
from bayescli.tables.typed import PointTable


def point_table(points: Sequence[str], columns: Names, reading: ReadOptions) -> PointTable:
    return PointTable(columns, [_cells(point, columns) for point in points], reading)


def _cells(point: str, columns: Names) -> list[str]:
    """From "5.1,3.5", in the model's order, or from "length=5.1,width=3.5"."""
    items, index = split_list(point), NameIndex(columns)
    if not any("=" in item[1:].replace("<=", "").replace(">=", "") for item in items):
        if len(items) != len(columns):
            raise OptionError(
                f"The point '{point}' has {counted(len(items), 'value')}, and the model needs {len(columns)}: "
                f"{listed(columns, 30)}."
            )
        return list(items)
    cells: dict[int, str] = {}
    for item in items:
        splits = splits_at("=", item)
        if not splits:
            raise OptionError(f"The point '{point}' names some values but not '{item}'. Name all, or none.")
        name, value = next((split for split in splits if index.matches(split[0])), splits[0])
        j = index.position(name, "feature", f"the point '{point}'")
        if j in cells:
            raise OptionError(f"The point '{point}' names '{name}' twice.")
        cells[j] = value
    if absent := [name for j, name in enumerate(columns) if j not in cells]:
        raise OptionError(f"The point '{point}' lacks {listed(absent)}. Write NA for a value that is unknown.")
    return [cells[j] for j in range(len(columns))]
