"""The variance that rounding hides: a value that is recorded to a step h stands for an interval of that length."""

import numpy as np

from bayescli.arrays import Array, slices
from bayescli.model.dataset import Design

SORTED_CELLS = 1 << 18  # at a time, which keeps the working arrays in the cache


def rounding_variances(design: Design) -> Array:
    """Return h²/12 for each feature, which is the variance of a uniform error. For an indicator or a flag, h is 1."""
    steps = np.array([float(feature.is_binary) for feature in design.features])
    others = np.flatnonzero(steps == 0)
    for part in slices(len(others), len(design.x), SORTED_CELLS):
        steps[others[part]] = _steps(design.x.T[others[part]])
    return steps**2 / 12


def _steps(columns: Array) -> Array:
    """Return for each column the median distance from a cell to the nearest other value, or 0 if there is none."""
    ordered = np.sort(columns, axis=1)
    is_new = np.diff(ordered, axis=1) > 0
    ends = np.full((len(ordered), 1), np.inf)
    below = np.maximum.accumulate(np.hstack([-ends, np.where(is_new, ordered[:, :-1], -np.inf)]), axis=1)
    above = np.minimum.accumulate(np.hstack([np.where(is_new, ordered[:, 1:], np.inf), ends])[:, ::-1], axis=1)[:, ::-1]
    distances = np.sort(np.minimum(ordered - below, above - ordered), axis=1)  # those of missing cells come last
    known = np.count_nonzero(~np.isnan(ordered), axis=1)
    medians = distances[np.arange(len(distances)), np.maximum(known - 1, 0) // 2]
    return np.asarray(np.where(np.isfinite(medians), medians, 0))
