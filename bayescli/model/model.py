"""A classifier: P(k | x) ∝ π_k · exp(b_k) · f_k(g(x))^(1/T), and the decision of least expected loss."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices
from bayescli.model.dataset import Dataset, Design
from bayescli.model.densities import Densities
from bayescli.model.preferences import RuleOptions
from bayescli.model.rule import Rule
from bayescli.model.schema import Schema
from bayescli.model.training import Training
from bayescli.model.transforms import Log, Transforms, transform_of
from bayescli.names import Names


def faded(temperature: Array | float, offsets: Array, known: Array | float) -> tuple[Array, Array]:
    """Return T and b for rows that have only a share of their columns. Both fade in proportion."""
    return np.asarray(1 + known * (temperature - 1)), known * offsets


@dataclass(frozen=True, eq=False)
class Calibration:
    temperature: float  # T
    offsets: Array  # b_k

    def adjusted(self, log_f: Array, known: Array | float = 1.0) -> Array:
        """Return b + (log f)/T."""
        temperature, offsets = faded(self.temperature, self.offsets, known)
        return offsets + log_f / temperature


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
    missing_codes: Names = ()  # what else stood for a missing cell in training

    @property
    def features(self) -> Names:
        return self.schema.names

    @cached_property
    def formulas(self) -> Names:
        """The features' names, each inside its transform."""
        transforms = (transform_of(feature, self.transforms) for feature in self.schema.features)
        return tuple(g.formula(name) if g else name for g, name in zip(transforms, self.features, strict=True))

    @property
    def given_columns(self) -> Names:
        """The columns of a row that goes by position. The user did not choose those that were screened out."""
        training = self.training
        if training and training.screened_out and training.candidates:
            return (*training.candidates.numeric, *training.candidates.categories)
        return self.schema.columns

    @property
    def logged(self) -> Names:
        return tuple(column for column, transform in self.transforms.items() if isinstance(transform, Log))

    @property
    def temperature(self) -> float:
        return self.calibration.temperature if self.calibration else 1.0

    @property
    def offsets(self) -> Array:
        return self.calibration.offsets if self.calibration else np.zeros(len(self.classes))

    def design(self, rows: Dataset) -> Design:
        return rows.aligned(self.schema).design(self.transforms)

    def log_likelihoods(self, rows: Dataset) -> Array:
        """Return (rows, classes), calibrated, and up to a term that all classes share."""
        rows = rows.aligned(self.schema)
        return self.log_likelihoods_at(self.design(rows).x, rows.known_shares if self.calibration else None)

    def log_likelihoods_at(self, z: Array, known_shares: Array | None = None) -> Array:
        """Return the calibrated log likelihoods of rows that are given by their transformed features."""
        return self.calibrated(self.densities.log_likelihoods(z), known_shares)

    def calibrated(self, log_f: Array, known_shares: Array | None = None) -> Array:
        if self.calibration is None:
            return log_f
        return self.calibration.adjusted(log_f, 1.0 if known_shares is None else known_shares[:, None])

    def posteriors(self, z: Array) -> Array:
        """Return the posteriors of complete rows that are given by their transformed features."""
        return self.rule.posteriors(self.log_likelihoods_at(z))

    def decide(self, z: Array) -> Indices:
        return self.rule.decide(self.posteriors(z))

    def log_odds_constant(self, a: int, b: int) -> float:
        """Return the constant c in log P(a|x)/P(b|x) = c + (log f_a/f_b)/T."""
        return self.rule.log_prior_odds(a, b) + float(self.offsets[a] - self.offsets[b])

    def likelihood_ratio_threshold(self, a: int, b: int) -> float:
        """Return the value of log f_a/f_b from which a is the better of the two, or NaN if there is no such cut."""
        calibrated_threshold = self.rule.likelihood_ratio_threshold(a, b)
        return float(self.temperature * (calibrated_threshold - self.offsets[a] + self.offsets[b]))

    @property
    def trained_groups(self) -> str | None:
        """The column whose groups shared a fold in training."""
        return self.training.steps.groups_column if self.training and self.training.steps else None

    @property
    def has_training_priors(self) -> bool:
        return self.counts is not None and np.allclose(self.rule.priors, self.counts / self.counts.sum(), atol=1e-9)

    @property
    def pooling_weights(self) -> Array:
        """Each class's part in the pooled covariance: its divisor if that is known, and otherwise its prior."""
        if self.counts is None:
            return self.rule.priors
        divisors = self.counts - (0 if self.training and self.training.mle else 1)
        return np.maximum(divisors, 0) if (divisors > 0).any() else self.rule.priors

    def with_rule(self, options: RuleOptions) -> Model:
        return replace(self, rule=options.applied_to(self.rule, self.classes)) if options.given else self

    def among(self, classes: Indices) -> Model:
        """Return the model of some classes alone."""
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
        """Return the model that scores rows as this one does when they have only those features."""
        schema = self.schema.keeping(features)
        calibration = None
        if self.calibration:
            temperature, offsets = faded(self.temperature, self.offsets, len(schema.columns) / len(self.schema.columns))
            calibration = Calibration(float(temperature), offsets)
        return replace(
            self,
            schema=schema,
            densities=self.densities.marginal(features),
            transforms={column: g for column, g in self.transforms.items() if column in schema.numeric},
            calibration=calibration,
            training=None,
        )
