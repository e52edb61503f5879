"""Whether a batch looks like the training rows, in any mix of the classes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, quotient
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.model.schema import Feature
from bayescli.model.transforms import in_own_units

NOTABLE_SHIFT = 0.75  # pooled standard deviations
LEAST_ROWS = 100
MOST_STEPS = 2000
TOLERANCE = 1e-7
CHANCE = 3  # standard errors
LEAST_EXCESS = 0.1  # of missing cells, as a share of the rows


@dataclass(frozen=True)
class Shift:
    feature: Feature
    size: float  # in pooled standard deviations
    mean: float  # in the column's own unit; of an indicator or a flag, a share
    expected: float


@dataclass(frozen=True, eq=False)
class Reference:
    """The training rows or, for a model that keeps no profile of them, its densities."""

    means: Array  # (classes, features)
    variances: Array
    kurtosis: Array
    counts: Array
    column_means: Array

    @classmethod
    def of(cls, model: Model) -> Reference:
        counts = np.maximum(1e12 * model.rule.priors if model.counts is None else model.counts, 1)
        if model.training and (profile := model.training.profile):
            figures = profile.means, profile.deviations, profile.kurtosis, profile.column_means
            means, deviations, kurtosis, overall = (np.nan_to_num(np.array(values, float)) for values in figures)
            return cls(means, deviations**2, np.maximum(kurtosis, 3), counts, overall)
        gaussians = model.densities.moments()
        overall = in_own_units(counts[None] @ gaussians.means / counts.sum(), model.schema.features, model.transforms)
        return cls(gaussians.means, gaussians.deviations**2, np.full(gaussians.dimension, 3.0), counts, overall[0])

    @property
    def unit(self) -> Array:
        """The pooled standard deviation or, for a feature that is constant within the classes, the overall one."""
        shares = self.counts / self.counts.sum()
        within, between = shares @ self.variances, shares @ (self.means - shares @ self.means) ** 2
        return np.sqrt(np.where(within > 0, within, np.where(between > 0, between, np.inf)))


@np.errstate(over="ignore", invalid="ignore")
def shifts(model: Model, rows: Dataset) -> list[Shift]:
    """Those that chance does not explain, the greatest first, and one for each column."""
    if len(rows) < LEAST_ROWS:
        return []
    reference, z, features = Reference.of(model), model.design(rows).x, model.schema.features
    sizes, found = _distances(reference, z), list(_excess_holes(model, reference, z))
    for j in np.flatnonzero(sizes > 0):
        if not features[j].is_flag:
            cells = in_own_units(z[:, [j]], features[j : j + 1], model.transforms)
            found.append(
                Shift(features[j], float(sizes[j]), float(np.nanmean(cells)), float(reference.column_means[j]))
            )
    greatest: dict[str, Shift] = {}
    for shift in sorted(found, key=lambda shift: -shift.size):
        greatest.setdefault(shift.feature.column, shift)
    return list(greatest.values())


def _distances(reference: Reference, z: Array) -> Array:
    """From each feature's mean and standard deviation to the nearest that a mix of the classes has, less chance."""
    shares, unit = reference.counts / reference.counts.sum(), reference.unit
    centre = shares @ reference.means
    means, variances = (reference.means - centre) / unit, reference.variances / unit**2
    z, known = np.clip((z - centre) / unit, -1e60, 1e60), ~np.isnan(z)
    n = np.count_nonzero(known, axis=0)
    mean = quotient(np.where(known, z, 0).sum(axis=0), n)
    squares = np.where(known, z - mean, 0) ** 2
    variance = quotient(squares.sum(axis=0), n)
    deviation, kurtosis = np.sqrt(variance), quotient(np.einsum("nd,nd->d", squares, squares), n * variance**2)

    def beyond_chance(mix: Array) -> Array:
        mix_mean = (mix * means).sum(axis=0)
        mix_variance = np.maximum((mix * (variances + means**2)).sum(axis=0) - mix_mean**2, 0)
        # Both the batch and the training rows are samples. A standard deviation varies by σ²(kurtosis − 1)/4n.
        of_training = (mix**2 * np.maximum(variances, 1) / reference.counts[:, None]).sum(axis=0)
        mean_noise = quotient(np.maximum(variance, mix_variance), n) + of_training
        batch_noise = quotient(np.maximum(variance * (kurtosis - 1), mix_variance * (reference.kurtosis - 1)), n)
        deviation_noise = (batch_noise + of_training * (reference.kurtosis - 1)) / 4
        in_mean = np.maximum(abs(mean - mix_mean) - CHANCE * np.sqrt(mean_noise), 0)
        in_deviation = np.maximum(abs(deviation - np.sqrt(mix_variance)) - CHANCE * np.sqrt(deviation_noise), 0)
        return np.where(n >= LEAST_ROWS / 2, np.hypot(in_mean, in_deviation), 0)

    from_training_mix = beyond_chance(shares[:, None])
    if not from_training_mix.any():
        return from_training_mix
    nearest = _nearest_mix(means, variances + means**2, mean, deviation, shares)
    return np.minimum(from_training_mix, beyond_chance(nearest))


