"""Why a row got its decision: what the log odds would lose without each column."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import Array, Indices, members, slices
from bayescli.model.model import Model, Points


def evidence(model: Model, points: Points, known_columns: Array, decided: Indices, rival: Indices) -> Array:
    """(rows, columns): the log odds of `decided` to `rival`, less the same with the column integrated out.

    `known_columns` is 1 where a row has a column.
    """
    rows, columns = known_columns.shape
    result = np.empty((rows, columns))
    for part in slices(rows, len(model.features), cells=1 << 17, least=64):
        some, pair = points.take(part), np.array([decided[part], rival[part]])
        whole = np.take_along_axis(model.densities.log_likelihoods(some.z).T, pair, 0)
        ratios = _ratios_without_each_column(model, some.z, pair)
        known = known_columns[part].sum(axis=1)
        known_without = known - known_columns[part].T
        # A row with no column left gets the priors, whatever its flags would say.
        without = _calibrated(model, np.where(known_without > 0, ratios, 0), known_without / columns, pair)
        result[part] = (_calibrated(model, whole[0] - whole[1], known / columns, pair) - without).T
    return result


def _calibrated(model: Model, log_ratio: Array, share: Array, pair: Indices) -> Array:
    if model.calibration is None:
        return log_ratio
    first, second = model.offsets[pair]
    return np.asarray(share * (first - second) + log_ratio / (1 + share * (model.temperature - 1)))


def _ratios_without_each_column(model: Model, z: Array, pair: Indices) -> Array:
    """(columns, rows): log f_decided/f_rival. Complete rows have a closed form; the others are scored again."""
    groups = model.schema.features_by_column
    log_f = np.zeros((2, len(groups), len(z)))
    has_holes = np.isnan(z).any(axis=1)
    complete, incomplete = np.flatnonzero(~has_holes), np.flatnonzero(has_holes)
    for side, classes in enumerate(pair):
        for k, own in enumerate(members(classes[complete], len(model.classes))):
            if len(rows := complete[own]):
                log_f[side][:, rows] = _class_without_each(model, k, z[rows], groups)
    for i, group in enumerate(groups if len(incomplete) else ()):
        blanked = z[incomplete]
        blanked[:, group] = np.nan
        log_f[:, i, incomplete] = np.take_along_axis(model.densities.log_likelihoods(blanked).T, pair[:, incomplete], 0)
    return np.asarray(log_f[0] - log_f[1])


def _class_without_each(model: Model, k: int, z: Array, groups: list[Indices]) -> Array:
    total = None
    for weight, gaussian in model.densities.of_class(k):
        term = gaussian.log_densities_without(z, groups) + np.log(weight)
        total = term if total is None else np.logaddexp(total, term)
    assert total is not None
    return np.asarray(total)
