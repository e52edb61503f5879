"""Dividing each class into components by the leaves of a decision tree, for classes that differ along sharp cuts.

Unlike k-means, the tree looks at the labels, and can cut on indicators and flags. It only divides the rows.
"""

from __future__ import annotations

import math

import numpy as np

from bayescli.arrays import Array, Indices, members
from bayescli.fit.steps.clusters import ROWS_A_COMPONENT
from bayescli.model.dataset import Design

BINS = 16
LEAST_LEAF_ROWS = 10
LEAST_COMPONENT_ROWS = 5
MOST_DEPTH = 9


class Tree:
    """Grown a level at a time, for as long as a cut gains more log likelihood than chance would."""

    def __init__(self, design: Design) -> None:
        self._label, self._classes = design.label, len(design.classes)
        self._bins, self._starts = _binned(design)
        self._x_log_x = np.r_[0, (counts := np.arange(1, len(design.x) + 1)) * np.log(counts)].astype(np.float32)
        # The root is node 1, and the children of node i are 2i and 2i + 1.
        self._leaf, self._worth = np.ones(len(design.x), int), {0: math.inf}
        growing: Indices = np.arange(len(design.x))
        for _ in range(MOST_DEPTH):
            growing = self._cut(growing) if len(growing) else growing

    def _cut(self, rows: Indices) -> Indices:
        """Cut each leaf of those rows where it gains most, and give the rows whose leaves were cut."""
        nodes, node = np.unique(self._leaf[rows], return_inverse=True)
        bins, starts, classes = self._bins[rows], self._starts, self._classes
        cells = bins + ((self._label[rows] * len(nodes) + node) * starts[-1])[:, None]
        counts = np.bincount(cells.ravel(), minlength=classes * len(nodes) * starts[-1]).reshape(
            classes, len(nodes), -1
        )
        totals = counts[:, :, : starts[1]].sum(axis=2, keepdims=True)
        feature = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
        left = counts.cumsum(axis=2) - totals * feature
        gains = self._log_likelihood(left) + self._log_likelihood(totals - left) - self._log_likelihood(totals)
        sizes = left.sum(axis=0)
        gains[np.minimum(sizes, totals.sum(axis=0) - sizes) < LEAST_LEAF_ROWS] = 0
        best, gain = gains.argmax(axis=1), gains.max(axis=1)
        pays = gain > math.log(starts[-1]) / 2 + 1
        for parent, worth in zip(nodes[pays].tolist(), gain[pays].tolist(), strict=True):
            self._worth[parent] = min(worth, self._worth[parent // 2])
        cut = np.flatnonzero(pays[node])
        self._leaf[rows[cut]] = 2 * nodes[node[cut]] + (bins[cut, feature[best[node[cut]]]] > best[node[cut]])
        return rows[cut]

    def _log_likelihood(self, counts: Indices) -> Array:
        """Of labels under their own shares, with the classes on the first axis."""
        return np.asarray(self._x_log_x[counts].sum(axis=0) - self._x_log_x[counts.sum(axis=0)])

    def components(self, count: int) -> tuple[Indices, Indices]:
        """Each row's component, and each component's class, under the cuts that are worth most."""
        kept = set(sorted(self._worth, key=lambda node: (-self._worth[node], node))[: count + self._classes - 1])
        pruned = np.arange(2 << MOST_DEPTH)
        for node in np.unique(self._leaf).tolist():
            while pruned[node] // 2 not in kept:
                pruned[node] //= 2
        leaf, component, owners = pruned[self._leaf], np.empty(len(self._label), int), list[int]()
        for k, own in enumerate(members(self._label, self._classes)):
            # A class's rows in the leaves where it is rare form one component together.
            sizes = np.bincount(leaf[own])
            largest = np.argsort(-sizes, kind="stable")[: max(min(count, len(own) // ROWS_A_COMPONENT) - 1, 0)]
            has_own = np.isin(leaf[own], largest[sizes[largest] >= LEAST_COMPONENT_ROWS])
            found = np.unique(np.where(has_own, leaf[own], 0), return_inverse=True)[1]
            component[own] = len(owners) + found
            owners += [k] * (found.max() + 1)
        return component, np.array(owners)


def _binned(design: Design) -> tuple[Indices, Indices]:
    """Each cell's bin, numbered through all the features; and where each feature's bins start.

    The edges are quantiles of a sample with as many rows of each class, so that a rare class has bins of its own.
    """
    by_class = members(design.label, len(design.classes))
    some = np.concatenate([own[np.linspace(0, len(own) - 1, 1 + 400 // len(by_class)).astype(int)] for own in by_class])
    quantiles = np.sort(design.x[some], axis=0)[np.arange(1, BINS) * len(some) // BINS]
    bins, starts = np.empty(design.x.shape, np.int32), [0]
    for j, feature in enumerate(design.features):
        edges = quantiles[:, j] if feature.is_numeric else np.array([0.5])
        edges = edges[np.r_[True, edges[1:] > edges[:-1]]]
        bins[:, j] = starts[-1] + (design.x[:, j] > edges[:, None]).sum(axis=0, dtype=np.int32)
        starts.append(starts[-1] + len(edges) + 1)
    return bins, np.array(starts)