def _nearest_mix(means: Array, squares: Array, mean: Array, deviation: Array, start: Array) -> Array:
    """(classes, features), by Frank and Wolfe's method: step towards the class that helps most, as far as it helps."""
    mix, every = np.repeat(start[:, None], len(mean), axis=1), np.arange(len(mean))
    steps = np.r_[0, np.geomspace(1e-3, 0.5, 10), 0.7, 0.9, 1][:, None]
    for _ in range(20):
        first, second = (mix * means).sum(axis=0), (mix * squares).sum(axis=0)
        spread = np.sqrt(np.maximum(second - first**2, 1e-12))
        pull = (spread - deviation) / (2 * spread)
        k = ((first - mean - 2 * first * pull) * means + pull * squares).argmin(axis=0)
        firsts, seconds = first + steps * (means[k, every] - first), second + steps * (squares[k, every] - second)
        misses = (firsts - mean) ** 2 + (np.sqrt(np.maximum(seconds - firsts**2, 0)) - deviation) ** 2
        step = steps[misses.argmin(axis=0), 0]
        if not step.any():
            break
        mix *= 1 - step
        mix[k, every] += step
    return mix


def _excess_holes(model: Model, reference: Reference, z: Array) -> Iterator[Shift]:
    """Flagged columns that are missing more often than the classes that the other columns point to would explain."""
    features, rows = model.schema.features, min(len(z), float(reference.counts.sum()))
    for j in (j for j, feature in enumerate(features) if feature.is_flag):
        others = np.flatnonzero([not f.is_flag and f.column != features[j].column for f in features])
        share = float(np.nan_to_num(z[:, j], nan=1).mean())
        expected, doubt = _expected_rate(reference, z, others, reference.means[:, j])
        if share > expected + LEAST_EXCESS + CHANCE * math.sqrt((share * (1 - share) + doubt) / rows):
            # Such a column always draws the warning, since its flag would turn a broken feed into evidence.
            size = max((share - expected) / reference.unit[j], 1.01 * NOTABLE_SHIFT)
            yield Shift(features[j], float(size), share, expected)


def _expected_rate(reference: Reference, z: Array, others: Indices, rates: Array) -> tuple[float, float]:
    """Under the mix of classes whose means best match the batch's in the other features; and its variance for one row.

    Means hold whatever the classes' shapes, where posteriors without the flags would no longer be calibrated.
    """
    shares, known = reference.counts / reference.counts.sum(), ~np.isnan(z[:, others])
    centre, unit = shares @ reference.means[:, others], reference.unit[others]
    gaps = quotient(np.where(known, z[:, others] - centre, 0).sum(axis=0), known.sum(axis=0) * unit)
    # The slopes of the rate on the class means, with a ridge that leaves what they cannot tell to the training mix.
    offsets = (reference.means[:, others] - centre) / unit
    slopes = np.linalg.solve(offsets @ offsets.T + 20 / len(z) * np.eye(len(shares)), rates - shares @ rates) @ offsets
    return float(np.clip(shares @ rates + slopes @ gaps, rates.min(), rates.max())), float(slopes @ slopes)


@dataclass(frozen=True, eq=False)
class ClassMix:
    shares: Array
    standard_errors: Array

    @classmethod
    def of(cls, log_likelihoods: Array) -> ClassMix:
        """By EM, from (rows, classes): the shares become the mean posteriors, until they settle."""
        likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=1, keepdims=True))
        rows, classes = likelihoods.shape
        shares = np.full(classes, 1 / classes)
        for _ in range(MOST_STEPS):
            before, shares = shares, shares * (1 / (likelihoods @ shares) @ likelihoods) / rows
            if abs(shares - before).max() < TOLERANCE:
                break
        # The observed information, on the directions along which the shares still add up to 1.
        slopes = (likelihoods - likelihoods.mean(axis=1, keepdims=True)) / (likelihoods @ shares)[:, None]
        covariance = np.linalg.inv(slopes.T @ slopes + np.eye(classes)) - 1 / classes
        return cls(shares / shares.sum(), np.sqrt(np.clip(covariance.diagonal(), 0, 0.25)))
