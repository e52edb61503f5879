"""What a fit learns from."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, quotient, sums_by
from bayescli.fit.moments import Moments
from bayescli.fit.sample import lowest_keys
from bayescli.fit.settings import moments_form, sample_size
from bayescli.model.dataset import Dataset
from bayescli.model.schema import Schema
from bayescli.model.transforms import Log, transformed
from bayescli.names import positions
from bayescli.options import FitOptions


@dataclass(frozen=True, eq=False)
class TrainingSet:
    rows: Dataset  # all of them, or a sample of each class
    counts: Array  # each class's weight in the whole input
    sizes: Indices  # and its rows
    moments: Moments | None = None  # of the whole input, after any logarithms; None unless every row is in them

    @classmethod
    def of(cls, rows: Dataset, options: FitOptions) -> TrainingSet:
        """From rows at hand, just as from a file of them."""
        sizes = np.bincount(rows.label, minlength=len(rows.classes))
        sample = rows.take(lowest_keys(rows.label, len(sizes), sample_size(options, len(rows.schema.columns))))
        moments = None
        if len(sample) < len(rows) and not rows.missing.any():
            design = rows.design({})
            x = transformed(design.x, design.features, dict.fromkeys(options.log, Log()))
            moments = Moments.of(replace(design, x=x), moments_form(options, len(sizes), len(design.features)))
        return cls(sample, sums_by(rows.label, rows.weights, len(sizes)), sizes, moments)

    @property
    def is_whole(self) -> bool:
        return len(self.rows) == int(self.sizes.sum())

    @cached_property
    def weights(self) -> Array | None:
        """With which the sample stands for the whole input."""
        if self.is_whole:
            return self.rows.weight
        sampled = sums_by(self.rows.label, self.rows.weights, len(self.counts))
        return self.rows.weights * quotient(self.counts, sampled)[self.rows.label]

    def in_class_order(self) -> TrainingSet:
        """So that it does not matter how the classes' rows are interleaved, or divided among files."""
        return replace(self, rows=self.rows.take(np.argsort(self.rows.label, kind="stable")))

    def aligned(self, schema: Schema) -> TrainingSet:
        moments = self.moments
        if moments and (positions(schema.features, moments.features) >= 0).all():
            return replace(
                self, rows=self.rows.aligned(schema), moments=moments.aligned(moments.classes, schema.features)
            )
        return replace(self, rows=self.rows.aligned(schema), moments=None)
