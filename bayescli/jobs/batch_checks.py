"""What `classify` notices about a batch: missing cells, drift and undecided rows, and the gates on them."""

from __future__ import annotations

from collections import Counter

import numpy as np

from bayescli.errors import GateError, Listener
from bayescli.jobs.data.model_reader import MissingCells
from bayescli.jobs.data.thinning import ThinnedRows
from bayescli.measure.drift import NOTABLE_SHIFT, Shift, shifts
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.model.prediction import Predictions
from bayescli.names import counted, listed
from bayescli.options import ClassifyOptions

GATED_ROWS = 1000  # fewer rows may lack a feature by chance
WATCHED_CELLS, LEAST_WATCHED_ROWS, MOST_WATCHED_ROWS = 400_000, 800, 10_000
NAMED_SHIFTS = 5


class BatchWatch:
    """Over one input, or over all together."""

    def __init__(self, model: Model) -> None:
        self._model, self._missing, self._undecided = model, MissingCells(), 0
        size = np.clip(WATCHED_CELLS // len(model.features), LEAST_WATCHED_ROWS, MOST_WATCHED_ROWS)
        self._sample = ThinnedRows(int(size))

    def add(self, rows: Dataset, missing: MissingCells, predictions: Predictions) -> None:
        self._missing.add(missing)
        self._sample.add(rows)
        self._undecided += int(np.count_nonzero(predictions.decisions == len(self._model.classes)))

    def check(self, gates: ClassifyOptions, source: str, listener: Listener) -> None:
        self._check_missing(gates.max_missing, source, listener)
        self._check_drift(gates.max_shift, source, listener)
        self._check_undecided(gates.max_undecided, source, listener)

    def _check_missing(self, most: float | None, source: str, listener: Listener) -> None:
        missing = self._missing
        limits = {name: self._default_limit(name) if most is None else most for name in missing.by_column}
        blank = Counter({name: n for name, n in missing.by_column.items() if n > limits[name] * missing.rows})
        if blank and missing.rows >= GATED_ROWS:
            fact = f"Too many cells are missing in the {missing.rows:,} rows of {source}: {missing.in_words(blank)}"
            raise GateError(fact, "Mend the input, or raise `max_missing`.")
        if missing.by_column:
            listener.warn(f"In {source}, rows were scored without their missing cells: {missing.in_words()}")

    def _default_limit(self, column: str) -> float:
        """A half, or more for a column that training saw to be often empty."""
        profile = self._model.training and self._model.training.profile
        usual = profile.missing_shares.get(column, 0) if profile else 0
        return (1 + usual) / 2 if usual > 0.25 else 0.5

    def _check_drift(self, most: float | None, source: str, listener: Listener) -> None:
        found = shifts(self._model, self._sample.rows)
        if over := [shift for shift in found if most is not None and shift.size > most]:
            raise GateError(_drift_in_words(over, source), "Mend the input, train again, or raise `max_shift`.")
        if notable := [shift for shift in found if shift.size > NOTABLE_SHIFT]:
            listener.warn(
                _drift_in_words(notable, source), "Check its unit and its source. `max_shift` makes this fail."
            )

    def _check_undecided(self, most: float | None, source: str, listener: Listener) -> None:
        if not self._undecided:
            return
        fact = f"Left {self._undecided:,} of the {counted(self._missing.rows, 'row')} of {source} undecided."
        if most is not None and self._undecided > most * self._missing.rows:
            raise GateError(fact, "That fails `max_undecided`.")
        listener.warn(fact)


def _plain(value: float, digits: int = 4) -> str:
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"


def _drift_in_words(found: list[Shift], source: str) -> str:
    def in_words(shift: Shift) -> str:
        column, level, is_flag = shift.feature
        if is_flag:
            expected = f"the other columns suggest {shift.expected:.0%}"
            return f"'{column}' is missing in {shift.mean:.0%} of the rows, where {expected}"
        if level is not None:
            return f"'{column}' is '{level}' in {shift.mean:.1%} of the rows, against {shift.expected:.1%} in training"
        means = f"its mean is {_plain(shift.mean)}, against {_plain(shift.expected)} in training"
        return f"'{column}' has shifted by {_plain(shift.size, 2)} standard deviations in mean or spread ({means})"

    others = [shift.feature.column for shift in found[NAMED_SHIFTS:]]
    rest = f"; also {listed(others)}" if others else ""
    return f"The rows of {source} are unlike the training rows: {'; '.join(map(in_words, found[:NAMED_SHIFTS]))}{rest}."
