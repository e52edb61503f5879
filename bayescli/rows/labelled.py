"""A model against labelled tables: its observed figures, and the rows for a plot."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from bayescli.arrays import Array, Indices, any_in_row, slices, tallied
from bayescli.checks.batch import MissingCells
from bayescli.checks.labels import labelled, warn_of_unlabelled
from bayescli.checks.training_rows import skipped_in_words, warn_of_repeats
from bayescli.errors import DataError
from bayescli.fit.counts import are_counts, as_copies
from bayescli.fit.repeats import Repeats
from bayescli.fit.sample import Sample
from bayescli.fit.settings import options_of
from bayescli.fit.tuning import SAMPLE_ROWS
from bayescli.measure.cross_validation import CrossValidation
from bayescli.measure.observed import Observed
from bayescli.measure.tally import BlockFigures, Tally
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.model.rule import TIE
from bayescli.options.scoring import FoldCount
from bayescli.rows.blocks import Piece, map_blocks
from bayescli.rows.context import Context
from bayescli.rows.model_roles import Purpose, reader_for, tables_for
from bayescli.rows.sources import Source, name_of
from bayescli.theory.view import Scatter, View

DRAWN_ROWS = 2000  # more would only hide one another
TALLIED_CELLS = 1 << 18  # of log likelihoods that one thread turns into figures at a time
MEAN_SLACK = 1e-8  # in standard deviations, between the rows' mean and the model's, for rounding
SAMPLED_MEAN_SLACK = 0.05  # the same, for a model that was fitted on a sample


@dataclass(frozen=True)
class LabelledRows:
    sources: Sequence[Source]
    context: Context
    label: str | None = None
    groups: str | None = None

    def tested(self, model: Model, tally: Tally) -> Observed:
        """Measure the model as it is, block by block. An incomplete row is scored as `classify` scores it."""

        def measured(piece: Piece) -> tuple[BlockFigures, Array, int, MissingCells]:
            usable, unlabelled = labelled(piece.rows)
            rows = piece.rows.take(usable)
            z = model.design(rows).x
            figures = tally.figures_of(model.log_likelihoods_at(z, rows.known_shares), rows)
            return (
                figures,
                _fingerprint(model, rows, z),
                unlabelled,
                piece.reader.missing_cells(piece.block, piece.rows),
            )

        listener = self.context.listener
        all_fingerprints = np.zeros((3, len(model.classes)))
        all_unlabelled = 0
        all_missing = MissingCells()
        for figures, fingerprint, unlabelled, missing in self._map(measured, model, "test"):
            tally.add(figures)
            all_fingerprints += fingerprint
            all_unlabelled += unlabelled
            all_missing.add(missing)
        warn_of_unlabelled(all_unlabelled, listener)
        if all_missing.by_column:
            listener.warn(f"Rows were scored without their missing cells: {all_missing.in_words()}")
        if not tally.rows:
            raise DataError(f"There is no labelled row in {name_of(self.sources)}.")
        return tally.observed("resubstitution" if _are_training_rows(model, all_fingerprints) else "test")

    def cross_validated(self, model: Model, folds: FoldCount, tally: Tally) -> Observed:
        blocks = list(self._map(lambda piece: piece.rows, model, "refit"))
        found = cross_validate(model, blocks, folds, self.groups, name_of(self.sources), self.context)

        def figures_of(part: slice) -> BlockFigures:
            return tally.figures_of(found.log_likelihoods[part], found.rows.take(part))

        for figures in self.context.map(figures_of, list(slices(len(found.rows), len(model.classes), TALLIED_CELLS))):
            tally.add(figures)
        return tally.observed(found.method)

    def scatter(self, model: Model, view: View, drawn: Indices) -> Scatter:
        """Return a sample of the complete rows of the `drawn` classes. Rare classes keep all theirs."""

        def sampled(piece: Piece) -> Sample:
            rows = piece.rows
            is_wanted = ~any_in_row(rows.missing)
            if rows.classes:
                is_wanted &= np.isin(rows.label, drawn)
            else:
                rows = replace(rows, classes=("",), label=np.zeros(len(rows), int))
            return Sample.of(rows.take(is_wanted), DRAWN_ROWS)

        def joined(so_far: Sample, part: Sample) -> Sample:
            return so_far + part.numbered_from(so_far.population.total())

        sample = reduce(joined, self._map(sampled, model, "draw"))
        population = sample.population.total()
        z = view.source.design(sample.rows).x
        if "" in sample.rows.classes:
            return Scatter(view.place(z), None, np.empty(0, int), population)
        label = np.searchsorted(drawn, sample.rows.label)
        return Scatter(view.place(z), label, np.flatnonzero(view.source.decide(z) != label), population)

    def _map[R](self, work: Callable[[Piece], R], model: Model, purpose: Purpose) -> Iterator[R]:
        tables = tables_for(model, self.sources, self.context)
        readers = (reader_for(model, table, purpose, self.label, self.groups) for table in tables)
        return (result for _, result in map_blocks(work, readers, self.context, len(model.classes)))


@dataclass(frozen=True, eq=False)
class CrossValidated:
    rows: Dataset  # those that training would use, numbered among all; a line of a table of counts gives several
    log_likelihoods: Array
    method: str


def cross_validate(
    model: Model, blocks: Sequence[Dataset], folds: FoldCount, groups: str | None, source: str, context: Context
) -> CrossValidated:
    """Score the rows that training would use, each by a model that has not seen it."""
    listener = context.listener
    options = options_of(model)
    options = replace(options, groups=groups or options.groups)
    rows = Dataset.joined(blocks)
    used, unlabelled = labelled(rows)
    warn_of_unlabelled(unlabelled, listener)
    if options.incomplete == "skip" and rows.missing.any():
        skipped = rows.take(used & any_in_row(rows.missing))
        if len(skipped):
            words = skipped_in_words(tallied(rows.classes, np.bincount(skipped.label)), skipped.missing_by_column())
            listener.warn(f"Cross-validation uses the rows that training would. {words}")
        used &= ~any_in_row(rows.missing)
    if not used.any():
        raise DataError(f"There is no labelled row to learn from in {source}.")
    listener.progress("Cross-validating")
    rows = replace(rows, number=np.arange(len(rows))).take(used)
    if len(rows) <= SAMPLE_ROWS and are_counts(rows):
        rows = as_copies(rows)
    warn_of_repeats(rows, options, listener)
    repeats = Repeats.respected_by(options, rows)
    numbered = replace(rows, number=np.arange(len(rows)))
    validation = CrossValidation(model, options, numbered, repeats, context.map, listener)
    if repeats.are_common:
        rows = replace(rows, group=repeats.units(rows.label))
    return CrossValidated(rows, *validation.log_likelihoods(folds))


def _fingerprint(model: Model, rows: Dataset, z: Array) -> Array:
    """Return three sums for each class, over the rows that training would use.

    They are of the weights, of the weights of rows that have the first feature, and of that feature.
    """
    steps = model.training and model.training.steps
    used = np.ones(len(rows), bool) if steps and steps.incomplete == "use" else ~any_in_row(rows.missing)
    known = used & ~np.isnan(z[:, 0])
    terms = used, known, np.where(known, z[:, 0], 0)
    return np.array([np.bincount(rows.label, rows.weights * term, len(model.classes)) for term in terms])


def _are_training_rows(model: Model, fingerprint: Array) -> bool:
    """Whether the rows have the model's own counts, and its means of the first feature."""
    weights, known, sums = fingerprint
    if model.counts is None or not np.allclose(weights, model.counts, rtol=1e-9, atol=0):
        return False
    if model.schema.features[0].score is not None:  # whose means in training were those of held-out rows
        return True
    training = model.training
    gaussians = model.densities.moments()
    means = np.array(training.profile.means, float)[:, 0] if training and training.profile else gaussians.means[:, 0]
    slack = SAMPLED_MEAN_SLACK if training and training.sample_rows else MEAN_SLACK
    tolerance = slack * gaussians.deviations[:, 0] + TIE * abs(means)
    return bool((abs(sums - known * means) <= known * tolerance).all())
