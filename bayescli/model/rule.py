"""Priors and costs, and the decision of least expected loss."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import Array, Indices, off_diagonal, slices
from bayescli.model.training import Loss

TIE = 1e-12  # relative: closer than this is rounding, which must not break a tie
IMPOSSIBLE = -1e300  # as a log density; finite, so that a row still has a decision if other classes have a prior of 0


@dataclass(frozen=True, eq=False)
class Rule:
    priors: Array
    costs: Array | None = None  # [true, decided]; None is 0/1 loss

    @cached_property
    def log_priors(self) -> Array:
        with np.errstate(divide="ignore"):
            return np.log(self.priors)

    def cost(self, true: Indices, decided: Indices) -> Array:
        return (true != decided).astype(float) if self.costs is None else self.costs[true, decided]

    def among(self, classes: Indices) -> Rule:
        """The rule for some of the classes alone."""
        priors = self.priors[classes] if self.priors[classes].any() else np.ones(len(classes))
        return Rule(priors / priors.sum(), None if self.costs is None else self.costs[np.ix_(classes, classes)])

    def log_joint(self, log_f: Array) -> Array:
        """log π_k f_k, less its greatest value in the row. The prior comes last, or a large log f would swamp it."""
        joint: Array = log_f - log_f.max(axis=1, keepdims=True)
        joint += self.log_priors
        joint -= joint.max(axis=1, keepdims=True)
        return joint

    def posteriors(self, log_f: Array) -> Array:
        """Bayes' theorem on (rows, classes) log likelihoods."""
        posteriors = np.empty(log_f.shape, order="F")
        for part in slices(*log_f.shape):
            joint = np.exp(self.log_joint(log_f[part]))
            np.divide(joint, joint.sum(axis=1, keepdims=True), out=posteriors[part])
        return posteriors

    def risks(self, posteriors: Array) -> Array:
        """The expected loss of each decision."""
        if self.costs is not None:
            return posteriors @ self.costs
        # 1 − p would round a small risk to 0, so add up the other classes.
        risks = np.zeros_like(posteriors)
        risks[:, 1:] += np.cumsum(posteriors[:, :-1], axis=1)
        risks[:, :-1] += np.cumsum(posteriors[:, :0:-1], axis=1)[:, ::-1]
        return risks

    def regrets(self, posteriors: Array) -> Array:
        """The risks less what even the best decision would cost, in which small differences are not rounded away."""
        if self.costs is None:
            return self.risks(posteriors)
        # A class whose posterior has underflowed must still tip a choice that is free for the likelier classes.
        posteriors = np.maximum(posteriors, np.where(self.priors > 0, 1e-300, 0))
        regrets: Array = ((self.costs - self.costs.min(axis=1, keepdims=True)).T @ posteriors.T).T
        return regrets

    def decide(self, posteriors: Array) -> Indices:
        """The class of least expected loss; of equals, the first."""
        if self.costs is None:
            best = posteriors >= posteriors.max(axis=1, keepdims=True) * (1 - TIE)
        else:
            regrets = self.regrets(posteriors)
            best = regrets <= regrets.min(axis=1, keepdims=True) * (1 + TIE)
        # As `argmax`, which is many times slower on so short an axis.
        classes = best.shape[1]
        decisions: Indices = classes - (best * np.arange(classes, 0, -1, dtype=np.int16)).max(axis=1, initial=1)
        return decisions.astype(int)

    def loss(self, confusion: Array) -> Loss:
        """The error and risk of a table of P(decision | true class)."""
        errors = confusion.sum(axis=1, where=off_diagonal(len(confusion)))
        losses = errors if self.costs is None else (confusion * self.costs).sum(axis=1)
        return Loss(float(self.priors @ errors), float(self.priors @ losses))

    def baseline(self) -> Loss:
        """The loss of deciding from the priors alone."""
        (decision,) = self.decide(self.priors[None])
        return Loss(float(np.delete(self.priors, decision).sum()), float(self.risks(self.priors[None])[0, decision]))

    @cached_property
    def stakes(self) -> Array | None:
        """What mistaking each class costs, if that does not depend on the decision."""
        if self.costs is None:
            return np.ones(len(self.priors))
        extra = self.costs - self.costs.diagonal()[:, None]
        errors = extra[off_diagonal(len(extra))].reshape(len(extra), -1)
        stakes: Array = errors[:, 0]
        return stakes if (errors == stakes[:, None]).all() and (stakes >= 0).all() else None

    @property
    def pairwise(self) -> bool:
        """Whether the better of two decisions depends on their classes alone, so that the boundaries are quadratic."""
        return len(self.priors) == 2 or self.stakes is not None

    def threshold(self, a: int, b: int) -> float:
        """The log posterior odds of a to b from which a is the better of the two; NaN if there is no such cut."""
        if self.costs is None:
            return 0.0
        return log_quotient(self.costs[b, a] - self.costs[b, b], self.costs[a, b] - self.costs[a, a])

    def log_prior_odds(self, a: int, b: int) -> float:
        return float(self.log_priors[a]) - float(self.log_priors[b])

    def likelihood_ratio_threshold(self, a: int, b: int) -> float:
        """The same cut on log f_a/f_b."""
        extra = 1 - np.eye(2) if self.costs is None else self.costs[np.ix_([a, b], [a, b])]
        extra = self.priors[[a, b], None] * (extra - extra.diagonal()[:, None])
        if not extra.any():
            return -math.inf if a < b else math.inf
        return log_quotient(extra[1, 0], extra[0, 1])


def log_quotient(against: float, favour: float) -> float:
    """log(against / favour), infinite if one side has nothing to lose."""
    if against > 0 and favour > 0:
        return math.log(against) - math.log(favour)
    if against <= 0 <= favour:
        return -math.inf
    return math.inf if favour <= 0 <= against else math.nan
