"""The one pass over the data: each block is parsed and worked on in a thread, and comes back in order."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

import numpy as np

from bayescli.core.arrays import Array
from bayescli.errors import DataError
from bayescli.files.table import Block, Part, Table, Wanted
from bayescli.jobs.workers import Workers

R = TypeVar("R")

RESULT_CELLS = 1 << 20  # a block is smaller where its rows would give more numbers than this
TOTAL = re.compile(
    r"\W*((grand|sub)[ -]?)?(totals?|totale|totaal|sum|summe|suma|somme|gesamt|合計|合计|итого)\W*", re.I
)


@dataclass(frozen=True)
class Task(Generic[R]):
    """What to do with each block of a table."""

    table: Table
    wanted: Wanted
    work: Callable[[Block], R]
    results_per_row: int = 1


@dataclass(frozen=True)
class Done(Generic[R]):
    table: Table
    block: Block
    result: R
    share: float | None
    last: bool  # of its table


def stream(tasks: Iterable[Task[R]], workers: Workers) -> Iterator[Done[R]]:
    """Tables follow each other without a pause, so many small files keep the threads as busy as one large one."""

    def work(item: tuple[Task[R], Part]) -> Done[R]:
        task, part = item
        block = part.read()
        return Done(task.table, block, task.work(block), part.share, part.last)

    parts = (
        (task, part)
        for task in tasks
        for part in task.table.parts(task.wanted, max(1, RESULT_CELLS // task.results_per_row))
    )
    totals = _Totals()
    for done in workers.map(work, parts):
        totals.add(done.table, done.block)
        workers.advance(done.table.name, totals.rows, done.share)
        if done.last:
            totals.check()
            totals = _Totals()
        yield done


class _Totals:
    """Finds a last row that is the sum of those above it, in whatever language it is labelled."""

    def __init__(self) -> None:
        self.rows = 0
        self.sums: Array | float = 0.0
        self.end: tuple[Table, Block] | None = None

    @np.errstate(over="ignore", invalid="ignore")
    def add(self, table: Table, block: Block) -> None:
        self.rows, self.sums = self.rows + len(block.x), self.sums + block.sums
        self.end = (table, block) if len(block.x) else self.end

    @np.errstate(over="ignore", invalid="ignore")
    def check(self) -> None:
        if self.end is None or self.rows < 3:
            return
        table, block = self.end
        last = block.x[-1]
        matching = (last != 0) & np.isclose(last, self.sums - last, rtol=5e-4, atol=0)
        cells = [list(column[-1:])[0] for column in (*block.texts.values(), *block.carried)]  # noqa: RUF015
        labelled = any(TOTAL.fullmatch(str(cell)) for cell in cells)
        # By chance, a few small whole numbers can add up; a word, or many rows and columns, rule that out.
        by_numbers = self.rows >= 10 and matching.sum() >= 2 and 2 * matching.sum() > np.count_nonzero(abs(last) > 0)
        if by_numbers or (labelled and matching.any()):
            place = table.place(block.locate, len(block.x) - 1)
            raise DataError("This is a totals row: it is the sum of the rows above it.", "Delete it.", place=place)
