"""Folds of a training set, on which any recipe can be scored."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, Mapper, Mask, R, members, quotient
from bayescli.fit.moments import Form, Moments
from bayescli.fit.recipe import Learner, Recipe, among_all_classes, with_present_classes
from bayescli.fit.sample import lowest_keys
from bayescli.fit.search.folds import Repeats
from bayescli.fit.search.grid import grid_log_likelihoods
from bayescli.fit.settings import SCORED_ROWS, named_blend
from bayescli.fit.steps.incomplete import complete
from bayescli.fit.training_set import TrainingSet
from bayescli.model.transforms import Log, Transforms
from bayescli.options import FitOptions

ROWS_OF_THE_RAREST = 100  # that should be scored, if it has them
MOST_SCORES = 500_000  # rows times classes, for each candidate
WORTH_THREADS = 30_000  # cells


class Transformed:
    """A training set under some transforms."""

    def __init__(self, data: TrainingSet, options: FitOptions, transforms: Transforms) -> None:
        self.data, self.options, self.transforms = data, options, transforms
        rows = data.rows
        self.design = replace(rows.design(transforms), weight=data.weights)
        only_logs = all(isinstance(transform, Log) for transform in transforms.values())
        self.exact = data.moments if only_logs else None
        self._folds: dict[int, Fold] = {}

    @cached_property
    def learner(self) -> Learner:
        """From all the rows."""
        blend = None if self.options.select else named_blend(self.options)
        tolerance, steps = (1e-8, 2000) if blend else (0.02, 30)  # a named estimate must be the exact one
        return Learner(complete(self.design, blend, tolerance, steps), self.exact)

    @cached_property
    def filled(self) -> Array:
        """With each hole filled without regard to the row's class, which a held-out row must not give away."""
        unlabelled = replace(self.design, classes=("",), label=np.zeros(len(self.design.x), int))
        return complete(unlabelled, None, tolerance=0.05, steps=8).design.x

    def fold(self, split: Split) -> Fold:
        if split.number not in self._folds:
            design, present = with_present_classes(self.design.take(~split.held))
            blend = None if self.options.select else named_blend(self.options)
            start = None if not self.data.rows.missing.any() or blend else self.filled[~split.held]
            tolerance, steps = (1e-3, 50) if blend else (0.05, 3)
            rows = complete(design, blend, tolerance, steps, start)
            self._folds[split.number] = Fold(self, Learner(rows, self._exact_without(split)), present, split.scored)
        return self._folds[split.number]

    def _exact_without(self, split: Split) -> Moments | None:
        if self.exact is None or self.data.is_whole:
            return None
        return self.exact.minus(replace(self.design, weight=self.data.rows.weight).take(split.held))


@dataclass(frozen=True, eq=False)
class Split:
    number: int
    held: Mask
    scored: Indices  # those of the held rows that are scored


@dataclass(frozen=True, eq=False)
class Fold:
    source: Transformed
    learner: Learner
    present: Indices  # the classes that it learns
    scored: Indices

    def log_likelihoods(self, recipe: Recipe) -> Array:
        """(rows, classes), just as the finished model would score them."""
        z = self.source.design.x[self.scored][:, self.learner.features(recipe)]
        log_f = self.learner.densities(recipe).log_likelihoods(z)
        return among_all_classes(log_f, self.present, len(self.source.design.classes))

    def own_distances(self, recipe: Recipe) -> Array:
        """Each row's squared distance from its class, for each numeric feature that it has; NaN if it has none."""
        design, features = (
            self.source.design,
            np.arange(len(self.source.design.features))[self.learner.features(recipe)],
        )
        numeric = np.flatnonzero([design.features[j].is_numeric for j in features])
        distances = np.full(len(self.scored), np.nan)
        if len(numeric):
            densities, z = self.learner.densities(recipe), design.x[np.ix_(self.scored, features[numeric])]
            densities = densities if len(numeric) == len(features) else densities.marginal(numeric)
            own_class = np.searchsorted(self.present, design.label[self.scored])
            for k, own in enumerate(members(own_class, len(self.present))):
                distances[own] = densities.among([k]).distances2(z[own])[:, 0]
            distances = quotient(distances, np.count_nonzero(~np.isnan(z), axis=1), otherwise=np.nan)
        return distances

    def grid(self, recipe: Recipe, shrinkages: Sequence[float], form: Form) -> Array:
        """(shrinkages, classes, rows), quickly and roughly."""
        x = self.source.filled[self.scored][:, self.learner.features(recipe)]
        log_f = grid_log_likelihoods(self.learner.components(recipe, form), recipe.blend, shrinkages, x)
        widened = np.full((len(log_f), len(self.source.design.classes), len(x)), -1e30, np.float32)
        widened[:, self.present] = log_f
        return widened


class Validation:
    """Ten folds under 500 rows, else five. Of a large sample, only enough folds to score 2,000 rows are used."""

    def __init__(self, data: TrainingSet, repeats: Repeats, mapper: Mapper, count: int | None = None) -> None:
        label, classes = data.rows.label, len(data.rows.classes)
        self.count = count or (min(10, len(label)) if len(label) < 500 else 5)
        self.mapper = mapper if len(label) * len(data.rows.schema.features) > WORTH_THREADS else map
        fold, sizes = repeats.folds(label, self.count), np.bincount(label, minlength=classes)
        share = max(SCORED_ROWS / len(label), ROWS_OF_THE_RAREST / max(sizes.min(), 1))
        used = fold < math.ceil(self.count * share)
        # A row cannot be scored if its fold holds the whole of its class.
        in_own_fold = np.bincount(fold * classes + label)[fold * classes + label]
        candidates = np.flatnonzero(used & (in_own_fold < sizes[label]))
        scored = candidates[lowest_keys(label[candidates], classes, SCORED_ROWS)]
        scored = scored[:: len(scored) * classes // MOST_SCORES + 1]
        self.splits = [Split(int(i), fold == i, scored[fold[scored] == i]) for i in np.unique(fold[scored])]
        self.scored: Indices = np.concatenate([np.empty(0, int), *(split.scored for split in self.splits)])

    def each_fold(self, source: Transformed, work: Callable[[Fold], R]) -> list[R]:
        return list(self.mapper(lambda split: work(source.fold(split)), self.splits))
