"""Held-out log likelihoods under one pooling and many shrinkages, which share their decompositions.

On features divided by √D, shrinking by G turns each principal variance λ into (1−G)·λ + G. The results only choose
among candidates, so they are in single precision.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from bayescli.arrays import Array, log_sum_exp, slices
from bayescli.fit.blend import Blend, shrinkage_target
from bayescli.fit.recipe import Components
from bayescli.model.covariance import SINGULAR

FAR = 1e6  # standard deviations, whose square single precision still holds


def grid_log_likelihoods(components: Components, blend: Blend, shrinkages: Sequence[float], x: Array) -> Array:
    """(shrinkages, classes, rows) for complete rows; NaN under a shrinkage that leaves a covariance singular."""
    moments = components.moments
    scale, centre = np.sqrt(shrinkage_target(moments, blend)), moments.weight @ moments.mean / moments.total
    z, means = np.clip((x - centre) / scale, -FAR, FAR), (moments.mean - centre) / scale
    g = np.array(shrinkages)[:, None]
    if blend.factored:
        principal = blend.principal_axes(moments)
        variances, rest = (1 - g) * principal.variances + g, (1 - g) * principal.rest + g
        log_f = _shared(z @ principal.axes.T, means @ principal.axes.T, 1 / variances - 1 / rest)
        log_f += _shared(z, means, np.ones((1, 1))) / rest[:, :, None]
        return _by_class(log_f, components)

    spectra, axes = np.linalg.eigh(blend.unshrunk(moments) / scale / scale[:, None])
    variances = (1 - g) * np.maximum(spectra, 0)[:, None] + g  # (components, shrinkages, features)
    singular = variances.min(axis=(0, 2)) < 2 * SINGULAR
    variances[:, singular] = 1
    if blend.pooling == 1:
        log_f = _by_class(_shared(z @ axes[0], means @ axes[0], 1 / variances[0]), components)
    else:
        log_f = _separate(z, means, axes, variances, components)
    log_f[singular] = np.nan
    return log_f


def _shared(z: Array, means: Array, precisions: Array) -> Array:
    """(shrinkages, components, rows), up to a term that all share."""
    slopes = means * precisions[:, None]
    return np.asarray(slopes @ z.T - (slopes * means).sum(axis=2, keepdims=True) / 2)


def _separate(z: Array, means: Array, axes: Array, variances: Array, components: Components) -> Array:
    count, d = means.shape
    # A leading 1 lets the matrix product subtract the means.
    projections = np.concatenate([-(means[:, None] @ axes), axes], axis=1).transpose(0, 2, 1).reshape(count * d, -1)
    projections, rows = projections.astype(np.float32), np.vstack([np.ones(len(z)), z.T]).astype(np.float32)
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
    owners = components.owners
    if log_f.dtype != np.float32:
        log_f = (log_f - log_f.max(axis=1, keepdims=True)).astype(np.float32)
    if len(owners) == owners[-1] + 1:
        return log_f
    terms = log_f.transpose(1, 0, 2)
    terms += np.log(components.weights).astype(np.float32)[:, None, None]
    ends = np.searchsorted(owners, np.arange(owners[-1] + 2))
    return np.stack([log_sum_exp(terms[start:end]) for start, end in pairwise(ends)], axis=1)
