"""What a model keeps of its training rows, for typicality and for drift."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import Array, Indices, members, quotient
from bayescli.fit.moments import Moments
from bayescli.fit.steps.incomplete import known_moments
from bayescli.model.dataset import Design
from bayescli.model.training import HeldOutDistances, Profile
from bayescli.model.transforms import Transforms, in_own_units

ROWS_OF_DOUBT = 10  # a class with this many rows has its median drawn halfway to that of all classes


def held_out_distances(distances: Array, label: Indices, classes: int) -> HeldOutDistances | None:
    usable = np.isfinite(distances)
    logs, label = np.log(np.maximum(distances[usable], 1e-6)), label[usable]
    if len(logs) < 10:
        return None
    overall = _quantile(logs, 0.5)
    medians = np.array(
        [
            overall + (_quantile(logs[own], 0.5) - overall) * len(own) / (len(own) + ROWS_OF_DOUBT)
            if len(own)
            else overall
            for own in members(label, classes)
        ]
    )
    level = min(0.99, max(0.8, 1 - 2 / len(logs)))
    return HeldOutDistances(np.exp(medians).tolist(), level, float(np.exp(_quantile(logs - medians[label], level))))


def _quantile(values: Array, level: float) -> float:
    return float(np.interp(level * (len(values) + 1) - 1, np.arange(len(values)), np.sort(values)))


@np.errstate(over="ignore", invalid="ignore")
def profile(design: Design, exact: Moments | None, transforms: Transforms) -> Profile:
    if exact:
        means, weights = exact.mean, np.broadcast_to(exact.weight[:, None], exact.mean.shape)
        variances = quotient(exact.class_diagonals, weights)
    else:
        means, variances, weights = known_moments(design)
    deviations = np.sqrt(variances * quotient(weights, weights - 1, otherwise=np.nan))
    overall = quotient((weights * means).sum(axis=0), weights.sum(axis=0))
    pooled = quotient((weights * variances).sum(axis=0), weights.sum(axis=0))
    squares = quotient((design.x - means[design.label]) ** 2, pooled)
    kurtosis = _mean_of_known(squares**2, design.weights)
    if transforms:
        overall = _mean_of_known(in_own_units(design.x, design.features, transforms), design.weights)
    holes = np.average(np.isnan(design.x), axis=0, weights=design.weights).round(4).tolist()
    missing = {feature.column: share for feature, share in zip(design.features, holes, strict=True) if share}
    return Profile(means.tolist(), deviations.tolist(), kurtosis.round(3).tolist(), overall.tolist(), missing)


def _mean_of_known(x: Array, weights: Array) -> Array:
    known = ~np.isnan(x)
    return quotient(weights @ np.where(known, x, 0), weights @ known)
