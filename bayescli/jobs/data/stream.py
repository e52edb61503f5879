"""The one pass over the data: each block is parsed and worked on in a thread, and comes back in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Generic, TypeVar

from bayescli.jobs.data.stray_rows import SkippedLines, Totals
from bayescli.jobs.run.context import Context
from bayescli.tables.table import Block, PendingBlock, Request, Table

R = TypeVar("R")

RESULT_CELLS = 1 << 20  # a block is smaller where its rows would give more numbers than this


@dataclass(frozen=True)
class Task(Generic[R]):
    """What to do with each block of a table. The work is also told whether the block is the whole table."""

    table: Table
    request: Request
    work: Callable[[Block, bool], R]
    results_per_row: int = 1


@dataclass(frozen=True)
class Done(Generic[R]):
    table: Table
    block: Block
    result: R
    last: bool  # of its table


def stream(tasks: Iterable[Task[R]], context: Context, names_every_skipped_line: bool = False) -> Iterator[Done[R]]:
    """Tables follow each other without a pause, so many small files keep the threads as busy as one large one."""

    def work(item: tuple[Task[R], int, PendingBlock]) -> tuple[Done[R], float | None]:
        task, position, pending = item
        block = pending.read()
        return Done(task.table, block, task.work(block, position == 0 and pending.last), pending.last), pending.progress

    blocks = (
        (task, position, pending)
        for task in tasks
        for position, pending in enumerate(
            task.table.blocks(task.request, max(1, RESULT_CELLS // task.results_per_row))
        )
    )
    totals, skipped = Totals(), SkippedLines(names_every_skipped_line)
    first = next(blocks)
    # A table of one block is done before a thread would have started.
    at_once, rest = ([work(first)], blocks) if first[2].last else ([], chain([first], blocks))
    for done, share in chain(at_once, context.workers.map(work, rest)):
        totals.add(done.block)
        skipped.add(done.block)
        context.listener.progress(f"{done.table.name}, {totals.rows:,} rows", share)
        if done.last:
            totals.check(done.table)
            skipped.report(done.table, context.listener)
            totals, skipped = Totals(), SkippedLines(names_every_skipped_line)
        yield done
