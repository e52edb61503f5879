"""Priors and costs, and the decision of least expected loss."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from bayescli.arrays import TINY, Array, Indices, first_true, off_diagonal, slices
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
        """Return the rule for some of the classes alone."""
        priors = self.priors[classes] if self.priors[classes].any() else np.ones(len(classes))
        costs = None if self.costs is None else self.costs[np.ix_(classes, classes)]
        return Rule(priors / priors.sum(), costs)

    def log_joint(self, log_f: Array) -> Array:
        """Return log π_k f_k, less its greatest value in the row."""
        joint: Array = log_f - log_f.max(axis=1, keepdims=True)
        joint += self.log_priors  # only now, or a large log f would swamp it
        joint -= joint.max(axis=1, keepdims=True)
        return joint

    def posteriors(self, log_f: Array) -> Array:
        """Apply Bayes' theorem to (rows, classes) log likelihoods."""
        posteriors = np.empty(log_f.shape, order="F")
        for part in slices(*log_f.shape):
            joint = np.exp(self.log_joint(log_f[part]))
            np.divide(joint, joint.sum(axis=1, keepdims=True), out=posteriors[part])
        return posteriors

    def risks(self, posteriors: Array) -> Array:
        """Return the expected loss of each decision."""
        if self.costs is not None:
            return np.asarray(posteriors @ self.costs)
        # 1 − p would round a small risk to 0, so add up the classes before each one and those after it.
        risks = np.zeros_like(posteriors)
        risks[:, 1:] += np.cumsum(posteriors[:, :-1], axis=1)
        risks[:, :-1] += np.cumsum(posteriors[:, :0:-1], axis=1)[:, ::-1]
        return risks

    def regrets(self, posteriors: Array) -> Array:
        """Return the risks less what even the best decision would cost, so that small differences survive rounding."""
        if self.costs is None:
            return self.risks(posteriors)
        # A class whose posterior has underflowed must still tip a choice that is free for the likelier classes.
        posteriors = np.maximum(posteriors, np.where(self.priors > 0, TINY, 0))
        avoidable_costs = self.costs - self.costs.min(axis=1, keepdims=True)
        return np.asarray(avoidable_costs.T @ posteriors.T).T

    def decide(self, posteriors: Array) -> Indices:
        """Return each row's class of least expected loss. A tie goes to the first."""
        if self.costs is None:
            best = posteriors >= posteriors.max(axis=1, keepdims=True) * (1 - TIE)
        else:
            regrets = self.regrets(posteriors)
            best = regrets <= regrets.min(axis=1, keepdims=True) * (1 + TIE)
        return first_true(best)

    def loss(self, confusion: Array) -> Loss:
        """Return the error rate and the risk of a table of P(decision | true class)."""
        errors = confusion.sum(axis=1, where=off_diagonal(len(confusion)))
        losses = errors if self.costs is None else (confusion * self.costs).sum(axis=1)
        return Loss(float(self.priors @ errors), float(self.priors @ losses))

    def baseline(self) -> Loss:
        """Return the loss of deciding from the priors alone."""
        decision = self.decision_from_priors
        error_rate = np.delete(self.priors, decision).sum()
        risk = self.risks(self.priors[None])[0, decision]
        return Loss(float(error_rate), float(risk))

    def log_loss_of_priors(self, shares: Array | None = None) -> float:
        """Return the log loss of taking the priors for posteriors, on classes of those shares or of the priors."""
        shares = self.priors if shares is None else shares
        return abs(float(shares[shares > 0] @ self.log_priors[shares > 0]))

    @property
    def decision_from_priors(self) -> int:
        """The class that is decided for a row of which nothing is known."""
        return int(self.decide(self.priors[None])[0])

    @cached_property
    def error_costs(self) -> Array | None:
        """What an error on each true class costs, or None if that depends on the decision."""
        if self.costs is None:
            return np.ones(len(self.priors))
        classes = len(self.costs)
        errors = _beyond_being_right(self.costs)[off_diagonal(classes)].reshape(classes, -1)
        first: Array = errors[:, 0]
        return first if (errors == first[:, None]).all() and (first >= 0).all() else None

    @property
    def pairwise(self) -> bool:
        """Whether the better of two decisions depends on their classes alone, so that the boundaries are quadratic."""
        return len(self.priors) == 2 or self.error_costs is not None

    def threshold(self, a: int, b: int) -> float:
        """Return the log posterior odds of a to b from which a is the better of the two, or NaN if there are none."""
        if self.costs is None:
            return 0.0
        return _log_quotient(self.costs[b, a] - self.costs[b, b], self.costs[a, b] - self.costs[a, a])

    def log_prior_odds(self, a: int, b: int) -> float:
        return float(self.log_priors[a]) - float(self.log_priors[b])

    def likelihood_ratio_threshold(self, a: int, b: int) -> float:
        """Return the value of log f_a/f_b from which a is the better of the two, or NaN if there is no such cut."""
        costs = 1 - np.eye(2) if self.costs is None else self.costs[np.ix_([a, b], [a, b])]
        losses = self.priors[[a, b], None] * _beyond_being_right(costs)
        if not losses.any():  # every row is a tie
            return -math.inf if a < b else math.inf
        return _log_quotient(losses[1, 0], losses[0, 1])


def _beyond_being_right(costs: Array) -> Array:
    """Return what each decision costs over the right one."""
    return np.asarray(costs - costs.diagonal()[:, None])


def _log_quotient(against: float, favour: float) -> float:
    """Return log(against / favour), which is infinite if one side has nothing to lose."""
    if against > 0 and favour > 0:
        return math.log(against) - math.log(favour)
    if against <= 0 <= favour:
        return -math.inf
    return math.inf if favour <= 0 <= against else math.nan
