"""Rows typed on the command line, as a table."""

from collections.abc import Sequence

from bayescli.errors import OptionError
from bayescli.model.model import Model
from bayescli.names import NameIndex, Names, counted, listed, split_list, splits_at
from bayescli.options import ReadOptions
from bayescli.tables.table import MAX_LISTED_COLUMNS
from bayescli.tables.typed import PointTable


def point_table(points: Sequence[str], model: Model, reading: ReadOptions) -> PointTable:
    columns = model.given_columns
    return PointTable(columns, [_cells(point, columns, model.schema.columns) for point in points], reading)


def _cells(point: str, columns: Names, needed: Names) -> list[str]:
    """Read "5.1,3.5", which is in the order of training, or "length=5.1,width=3.5"."""
    items = split_list(point)
    if any(map(_is_named, items)):
        return _named_cells(point, items, columns, needed)
    if len(items) != len(columns):
        raise OptionError(
            f"The point '{point}' has {counted(len(items), 'value')}, and the model needs {len(columns)}: "
            f"{listed(columns, MAX_LISTED_COLUMNS)}."
        )
    return list(items)


def _is_named(item: str) -> bool:
    """A level such as <=50K has an equals sign too."""
    return "=" in item[1:].replace("<=", "").replace(">=", "")


def _named_cells(point: str, items: Names, columns: Names, needed: Names) -> list[str]:
    index = NameIndex(columns)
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
    if absent := [name for j, name in enumerate(columns) if j not in cells and name in needed]:
        raise OptionError(f"The point '{point}' lacks {listed(absent)}. Write NA for a value that is unknown.")
    return [cells.get(j, "") for j in range(len(columns))]
