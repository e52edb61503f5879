"""The one value that each command computes, and that is then rendered."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Sequence

    import polars as pl

    from bayescli.arrays import Array, Indices
    from bayescli.measure.observed import Focus, Observed
    from bayescli.model.model import Model
    from bayescli.model.prediction import Predictions
    from bayescli.model.roles import Roles
    from bayescli.names import Names
    from bayescli.theory.boundary import Boundary, Equation
    from bayescli.theory.canonical import Canonical
    from bayescli.theory.error_rates import Theoretical
    from bayescli.theory.regions import Region
    from bayescli.theory.significance import FTest, VariateTest
    from bayescli.theory.two_classes import Roc, Separation
    from bayescli.theory.view import View


@dataclass(frozen=True, eq=False)
class Trained:
    """The result of `train`."""

    model: Model
    rows: int
    roles: Roles
    repeats: str | None  # how the folds kept rows together that repeat one another: groups, copies or runs


@dataclass(frozen=True, eq=False)
class Scored:
    """A block of the output of `classify`."""

    names: Names  # of all its columns
    kept: Sequence[int]  # the positions of the input's columns that come first
    carried: Sequence[pl.Series]  # those columns, unless the caller has them
    predictions: Predictions


@dataclass(frozen=True, eq=False)
class ErrorReport:
    """The result of `error-rate`."""

    model: Model
    theoretical: Theoretical
    pairs: list[Separation]
    focus: Focus
    observed: Observed | None
    roc: Roc | None  # the theoretical one
    shows_roc: bool
    shows_calibration: bool
    shows_theory: bool  # beyond its error rate
    rule_replaced: bool  # whether the user gave other priors or costs than the model's
    groups: str | None  # the column of subjects, by which the folds and the intervals go


@dataclass(frozen=True, eq=False)
class BoundaryReport:
    """The result of `boundary`."""

    model: Model  # on the chosen axes
    whole: Model
    boundaries: list[Boundary]
    discriminants: list[Equation] | None
    regions: list[Region] | None  # in the feature's own unit
    view: View | None  # of the classes that are drawn


@dataclass(frozen=True)
class Distance:
    """How far apart the means of two classes are."""

    classes: tuple[str, str]
    mahalanobis: float  # under the mean of the two covariances
    pooled_mahalanobis: float


@dataclass(frozen=True, eq=False)
class Inspection:
    """The result of `inspect`."""

    model: Model
    distances: list[Distance]
    canonical: Canonical
    sample_deviations: Array | None  # (classes, features), of the training rows
    ranks_by_rows: bool  # whether the two R² are of the training rows, and not of the model
    partial_r2: Array  # NaN where undefined
    r2: Array
    f: Array  # the F statistic of each feature alone, NaN where undefined
    p_values: Array
    f_to_remove: Array
    wilks_test: FTest | None
    variate_tests: list[VariateTest] | None
    box_p_value: float | None

    @property
    def ranking(self) -> Indices:
        """The features, starting with the one that adds most to the others."""
        return (-self.partial_r2).argsort(stable=True)
