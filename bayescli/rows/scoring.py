"""Scoring tables block by block, with the columns that are copied to the output and the watch on the batch."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array
from bayescli.checks.batch import BatchWatch, MissingCells
from bayescli.errors import DataError, Listener, OptionError
from bayescli.model.model import Model
from bayescli.model.prediction import Predictions, Predictor
from bayescli.names import Names, listed, union
from bayescli.options import ClassifyOptions
from bayescli.options.scoring import FoldCount
from bayescli.results import Scored
from bayescli.rows.blocks import Piece, map_blocks
from bayescli.rows.context import Context
from bayescli.rows.model_roles import reader_for, tables_for
from bayescli.rows.reader import Reader
from bayescli.rows.sources import Source, name_of
from bayescli.tables.table import Table
from bayescli.theory.canonical import canonical_variates
lazy from bayescli.rows.labelled import cross_validate


@dataclass(frozen=True)
class Scorer:
    model: Model
    options: ClassifyOptions
    carries_kept: bool = True  # a caller that holds the table can take the kept columns from it

    def __post_init__(self) -> None:
        if self.options.min_typicality is not None and not len(self.model.schema.numeric_features):
            raise OptionError("Typicality needs a numeric feature, and the model has none.", "Drop `min_typicality`.")

    def run[R](
        self, sources: Sequence[Source], finish: Callable[[Table, Scored], R], context: Context, together: bool = True
    ) -> Iterator[tuple[Piece, R]]:
        """Yield each piece with what `finish` made of its scores in a worker thread.

        Inputs that go `together` share their output columns, and must also pass the gates as one batch.
        """

        def scored(piece: Piece, log_likelihoods: Array | None = None) -> tuple[Predictions, MissingCells, R]:
            kept = piece.reader.kept
            predictions = self._predictor.predict(piece.rows.aligned(self.model.schema), log_likelihoods)
            scores = Scored((*kept, *predictions.columns), list(kept.values()), piece.block.carried, predictions)
            return predictions, piece.reader.missing_cells(piece.block, piece.rows), finish(piece.table, scores)

        def each_piece[T](work: Callable[[Piece], T]) -> Iterator[tuple[Piece, T]]:
            readers = self._readers(sources, context, together)
            return map_blocks(work, readers, context, len(self._predictor.names), names_every_skipped_line=True)

        if self.options.cv:
            pieces = [piece for piece, _ in each_piece(lambda _: None)]
            held_out = self._held_out(pieces, self.options.cv, name_of(sources), context)
            results = zip(pieces, map(scored, pieces, held_out, strict=True), strict=True)
            return self._watched(results, len(sources) if together else 1, context.listener)
        return self._watched(each_piece(scored), len(sources) if together else 1, context.listener)

    @cached_property
    def _predictor(self) -> Predictor:
        options = self.options
        canonical = None
        if options.canonical:
            variates = canonical_variates(self.model)
            if not len(variates.eigenvalues):
                fact = "The classes have the same mean, so there is no canonical variate."
                raise OptionError(fact, "Drop `canonical`.")
            canonical = variates.coefficients, variates.constants
        reasons = min(options.explain, len(self.model.schema.columns))
        return Predictor(self.model, options.details, options.min_posterior, options.min_typicality, reasons, canonical)

    def _watched[R](
        self,
        results: Iterable[tuple[Piece, tuple[Predictions, MissingCells, R]]],
        joint_inputs: int,
        listener: Listener,
    ) -> Iterator[tuple[Piece, R]]:
        """Check each input before its last piece is given out, so that a failed gate leaves no output file."""
        overall = BatchWatch(self.model)
        finished = 0
        for piece, (predictions, missing, output) in results:
            if piece.is_first:
                own = BatchWatch(self.model)
            for watch in (own, overall) if joint_inputs > 1 else (own,):
                watch.add(piece.rows, missing, predictions)
            if piece.is_last:
                own.check(self.options, piece.table.name, listener)
                finished += 1
                if finished == joint_inputs > 1:
                    overall.check(self.options, "the input", Listener())
            yield piece, output

    def _held_out(self, pieces: list[Piece], folds: FoldCount, source: str, context: Context) -> list[Array]:
        """Return each piece's log likelihoods. A row that training would skip is scored by the whole model."""
        blocks = [piece.rows for piece in pieces]
        found = cross_validate(self.model, blocks, folds, self.options.groups, source, context)
        log_f = np.concatenate([self.model.log_likelihoods(rows) for rows in blocks])
        log_f[found.rows.number] = found.log_likelihoods
        return np.split(log_f, np.cumsum([len(rows) for rows in blocks[:-1]], dtype=int))

    def _readers(self, sources: Iterable[Source], context: Context, together: bool) -> Iterator[Reader]:
        options = self.options
        first: tuple[str, Names] | None = None  # the name of the first input, and of its kept columns
        for table in tables_for(self.model, sources, context):
            reader = reader_for(self.model, table, "refit" if options.cv else "score", options.label, options.groups)
            kept = self._kept(reader)
            if together and first:
                kept = _in_the_same_order(table, kept, *first)
            else:
                first = table.name, tuple(table.columns[j] for j in kept)
            names = _output_names(first[1], self._predictor.names)
            yield replace(reader, kept=dict(zip(names, kept, strict=True)), carries_kept=self.carries_kept)

    def _kept(self, reader: Reader) -> list[int]:
        """Return the columns to copy. By default they include the text features that were chosen automatically."""
        keep = self.options.keep
        if isinstance(keep, tuple):
            return list(union(reader.table.find(keep)))
        if keep == "none":
            return []
        training = self.model.training
        chosen_text = (training and training.text_columns) or ()
        index = reader.table.index
        features = {j for name in self.model.given_columns if name not in chosen_text for j in index.matches(name)}
        return [j for j in range(len(reader.table.columns)) if keep == "all" or j not in features]


def _in_the_same_order(table: Table, kept: list[int], first_input: str, names: Names) -> list[int]:
    """Return the kept columns of a later input, in the order that the first has them."""
    if tuple(table.columns[j] for j in kept) == names:
        return kept
    remedy = "Choose the columns to carry with `keep`, or write a file for each input with `output_dir`."
    found = table.find(names, remedy)
    if extra := [table.columns[j] for j in kept if j not in found]:
        raise DataError(f"{table.name} has the column {listed(extra)}, which {first_input} lacks.", remedy)
    return found


def _output_names(kept: Names, added: Names) -> list[str]:
    """Return the names of the kept columns, with input_ before any that another column of the output has."""
    taken = set(added)
    originals = set(kept)
    names = []
    for original in kept:
        name = original
        while name in taken or (name != original and name in originals):
            name = f"input_{name}"
        taken.add(name)
        names.append(name)
    return names
