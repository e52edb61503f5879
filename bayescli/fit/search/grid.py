"""Held-out log likelihoods under one pooling and many shrinkages, which share their decompositions.

On features divided by √D, shrinking by G turns each principal variance λ into (1−G)·λ + G. The results only choose
among candidates, so they are in single precision.
"""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayescli.arrays import Array, log_sum_exp, slices
from bayescli.fit.blend import Blend, shrinkage_target
from bayescli.fit.recipe import Components
from bayescli.model.covariance import SINGULAR

FARTHEST_IN_SINGLES = 1e6  # standard deviations, whose square single precision still holds
IMPOSSIBLE_IN_SINGLES = -1e30  # as a log likelihood


def grid_log_likelihoods(components: Components, blend: Blend, shrinkages: Sequence[float], x: Array) -> Array:
    """Return (shrinkages, classes, rows) for complete rows, with NaN where a covariance is singular."""
    moments = components.moments
    scale = np.sqrt(shrinkage_target(moments, blend))
    centre = moments.weight @ moments.mean / moments.total
    z = np.clip((x - centre) / scale, -FARTHEST_IN_SINGLES, FARTHEST_IN_SINGLES)
    means = (moments.mean - centre) / scale
    g = np.array(shrinkages)[:, None]
    if blend.factored:
        principal = blend.principal_axes(moments)
        along_axes = (1 - g) * principal.variances + g
        elsewhere = (1 - g) * principal.rest + g
        log_f = _shared(z @ principal.axes.T, means @ principal.axes.T, 1 / along_axes - 1 / elsewhere)
        log_f += _shared(z, means, np.ones((1, 1))) / elsewhere[:, :, None]
        return _by_class(log_f, components)

    spectra, axes = np.linalg.eigh(blend.unshrunk(moments) / scale / scale[:, None])
    variances = (1 - g) * np.maximum(spectra, 0)[:, None] + g  # (components, shrinkages, features)
    singular = variances.min(axis=(0, 2)) < 2 * SINGULAR  # with a margin, so that the exact fit agrees
    variances[:, singular] = 1
    if blend.pooling == 1:
        log_f = _by_class(_shared(z @ axes[0], means @ axes[0], 1 / variances[0]), components)
    else:
        log_f = _separate(z, means, axes, variances, components)
    log_f[singular] = np.nan
    return log_f


def _shared(z: Array, means: Array, precisions: Array) -> Array:
    """Return (shrinkages, components, rows) under one diagonal covariance, up to a term that all share."""
    slopes = means * precisions[:, None]
    return np.asarray(slopes @ z.T - (slopes * means).sum(axis=2, keepdims=True) / 2)


def _separate(z: Array, means: Array, axes: Array, variances: Array, components: Components) -> Array:
    """Return (shrinkages, classes, rows) where each component has principal axes of its own."""
    count, d = means.shape
    # A leading 1 in each row lets the matrix product subtract the means.
    rows = np.vstack([np.ones(len(z)), z.T]).astype(np.float32)
    projections = np.concatenate([-(means[:, None] @ axes), axes], axis=1)
    projections = projections.transpose(0, 2, 1).reshape(count * d, -1).astype(np.float32)
    weights = (-0.5 / variances).astype(np.float32)
    constants = (-np.log(variances).sum(axis=2, keepdims=True) / 2).astype(np.float32)
    parts = []
    for part in slices(len(z), count * d, cells=1 << 19, least=200):
        projected = projections @ rows[:, part]
        log_f = weights @ np.square(projected, out=projected).reshape(count, d, -1)
        log_f += constants
        parts.append(_by_class(log_f.transpose(1, 0, 2), components))
    return np.concatenate(parts, axis=2)


def _by_class(log_f: Array, components: Components) -> Array:
    """Turn (shrinkages, components, rows) into (shrinkages, classes, rows)."""
    owners = components.owners
    classes = owners[-1] + 1
    if log_f.dtype != np.float32:
        log_f = (log_f - log_f.max(axis=1, keepdims=True)).astype(np.float32)
    if len(owners) == classes:
        return log_f
    terms = log_f.transpose(1, 0, 2)
    terms += np.log(components.weights).astype(np.float32)[:, None, None]
    ends = np.searchsorted(owners, np.arange(classes + 1))
    return np.stack([log_sum_exp(terms[start:end]) for start, end in pairwise(ends)], axis=1)
