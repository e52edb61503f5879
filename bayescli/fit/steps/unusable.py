"""Finding the columns from which nothing can be learnt."""

import numpy as np

from bayescli.arrays import Indices
from bayescli.fit import tuning
from bayescli.fit.steps.incomplete import informatively_missing
from bayescli.fit.summary import Summary
from bayescli.model.roles import Reason
from bayescli.options import FitOptions


def unusable_columns(summary: Summary, options: FitOptions) -> dict[str, str]:
    """Return the empty and constant columns, and text whose values are too rare to learn, each with its reason."""
    roles = summary.roles
    values = summary.rows.values
    lowest = np.fmin.reduce(values)
    highest = np.fmax.reduce(values)
    empty = [roles.numeric[j] for j in np.flatnonzero(np.isnan(lowest))]
    reasons = {name: Reason.NEARLY_EMPTY if name in summary.ranges else Reason.EMPTY for name in empty}
    if not roles.features_named:
        constant = _truly_constant({roles.numeric[j] for j in np.flatnonzero(lowest == highest)}, summary, options)
        reasons |= {name: Reason.CONSTANT for name in roles.numeric if name in constant}
    for (column, levels), codes in zip(summary.schema.categories.items(), summary.rows.codes.T, strict=True):
        known_rows = summary.census.rows.total() - summary.census.missing[column]
        if len(levels) < 2:
            reasons[column] = Reason.CONSTANT if levels else Reason.EMPTY
        elif column in roles.scored:
            if _share_in_common_levels(codes) <= (0.5 if column in roles.text else 0):
                reasons[column] = Reason.MANY_LEVELS if summary.sample.is_whole else Reason.THIN_SAMPLE
        elif column in roles.text and known_rows < tuning.ROWS_PER_LEVEL * len(levels):
            reasons[column] = Reason.RARE_LEVELS
    return reasons


def _share_in_common_levels(codes: Indices) -> float:
    sizes = np.bincount(codes[codes >= 0])
    return float(sizes[sizes >= tuning.ROWS_PER_LEVEL].sum() / sizes.sum())


def _truly_constant(columns: set[str], summary: Summary, options: FitOptions) -> set[str]:
    """A column that is constant in the sample may vary outside it, or tell the class by being missing."""
    moments = summary.stored_moments
    if columns and moments and moments.total_rows and not summary.sample.is_whole:
        columns &= {moments.features[j].column for j in np.flatnonzero(moments.constant)}
    if columns and options.is_auto and options.incomplete == "use" and summary.rows.missing.any():
        columns -= set(informatively_missing(summary.rows))
    return columns
