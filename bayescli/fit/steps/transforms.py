"""Choosing a transform for each feature."""

from collections.abc import Container

import numpy as np

from bayescli.arrays import Array, Indices, Mask, slices
from bayescli.fit import tuning
from bayescli.fit.sample import keys_of
from bayescli.model.dataset import Design
from bayescli.model.transforms import Asinh

CENTRES = 3  # the least value, the median and the greatest
LEAST_UNIT = 1e-12  # of the scales, in deviations; the squares of the scaled offsets still fit in single precision
STEPS_PER_OCTAVE = 8  # a scale is rounded to these, so that single precision leaves no trace in the model


def choose_transforms(design: Design, fixed: Container[str]) -> dict[str, Asinh]:
    """Return for each numeric column the asinh that most raises the within-class likelihood, if one clearly does."""
    columns = np.flatnonzero([feature.is_numeric and feature.column not in fixed for feature in design.features])
    rows = _judged_rows(design, columns)
    x = design.x[np.ix_(rows, columns)].T
    transforms = {}
    for part in slices(len(columns), len(rows) * CENTRES * len(tuning.ASINH_SCALES), cells=1 << 18):
        centres, scales = _best_asinh(x[part], design.label[rows])
        for j, centre, scale in zip(columns[part], centres, scales, strict=True):
            if scale > 0:
                transforms[design.features[j].column] = Asinh(centre=float(centre), scale=float(scale))
    return transforms


def _judged_rows(design: Design, columns: Indices) -> Indices:
    """Return an even draw of rows, in order of class. Each column's extremes are in it, as they can ruin a fit."""
    rows = np.arange(len(design.x))
    if len(rows) > tuning.TRANSFORM_ROWS:
        x = design.x[:, columns]
        lowest, highest = ((x == extreme.reduce(x)).argmax(axis=0) for extreme in (np.fmin, np.fmax))
        rows = np.unique(np.r_[np.argsort(keys_of(rows))[: tuning.TRANSFORM_ROWS], lowest, highest])
    return rows[np.argsort(design.label[rows], kind="stable")]


@np.errstate(invalid="ignore", divide="ignore")
def _best_asinh(x: Array, label: Indices) -> tuple[Array, Array]:
    """Return the centre and the scale for each column, which is a row of x. The scale is 0 where none pays."""
    every = np.arange(len(x))
    known = ~np.isnan(x)
    n = known.sum(axis=1)
    ordered = np.sort(x, axis=1)
    centres = ordered[every[:, None], np.column_stack([0 * n, n // 2, np.maximum(n - 1, 0)])]
    offsets = np.where(known[:, None], x[:, None] - centres[:, :, None], 0)  # (columns, centres, rows)
    deviation = np.sqrt((offsets[:, 1] ** 2).sum(axis=1) / n - (offsets[:, 1].sum(axis=1) / n) ** 2)
    # The search needs few digits, and single precision is several times as fast.
    offsets = (offsets / deviation[:, None, None]).astype(np.float32)
    finest = _finest_scales(offsets)
    # A wild cell inflates the deviation, so the scales are lowered until they reach the other values.
    unit = np.clip(tuning.ASINH_REACH * finest[:, 1:2], LEAST_UNIT, 1)
    scales = np.maximum(unit * np.array(tuning.ASINH_SCALES, np.float32), finest)

    u = offsets[:, :, None] / scales[..., None]
    stretch = np.sqrt(1 + u * u)
    asinh = np.copysign(np.log(abs(u) + stretch), u)
    log_jacobian = -np.log(stretch).sum(axis=3) - n[:, None, None] * np.log(scales)
    untransformed = _log_likelihood(offsets[:, 1], known, label)
    gains = _log_likelihood(asinh, known[:, None, None], label) + log_jacobian - untransformed[:, None, None]

    gains = np.nan_to_num(gains.reshape(len(x), -1), nan=0, posinf=0)
    best = gains.argmax(axis=1)
    distinct_values = 1 + np.count_nonzero(np.diff(ordered, axis=1) > 0, axis=1)
    pays = (gains[every, best] > tuning.ASINH_GAIN) & (distinct_values >= tuning.ASINH_LEAST_VALUES)
    octaves = np.log2(scales.reshape(len(x), -1)[every, best].astype(float))
    scale = 2.0 ** (np.round(STEPS_PER_OCTAVE * octaves) / STEPS_PER_OCTAVE) * deviation
    return centres[every, best // len(tuning.ASINH_SCALES)], np.where(pays, scale, 0)


def _finest_scales(offsets: Array) -> Array:
    """Return, for each column and centre, the distance within which a set share of the other values lie."""
    rows = offsets.shape[2]
    distances = np.sort(abs(offsets), axis=2)
    at_centre = np.count_nonzero(distances == 0, axis=2)
    position = np.minimum(at_centre + (rows - at_centre) // tuning.ASINH_FINEST_SCALE, rows - 1)
    return np.take_along_axis(distances, position[:, :, None], 2)


def _log_likelihood(z: Array, known: Mask, label: Indices) -> Array:
    """Return that of the last axis, which is 0 where unknown, under a mean for each class and one variance."""
    starts = np.flatnonzero(np.diff(label, prepend=-1))
    sums = np.add.reduceat(z, starts, axis=-1, dtype=float)
    sizes = np.add.reduceat(known, starts, axis=-1, dtype=float)
    scatter = np.einsum("...n,...n->...", z, z).astype(float) - (sums**2 / np.maximum(sizes, 1)).sum(axis=-1)
    n = sizes.sum(axis=-1)
    return np.asarray(-n / 2 * np.log(scatter / n))
