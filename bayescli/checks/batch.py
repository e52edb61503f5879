"""What `classify` notices about a batch: missing cells, drift and undecided rows, and the gates on them."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from bayescli.errors import GateError, Listener
from bayescli.fit.sample import ThinnedRows
from bayescli.measure.drift import NOTABLE_SHIFT, Shift, shifts
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.model.prediction import Predictions
from bayescli.names import counted, itemised, listed
from bayescli.options import ClassifyOptions

GATED_ROWS = 1000  # fewer rows may lack a feature by chance
MISSING_LIMIT = 0.5  # the share of a column that may be missing, by default
OFTEN_MISSING = 0.25  # a column that lacked more than this share in training gets a higher limit
WATCHED_CELLS = 400_000  # in the sample for drift, which keeps the check a small part of a run
WATCHED_ROWS = (800, 10_000)  # the least that show a shift of a wide table, and the most that are of use
KEPT_UNSEEN_LEVELS = 10
NAMED_UNSEEN_LEVELS = 3
NAMED_SHIFTS = 5


@dataclass
class MissingCells:
    """The cells that rows were scored without."""

    rows: int = 0
    by_column: Counter[str] = field(default_factory=Counter)
    unseen: Counter[tuple[str, str]] = field(default_factory=Counter)  # a few examples, by column and level

    def add(self, other: MissingCells) -> None:
        self.rows += other.rows
        self.by_column += other.by_column
        if len(self.unseen) < KEPT_UNSEEN_LEVELS:
            self.unseen += other.unseen

    def in_words(self, by_column: Counter[str] | None = None) -> str:
        words = f"{itemised(by_column or self.by_column)}."
        if self.unseen:
            commonest = self.unseen.most_common(NAMED_UNSEEN_LEVELS)
            examples = ", ".join(f"'{level}' in '{column}'" for (column, level), _ in commonest)
            words += f" Categories unseen in training count as missing: {examples}."
        return words


class BatchWatch:
    """Watches the scored rows of one input, or of all together."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._missing = MissingCells()
        self._undecided = 0
        self._sample = ThinnedRows(int(np.clip(WATCHED_CELLS // len(model.features), *WATCHED_ROWS)))

    def add(self, rows: Dataset, missing: MissingCells, predictions: Predictions) -> None:
        self._missing.add(missing)
        self._sample.add(rows.aligned(self._model.schema))
        self._undecided += int(np.count_nonzero(predictions.decisions == len(self._model.classes)))

    def check(self, options: ClassifyOptions, source: str, listener: Listener) -> None:
        self._check_missing(options.max_missing, source, listener)
        self._check_drift(options.max_shift, source, listener)
        self._check_undecided(options.max_undecided, source, listener)

    def _check_missing(self, most: float | None, source: str, listener: Listener) -> None:
        missing = self._missing
        limits = {name: self._default_limit(name) if most is None else most for name in missing.by_column}
        over = Counter({name: n for name, n in missing.by_column.items() if n > limits[name] * missing.rows})
        if over and missing.rows >= GATED_ROWS:
            fact = f"Too many cells are missing in the {missing.rows:,} rows of {source}: {missing.in_words(over)}"
            raise GateError(fact, "Mend the input, or raise `max_missing`.")
        if missing.by_column:
            listener.warn(f"In {source}, rows were scored without their missing cells: {missing.in_words()}")

    def _default_limit(self, column: str) -> float:
        """A column that was often empty in training may lose the same share of the cells that it had then."""
        profile = self._model.training and self._model.training.profile
        usual = profile.missing_shares.get(column, 0) if profile else 0
        return usual + MISSING_LIMIT * (1 - usual) if usual > OFTEN_MISSING else MISSING_LIMIT

    def _check_drift(self, most: float | None, source: str, listener: Listener) -> None:
        found = shifts(self._model, self._sample.rows)
        if over := [shift for shift in found if most is not None and shift.size > most]:
            raise GateError(_drift_in_words(over, source), "Mend the input, train again, or raise `max_shift`.")
        if notable := [shift for shift in found if shift.size > NOTABLE_SHIFT]:
            remedy = "Check its unit and its source. `max_shift` makes this fail."
            listener.warn(_drift_in_words(notable, source), remedy)

    def _check_undecided(self, most: float | None, source: str, listener: Listener) -> None:
        if not self._undecided:
            return
        fact = f"Left {self._undecided:,} of the {counted(self._missing.rows, 'row')} of {source} undecided."
        if most is not None and self._undecided > most * self._missing.rows:
            raise GateError(fact, "That fails `max_undecided`.")
        listener.warn(fact)


def _drift_in_words(found: list[Shift], source: str) -> str:
    parts = list(map(_shift_in_words, found[:NAMED_SHIFTS]))
    if others := [shift.feature.column for shift in found[NAMED_SHIFTS:]]:
        parts.append(f"also {listed(others)}")
    return f"The rows of {source} are unlike the training rows: {'; '.join(parts)}."


def _shift_in_words(shift: Shift) -> str:
    column, level, is_flag, score = shift.feature
    if is_flag:
        expected = f"the other columns suggest {shift.expected:.0%}"
        return f"'{column}' is missing in {shift.mean:.0%} of the rows, where {expected}"
    if level is not None:
        return f"'{column}' is '{level}' in {shift.mean:.1%} of the rows, against {shift.expected:.1%} in training"
    if score is not None:
        return f"'{column}' has other values than it mostly had in training, or they are spelt otherwise"
    means = f"its mean is {_rounded(shift.mean)}, against {_rounded(shift.expected)} in training"
    return f"'{column}' has shifted by {_rounded(shift.size, 2)} standard deviations in mean or spread ({means})"


def _rounded(value: float, digits: int = 4) -> str:
    """Write a number with that many digits, or in full where it would otherwise get an exponent."""
    return f"{value:,.0f}" if 10 ** (digits - 1) <= abs(value) < 1e15 else f"{value:.{digits}g}"
