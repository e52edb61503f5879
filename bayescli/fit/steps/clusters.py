"""Dividing each class into components, by k-means."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from bayescli.arrays import Array, Indices, members
from bayescli.fit import tuning
from bayescli.model.dataset import Design


def divide_classes(label: Indices, count: int, divide: Callable[[Indices, int], Indices]) -> tuple[Indices, Indices]:
    """Return each row's component, and each component's class.

    `divide` takes the rows of one class and the most parts that they may have, and names each row's part.
    """
    component = np.empty(len(label), int)
    owners: list[int] = []
    for k, own in enumerate(members(label, label.max() + 1)):
        most = max(1, min(count, len(own) // tuning.ROWS_PER_COMPONENT))
        parts, part = np.unique(divide(own, most), return_inverse=True)
        component[own] = len(owners) + part
        owners += [k] * len(parts)
    return component, np.array(owners)


class Clusters:
    """Clusters are found among the standardised numeric features, or among all features if none is numeric."""

    def __init__(self, design: Design) -> None:
        numeric = np.array([feature.is_numeric for feature in design.features])
        x = design.x[:, numeric] if numeric.any() else design.x
        deviations = x.std(axis=0)
        self._points = ((x - x.mean(axis=0)) / np.where(deviations > 0, deviations, 1)).astype(np.float32)
        self._label = design.label

    def components(self, count: int) -> tuple[Indices, Indices]:
        """Return each row's component, and each component's class."""
        return divide_classes(self._label, count, lambda own, most: _k_means(self._points[own], most))


def _k_means(points: Array, count: int) -> Indices:
    if count == 1:
        return np.zeros(len(points), int)
    shuffled = np.random.default_rng(tuning.SEED).permutation(len(points))
    some = points[shuffled[: max(tuning.K_MEANS_ROWS, tuning.K_MEANS_ROWS_PER_CENTRE * count)]]
    centres = _seeds(some[: max(tuning.SEEDING_ROWS, tuning.SEEDING_ROWS_PER_CENTRE * count)], count)
    for _ in range(tuning.K_MEANS_ROUNDS):
        membership = (_nearest(some, centres) == np.arange(len(centres))[:, None]).astype(np.float32)
        sizes = membership.sum(axis=1)
        centres = (membership @ some)[sizes > 0] / sizes[sizes > 0, None]
    return _nearest(points, centres)


def _seeds(points: Array, count: int) -> Array:
    """k-means++: each centre is drawn with a chance that grows with its squared distance from those before it."""
    norms = np.einsum("nd,nd->n", points, points)
    distance2 = np.full(len(points), np.inf, np.float32)
    chosen = [0]
    for share in np.random.default_rng(tuning.SEED).random(count - 1):
        last = chosen[-1]
        np.minimum(distance2, np.maximum(norms + norms[last] - 2 * (points @ points[last]), 0), out=distance2)
        cumulative = distance2.cumsum()
        chosen.append(int(cumulative.searchsorted(share * cumulative[-1] * 0.999999)))  # never past the end
    return points[chosen]


def _nearest(points: Array, centres: Array) -> Indices:
    nearest: Indices = (points @ centres.T - np.einsum("cd,cd->c", centres, centres) / 2).argmax(axis=1)
    return nearest
