"""Why a row got its decision: what the log odds would lose without each column."""

from dataclasses import replace
from functools import reduce

import numpy as np

from bayescli.arrays import CACHE_CELLS, Array, Indices, Mask, members, slices
from bayescli.model.model import Model


def evidence(model: Model, z: Array, is_known: Mask, decided: Indices, rival: Indices) -> Array:
    """Return (rows, columns): the log odds of `decided` to `rival`, less the same with the column integrated out.

    `z` has the rows' transformed features, and `is_known` says which columns each row has.
    """
    rows, columns = is_known.shape
    result = np.empty((rows, columns))
    for part in slices(rows, len(model.features), 2 * CACHE_CELLS, least=64):
        pair = np.array([decided[part], rival[part]])
        known = np.count_nonzero(is_known[part], axis=1)
        known_without = known - is_known[part].T
        # A row with no column left gets the priors, whatever its flags would say.
        ratios_without = np.where(known_without > 0, _log_ratios_without_each_column(model, z[part], pair), 0)
        with_all = _calibrated(model, _log_ratio(model, z[part], pair), known / columns, pair)
        result[part] = (with_all - _calibrated(model, ratios_without, known_without / columns, pair)).T
    return result


def _log_ratio(model: Model, z: Array, pair: Indices) -> Array:
    """Return log f_a/f_b, where `pair` has each row's classes a and b."""
    log_f_a, log_f_b = np.take_along_axis(model.densities.log_likelihoods(z).T, pair, 0)
    return np.asarray(log_f_a - log_f_b)


def _calibrated(model: Model, log_ratio: Array, known_share: Array, pair: Indices) -> Array:
    if model.calibration is None:
        return log_ratio
    b_a, b_b = model.offsets[pair]
    return replace(model.calibration, offsets=b_a - b_b).adjusted(log_ratio, known_share)


def _log_ratios_without_each_column(model: Model, z: Array, pair: Indices) -> Array:
    """Return (columns, rows). Complete rows have a closed form, and the others are scored again for each column."""
    groups = model.schema.features_by_column
    is_incomplete = np.isnan(z).any(axis=1)
    complete = np.flatnonzero(~is_incomplete)
    ratios = np.zeros((len(groups), len(z)))
    for sign, classes in zip((1, -1), pair, strict=True):
        for k, own in enumerate(members(classes[complete], len(model.classes))):
            if len(rows := complete[own]):
                ratios[:, rows] += sign * _log_density_without_each(model, k, z[rows], groups)
    if is_incomplete.any():
        for i, group in enumerate(groups):
            blanked = z[is_incomplete]
            blanked[:, group] = np.nan
            ratios[i, is_incomplete] = _log_ratio(model, blanked, pair[:, is_incomplete])
    return ratios


def _log_density_without_each(model: Model, k: int, z: Array, groups: list[Indices]) -> Array:
    terms = (f.log_densities_without(z, groups) + np.log(weight) for weight, f in model.densities.of_class(k))
    return np.asarray(reduce(np.logaddexp, terms))
