"""Reading training data, once, into one `Summary` for each input."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import chain, groupby

import numpy as np

from bayescli.arrays import Indices, slices
from bayescli.errors import DataError, LimitError, Notice, Place
from bayescli.fit.blend import Estimate
from bayescli.fit.moments import Moments, Rows
from bayescli.fit.sample import SEED, Sample
from bayescli.fit.summary import Roles, Skipped, Summary
from bayescli.jobs.data.column_options import ColumnOptions, narrowed
from bayescli.jobs.data.labels import Labels
from bayescli.jobs.data.roles import choose_roles
from bayescli.jobs.data.stray_rows import check_first_row
from bayescli.jobs.data.stream import Task, stream
from bayescli.jobs.run.workers import Workers
from bayescli.limits import MAX_FULL_FEATURES
from bayescli.model.model import indicator
from bayescli.names import Names, listed
from bayescli.tables.opening import Source, open_source
from bayescli.tables.options import Reading, display_name
from bayescli.tables.table import Block, Table, Wanted


@dataclass(frozen=True)
class Summariser:
    columns: ColumnOptions
    reading: Reading
    estimate: Estimate

    def _open(self, source: Source, roles: Roles | None, workers: Workers) -> Table | Summary:
        expected = (roles.label, *roles.numeric, *roles.categorical) if roles else self.columns.names
        opened = open_source(source, self.reading, expected, workers.notify)
        return narrowed(opened, self.columns, display_name(str(source))) if isinstance(opened, Summary) else opened

    def _roles_of(self, opened: Table | Summary, workers: Workers) -> Roles:
        if isinstance(opened, Summary):
            return opened.roles
        try:
            return choose_roles(opened, self.columns, workers)
        except BaseException:
            opened.close()
            raise

    def roles(self, source: Source, workers: Workers) -> Roles:
        """The roles alone, for inputs that are then summarised apart."""
        opened = self._open(source, None, Workers())
        roles = self._roles_of(opened, workers)
        if isinstance(opened, Table):
            opened.close()
        return roles

    def summaries(self, sources: Sequence[Source], workers: Workers, roles: Roles | None = None) -> Iterator[Summary]:
        first = self._open(sources[0], roles, workers)
        roles = roles or self._roles_of(first, workers)
        opened = chain([first], (self._open(source, roles, workers) for source in sources[1:]))
        for are_tables, run in groupby(opened, lambda item: isinstance(item, Table)):
            if are_tables:
                yield from self._of_tables((item for item in run if isinstance(item, Table)), roles, workers)
            else:
                yield from (item for item in run if isinstance(item, Summary))

    def _of_tables(self, tables: Iterable[Table], roles: Roles, workers: Workers) -> Iterator[Summary]:
        so_far: Summary | None = None
        random = np.random.default_rng(SEED)
        for done in stream((self._task(table, roles, workers) for table in tables), workers):
            table, (rows, moments, skipped) = done.table, done.result
            first_seen = dict(so_far.first_seen) if so_far else {}
            for k, name in enumerate(rows.classes):
                if name not in first_seen:
                    row = int(rows.positions[(rows.label == k).argmax()])
                    first_seen[name] = Place(table.name, done.block.locate(row), roles.label)
            sample = (so_far.sample if so_far else Sample.empty()).offered(rows, random.random(len(rows.label)))
            if so_far:
                moments, skipped = self.merged(so_far.moments, moments), so_far.skipped + skipped
            elif len(rows.label) and rows.positions[0] == 0:
                check_first_row(table, rows.classes, rows.label, first_seen)
            so_far = Summary(roles, moments, sample, skipped, first_seen)
            if done.last:
                yield so_far.arranged(roles)
                so_far, random = None, np.random.default_rng(SEED)

    def merged(self, a: Moments, b: Moments) -> Moments:
        detail = self.estimate.detail(len({*a.classes, *b.classes}), len({*a.features, *b.features}))
        return a.reduced(detail) + b

    def _task(self, table: Table, roles: Roles, workers: Workers) -> Task[tuple[CodedRows, Moments, Skipped]]:
        weights = () if roles.weights is None else (roles.weights,)
        idle = [name for name in roles.idle if len(table.directory.matches(name)) == 1]
        numbers, texts = table.find([*roles.numeric, *idle, *weights]), table.find([roles.label, *roles.categorical])
        known = {*numbers, *texts, *(j for name in roles.left_out for j in table.directory.matches(name))}
        if extra := [name for j, name in enumerate(table.columns) if name and j not in known]:
            workers.notify(
                Notice(f"{table.name} has {listed(extra)}, which the first input lacks; left out.", warning=True)
            )
        if clash := [name for name in roles.numeric for c in roles.categorical if name.startswith(indicator(c, ""))]:
            raise DataError(f"{table.name}: the column {listed(clash)} is named like an indicator.", "Rename it.")
        wanted = Wanted(numbers, texts)
        return Task(table, wanted, partial(self._of_block, table, wanted, roles, idle))

    def _of_block(
        self, table: Table, wanted: Wanted, roles: Roles, idle: list[str], block: Block
    ) -> tuple[CodedRows, Moments, Skipped]:
        d = len(roles.numeric)
        for j, name in enumerate(idle, start=d):
            if (news := ~np.isnan(block.x[:, j]) & (block.x[:, j] != roles.idle[name])).any():
                row = int(news.argmax())
                raise DataError(
                    f"The column was left out as empty or constant, but here it has {block.x[row, j]:g}.",
                    "Choose the columns with `features`, or leave this one out with `ignore`.",
                    place=table.place(block.locate, row, wanted.numbers[j]),
                )
        labels = Labels.of(table, block, wanted.texts[0], wanted.numbers[-1] if roles.weights is not None else None)
        levels = {
            name: table.levels(block.texts[j]) for name, j in zip(roles.categorical, wanted.texts[1:], strict=True)
        }
        holes = block.holes(roles.numeric)
        holes |= {name: codes < 0 for name, (_, codes) in levels.items()}
        usable, skipped = labels.usable(holes)

        rows = CodedRows(roles.numeric, block, labels, levels, np.flatnonzero(usable))
        detail = self.estimate.detail(len(rows.classes), len(rows.features), rows.varying)
        runs = list(slices(len(rows.label), len(rows.features), cells=1 << 22)) if levels else []
        return (
            rows,
            reduce(Moments.__add__, (Moments.of(rows.take(run), detail) for run in runs or [slice(None)])),
            skipped,
        )


class CodedRows:
    """A block's usable rows. Indicators can be many times its size, so they are made only for the rows taken."""

    def __init__(
        self, numeric: Names, block: Block, labels: Labels, levels: dict[str, tuple[Names, Indices]], positions: Indices
    ) -> None:
        self.positions = positions
        kept = slice(None) if len(positions) == len(block.x) else positions
        x = block.x[:, : len(numeric)]
        self._x = x if isinstance(kept, slice) else x.T.take(positions, axis=1).T
        self._weights = None if labels.weights is None else labels.weights[kept]
        self.classes, self.label = _present(labels.classes, labels.codes[kept])
        self.features, self._indicators = numeric, []
        for column, (names, codes) in levels.items():
            names, codes = _present(names, codes[kept])
            if len(names) > MAX_FULL_FEATURES:
                fact = f"The column '{column}' has at least {len(names):,} levels; the limit is {MAX_FULL_FEATURES:,}."
                raise LimitError(fact, "Leave it out of `categorical`.")
            self._indicators.append(len(self.features) + codes)
            self.features += tuple(indicator(column, level) for level in names)

    @property
    def varying(self) -> int:
        """How many features a few of the rows show to vary, at least. No base level is counted."""
        few = self._x[:: len(self._x) // 64 + 1]
        indicators = len(self.features) - few.shape[1] - len(self._indicators)
        return int((few != few[:1]).any(axis=0).sum() + indicators)

    def take(self, rows: Indices | slice) -> Rows:
        x = self._x[rows]
        if self._indicators:
            wide = np.zeros((len(x), len(self.features)), order="F")
            wide[:, : x.shape[1]] = x
            for places in self._indicators:
                wide[np.arange(len(x)), places[rows]] = 1
            x = wide
        weights = None if self._weights is None else self._weights[rows]
        return Rows(self.classes, self.features, x, self.label[rows], weights)


def _present(names: Names, codes: Indices) -> tuple[Names, Indices]:
    """Without the names that no row has."""
    present = np.bincount(codes, minlength=len(names)) > 0
    if present.all():
        return names, codes
    return tuple(name for name, kept in zip(names, present, strict=True) if kept), (np.cumsum(present) - 1)[codes]
