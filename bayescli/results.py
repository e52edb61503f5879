"""The one value that each command computes, and that is then rendered."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from bayescli.measure.observed import Observed
from bayescli.model.model import Model
from bayescli.names import Names
from bayescli.theory.boundary import Boundary
from bayescli.theory.canonical import Canonical
from bayescli.theory.error_rates import Theoretical
from bayescli.theory.regions import Region
from bayescli.theory.two_classes import Roc, Separation


@dataclass(frozen=True, eq=False)
class Trained:
    model: Model
    rows: int
    label_guessed: bool
    left_out: Mapping[str, str]  # why each column is no feature


@dataclass(frozen=True, eq=False)
class ErrorReport:
    model: Model
    theoretical: Theoretical
    pairs: list[Separation]
    observed: Observed | None
    roc: Roc | None
    preferences_replaced: bool
    groups: str | None


@dataclass(frozen=True, eq=False)
class BoundaryReport:
    model: Model  # on the chosen axes
    all_features: Names
    boundaries: list[Boundary]
    regions: list[Region] | None


@dataclass(frozen=True, eq=False)
class Inspection:
    model: Model
    distances: list[tuple[str, str, float]]
    canonical: Canonical
    box_p_value: float | None
