"""Reading training data, once, into one `Summary` for each input."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

import numpy as np

from bayescli.arrays import Indices
from bayescli.checks.columns import UnusedColumnWatch
from bayescli.checks.labels import labelled
from bayescli.checks.stray_rows import check_first_row
from bayescli.errors import DataError, NotANumberError, Place
from bayescli.fit.sample import Sample
from bayescli.fit.summary import Summary
from bayescli.model.dataset import MISSING, Dataset
from bayescli.model.roles import Roles
from bayescli.names import as_truth_value
from bayescli.options import ColumnOptions, FitOptions
from bayescli.rows.blocks import Piece, map_blocks
from bayescli.rows.context import Context
from bayescli.rows.reader import Reader
from bayescli.rows.shards import narrowed, spelt_like
from bayescli.rows.sources import Source, name_of, opened
from bayescli.rows.training_roles import choose_roles, roles_in
from bayescli.tables.table import Table


@dataclass(frozen=True)
class Summariser:
    columns: ColumnOptions
    fit: FitOptions

    def summaries(self, sources: Sequence[Source], context: Context, roles: Roles | None = None) -> Iterator[Summary]:
        """The roles, unless they are given, are those that the first source calls for."""
        for are_tables, run in groupby(self._opened(sources, context, roles), lambda item: isinstance(item, Reader)):
            if not are_tables:
                yield from (item for item in run if isinstance(item, Summary))
                continue
            try:
                yield from self._of_tables((item for item in run if isinstance(item, Reader)), context)
            except NotANumberError as error:
                raise DataError(error.fact, f"{error.remedy} If the column is no feature, use `ignore`.") from None

    def roles(self, source: Source, context: Context) -> Roles:
        """Return the roles that a source calls for, without reading it through."""
        with opened(source, self.columns.named_columns(self.fit), context.silenced()) as content:
            if isinstance(content, Table):
                return choose_roles(content, self.columns, self.fit, context.listener)
            return narrowed(content, self.columns, self.fit, name_of([source])).roles

    def _opened(self, sources: Sequence[Source], context: Context, roles: Roles | None) -> Iterator[Reader | Summary]:
        for source in sources:
            expected = (roles.label, *roles.columns) if roles else self.columns.named_columns(self.fit)
            with opened(source, expected, context.with_missing_codes(roles.missing_codes if roles else ())) as content:
                if isinstance(content, Table):
                    roles = roles or choose_roles(content, self.columns, self.fit, context.listener)
                    yield Reader(content, roles_in(content, roles, context.listener))
                else:
                    summary = narrowed(content, self.columns, self.fit, name_of([source]))
                    roles = roles or summary.roles
                    yield summary

    def _of_tables(self, readers: Iterable[Reader], context: Context) -> Iterator[Summary]:
        so_far: Summary | None = None
        watch = UnusedColumnWatch(context.listener)
        for piece, (summary, rows) in map_blocks(self._of_piece, readers, context):
            if piece.is_first:
                check_first_row(piece.table, piece.block, rows)
            known = so_far.first_seen if so_far else {}
            first_seen = {
                name: _first_place(piece, rows, k) for k, name in enumerate(rows.classes) if name not in known
            }
            sample = summary.sample.numbered_from(so_far.census.rows.total() if so_far else 0)
            summary = replace(summary, sample=sample, first_seen=first_seen)
            if so_far and not context.reading.exact_labels:
                summary = spelt_like(summary, so_far, as_truth_value)
            if summary.roles.identifiers:
                summary = replace(summary, sample=_identified(summary.sample, so_far, piece, rows.number))
            so_far = so_far.merged(summary, self.fit) if so_far else summary
            watch.check(piece.table, piece.reader.roles, piece.block)
            if piece.is_last:
                yield so_far
                so_far = None

    def _of_piece(self, piece: Piece) -> tuple[Summary, Dataset]:
        """Return the summary of the piece's labelled rows, and those rows."""
        rows = piece.rows
        roles = piece.reader.roles
        usable, unlabelled = labelled(rows)
        if not usable.all():
            rows = rows.take(usable).without_empty_classes()
        return Summary.of(rows, roles, self.fit, unlabelled, is_all=piece.is_first and piece.is_last), rows


def _identified(sample: Sample, so_far: Summary | None, piece: Piece, places: Indices) -> Sample:
    """Give identifiers to those rows of a block that may stay in the sample. `places` are the rows' in the block."""
    ((rows, keys),) = sample.parts
    wanted = so_far.sample.candidates(rows, keys) if so_far else np.arange(len(rows))
    identifiers = {}
    for column, hashes in piece.reader.identifiers(piece.block, places[wanted]).items():
        identifiers[column] = np.full(len(rows), MISSING)
        identifiers[column][wanted] = hashes
    return sample.changed(lambda rows: replace(rows, identifiers=identifiers))


def _first_place(piece: Piece, rows: Dataset, k: int) -> Place:
    row = int(rows.number[(rows.label == k).argmax()])
    return Place(piece.table.name, piece.block.locate(row), piece.reader.roles.label)
