"""What a model remembers of its training. These are also the keys under `training` in the model file."""

from dataclasses import dataclass
from typing import Annotated, Literal

from annotated_types import Ge, Gt, Interval

from bayescli.options.fitting import Kind, Steps

Share = Annotated[float, Interval(ge=0, le=1)]
Rate = Annotated[float, Interval(ge=0, le=1.000001)]
Positive = Annotated[float, Gt(0)]
Size = Annotated[int, Ge(1)]
Unit = Literal["group", "weighted row"]
Vector = list[float | None]  # null where a figure is undefined


@dataclass(frozen=True)
class Loss:
    error_rate: Rate
    risk: float


@dataclass(frozen=True)
class Compared(Loss):
    """The held-out figures of a candidate of the search."""

    log_loss: float | None = None


@dataclass(frozen=True)
class HeldOut(Loss):
    """Figures from rows that the fit had not seen."""

    rows: Size
    by_class: list[Rate | None]  # null for a class with no row to score
    method: str = "loo"
    log_loss: float | None = None
    auc: Rate | None = None  # the mean of each class against the rest
    interval: tuple[Rate, Rate] | None = None  # of the error rate, at 95%
    beats_priors: bool | None = None  # whether the log loss is clearly under theirs


@dataclass(frozen=True)
class Candidates:
    """The columns that selection or screening chose from. Only the levels that the model needs are listed."""

    numeric: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]


@dataclass(frozen=True)
class SelectionStep:
    feature: str
    f_to_enter: float | None


@dataclass(frozen=True)
class HeldOutDistances:
    """How far new rows fall from their class, as squared distances over the number of known features."""

    medians: list[Positive]  # by class
    level: Share
    spread: Positive  # the quantile at that level, over the median


@dataclass(frozen=True)
class Profile:
    """The training rows' own figures, over the known cells of the transformed features."""

    means: list[Vector]  # (classes, features)
    deviations: list[Vector]
    kurtosis: Vector
    column_means: Vector  # of each feature in its own unit, over all classes
    missing_shares: dict[str, Share]  # of the columns that had missing cells


@dataclass(frozen=True)
class BoxM:
    """Box's test that the class covariances are equal, with its chi-square approximation."""

    m: float
    chi_square: float
    df: Size


@dataclass(frozen=True)
class SampleStatistics:
    """What the classical tests need, from the complete rows' own unblended matrices."""

    rows: float
    features: int
    f: Vector
    f_to_remove: Vector | None
    eigenvalues: list[float] | None  # of W⁻¹B
    centroids: list[list[float]] | None  # on axes where the pooled covariance is the identity
    why_no_wilks: str | None
    why_no_box: str | None
    unit: Unit | None = None  # if the tests are not of plain rows


@dataclass(frozen=True)
class Training:
    covariance: Kind  # as asked for
    pooling: Share  # as used
    shrinkage: Share
    diagonal: bool
    mle: bool
    rounding: bool | None = None  # true if the rounding variances were added
    weights: str | None = None
    weights_are_counts: bool | None = None  # true if each line stood for so many independent rows
    leave_one_out: HeldOut | None = None
    compared: dict[str, Compared | None] | None = None
    wilks_lambda: Share | None = None
    box_m: BoxM | None = None
    steps: Steps | None = None
    sample_rows: Size | None = None  # if the model was fitted on a sample
    headerless_columns: Size | None = None
    text_columns: tuple[str, ...] | None = None  # the categorical columns that the user did not name
    candidates: Candidates | None = None
    screened_out: tuple[str, ...] | None = None  # the candidates that showed no sign of the class
    selection: list[SelectionStep] | None = None
    distances: HeldOutDistances | None = None
    statistics: SampleStatistics | None = None
    profile: Profile | None = None

    @property
    def textbook_name(self) -> str | None:
        return textbook_name(self.pooling, self.shrinkage, self.diagonal)


def textbook_name(pooling: float, shrinkage: float, diagonal: bool) -> str | None:
    """Return the name of the estimate that these settings give, or None if they blend several."""
    names: dict[tuple[float, bool], str] = {(0, False): "full", (1, False): "shared", (0, True): "diagonal"}
    return None if shrinkage else names.get((pooling, diagonal))
