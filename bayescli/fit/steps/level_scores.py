"""Turning a column of many levels into a few numbers.

Level l's score for class k is log P(l | k) / P(l | not k). Each level gets m imaginary rows at the classes' shares π_k.
With c of its n real rows in the class, the score is then log(1 + c/(m·π_k)) − log(1 + (n−c)/(m·(1−π_k))).
"""

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, Mask, members, quotient, sums_by
from bayescli.fit import tuning
from bayescli.model.dataset import MISSING, Dataset


@dataclass(frozen=True, eq=False)
class LevelScores:
    is_listed: Mask  # by level: whether it has enough rows, in a column that tells something
    by_level: Array  # (levels, scores), 0 where a level is not listed
    by_row: Array  # (rows, scores), each from the folds but the row's own, or a fit would learn the label from it

    @classmethod
    def of(cls, rows: Dataset, column: str, fold: Indices) -> LevelScores:
        """Return as many scores as the rows' schema has room for."""
        levels, count = rows.schema.scores[column].shape
        classes = len(rows.classes)
        codes = rows.codes_of(column)
        class_means = quotient(sums_by(rows.label, rows.weights), sums_by(rows.label, None))
        weights = rows.weights / class_means[rows.label]

        def tables(some: Indices) -> tuple[Array, Array]:
            """Return those rows' weights by level and class, and their number by level."""
            cells = codes[some].astype(int) * classes + rows.label[some]
            by_class = sums_by(cells, weights[some], levels * classes).reshape(levels, classes)
            return by_class, sums_by(codes[some], None, levels)

        known = np.flatnonzero(codes >= 0)
        table, sizes = tables(known)
        prior_rows = _prior_rows(table)
        by_class = _log_ratios(table, sizes, prior_rows)
        directions = _leading_directions(by_class, table, count)
        by_row = np.zeros((len(rows), count))
        by_row[codes == MISSING] = np.nan
        gains = np.zeros(len(rows))
        for own in members(fold[known], tuning.SCORE_FOLDS):
            held = known[own]
            own_table, own_sizes = tables(held)
            from_others = _log_ratios(np.maximum(table - own_table, 0), sizes - own_sizes, prior_rows)
            by_row[held] = (from_others @ directions)[codes[held]]
            gains[held] = from_others[codes[held], rows.label[held]] - (from_others @ _shares(table))[codes[held]]
        # Where each level has a set mix of classes, as in a matched study, a row's class is the one that the other
        # folds lack. A fit would learn that, and it does not hold for new rows. So the scores must point the right way.
        if weights @ gains <= tuning.SCORE_Z * np.linalg.norm(weights * gains):
            return cls(np.zeros(levels, bool), np.zeros((levels, count)), 0 * by_row)
        return cls(sizes >= tuning.ROWS_PER_LEVEL, by_class @ directions, by_row)


def _shares(table: Array) -> Array:
    return quotient(table.sum(axis=0), float(table.sum()))


def _log_ratios(table: Array, sizes: Array, prior_rows: float) -> Array:
    """Return (levels, classes)."""
    shares = _shares(table)
    others = np.maximum(table.sum(axis=1, keepdims=True) - table, 0)
    ratios = np.log1p(quotient(table, prior_rows * shares)) - np.log1p(quotient(others, prior_rows * (1 - shares)))
    return np.where((sizes[:, None] >= tuning.ROWS_PER_LEVEL) & (shares > 0) & (shares < 1), ratios, 0)


def _prior_rows(table: Array) -> float:
    """Return m by the method of moments: the levels' shares vary 1/(m+1) as much as those of single rows would."""
    n = table.sum(axis=1)
    shares = _shares(table)
    expected = np.outer(n, shares)
    chi_square = quotient((table - expected) ** 2, expected).sum() / max(int(np.count_nonzero(shares)) - 1, 1)
    by_chance = np.count_nonzero(n) - 1
    if_pure = n.sum() - quotient(float(n @ n), n.sum())  # what is expected if each level had just one class
    likeness = float(quotient(float(chi_square - by_chance), if_pure - by_chance))
    least, most = tuning.SCORE_PRIOR_ROWS
    return max(1 / max(likeness, 1 / (most + 1)) - 1, least)


def _leading_directions(by_class: Array, table: Array, count: int) -> Array:
    """Return (classes, count) combinations that keep most of the scores. Two classes get the second one's score."""
    shares = _shares(table)
    deviations = np.sqrt(shares * (1 - shares))
    scaled = by_class * deviations
    _, vectors = np.linalg.eigh(scaled.T @ (scaled * table.sum(axis=1, keepdims=True)))
    directions = vectors[:, ::-1][:, :count] * deviations[:, None]
    return quotient(np.where(directions[-1] < 0, -directions, directions), abs(directions).sum(axis=0))
