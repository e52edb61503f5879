"""What the input of `classify` lacks: cells, known categories, and whole rows."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from bayescli.errors import GateError, Notice
from bayescli.jobs.data.reader import Features
from bayescli.names import counted, itemised
from bayescli.tables.table import Block

GATED_ROWS = 1000  # fewer rows may lack a feature by chance


@dataclass
class MissingCells:
    rows: int = 0
    by_column: Counter[str] = field(default_factory=Counter)
    unseen: Counter[tuple[str, str]] = field(default_factory=Counter)  # a few examples, by column and level

    def add(self, features: Features) -> None:
        self.rows += len(features.x)
        self.by_column += features.missing
        if len(self.unseen) < 10:
            self.unseen += features.unseen

    def check(self, max_missing: float, source: str) -> None:
        blank = Counter({name: count for name, count in self.by_column.items() if count > max_missing * self.rows})
        if blank and self.rows >= GATED_ROWS:
            raise GateError(
                f"Too many cells are missing in the {self.rows:,} rows of {source}: {itemised(blank)}.{self._examples}",
                "Mend the input, or raise `max_missing`.",
            )

    def notices(self, source: str) -> list[Notice]:
        fact = f"In {source}, missing cells were integrated out: {itemised(self.by_column)}.{self._examples}"
        return [Notice(fact, warning=True)] if self.by_column else []

    @property
    def _examples(self) -> str:
        examples = ", ".join(f"'{level}' in '{column}'" for (column, level), _ in self.unseen.most_common(3))
        return f" Categories unseen in training count as missing: {examples}." if examples else ""


@dataclass
class EmptyRows:
    """Those of one table that stand between data rows, and so put the output out of step with the input's lines."""

    rows: int = 0
    between: int = 0
    pending: int = 0  # with no data row after them yet
    first_line: int = 0

    def add(self, block: Block) -> None:
        if len(block.x):
            self.between, self.pending = self.between + self.pending, 0
        for rows_before, line in block.gaps:
            if self.rows + rows_before > 0:
                self.first_line = self.first_line or line
                if rows_before < len(block.x):
                    self.between += 1
                else:
                    self.pending += 1
        self.rows += len(block.x)

    def notices(self, source: str) -> list[Notice]:
        fact = (
            f"Skipped {counted(self.between, 'empty row')} between data rows, first at {source}, "
            f"line {self.first_line}. The output has no row for an empty one."
        )
        return [Notice(fact, warning=True)] if self.between else []
