"""`classify`: one row of scores for each row of input."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Generic, TypeVar

import numpy as np

from bayescli.arrays import Array
from bayescli.errors import DataError, Listener, Notice, OptionError
from bayescli.jobs.batch_checks import BatchWatch
from bayescli.jobs.data.model_reader import MissingCells, ModelReader
from bayescli.jobs.data.sources import Source, name_of, table_of
from bayescli.jobs.data.stream import Done, Task, stream
from bayescli.jobs.data.thinning import ThinnedRows
from bayescli.jobs.run.context import Context
from bayescli.measure.drift import ClassMix
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.model.prediction import Predictions, Predictor
from bayescli.model.preferences import RuleOptions
from bayescli.model.rule import Rule
from bayescli.names import Names, counted, listed
from bayescli.options import ClassifyOptions
from bayescli.paths import STANDARD_STREAM
from bayescli.results import Scored
from bayescli.tables.table import Block, Table
from bayescli.theory.canonical import canonical_variates

R = TypeVar("R")
MOST_CELLS_FOR_PRIORS = 8_000_000


def with_rule(model: Model, rule: RuleOptions, sources: Sequence[Source], context: Context) -> Model:
    """Priors that are to be estimated take a pass of their own over the input."""
    if rule.priors != "estimate":
        return model.with_rule(rule)
    if any(
        isinstance(s, str) and (s == STANDARD_STREAM or (os.path.exists(s) and not os.path.isfile(s))) for s in sources
    ):
        raise OptionError("Estimating the priors reads the input twice, which a pipe does not allow.", "Name a file.")
    model, quiet = model.with_rule(replace(rule, priors=None)), replace(context, listener=Listener())
    sample = ThinnedRows(min(500_000, MOST_CELLS_FOR_PRIORS // (len(model.features) + len(model.classes))))
    readers = (ModelReader(model, table_of(source, model.schema.columns, quiet), "score") for source in sources)
    for done in stream((Task(r.table, r.request(), lambda block, _, r=r: r.read(block)[0]) for r in readers), quiet):  # type: ignore[misc]
        sample.add(done.result)
    if not len(rows := sample.rows):
        return model
    mix = ClassMix.of(model.log_likelihoods(rows))
    shares = [
        f"'{name}' {s:.4f} ± {e:.4f}" for name, s, e in zip(model.classes, mix.shares, mix.standard_errors, strict=True)
    ]
    fact = (
        f"The priors, as estimated from {counted(len(rows), 'row')}, with their standard errors: {', '.join(shares)}."
    )
    context.listener.notify(Notice(fact))
    return replace(model, rule=Rule(mix.shares, model.rule.costs))


@dataclass(frozen=True)
class Scoring:
    model: Model
    options: ClassifyOptions
    reads_kept_columns: bool = True  # a caller that holds the table can take them from it

    def __post_init__(self) -> None:
        if self.options.min_typicality is not None and not len(self.model.schema.numeric_features):
            raise OptionError("Typicality needs a numeric feature, and the model has none.", "Drop `min_typicality`.")

    @cached_property
    def predictor(self) -> Predictor:
        options, variates = self.options, canonical_variates(self.model) if self.options.canonical else None
        if variates and not len(variates.eigenvalues):
            raise OptionError("The classes have the same mean, so there is no canonical variate.", "Drop `canonical`.")
        reasons = min(options.explain, len(self.model.schema.columns))
        canonical = (variates.coefficients, variates.constants) if variates else None
        return Predictor(self.model, options.details, options.min_posterior, options.min_typicality, reasons, canonical)

    def run(
        self, sources: Sequence[Source], finish: Callable[[Table, Scored], R], context: Context, together: bool = True
    ) -> Iterator[Done[R]]:
        """`finish` runs in the worker threads. Inputs that go `together` share their output columns."""
        blocks = self._held_out if self.options.cv else self._streamed
        overall, own, waiting = BatchWatch(self.model), BatchWatch(self.model), len(sources)
        watches_all = together and len(sources) > 1
        for done in blocks(sources, finish, context, together):
            scored = done.result
            for watch in (own, overall) if watches_all else (own,):
                watch.add(scored.rows, scored.missing, scored.predictions)
            if done.last:
                own.check(self.options, done.table.name, context.listener)
                own, waiting = BatchWatch(self.model), waiting - 1
                if watches_all and not waiting:
                    overall.check(self.options, "the input", Listener())
            yield Done(done.table, done.block, scored.output, done.last)

    def _streamed(
        self, sources: Sequence[Source], finish: Callable[[Table, Scored], R], context: Context, together: bool
    ) -> Iterator[Done[_ScoredBlock[R]]]:
        def work(plan: _Plan, block: Block, _: bool) -> _ScoredBlock[R]:
            rows, missing = plan.reader.read(block)
            predictions = self.predictor.predict(rows)
            return _ScoredBlock(rows, missing, predictions, finish(plan.reader.table, plan.scored(block, predictions)))

        tasks = (plan.task(partial(work, plan)) for plan in self._plans(sources, context, together))
        return stream(tasks, context, names_every_skipped_line=True)

    def _held_out(
        self, sources: Sequence[Source], finish: Callable[[Table, Scored], R], context: Context, together: bool
    ) -> Iterator[Done[_ScoredBlock[R]]]:
        """A row that training would skip is scored by the whole model."""
        from bayescli.jobs.held_out import held_out

        def work(plan: _Plan, block: Block, _: bool) -> tuple[_Plan, Dataset, MissingCells]:
            return plan, *plan.reader.read(block)

        assert self.options.cv is not None
        tasks = (plan.task(partial(work, plan)) for plan in self._plans(sources, context, together))
        read = list(stream(tasks, context, names_every_skipped_line=True))
        blocks = [done.result[1] for done in read]
        found = held_out(self.model, blocks, self.options.cv, name_of(sources), context)
        log_f: Array = np.concatenate([self.model.log_likelihoods(rows) for rows in blocks])
        log_f[found.used] = found.log_likelihoods
        for done, own in zip(read, np.split(log_f, np.cumsum([len(rows) for rows in blocks])), strict=False):
            plan, rows, missing = done.result
            predictions = self.predictor.predict(rows := rows.aligned(self.model.schema), own)
            result = _ScoredBlock(rows, missing, predictions, finish(done.table, plan.scored(done.block, predictions)))
            yield Done(done.table, done.block, result, done.last)

    def _plans(self, sources: Iterable[Source], context: Context, together: bool) -> Iterator[_Plan]:
        model, options = self.model, self.options
        first: tuple[str, Names] | None = None
        for source in sources:
            table = table_of(source, model.schema.columns, context)
            reader = ModelReader(model, table, "refit" if options.cv else "score", options.label, options.groups)
            kept = self._kept(reader)
            if together and first:
                kept = _matched(table, kept, *first)
            else:
                first = table.name, tuple(table.columns[j] for j in kept)
            yield _Plan(reader, _distinct(first[1], self.predictor.names), kept, self.reads_kept_columns)

    def _kept(self, reader: ModelReader) -> list[int]:
        """Text columns that training took up unasked are still carried."""
        keep, training = self.options.keep, self.model.training
        if isinstance(keep, tuple):
            return list(dict.fromkeys(reader.table.find(keep)))
        unasked = (training and training.text_columns) or ()
        features = {reader.places[name] for name in self.model.schema.columns if name not in unasked}
        return [
            j for j in range(len(reader.table.columns)) if keep == "all" or (keep == "others" and j not in features)
        ]


@dataclass(frozen=True, eq=False)
class _ScoredBlock(Generic[R]):
    rows: Dataset
    missing: MissingCells
    predictions: Predictions
    output: R


@dataclass(frozen=True)
class _Plan:
    """How one table becomes output."""

    reader: ModelReader
    names: Names
    kept: list[int]
    reads_kept: bool

    def task(self, work: Callable[[Block, bool], R]) -> Task[R]:
        schema = self.reader.model.schema
        width = len(self.names) + len(schema.features) - len(schema.numeric)
        return Task(self.reader.table, self.reader.request(self.kept if self.reads_kept else ()), work, max(width, 1))

    def scored(self, block: Block, predictions: Predictions) -> Scored:
        return Scored(self.names, self.kept, block.carried, predictions)


def _matched(table: Table, kept: list[int], first_name: str, names: Names) -> list[int]:
    """The columns to carry, in the order that the first input has them."""
    if tuple(table.columns[j] for j in kept) == names:
        return kept
    remedy = "Choose the columns to carry with `keep`, or write a file for each input with `output_dir`."
    found = table.find(names, remedy)
    if extra := [table.columns[j] for j in kept if j not in found]:
        raise DataError(f"{table.name} has the column {listed(extra)}, which {first_name} lacks.", remedy)
    return found


def _distinct(carried: Names, added: Names) -> Names:
    taken, originals, names = set(added), set(carried), []
    for name in carried:
        clashed = False
        while name in taken or (clashed and name in originals):
            name, clashed = f"input_{name}", True
        taken.add(name)
        names.append(name)
    return (*names, *added)
