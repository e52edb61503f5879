"""What a fit learns from."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from bayescli.arrays import Array, Indices, any_in_row, quotient, sums_by
from bayescli.fit import tuning
from bayescli.fit.moments import Form, Moments
from bayescli.fit.repeats import Repeats
from bayescli.fit.steps.level_scores import LevelScores
from bayescli.fit.summary import Summary, in_moments
from bayescli.memo import remembered
from bayescli.model.covariance import variances_of
from bayescli.model.dataset import Dataset, Design
from bayescli.model.schema import Schema
from bayescli.model.transforms import Log, Transform, Transforms
from bayescli.names import Names
from bayescli.options import FitOptions

ChosenTransforms = frozenset[tuple[str, Transform]]  # by column, in a form that can be a key


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """The rows of the input or a sample of them, and what is known of the whole input.

    A fit sees only `design` and `exact_moments`. In the training set of a fold, both lack the held-out rows.
    """

    rows: Dataset
    counts: Array  # each class's weight in the whole input
    sizes: Indices  # each class's rows in the whole input
    options: FitOptions
    moments: Moments | None = None  # of the whole input under the transforms; None unless every row is in them
    chosen_transforms: ChosenTransforms = frozenset()
    held_out: tuple[TrainingSet, Indices] | None = None  # the set that this is a fold of, and the rows that it lacks

    @classmethod
    def of(cls, summary: Summary, options: FitOptions) -> TrainingSet:
        """Return what `train` learns from. Every fold of `--cv` that makes its own choices starts here too."""
        if options.is_auto:
            counted = summary.counted_levels
            summary = summary.scoring(tuple(c for c in counted if len(counted[c]) > tuning.MOST_INDICATED_LEVELS))
        if summary.sample.is_whole:
            data = cls.of_all(_complete(summary.rows) if options.incomplete == "skip" else summary.rows, options)
        elif options.incomplete == "skip":
            data = _complete_rows_of(summary, options)
        else:
            data = _all_rows_of(summary, options)
        if summary.roles.scored:
            return replace(data, rows=_with_room_for_scores(data.rows), moments=None)
        return replace(data, moments=None) if options.is_auto and data._has_unsampled_outliers() else data

    @classmethod
    def of_all(cls, rows: Dataset, options: FitOptions) -> TrainingSet:
        """Return the set that has every one of these rows."""
        classes = len(rows.classes)
        return cls(
            rows, sums_by(rows.label, rows.weights, classes), np.bincount(rows.label, minlength=classes), options
        )

    def without(self, rows: Indices) -> TrainingSet:
        """Return the training set of a fold. No row is copied until a fit needs it."""
        return replace(self, held_out=(self, rows))

    def under(self, transforms: ChosenTransforms) -> TrainingSet:
        """Return the same rows with more transforms, under which the input's moments are not known."""
        return self._transformed(transforms) if transforms else self

    @remembered
    def _transformed(self, transforms: ChosenTransforms) -> TrainingSet:
        if self.held_out:
            whole, rows = self.held_out
            return whole.under(transforms).without(rows)
        return replace(self, moments=None, chosen_transforms=transforms)

    def flagging(self, columns: Names) -> TrainingSet:
        """Add the feature missing(column) for each of those columns."""
        if not columns:
            return self
        return replace(self, rows=self.rows.aligned(replace(self.rows.schema, flagged=columns)), moments=None)

    def in_class_order(self) -> TrainingSet:
        """Sort the rows, so that it does not matter how the classes are interleaved, or divided among files."""
        return replace(self, rows=self.rows.take(np.argsort(self.rows.label, kind="stable")))

    @property
    def is_whole(self) -> bool:
        return len(self.rows) == int(self.sizes.sum())

    @property
    def transforms(self) -> Transforms:
        return dict.fromkeys(self.options.log, Log()) | dict(self.chosen_transforms)

    @property
    def weights(self) -> Array | None:
        """The weights with which the sample stands for the whole input."""
        if self.is_whole:
            return self.rows.weight
        sampled = sums_by(self.rows.label, self.rows.weights, len(self.counts))
        return self.rows.weights * quotient(self.counts, sampled)[self.rows.label]

    @property
    def kept(self) -> Indices:
        """The positions of the rows that are not held out."""
        every = np.arange(len(self.rows))
        return np.delete(every, self.held_out[1]) if self.held_out else every

    @property
    @remembered
    def present(self) -> Indices:
        """The classes that have a row to learn from."""
        if self.held_out is None:
            return np.arange(len(self.counts))
        whole, rows = self.held_out
        return np.flatnonzero(whole._sampled_sizes() > np.bincount(self.rows.label[rows], minlength=len(self.counts)))

    @property
    @remembered
    def design(self) -> Design:
        """The rows to learn from, weighted to stand for the whole input, and with only the classes that they have."""
        if self.held_out is None:
            design = replace(self.rows.design(self.transforms), weight=self.weights)
        else:
            design = self.held_out[0].design.take(self.kept)
        for column, scores in self._level_scores().items():
            design.x[:, self.rows.schema.score_features(column)] = scores.by_row
        if len(self.present) == len(design.classes):
            return design
        classes = tuple(design.classes[k] for k in self.present)
        return replace(design, classes=classes, label=np.searchsorted(self.present, design.label))

    @property
    def schema(self) -> Schema:
        """That of the model, with the level scores that these rows give."""
        schema = self.rows.schema
        found = self._level_scores()
        listed = {column: tuple(compress(schema.categories[column], own.is_listed)) for column, own in found.items()}
        scores = {column: own.by_level[own.is_listed] for column, own in found.items()}
        return replace(schema, categories={**schema.categories, **listed}, scores=scores) if found else schema

    def rescore(self, x: Array, held_out: Indices) -> None:
        """Give the features of some held-out rows the level scores of this fold, with 0 for a missing cell."""
        for column, scores in self._level_scores().items():
            codes = self.rows.codes_of(column)[held_out]
            x[:, self.rows.schema.score_features(column)] = np.where(codes[:, None] < 0, 0, scores.by_level[codes])

    @remembered
    def _level_scores(self) -> dict[str, LevelScores]:
        if not self.rows.schema.scores:
            return {}
        rows = self.rows.take(self.kept)
        fold = _score_folds(self.held_out[0] if self.held_out else self)[self.kept]
        return {column: LevelScores.of(rows, column, fold) for column in rows.schema.scores}

    @property
    @remembered
    def exact_moments(self) -> Moments | None:
        """The moments of the whole input less any held-out rows, if they are known."""
        if self.moments is None or self.held_out is None:
            return self.moments
        whole, rows = self.held_out
        return self.moments.minus(whole.in_exact_moments(rows)) if len(self.present) == len(self.counts) else None

    def in_exact_moments(self, rows: Indices) -> Design:
        """Return some rows with their own weights, which are those that they have in the exact moments."""
        return replace(self.design, weight=self.rows.weight).take(rows)

    def has_exact_moments(self, form: Form) -> bool:
        return self.exact_moments is not None and self.exact_moments.serves(form)

    @remembered
    def _sampled_sizes(self) -> Indices:
        return np.bincount(self.rows.label, minlength=len(self.counts))

    def _has_unsampled_outliers(self) -> bool:
        """Whether the input has outliers that spoil its moments, and for which no transform could be chosen."""
        if self.moments is None or not len(self.rows):
            return False
        numeric = np.flatnonzero([name not in self.options.log for name in self.rows.schema.numeric])
        offsets = self.rows.values[:, numeric] - self.moments.mean[np.ix_(self.rows.label, numeric)]
        sampled_scatter = np.asarray(self.weights) @ offsets**2
        allowed = tuning.OUTLIER_VARIANCE_RATIO + tuning.OUTLIER_VARIANCE_NOISE / np.sqrt(len(offsets))
        return bool((variances_of(self.moments.pooled)[numeric] > allowed * sampled_scatter).any())


