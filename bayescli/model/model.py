"""A classifier: P(k | x) ∝ π_k · exp(b_k) · f_k(g(x))^(1/T), and the decision of least expected loss."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.model.dataset import Dataset
from bayescli.model.densities import Densities
from bayescli.model.preferences import RuleOptions
from bayescli.model.rule import Rule
from bayescli.model.schema import Schema
from bayescli.model.training import Training
from bayescli.model.transforms import Log, Transforms, transform_of, transformed
from bayescli.names import Names


@dataclass(frozen=True, eq=False)
class Calibration:
    temperature: float  # T
    offsets: Array  # b_k

    def adjusted(self, log_f: Array, known: Array | None = None) -> Array:
        """b_k + (log f_k)/T. For a row with only a share of its columns `known`, it fades in proportion."""
        share = 1.0 if known is None else known[:, None]
        return share * self.offsets + log_f / (1 + share * (self.temperature - 1))


@dataclass(frozen=True, eq=False)
class Points:
    """Rows as a model sees them."""

    z: Array  # the transformed features, NaN where unknown
    known: Array | None = None  # the share of its columns that each row has; None if all have all

    @classmethod
    def of(cls, rows: Dataset, transforms: Transforms) -> Points:
        z = transformed(rows.matrix(), rows.schema.features, transforms)
        if not rows.holes.any():
            return cls(z)
        known = 1 - np.count_nonzero(rows.holes, axis=1) / len(rows.schema.columns)
        if rows.schema.flagged:
            z[known == 0] = np.nan  # an empty row gets the priors, whatever its flags would say
        return cls(z, known)

    def take(self, rows: Indices | slice) -> Points:
        return Points(self.z[rows], None if self.known is None else self.known[rows])


@dataclass(frozen=True, eq=False)
class Model:
    classes: Names
    schema: Schema
    densities: Densities
    rule: Rule
    transforms: Transforms = field(default_factory=dict)
    calibration: Calibration | None = None
    label: str | None = None
    counts: Array | None = None
    training: Training | None = None

    @property
    def features(self) -> Names:
        return self.schema.names

    @cached_property
    def formulas(self) -> Names:
        """The features, each inside its transform."""
        transforms = (transform_of(feature, self.transforms) for feature in self.schema.features)
        return tuple(g.formula(name) if g else name for g, name in zip(transforms, self.features, strict=True))

    @property
    def logged(self) -> Names:
        return tuple(column for column, transform in self.transforms.items() if isinstance(transform, Log))

    @property
    def temperature(self) -> float:
        return self.calibration.temperature if self.calibration else 1.0

    @property
    def offsets(self) -> Array:
        return self.calibration.offsets if self.calibration else np.zeros(len(self.classes))

    def points(self, rows: Dataset) -> Points:
        return Points.of(rows if rows.schema is self.schema else rows.aligned(self.schema), self.transforms)

    def calibrated(self, log_f: Array, known: Array | None = None) -> Array:
        return self.calibration.adjusted(log_f, known) if self.calibration else log_f

    def log_likelihoods(self, points: Points) -> Array:
        """Calibrated, and up to a term that all classes share."""
        return self.calibrated(self.densities.log_likelihoods(points.z), points.known)

    def posteriors(self, z: Array) -> Array:
        """Of complete, transformed rows."""
        return self.rule.posteriors(self.log_likelihoods(Points(z)))

    def decide(self, z: Array) -> Indices:
        return self.rule.decide(self.posteriors(z))

    def log_odds_constant(self, a: int, b: int) -> float:
        """log P(a|x)/P(b|x) is this plus (log f_a/f_b)/T."""
        return self.rule.log_prior_odds(a, b) + float(self.offsets[a] - self.offsets[b])

    def likelihood_ratio_threshold(self, a: int, b: int) -> float:
        """The value of log f_a/f_b from which a is the better of the two; NaN if there is no such cut."""
        return float(
            self.temperature * (self.rule.likelihood_ratio_threshold(a, b) - self.offsets[a] + self.offsets[b])
        )

    def is_mixture(self, *classes: int) -> bool:
        """Whether any of those classes, or else any at all, has several components."""
        return any(len(self.densities.of_class(k)) > 1 for k in classes or range(len(self.classes)))

    @property
    def has_training_priors(self) -> bool:
        return self.counts is not None and np.allclose(self.rule.priors, self.counts / self.counts.sum(), atol=1e-9)

    @property
    def pooling_weights(self) -> Array:
        """Each class's part in the pooled covariance: its divisor if that is known, else its prior."""
        if self.counts is None:
            return self.rule.priors
        divisors = self.counts - (0 if self.training and self.training.mle else 1)
        return np.maximum(divisors, 0) if (divisors > 0).any() else self.rule.priors

    def with_rule(self, options: RuleOptions) -> Model:
        return replace(self, rule=options.applied_to(self.rule, self.classes)) if options.given else self

    def among(self, classes: Indices) -> Model:
        """The model of some classes alone."""
        return replace(
            self,
            classes=tuple(self.classes[k] for k in classes),
            densities=self.densities.among(classes),
            rule=self.rule.among(classes),
            calibration=self.calibration and Calibration(self.temperature, self.offsets[classes]),
            counts=None if self.counts is None else self.counts[classes],
            training=None,
        )

    def marginal(self, features: Indices) -> Model:
        """What the model makes of rows that have only those features."""
        schema = self.schema.keeping(features)
        share = len(schema.columns) / len(self.schema.columns)
        return replace(
            self,
            schema=schema,
            densities=self.densities.marginal(features),
            transforms={column: g for column, g in self.transforms.items() if column in schema.numeric},
            calibration=self.calibration and Calibration(1 + share * (self.temperature - 1), share * self.offsets),
            training=None,
        )
