"""Priors and costs from the three options that give them."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from bayescli.errors import OptionError
from bayescli.model.preferences import Preferences

if TYPE_CHECKING:
    import pandas as pd


def read_preferences(
    priors: str | Mapping[str, float] | None,
    costs: str | Mapping[tuple[str, str], float] | None,
    cost_matrix: str | os.PathLike[str] | pd.DataFrame | None,
    encoding: str | None = None,
) -> Preferences:
    preferences = Preferences.parse(priors, costs)
    if cost_matrix is None:
        return preferences
    if costs is not None:
        raise OptionError("Costs were given twice.", "Use `costs` or `cost_matrix`, not both.")
    from bayescli.tables.cost_matrix import with_cost_matrix

    source = os.fspath(cost_matrix) if isinstance(cost_matrix, os.PathLike) else cost_matrix
    return with_cost_matrix(preferences, source, encoding)