@remembered
def _score_folds(data: TrainingSet) -> Indices:
    return Repeats.found(data.options, data.rows).folds(data.rows.label, tuning.SCORE_FOLDS)


def _with_room_for_scores(rows: Dataset) -> Dataset:
    count = min(len(rows.classes) - 1, max(tuning.MOST_SCORES // len(rows.schema.scores), tuning.FEW_SCORES))
    zeros = {column: np.zeros((len(table), count)) for column, table in rows.schema.scores.items()}
    return replace(rows, schema=replace(rows.schema, scores=zeros))


def _complete(rows: Dataset) -> Dataset:
    return rows.take(~any_in_row(rows.missing))


def _all_rows_of(summary: Summary, options: FitOptions) -> TrainingSet:
    moments = summary.aligned_moments()
    counts = np.array([summary.census.weight[name] for name in summary.classes], float)
    sizes = np.array([summary.sample.population[name] for name in summary.classes])
    is_exact = moments.total_rows == sizes.sum() and not summary.lacks_text_cells
    return TrainingSet(summary.rows, counts, sizes, options, moments if is_exact else None)


def _complete_rows_of(summary: Summary, options: FitOptions) -> TrainingSet:
    moments = summary.aligned_moments()
    rows = _complete(summary.rows)
    if not summary.lacks_text_cells:
        return TrainingSet(rows, moments.weight, moments.rows, options, moments)
    # The moments count rows with missing text cells, so the sample has to tell how many of those there are.
    counted_label = summary.rows.label[in_moments(summary.rows, summary.roles)]
    share = quotient(sums_by(rows.label, None, len(rows.classes)), sums_by(counted_label, None, len(rows.classes)))
    return TrainingSet(rows, share * moments.weight, (share * moments.rows).round().astype(int), options)
