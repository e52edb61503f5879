"""Reading training data, once, into one `Summary` for each input."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby

from bayescli.errors import DataError, Place
from bayescli.fit.summary import Summary
from bayescli.fit.tuning import MOST_TEXT_LEVELS
from bayescli.jobs.columns.idle import IdleColumns, idle_columns
from bayescli.jobs.columns.options import narrowed
from bayescli.jobs.columns.roles import choose_roles
from bayescli.jobs.columns.survey import survey
from bayescli.jobs.data.reader import RowReader, labelled
from bayescli.jobs.data.sources import Source, name_of, table_or_summary
from bayescli.jobs.data.stray_rows import check_first_row
from bayescli.jobs.data.stream import Done, Task, stream
from bayescli.jobs.run.context import Context
from bayescli.model.dataset import Dataset
from bayescli.model.roles import Reason, Roles
from bayescli.names import listed
from bayescli.options import ColumnOptions, FitOptions
from bayescli.tables.table import Block, Table


@dataclass(frozen=True)
class Summariser:
    columns: ColumnOptions
    fit: FitOptions

    def summaries(self, sources: Sequence[Source], context: Context, roles: Roles | None = None) -> Iterator[Summary]:
        """The roles, unless they are given, are those that the first source calls for."""
        first = self._open(sources[0], roles, context)
        roles = roles or self.roles(first, context)
        opened = chain([first], (self._open(source, roles, context) for source in sources[1:]))
        for are_tables, run in groupby(opened, lambda item: isinstance(item, Table)):
            if are_tables:
                yield from self._of_tables((item for item in run if isinstance(item, Table)), roles, context)
            else:
                yield from (item for item in run if isinstance(item, Summary))

    def roles(self, source: Source | Summary, context: Context) -> Roles:
        """A table that is opened here is closed again."""
        opened = (
            self._open(source, None, replace(context, listener=Context().listener))
            if isinstance(source, str)
            else source
        )
        if isinstance(opened, Summary):
            return opened.roles
        try:
            return choose_roles(opened, self.columns, self.fit, context.listener)
        except BaseException:
            opened.close()
            raise
        finally:
            if opened is not source:
                opened.close()

    def _open(self, source: Source, roles: Roles | None, context: Context) -> Table | Summary:
        opened = table_or_summary(
            source, (roles.label, *roles.columns) if roles else self.columns.named_columns(self.fit), context
        )
        return opened if isinstance(opened, Table) else narrowed(opened, self.columns, self.fit, name_of([source]))

    def _of_tables(self, tables: Iterable[Table], roles: Roles, context: Context) -> Iterator[Summary]:
        so_far: Summary | None = None
        idle = IdleColumns(roles, context.listener)
        for done in stream((self._task(table, roles, context) for table in tables), context):
            summary, rows = done.result
            if so_far is None:
                check_first_row(done.table, done.block, rows)
            known = so_far.first_seen if so_far else {}
            first_seen = {name: _first_place(done, rows, k) for k, name in enumerate(rows.classes) if name not in known}
            sample = summary.sample.numbered_from(so_far.census.rows.total() if so_far else 0)
            summary = replace(summary, sample=sample, first_seen=first_seen)
            so_far = so_far.merged(summary, self.fit) if so_far else summary
            idle.check(done.table, done.block)
            if done.last:
                yield so_far
                so_far = None

    def _task(self, table: Table, roles: Roles, context: Context) -> Task[tuple[Summary, Dataset]]:
        try:
            roles = _roles_in(table, roles, context)
            others = (table.find([name])[0] if name else None for name in (roles.label, roles.weights, roles.groups))
            reader = RowReader(table, roles.numeric, (*roles.categorical, *roles.text), roles.logged, *others)
            request = reader.request(watched=list(idle_columns(table, roles).values()))
        except BaseException:
            table.close()
            raise
        return Task(table, request, partial(self._of_block, reader, roles))

    def _of_block(self, reader: RowReader, roles: Roles, block: Block, is_all: bool) -> tuple[Summary, Dataset]:
        levels = reader.levels(block)
        roles = roles.without(
            {name: Reason.MANY_LEVELS for name in roles.text if len(levels[name].names) > MOST_TEXT_LEVELS}
        )
        rows = reader.rows(block, {name: levels[name] for name in (*roles.categorical, *roles.text)})
        usable, unlabelled = labelled(rows)
        if not usable.all():
            rows = rows.take(usable)
            rows = rows.without_empty_classes()
        return Summary.of(rows, roles, self.fit, unlabelled, is_all), rows


def _first_place(done: Done[tuple[Summary, Dataset]], rows: Dataset, k: int) -> Place:
    return Place(
        done.table.name, done.block.locate(int(rows.number[(rows.label == k).argmax()])), done.result[0].roles.label
    )


def _roles_in(table: Table, roles: Roles, context: Context) -> Roles:
    """A later table may lack a text column, and have others. It should not have numbers where the first had text."""
    roles = roles.without({name: Reason.NOT_EVERYWHERE for name in roles.text if not table.index.matches(name)})
    known = (roles.label, roles.weights, roles.groups, *roles.columns, *roles.left_out)
    found = {j for name in known if name for j in table.index.matches(name)}
    if extra := [name for j, name in enumerate(table.columns) if name and j not in found]:
        context.listener.warn(f"{table.name} has {listed(extra)}, which the first input lacks; left out.")
    if clash := [name for name in roles.numeric for c in (*roles.categorical, *roles.text) if name.startswith(f"{c}=")]:
        raise DataError(f"{table.name}: the column {listed(clash)} is named like an indicator.", "Rename it.")
    texts = [
        *roles.text,
        *(name for name, reason in roles.left_out.items() if reason in (Reason.TEXT, Reason.MANY_LEVELS)),
    ]
    surveyed = survey(table, [j for name in texts for j in table.index.matches(name)[:1]]) if table.is_file else []
    if numbers := [column.title for column in surveyed if not (column.is_text or column.is_empty)]:
        fact = f"{listed(numbers)} holds numbers in {table.name}, but text in the first input, so it is taken as text."
        context.listener.warn(fact, "If some word there means missing, list it in `na_values`.")
    return roles
