"""The shares of the classes in a batch of unlabelled rows."""

from dataclasses import dataclass

import numpy as np

from bayescli.arrays import Array, quotient, sums_by
from bayescli.fit.repeats import Repeats
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model

# EM is slow where classes overlap, and the shares are shown to four places.
MAX_SHARE_STEPS = 2000
SHARE_TOLERANCE = 1e-7
MAX_SHARE_VARIANCE = 0.25  # of anything between 0 and 1
LEAST_SKILL = 0.01  # as a share of what the model claims; with less, the batch's shares could be anything


@dataclass(frozen=True, eq=False)
class ClassMix:
    """The shares by maximum likelihood. Their errors allow for chance in the batch, and in the training rows."""

    shares: Array
    standard_errors: Array

    @classmethod
    def of(cls, model: Model, batch: Dataset) -> ClassMix:
        """The model must have the rule of its training."""
        log_f = model.log_likelihoods(batch)
        likelihoods = np.exp(log_f - log_f.max(axis=1, keepdims=True))
        are_counts = bool(model.training and model.training.weights_are_counts)
        weights = batch.weights if are_counts else batch.weights / batch.weights.mean()
        shares = _likeliest_shares(likelihoods, weights)
        ratios = likelihoods / (likelihoods @ shares)[:, None]
        posteriors = ratios * shares * weights[:, None]
        # The observed information, on the directions along which the shares still add up to 1.
        slopes = ratios - ratios.mean(axis=1, keepdims=True)
        weighted = slopes * weights[:, None]
        information = slopes.T @ weighted
        covariance = np.linalg.inv(information + np.eye(len(shares))) - 1 / len(shares)
        noise = _noise_of_training(model, slopes, posteriors)
        if batch.group is not None or not are_counts:  # the slopes then vary by unit, as in a sandwich estimate
            units = Repeats.named(batch).units(batch.label)
            by_unit = np.array([sums_by(units, column) for column in weighted.T])
            noise += by_unit @ by_unit.T - information
        covariance += covariance @ noise @ covariance
        variances = covariance.diagonal() + _bias(model, log_f, posteriors) ** 2
        return cls(shares, np.sqrt(np.clip(variances, 0, MAX_SHARE_VARIANCE)))


def _likeliest_shares(likelihoods: Array, weights: Array) -> Array:
    """This is EM: the shares become the mean posteriors, until they settle."""
    classes = likelihoods.shape[1]
    shares = np.full(classes, 1 / classes)
    for _ in range(MAX_SHARE_STEPS):
        before = shares
        shares = shares * (weights / (likelihoods @ shares) @ likelihoods) / weights.sum()
        if abs(shares - before).max() < SHARE_TOLERANCE:
            break
    return np.asarray(shares / shares.sum())


def _noise_of_training(model: Model, slopes: Array, posteriors: Array) -> Array:
    """Return the covariance of the summed slopes that comes from estimating the model.

    With N_k rows in the batch and n_k in training, it is Σ_k N_k² · Cov_k(slopes) / n_k.
    """
    n = _independent_rows(model)
    sums = posteriors.T @ slopes
    squares = slopes.T @ (slopes * (posteriors @ (posteriors.sum(axis=0) / n))[:, None])
    return np.asarray(squares - sums.T @ (sums / n[:, None]))


def _independent_rows(model: Model) -> Array:
    """Return how many each class was fitted on. A model without counts is exact."""
    if model.counts is None:
        return np.full(len(model.classes), np.inf)
    rows = float(model.counts.sum())
    if training := model.training:
        subjects = training.statistics.rows if training.statistics and training.statistics.unit else rows
        rows = min(subjects, training.sample_rows or rows)
    return np.asarray(np.maximum(rows * model.counts / model.counts.sum(), 1))


def _bias(model: Model, log_f: Array, posteriors: Array) -> Array:
    """Return how far the shares are drawn towards equal ones, if the model tells classes apart less than it claims.

    Its skill is its mean sensitivity beyond chance. With a part s of the claimed skill, the shares π become
    s·π + (1 − s)/K.
    """
    rows, classes = posteriors.shape
    held_out = model.training and model.training.leave_one_out
    if not held_out or None in held_out.by_class:
        return np.zeros(classes)
    decided = model.rule.decide(model.rule.posteriors(log_f))
    hits = sums_by(decided, posteriors[np.arange(rows), decided], classes)
    sensitivities = 1 - np.array(held_out.by_class, float)
    batch_rows = posteriors.sum(axis=0)
    claimed = ((hits + sensitivities) / (batch_rows + 1)).mean() - 1 / classes  # an absent class claims no more
    skill = np.clip(quotient(sensitivities.mean() - 1 / classes, claimed, otherwise=1), LEAST_SKILL, 1)
    return np.asarray((1 / skill - 1) * (1 / classes - batch_rows / batch_rows.sum()))
