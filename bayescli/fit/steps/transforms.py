"""Choosing a transform for each feature."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import Array, Indices, Mask, slices
from bayescli.fit.sample import keys_of
from bayescli.model.dataset import Design
from bayescli.model.transforms import Asinh
from bayescli.names import Names

JUDGED_ROWS = 2000
SCALES = np.array([2, 0.6, 0.2, 0.05, 0.01, 0.001])  # in standard deviations
LEAST_GAIN = 3  # in log likelihood


def choose_transforms(design: Design, fixed: Names) -> dict[str, Asinh]:
    """For each numeric column, the asinh that most raises the within-class likelihood, if one clearly does."""
    columns = np.flatnonzero([f.is_numeric and f.column not in fixed for f in design.features])
    rows = _judged_rows(design, columns)
    x, label = design.x[np.ix_(rows, columns)].T, design.label[rows]
    transforms = {}
    for part in slices(len(columns), len(rows) * 3 * len(SCALES), cells=1 << 18):
        for j, centre, scale in zip(columns[part], *_best(x[part], label), strict=True):
            if scale > 0:
                transforms[design.features[j].column] = Asinh(centre=float(centre), scale=float(scale))
    return transforms


def _judged_rows(design: Design, columns: Indices) -> Indices:
    """An even draw and each column's extremes, since a few wild cells can ruin a fit; in order of class."""
    rows = np.arange(len(design.x))
    if len(rows) > JUDGED_ROWS:
        x = design.x[:, columns]
        lowest, highest = ((x == extreme.reduce(x)).argmax(axis=0) for extreme in (np.fmin, np.fmax))
        rows = np.unique(np.r_[np.argsort(keys_of(rows))[:JUDGED_ROWS], lowest, highest])
    return rows[np.argsort(design.label[rows], kind="stable")]


@np.errstate(invalid="ignore", divide="ignore")
def _best(x: Array, label: Indices) -> tuple[Array, Array]:
    """The centre and scale for each column, a row of x; the scale is 0 where none pays."""
    known, every = ~np.isnan(x), np.arange(len(x))
    n, ordered = known.sum(axis=1), np.sort(x, axis=1)
    centres = ordered[every[:, None], np.column_stack([0 * n, n // 2, np.maximum(n - 1, 0)])]
    offsets = np.where(known[:, None], x[:, None] - centres[:, :, None], 0)  # (columns, centres, rows)
    deviation = np.sqrt((offsets[:, 1] ** 2).sum(axis=1) / n - (offsets[:, 1].sum(axis=1) / n) ** 2)
    # The search needs few digits, and single precision is several times as fast.
    offsets = (offsets / deviation[:, None, None]).astype(np.float32)

    # No finer than the nearest twentieth of the other values, or ties would earn an unbounded likelihood.
    distances = np.sort(abs(offsets), axis=2)
    at_centre = np.count_nonzero(distances == 0, axis=2)
    twentieth = np.minimum(at_centre + (x.shape[1] - at_centre) // 20, x.shape[1] - 1)
    scales = np.maximum(SCALES.astype(np.float32), np.take_along_axis(distances, twentieth[:, :, None], 2))

    u = offsets[:, :, None] / scales[..., None]
    stretch = np.sqrt(1 + u * u)
    z = np.copysign(np.log(abs(u) + stretch), u)
    log_jacobian = -np.log(stretch).sum(axis=3) - n[:, None, None] * np.log(scales)
    plain = _log_likelihood(offsets[:, 1], known, label)
    gains = _log_likelihood(z, known[:, None, None], label) + log_jacobian - plain[:, None, None]

    gains = np.nan_to_num(gains.reshape(len(x), -1), nan=0, posinf=0)
    best = gains.argmax(axis=1)
    pays = (gains[every, best] > LEAST_GAIN) & (np.count_nonzero(np.diff(ordered, axis=1) > 0, axis=1) >= 4)
    # A round multiple of the deviation, so that single precision leaves no trace in the model.
    multiples = 2.0 ** (np.round(8 * np.log2(scales.reshape(len(x), -1)[every, best].astype(float))) / 8)
    return centres[every, best // len(SCALES)], np.where(pays, multiples * deviation, 0)


def _log_likelihood(z: Array, known: Mask, label: Indices) -> Array:
    """Of the last axis, which is 0 where unknown, under a mean for each class and one variance."""
    starts = np.flatnonzero(np.diff(label, prepend=-1))
    sums, sizes = np.add.reduceat(z, starts, axis=-1, dtype=float), np.add.reduceat(known, starts, axis=-1, dtype=float)
    scatter = np.einsum("...n,...n->...", z, z).astype(float) - (sums**2 / np.maximum(sizes, 1)).sum(axis=-1)
    n = sizes.sum(axis=-1)
    return np.asarray(-n / 2 * np.log(scatter / n))
