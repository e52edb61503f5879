"""Dividing each class into components by the leaves of a decision tree, for classes that differ along sharp cuts.

Unlike k-means, the tree looks at the labels, and can cut on indicators and flags. It only divides the rows.
"""

from __future__ import annotations

import math

import numpy as np

from bayescli.arrays import Array, Indices, members
from bayescli.fit import tuning
from bayescli.fit.steps.clusters import divide_classes
from bayescli.model.dataset import Design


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

        return divide_classes(self._label, count, divide)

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
        edges = quantiles[:, j] if feature.is_numeric else np.array([0.5])
        edges = edges[np.r_[True, edges[1:] > edges[:-1]]]
        bins[:, j] = starts[-1] + (design.x[:, j] > edges[:, None]).sum(axis=0, dtype=np.int32)
        starts.append(starts[-1] + len(edges) + 1)
    return bins, np.array(starts)
