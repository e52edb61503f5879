"""The one way to score rows by models that have not seen them, for `train`, the search and `--cv` alike."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, Mapper, members
from bayescli.errors import SingularError
from bayescli.fit import tuning
from bayescli.fit.repeats import Repeats
from bayescli.fit.sample import lowest_keys
from bayescli.fit.training_set import TrainingSet
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.model.rule import IMPOSSIBLE
from bayescli.names import positions

IN_A_FOLD = "With a fold of the rows left out: "
Learn = Callable[[TrainingSet], Model]


@dataclass(frozen=True, eq=False)
class Fold:
    training: TrainingSet  # without the held-out rows
    scored: Indices  # the positions of the held-out rows that are scored


@dataclass(frozen=True, eq=False)
class Folds:
    """Some rows, and the folds in which they are scored."""

    rows: Dataset
    folds: Iterable[Fold]
    scored: Indices  # the positions of all the scored rows, fold after fold
    units: Indices  # of the scored rows, from 0; the rows of one unit repeat one another
    count: int  # of the folds that the rows were divided into, which may not all be used
    mapper: Mapper

    @classmethod
    def of_a_sample(cls, data: TrainingSet, repeats: Repeats, mapper: Mapper, count: int | None = None) -> Folds:
        """Score only enough rows to choose by, in as few of the folds as that takes."""
        label = data.rows.label
        classes = len(data.rows.classes)
        if count is None:
            is_small = len(label) < tuning.SMALL_TABLE_ROWS
            count = min(tuning.FOLDS_OF_A_SMALL_TABLE, len(label)) if is_small else tuning.FOLDS
        fold = repeats.folds(label, count)
        sizes = np.bincount(label, minlength=classes)
        rarest = max(int(sizes.min()), 1)
        wanted = _rows_to_score(data)
        share = max(wanted / len(label), tuning.SCORED_ROWS_OF_THE_RAREST / rarest)
        is_used = fold < math.ceil(count * share)
        # A row cannot be scored if its fold holds the whole of its class.
        cell = fold * classes + label
        candidates = np.flatnonzero(is_used & (np.bincount(cell)[cell] < sizes[label]))
        scored = candidates[lowest_keys(label[candidates], classes, wanted)]
        scored = scored[:: len(scored) * classes // tuning.SCORES_PER_CANDIDATE + 1]
        scored = scored[np.argsort(fold[scored], kind="stable")]
        folds = [
            Fold(data.without(np.flatnonzero(fold == i)), scored[fold[scored] == i]) for i in np.unique(fold[scored])
        ]
        is_worth_threads = len(label) * len(data.rows.schema.features) > tuning.CELLS_WORTH_THREADS
        _, units = np.unique(repeats.units(label)[scored], return_inverse=True)
        return cls(data.rows, folds, scored, units, count, mapper if is_worth_threads else map)

    @classmethod
    def of_every_row(cls, data: TrainingSet, rows: Dataset, fold: Indices, mapper: Mapper) -> Folds:
        """Score all the rows, in one pass over the folds. The training set's `number`s are its places among them."""
        count = int(fold.max()) + 1
        scored = members(fold, count)
        held = members(fold[data.rows.number], count)
        # Each fold is let go once it is scored, with all that was worked out from it.
        folds = (Fold(data.without(held[i]), scored[i]) for i in range(count) if len(scored[i]))
        return cls(rows, folds, np.concatenate(scored), np.arange(len(fold)), count, mapper)

    @property
    def method(self) -> str:
        return f"{self.count}-fold"

    def map[R](self, work: Callable[[Fold], R]) -> Iterator[R]:
        return self.mapper(work, self.folds)


def _rows_to_score(data: TrainingSet) -> int:
    """Where one class has nearly all the rows, the candidates differ only on the few that look like another."""
    if not data.options.is_auto:
        return tuning.SCORED_ROWS
    if np.ptp(data.rows.weights) > 0:  # unequal weights make the rows count for fewer
        return tuning.MOST_SCORED_ROWS
    minority = 1 - float(data.counts.max() / data.counts.sum())
    needed = tuning.SCORED_MINORITY_ROWS / max(minority, tuning.SCORED_MINORITY_ROWS / tuning.MOST_SCORED_ROWS)
    return max(tuning.SCORED_ROWS, round(needed))


def held_out(learn: Learn, folds: Folds) -> Array:
    """Return (scored rows, classes) log likelihoods, each from the model that its fold learns."""
    classes = folds.rows.classes

    def log_likelihoods(fold: Fold) -> Array:
        model = learn(fold.training)
        log_f = model.log_likelihoods(folds.rows.take(fold.scored))
        if model.classes == classes:
            return log_f
        of_all_classes = np.full((len(log_f), len(classes)), IMPOSSIBLE, order="F")
        of_all_classes[:, positions(model.classes, classes)] = log_f
        return of_all_classes

    try:
        return np.concatenate(list(folds.map(log_likelihoods)))
    except SingularError as error:
        raise SingularError(IN_A_FOLD + error.fact.removeprefix(IN_A_FOLD), error.remedy) from None
