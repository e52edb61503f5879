"""What a rule's decisions and posteriors were worth on labelled rows."""

from dataclasses import dataclass

from bayescli.arrays import Array
from bayescli.figures.intervals import Interval, Share
from bayescli.figures.ranking import Ranking, RocPoint


@dataclass(frozen=True)
class ClassFigures:
    """The figures of one class against the rest. A share is None where no row gives it a denominator."""

    rows: float
    sensitivity: Share | None
    specificity: Share | None
    precision: Share | None


@dataclass(frozen=True)
class Bin:
    """The rows whose posterior lies in a range, and the share of them that came true."""

    start: float
    end: float
    rows: float
    mean_posterior: float  # NaN in an empty bin
    share: float
    interval: Interval | None


@dataclass(frozen=True)
class Baseline:
    """The loss on these rows of deciding from the priors alone."""

    error_rate: float
    mean_cost: float
    log_loss: float


@dataclass(frozen=True)
class Focus:
    """The class to be detected, against one other or else against all the rest."""

    positive: int
    negative: int | None


@dataclass(frozen=True, eq=False)
class Observed:
    method: str  # test, resubstitution, loo or K-fold
    rows: float
    errors: float
    error_rate: float
    interval: Interval
    confusion: Array  # weighted counts
    log_loss: float
    risk: float  # with the classes weighed by their priors
    weighted_error_rate: float  # likewise
    mean_cost: float
    brier: float
    auc: float | None
    baseline: Baseline
    by_class: list[ClassFigures]
    calibration: list[Bin]
    has_groups: bool  # whether the intervals count groups of rows
    focus: Focus
    ranking: Ranking  # by the log odds of the positive class

    def roc(self) -> list[RocPoint]:
        return self.ranking.points(with_cost_ratios=len(self.by_class) == 2)
