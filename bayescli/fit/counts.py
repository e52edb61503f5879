"""Tables of counts, whose lines stand for many independent rows. Any other weighted line is one subject."""

from dataclasses import replace

import numpy as np

from bayescli.arrays import Indices, distinct_rows
from bayescli.fit import tuning
from bayescli.model.dataset import Dataset


def are_counts(lines: Dataset) -> bool:
    """Whether the weights are whole, and equal rows seem to have been merged, as chance would repeat more lines."""
    if lines.weight is None or (lines.weight % 1).any() or not (lines.weight > 1).any() or len(lines) < 2:
        return False
    cells = lines.cells
    twins_by_chance = len(lines) - 1.0
    for column in cells.T:
        twins_by_chance *= _twins(np.unique(column, return_counts=True)[1]) / (len(lines) - 1)
        if twins_by_chance < tuning.TWINS_IN_A_TABLE_OF_COUNTS:
            return False
    return _twins(np.bincount(distinct_rows(cells)[1])) < tuning.UNMERGED_TWINS * twins_by_chance


def _twins(sizes: Indices) -> float:
    """Return how many other lines are of a line's kind on average, given the size of each kind."""
    return float(sizes @ (sizes - 1) / sizes.sum())


def as_copies(lines: Dataset) -> Dataset:
    """Divide each line into copies, which keep its number. If they would be too many, each counts for several."""
    weights = lines.weights
    copies = np.ceil(weights * min(1, tuning.SAMPLE_ROWS / float(weights.sum()))).astype(int)
    line = np.random.default_rng(tuning.SEED).permutation(np.arange(len(lines)).repeat(copies))
    return replace(lines.take(line), weight=(weights / copies)[line])
