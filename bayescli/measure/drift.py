"""How a batch of unlabelled rows differs from the training rows, beyond any change in its mix of the classes."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, Indices, quotient
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.model.schema import Feature
from bayescli.model.transforms import in_own_units

NOTABLE_SHIFT = 0.75  # pooled standard deviations, from which a shift draws a warning
MIN_DRIFT_ROWS = 100  # the standard errors of a smaller batch are too rough
MIN_DRIFT_CELLS = 50  # likewise, of the known cells of one feature
CHANCE_STANDARD_ERRORS = 3  # so much of a shift is put down to chance
MIN_MISSING_EXCESS = 0.1  # as a share of the rows: a smaller rise in missing cells is no sign of a broken feed
MIN_MISSING_SHIFT = 1.01 * NOTABLE_SHIFT  # it always warns, since a flag would turn a broken feed into evidence
MISSING_RATE_RIDGE = 20  # over the rows: it leaves to the training mix what the batch's means cannot tell
NORMAL_KURTOSIS = 3.0
EXACT_MODEL_ROWS = 1e12  # a model without counts is taken as exact
MAX_STANDARDISED = 1e60  # its fourth power is still finite

# The search for the nearest mix. A rough one will do, as it is compared only to within chance.
MIX_SEARCH_STEPS = 20
MIX_STEP_LENGTHS = np.r_[0, np.geomspace(1e-3, 0.5, 10), 0.7, 0.9, 1]
MIN_MIX_VARIANCE = 1e-12  # the gradient divides by its root


@dataclass(frozen=True)
class Shift:
    """How far a feature lies from what any mix of the classes would give."""

    feature: Feature
    size: float  # in pooled standard deviations
    mean: float  # in the column's own unit; of an indicator or a flag, a share
    expected: float


@dataclass(frozen=True, eq=False)
class Reference:
    """The figures of the training rows or, for a model that keeps no profile of them, of its densities."""

    means: Array  # (classes, features)
    variances: Array
    kurtosis: Array
    counts: Array
    column_means: Array

    @classmethod
    def of(cls, model: Model) -> Reference:
        counts = np.maximum(EXACT_MODEL_ROWS * model.rule.priors if model.counts is None else model.counts, 1)
        profile = model.training.profile if model.training else None
        if profile:
            kurtosis = np.maximum(_zero_for_none(profile.kurtosis), NORMAL_KURTOSIS)
            variances = _zero_for_none(profile.deviations) ** 2
            return cls(_zero_for_none(profile.means), variances, kurtosis, counts, _zero_for_none(profile.column_means))
        moments = model.densities.moments()
        kurtosis = np.full(moments.dimension, NORMAL_KURTOSIS)
        centre = counts[None] @ moments.means / counts.sum()
        (column_means,) = in_own_units(centre, model.schema.features, model.transforms)
        return cls(moments.means, moments.deviations**2, kurtosis, counts, column_means)

    @property
    def shares(self) -> Array:
        return np.asarray(self.counts / self.counts.sum())

    @property
    def unit(self) -> Array:
        """The pooled standard deviation or, for a feature that is constant within the classes, the overall one."""
        within = self.shares @ self.variances
        between = self.shares @ (self.means - self.shares @ self.means) ** 2
        variance: Array = np.select([within > 0, between > 0], [within, between], default=np.inf)
        return np.sqrt(variance)


def _zero_for_none(figures: object) -> Array:
    return np.asarray(np.nan_to_num(np.array(figures, float)))


@np.errstate(over="ignore", invalid="ignore")
def shifts(model: Model, rows: Dataset) -> list[Shift]:
    """Return the shifts that chance does not explain, the greatest first, and at most one for each column."""
    if len(rows) < MIN_DRIFT_ROWS:
        return []
    reference = Reference.of(model)
    z = model.design(rows).x
    found = [*_shifts_in_missing_cells(model, reference, z), *_shifts_in_values(model, reference, z)]
    greatest: dict[str, Shift] = {}
    for shift in sorted(found, key=lambda shift: -shift.size):
        greatest.setdefault(shift.feature.column, shift)
    return list(greatest.values())


def _shifts_in_values(model: Model, reference: Reference, z: Array) -> Iterator[Shift]:
    sizes = _distances(reference, z)
    for j in np.flatnonzero(sizes > 0):
        feature = model.schema.features[j]
        if not feature.is_flag:
            cells = in_own_units(z[:, [j]], (feature,), model.transforms)
            yield Shift(feature, float(sizes[j]), float(np.nanmean(cells)), float(reference.column_means[j]))


def _distances(reference: Reference, z: Array) -> Array:
    """Return how far each feature's mean and deviation are from the nearest that a mix has, less chance."""
    shares = reference.shares
    centre = shares @ reference.means
    unit = reference.unit
    class_means = (reference.means - centre) / unit
    class_variances = reference.variances / unit**2
    class_squares = class_variances + class_means**2
    n, mean, variance, kurtosis = _known_moments(np.clip((z - centre) / unit, -MAX_STANDARDISED, MAX_STANDARDISED))
    deviation = np.sqrt(variance)

    def beyond_chance(mix: Array) -> Array:
        mix_mean = (mix * class_means).sum(axis=0)
        mix_variance = np.maximum((mix * class_squares).sum(axis=0) - mix_mean**2, 0)
        # Both the batch and the training rows are samples. A standard deviation varies by σ²(kurtosis − 1)/4n.
        training_noise = (mix**2 * np.maximum(class_variances, 1) / reference.counts[:, None]).sum(axis=0)
        mean_noise = quotient(np.maximum(variance, mix_variance), n) + training_noise
        batch_noise = quotient(np.maximum(variance * (kurtosis - 1), mix_variance * (reference.kurtosis - 1)), n)
        deviation_noise = (batch_noise + training_noise * (reference.kurtosis - 1)) / 4
        in_mean = _less_chance(mean - mix_mean, mean_noise)
        in_deviation = _less_chance(deviation - np.sqrt(mix_variance), deviation_noise)
        return np.where(n >= MIN_DRIFT_CELLS, np.hypot(in_mean, in_deviation), 0)

    from_training_mix = beyond_chance(shares[:, None])
    if not from_training_mix.any():
        return from_training_mix
    nearest = _nearest_mix(class_means, class_squares, mean, deviation, shares)
    return np.minimum(from_training_mix, beyond_chance(nearest))


