"""Dividing each class into components, by k-means or by the leaves of a decision tree.

The tree serves classes that differ along sharp cuts. Unlike k-means, it looks at the labels, and can cut on indicators
and flags. It only divides the rows.
"""

import math
from collections.abc import Callable

import numpy as np

from bayescli.arrays import Array, Indices, members
from bayescli.fit import tuning
from bayescli.model.dataset import Design


def _divide_classes(label: Indices, count: int, divide: Callable[[Indices, int], Indices]) -> tuple[Indices, Indices]:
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
    """Clusters are found among the standardised numbers and scores, or among all features if there are none."""

    def __init__(self, design: Design) -> None:
        numeric = np.array([not feature.is_binary for feature in design.features])
        x = design.x[:, numeric] if numeric.any() else design.x
        deviations = x.std(axis=0)
        self._points = ((x - x.mean(axis=0)) / np.where(deviations > 0, deviations, 1)).astype(np.float32)
        self._label = design.label

    def components(self, count: int) -> tuple[Indices, Indices]:
        """Return each row's component, and each component's class."""
        return _divide_classes(self._label, count, lambda own, most: _k_means(self._points[own], most))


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


class Tree:
    """The tree grows a level at a time, for as long as a cut gains more log likelihood than chance would.

    The root is node 1, and the children of node i are 2i and 2i + 1.
    """

    def __init__(self, design: Design) -> None:
        rows = len(design.x)
        self._label = design.label
        self._classes = len(design.classes)
        self._bins, self._starts = _binned(design)
        counts = np.arange(1, rows + 1)
        self._n_log_n = np.r_[0, counts * np.log(counts)].astype(np.float32)
        self._leaf = np.ones(rows, int)
        self._worth = {0: math.inf}  # of each node's cut, and never more than its parent's
        growing: Indices = np.arange(rows)
        for _ in range(tuning.TREE_DEPTH):
            if len(growing):
                growing = self._cut(growing)

    def components(self, count: int) -> tuple[Indices, Indices]:
        """Return each row's component, and each component's class, under the cuts that are worth most."""
        leaf = self._pruned(count + self._classes - 1)

        def divide(own: Indices, most: int) -> Indices:
            """A class's rows in the leaves where it is rare form one component together."""
            sizes = np.bincount(leaf[own])
            largest = np.argsort(-sizes, kind="stable")[: most - 1]
            large_enough = largest[sizes[largest] >= tuning.LEAST_LEAF_COMPONENT_ROWS]
            return np.where(np.isin(leaf[own], large_enough), leaf[own], 0)

        return _divide_classes(self._label, count, divide)

    def _pruned(self, leaves: int) -> Indices:
        """Return each row's leaf in the best subtree with that many leaves."""
        kept = set(sorted(self._worth, key=lambda node: (-self._worth[node], node))[:leaves])
        ancestor = np.arange(2 << tuning.TREE_DEPTH)
        for node in np.unique(self._leaf).tolist():
            while ancestor[node] // 2 not in kept:
                ancestor[node] //= 2
        return ancestor[self._leaf]

    def _cut(self, rows: Indices) -> Indices:
        """Cut each leaf of those rows where it gains most, and return the rows whose leaves were cut."""
        nodes, node = np.unique(self._leaf[rows], return_inverse=True)
        bins = self._bins[rows]
        all_bins = self._starts[-1]
        feature = np.repeat(np.arange(len(self._starts) - 1), np.diff(self._starts))  # of each bin

        cells = bins + ((self._label[rows] * len(nodes) + node) * all_bins)[:, None]
        shape = self._classes, len(nodes), all_bins
        counts = np.bincount(cells.ravel(), minlength=math.prod(shape)).reshape(shape)
        totals = counts[:, :, : self._starts[1]].sum(axis=2, keepdims=True)
        left = counts.cumsum(axis=2) - totals * feature
        gains = self._log_likelihood(left) + self._log_likelihood(totals - left) - self._log_likelihood(totals)
        sizes = left.sum(axis=0)
        gains[np.minimum(sizes, totals.sum(axis=0) - sizes) < tuning.LEAST_LEAF_ROWS] = 0

        best_bin = gains.argmax(axis=1)
        best_gain = gains.max(axis=1)
        pays = best_gain > math.log(all_bins) / 2 + 1  # about what the best of so many cuts gains by chance
        for parent, worth in zip(nodes[pays].tolist(), best_gain[pays].tolist(), strict=True):
            self._worth[parent] = min(worth, self._worth[parent // 2])
        cut = np.flatnonzero(pays[node])
        threshold = best_bin[node[cut]]
        self._leaf[rows[cut]] = 2 * nodes[node[cut]] + (bins[cut, feature[threshold]] > threshold)
        return rows[cut]

    def _log_likelihood(self, counts: Indices) -> Array:
        """Return the log likelihood of labels under their own shares. The classes are on the first axis."""
        return np.asarray(self._n_log_n[counts].sum(axis=0) - self._n_log_n[counts.sum(axis=0)])


def _binned(design: Design) -> tuple[Indices, Indices]:
    """Return each cell's bin, numbered through all the features, and where each feature's bins start.

    The edges are quantiles of a sample with as many rows of each class, so that a rare class has bins of its own.
    """
    by_class = members(design.label, len(design.classes))
    each = 1 + tuning.TREE_BIN_ROWS // len(by_class)
    some = np.concatenate([own[np.linspace(0, len(own) - 1, each).astype(int)] for own in by_class])
    quantiles = np.sort(design.x[some], axis=0)[np.arange(1, tuning.TREE_BINS) * len(some) // tuning.TREE_BINS]
    bins = np.empty(design.x.shape, np.int32)
    starts = [0]
    for j, feature in enumerate(design.features):
        edges = np.array([0.5]) if feature.is_binary else quantiles[:, j]
        edges = edges[np.r_[True, edges[1:] > edges[:-1]]]
        bins[:, j] = starts[-1] + (design.x[:, j] > edges[:, None]).sum(axis=0, dtype=np.int32)
        starts.append(starts[-1] + len(edges) + 1)
    return bins, np.array(starts)
