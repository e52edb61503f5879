"""Dividing each class into components, by k-means."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import Array, Indices, members
from bayescli.fit.sample import SEED
from bayescli.model.dataset import Design

ROWS_A_COMPONENT = 10
ROUNDS = 6


def cluster_space(design: Design) -> Array:
    """The rows, with each feature in the unit in which distances are taken."""
    numeric = np.array([feature.is_numeric for feature in design.features])
    x = design.x[:, numeric] if numeric.any() else design.x
    deviations = x.std(axis=0)
    return np.asarray(((x - x.mean(axis=0)) / np.where(deviations > 0, deviations, 1)).astype(np.float32))


def clusters(points: Array, label: Indices, count: int) -> tuple[Indices, Indices]:
    """Each row's component, and each component's class."""
    component, owners = np.empty(len(label), int), list[int]()
    for k, own in enumerate(members(label, label.max() + 1)):
        found = _k_means(points[own], max(1, min(count, len(own) // ROWS_A_COMPONENT)))
        component[own] = len(owners) + found
        owners += [k] * (found.max() + 1)
    return component, np.array(owners)


def _k_means(points: Array, count: int) -> Indices:
    if count == 1:
        return np.zeros(len(points), int)
    some = points[np.random.default_rng(SEED).permutation(len(points))[: max(500, 40 * count)]]
    centres = _spread_out(some, count)
    for _ in range(ROUNDS):
        membership = (_nearest(some, centres) == np.arange(len(centres))[:, None]).astype(np.float32)
        sizes = membership.sum(axis=1)
        centres = (membership @ some)[sizes > 0] / sizes[sizes > 0, None]
    return np.unique(_nearest(points, centres), return_inverse=True)[1]


def _spread_out(points: Array, count: int) -> Array:
    """k-means++: each centre is drawn with a chance that grows with its squared distance from those before it."""
    points = points[: max(200, 10 * count)]
    norms = np.einsum("nd,nd->n", points, points)
    chosen, distance2 = [0], np.full(len(points), np.inf, np.float32)
    for share in np.random.default_rng(SEED).random(count - 1):
        last = chosen[-1]
        np.minimum(distance2, np.maximum(norms + norms[last] - 2 * (points @ points[last]), 0), out=distance2)
        cumulative = distance2.cumsum()
        chosen.append(int(cumulative.searchsorted(share * cumulative[-1] * 0.999999)))
    return points[chosen]


def _nearest(points: Array, centres: Array) -> Indices:
    nearest: Indices = (points @ centres.T - np.einsum("cd,cd->c", centres, centres) / 2).argmax(axis=1)
    return nearest
