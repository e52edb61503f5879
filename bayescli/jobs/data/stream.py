"""The one pass over the data: each block is parsed and worked on in a thread, and comes back in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, TypeVar

from bayescli.jobs.data.stray_rows import Totals
from bayescli.jobs.run.workers import Workers
from bayescli.tables.table import Block, Part, Table, Wanted

R = TypeVar("R")

RESULT_CELLS = 1 << 20  # a block is smaller where its rows would give more numbers than this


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
    totals = Totals()
    for done in workers.map(work, parts):
        totals.add(done.block)
        workers.advance(done.table.name, totals.rows, done.share)
        if done.last:
            totals.check(done.table)
            totals = Totals()
        yield done
