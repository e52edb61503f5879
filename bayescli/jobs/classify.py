"""`classify`: one row of scores for each row of input."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal, TypeVar

from bayescli.errors import DataError, OptionError
from bayescli.jobs.data.batch_checks import EmptyRows, MissingCells
from bayescli.jobs.data.reader import FeatureColumns, Features
from bayescli.jobs.data.stream import Done, Task, stream
from bayescli.jobs.run.workers import Workers
from bayescli.model.prediction import Scorer, Scores
from bayescli.names import Names, listed, split_list
from bayescli.tables.opening import Source, open_table
from bayescli.tables.options import Reading
from bayescli.tables.table import Block, Column, Table, Wanted

R = TypeVar("R")
Keep = Literal["all", "none", "others"] | Names


@dataclass(frozen=True)
class Scored:
    """A block of output."""

    names: Names  # of all its columns
    carried: Sequence[Column]
    scores: Scores


@dataclass(frozen=True)
class Scoring:
    scorer: Scorer
    reading: Reading
    keep: Keep = "others"
    max_missing: float = 0.5

    def __post_init__(self) -> None:
        shares = {"max_missing": self.max_missing, "min_posterior": self.scorer.min_posterior}
        for option, value in (shares | {"min_typicality": self.scorer.min_typicality}).items():
            if value is not None and not 0 <= value <= 1:
                raise OptionError(f"{value} is out of range.", f"Give `{option}` a value from 0 to 1.")
        if self.scorer.min_typicality is not None and not self.scorer.model.numeric_features:
            raise OptionError("Typicality needs a numeric feature, and the model has none.", "Drop `min_typicality`.")

    def run(
        self, sources: Sequence[Source], finish: Callable[[Table, Scored], R], workers: Workers, together: bool = True
    ) -> Iterator[Done[R]]:
        """`finish` runs in the worker threads. Inputs that go `together` share their output columns."""
        overall, missing, empty = MissingCells(), MissingCells(), EmptyRows()
        waiting = len(sources)
        for done in stream(self._tasks(sources, finish, workers, together), workers):
            features, result = done.result
            overall.add(features)
            missing.add(features)
            empty.add(done.block)
            if done.last:
                name, waiting = done.table.name, waiting - 1
                missing.check(self.max_missing, name)
                if together and not waiting:
                    overall.check(self.max_missing, "the input")
                for notice in missing.notices(name) + empty.notices(name):
                    workers.notify(notice)
                missing, empty = MissingCells(), EmptyRows()
            yield Done(done.table, done.block, result, done.share, done.last)

    def _tasks(
        self, sources: Iterable[Source], finish: Callable[[Table, Scored], R], workers: Workers, together: bool
    ) -> Iterator[Task[tuple[Features, R]]]:
        model = self.scorer.model
        first: tuple[str, Names] | None = None
        for source in sources:
            table = open_table(source, self.reading, model.columns, workers.notify)
            columns = FeatureColumns(model, table)
            carried = self._carried(table, {*columns.numbers, *columns.texts})
            if together and first:
                carried = _matched(table, carried, *first)
            else:
                first = table.name, tuple(table.columns[j] for j in carried)
            names = _distinct(first[1], self.scorer.columns)
            work = partial(self._score, columns, names, finish)
            width = len(self.scorer.columns) + len(carried) + len(model.features) - len(columns.numbers)
            yield Task(table, Wanted(columns.numbers, columns.texts, carried), work, width)

    def _carried(self, table: Table, features: set[int]) -> list[int]:
        if isinstance(self.keep, tuple):
            return list(dict.fromkeys(table.find(self.keep)))
        if self.keep == "none":
            return []
        return [j for j in range(len(table.columns)) if self.keep == "all" or j not in features]

    def _score(
        self, columns: FeatureColumns, names: Names, finish: Callable[[Table, Scored], R], block: Block
    ) -> tuple[Features, R]:
        features = columns.read(block)
        scores = self.scorer.score(features.x, features.n_missing)
        return features, finish(columns.table, Scored(names, block.carried, scores))


def parse_keep(keep: str | Iterable[str] | None) -> Keep:
    if keep is None:
        return "others"
    if isinstance(keep, str) and keep in ("all", "none"):
        return "all" if keep == "all" else "none"
    return split_list(keep)


def _matched(table: Table, carried: list[int], first_name: str, names: Names) -> list[int]:
    """The columns to carry, in the order that the first input has them."""
    own = tuple(table.columns[j] for j in carried)
    if own == names:
        return carried
    remedy = "Choose the columns to carry with `keep`, or write a file for each input with `output_dir`."
    found = table.find(names, remedy)
    if extra := [table.columns[j] for j in carried if j not in found]:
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
