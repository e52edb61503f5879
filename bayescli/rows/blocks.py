"""The one pass over the data: each block is parsed, read and worked on in a thread, and comes back in order."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain

from bayescli.arrays import LARGE_CELLS
from bayescli.checks.stray_rows import SkippedLines, Totals
from bayescli.model.dataset import Dataset
from bayescli.rows.context import Context
from bayescli.rows.reader import Reader
from bayescli.tables.table import Block, PendingBlock, Table


@dataclass(frozen=True, eq=False)
class Piece:
    """One block of a table, and its rows."""

    reader: Reader
    block: Block
    rows: Dataset
    is_first: bool  # of its table
    is_last: bool

    @property
    def table(self) -> Table:
        return self.reader.table


def map_blocks[R](
    work: Callable[[Piece], R],
    readers: Iterable[Reader],
    context: Context,
    results_per_row: int = 0,
    names_every_skipped_line: bool = False,
) -> Iterator[tuple[Piece, R]]:
    """Yield each piece with the result of its work. Blocks are smaller where their rows give many results.

    Tables follow each other without a pause, so many small files keep the threads as busy as one large one.
    """

    def done(item: tuple[Reader, int, PendingBlock]) -> tuple[Piece, R, float | None]:
        reader, position, pending = item
        block = pending.read()
        piece = Piece(reader, block, reader.read(block), position == 0, pending.last)
        return piece, work(piece), pending.progress

    pending = _pending_blocks(readers, results_per_row)
    first = next(pending)
    # A table of one block is done before a thread would have started.
    if first[2].last:
        results = chain([done(first)], context.map(done, pending))
    else:
        results = chain(context.map(done, chain([first], pending)))
    for piece, result, progress in results:
        if piece.is_first:
            totals = Totals()
            skipped = SkippedLines(names_every_skipped_line)
        totals.add(piece.block)
        skipped.add(piece.block)
        context.listener.progress(f"{piece.table.name}, {totals.rows:,} rows", progress)
        if piece.is_last:
            totals.check(piece.table)
            skipped.report(piece.table, context.listener)
        yield piece, result


def _pending_blocks(readers: Iterable[Reader], results_per_row: int) -> Iterator[tuple[Reader, int, PendingBlock]]:
    for reader in readers:
        indicators = len(reader.schema.features) - len(reader.schema.numeric) if reader.schema else 0
        width = max(results_per_row + len(reader.kept) + indicators, 1)
        for position, pending in enumerate(reader.table.blocks(reader.request(), max(LARGE_CELLS // width, 1))):
            yield reader, position, pending
