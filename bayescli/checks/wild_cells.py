"""Cells that look like a slipped decimal point, or an undeclared code for a missing value."""

import numpy as np

from bayescli.arrays import Array
from bayescli.errors import Listener
from bayescli.fit.summary import Summary
from bayescli.names import counted

WILD_DEVIATIONS = 8  # robust standard deviations from the median
WILD_GAP = 3  # times as far out as any tame cell, which a mere long tail would not be
QUANTILES = (0, 0.2, 0.5, 0.8, 1)
NORMAL_SPREAD = 1.68  # standard deviations between the quantiles 0.2 and 0.8 of a normal distribution
LEAST_CELLS = 20  # fewer do not show what is usual
TAME_SHARE = 0.8  # of the cells; a column with fewer simply has two kinds of value
NAMED_COLUMNS = 3


def warn_of_wild_cells(summary: Summary, listener: Listener) -> None:
    found = _wild_cells(summary)
    if not found:
        return
    examples = found[:NAMED_COLUMNS]
    if len(found) > NAMED_COLUMNS:
        examples.append(f"and some in {counted(len(found) - NAMED_COLUMNS, 'more column')}")
    remedy = "Check them. If such a value means missing, list it in `na_values`."
    listener.warn(f"Some values are far from all others: {'; '.join(examples)}.", remedy)


@np.errstate(invalid="ignore", over="ignore")
def _wild_cells(summary: Summary) -> list[str]:
    """Describe each column that has cells far out from the rest, and set apart from it by a wide gap."""
    names = summary.roles.numeric
    values = summary.rows.values
    if not summary.sample.is_whole and names:  # the sample may have missed the extremes
        values = np.vstack([values, np.transpose([summary.ranges.get(name, (np.nan, np.nan)) for name in names])])
    columns = np.flatnonzero([name not in summary.roles.logged for name in names])
    ordered = np.sort(values.T[columns], axis=1)
    n = np.count_nonzero(~np.isnan(ordered), axis=1)
    least, low, median, high, most = (ordered[np.arange(len(n)), (q * (n - 1)).astype(int)] for q in QUANTILES)
    reach = WILD_DEVIATIONS * (high - low) / NORMAL_SPREAD
    reaches_far = np.maximum(most - median, median - least) > reach
    found = []
    for i in np.flatnonzero(reaches_far & (low < median) & (median < high) & (n >= LEAST_CELLS)):
        cells = ordered[i, : n[i]]
        tame = _tame_cells(cells, median[i], reach[i])
        if len(tame) < len(cells):
            wildest = most[i] if most[i] - median[i] > median[i] - least[i] else least[i]
            how_many = counted(len(cells) - len(tame), "cell") if summary.sample.is_whole else "some"
            usual = f"the others lie between {tame[0]:g} and {tame[-1]:g}"
            found.append(f"{how_many} in '{names[columns[i]]}', as far out as {wildest:g} where {usual}")
    return found


def _tame_cells(cells: Array, median: float, reach: float) -> Array:
    distances = np.sort(abs(cells - median))
    gaps = np.flatnonzero((distances[1:] > reach) & (distances[1:] > WILD_GAP * distances[:-1]))
    if not len(gaps) or gaps[0] < TAME_SHARE * len(cells):
        return cells
    return np.asarray(cells[abs(cells - median) <= distances[gaps[0]]])