def _known_moments(z: Array) -> tuple[Indices, Array, Array, Array]:
    """Return the number, mean, variance and kurtosis of each feature's known cells."""
    is_known = ~np.isnan(z)
    n = np.count_nonzero(is_known, axis=0)
    mean = quotient(np.where(is_known, z, 0).sum(axis=0), n)
    squares = np.where(is_known, z - mean, 0) ** 2
    variance = quotient(squares.sum(axis=0), n)
    kurtosis = quotient(np.einsum("nd,nd->d", squares, squares), n * variance**2)
    return n, mean, variance, kurtosis


def _less_chance(gap: Array, sampling_variance: Array) -> Array:
    return np.asarray(np.maximum(abs(gap) - CHANCE_STANDARD_ERRORS * np.sqrt(sampling_variance), 0))


def _nearest_mix(class_means: Array, class_squares: Array, mean: Array, deviation: Array, start: Array) -> Array:
    """Return (classes, features): for each feature, the mix that comes nearest to its mean and standard deviation.

    This is Frank and Wolfe's method: step towards the class that helps most, as far as it helps.
    """
    features = np.arange(len(mean))
    mix = np.repeat(start[:, None], len(mean), axis=1)
    for _ in range(MIX_SEARCH_STEPS):
        mix_mean = (mix * class_means).sum(axis=0)
        mix_square = (mix * class_squares).sum(axis=0)
        mix_deviation = np.sqrt(np.maximum(mix_square - mix_mean**2, MIN_MIX_VARIANCE))
        # The slopes of half the squared distance, in the mix's mean square and in its mean.
        by_square = (mix_deviation - deviation) / (2 * mix_deviation)
        by_mean = mix_mean - mean - 2 * mix_mean * by_square
        best = (by_mean * class_means + by_square * class_squares).argmin(axis=0)

        trial_means = mix_mean + MIX_STEP_LENGTHS[:, None] * (class_means[best, features] - mix_mean)
        trial_squares = mix_square + MIX_STEP_LENGTHS[:, None] * (class_squares[best, features] - mix_square)
        trial_deviations = np.sqrt(np.maximum(trial_squares - trial_means**2, 0))
        distances2 = (trial_means - mean) ** 2 + (trial_deviations - deviation) ** 2
        step = MIX_STEP_LENGTHS[distances2.argmin(axis=0)]
        if not step.any():
            break
        mix *= 1 - step
        mix[best, features] += step
    return mix


def _shifts_in_missing_cells(model: Model, reference: Reference, z: Array) -> Iterator[Shift]:
    """Yield the flagged columns that are missing more often than the other columns would explain."""
    features = model.schema.features
    rows = min(len(z), float(reference.counts.sum()))
    for j, flag in enumerate(features):
        if not flag.is_flag:
            continue
        others = np.flatnonzero([not other.is_flag and other.column != flag.column for other in features])
        share = float(np.nan_to_num(z[:, j], nan=1).mean())
        expected, variance = _expected_rate(reference, z, others, reference.means[:, j])
        standard_error = math.sqrt((share * (1 - share) + variance) / rows)
        if share > expected + MIN_MISSING_EXCESS + CHANCE_STANDARD_ERRORS * standard_error:
            size = max((share - expected) / reference.unit[j], MIN_MISSING_SHIFT)
            yield Shift(flag, float(size), share, expected)


def _expected_rate(reference: Reference, z: Array, others: Indices, class_rates: Array) -> tuple[float, float]:
    """Return the rate under the mix whose means best match the batch's other features, and its variance for one row.

    Means hold whatever the classes' shapes, where posteriors without the flags would no longer be calibrated.
    """
    class_means = reference.means[:, others]
    centre = reference.shares @ class_means
    unit = reference.unit[others]
    is_known = ~np.isnan(z[:, others])
    batch_offsets = quotient(np.where(is_known, z[:, others] - centre, 0).sum(axis=0), is_known.sum(axis=0) * unit)
    class_offsets = (class_means - centre) / unit

    # A ridge regression of the classes' rates on their means.
    training_rate = reference.shares @ class_rates
    gram = class_offsets @ class_offsets.T + MISSING_RATE_RIDGE / len(z) * np.eye(len(class_rates))
    slopes = np.linalg.solve(gram, class_rates - training_rate) @ class_offsets
    rate = np.clip(training_rate + slopes @ batch_offsets, class_rates.min(), class_rates.max())
    return float(rate), float(slopes @ slopes)
