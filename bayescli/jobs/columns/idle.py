"""Watching the columns that were left out because their first rows were empty or constant."""

from __future__ import annotations

from bayescli.errors import DataError, Listener
from bayescli.model.roles import Reason, Roles
from bayescli.names import shortened
from bayescli.tables.table import Block, Table


def idle_columns(table: Table, roles: Roles) -> dict[str, int]:
    idle = (name for name, reason in roles.left_out.items() if reason in (Reason.EMPTY, Reason.CONSTANT))
    return {name: found[0] for name in idle if len(found := table.index.matches(name)) == 1}


class IdleColumns:
    """Late numbers stop the training, as they would have been a feature. Late text is mostly a remark."""

    def __init__(self, roles: Roles, listener: Listener) -> None:
        self._roles, self._listener = roles, listener
        self._constants: dict[str, str] = {}
        self._known_as_text: set[str] = set()

    def check(self, table: Table, block: Block) -> None:
        for name, j in idle_columns(table, self._roles).items():
            cells, reason = table.spelling.levels(block.texts[j]), self._roles.left_out[name]
            if cells.names and reason == Reason.CONSTANT:
                self._constants.setdefault(name, cells.names[cells.codes[cells.first_row(range(len(cells.names)))]])
            news = [code for code, value in enumerate(cells.names) if value != self._constants.get(name)]
            if not news or name in self._known_as_text:
                continue
            row = cells.first_row(news)
            value, place = shortened(cells.names[cells.codes[row]]), table.place(block.locate, row, j)
            fact = f"The column was left out as its first rows are {reason}, but here it has '{value}'."
            if not table.spelling.is_text(cells.take(slice(row, row + 1))):
                raise DataError(fact, "To use it, name it in `features`. Otherwise name it in `ignore`.", place=place)
            self._known_as_text.add(name)
            self._listener.warn(f"{place}: {fact}", "To use it, name it in `categorical`.")
