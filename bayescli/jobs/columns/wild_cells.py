"""Cells that look like a slipped decimal point, or an undeclared code for a missing value."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from bayescli.errors import Listener
from bayescli.fit.summary import Summary
from bayescli.names import counted

WILD = 8  # robust standard deviations from the median
WILD_GAP = 3  # times as far out as any tame cell
NAMED_COLUMNS = 3


@dataclass(frozen=True)
class WildCells:
    column: str
    count: int
    value: float  # the wildest
    usual: tuple[float, float]  # the range of the other cells


@np.errstate(invalid="ignore", over="ignore")
def _wild_cells(summary: Summary) -> list[WildCells]:
    """Cells far out from the rest, and set apart from it by a wide gap, which a mere long tail would not leave."""
    names, values = summary.roles.numeric, summary.rows.values
    if not summary.sample.is_whole and names:  # the sample may have missed the extremes
        values = np.vstack([values, np.transpose([summary.ranges.get(name, (np.nan, np.nan)) for name in names])])
    columns = np.flatnonzero([name not in summary.roles.logged for name in names])
    ordered, every = np.sort(values.T[columns], axis=1), np.arange(len(columns))
    n = np.count_nonzero(~np.isnan(ordered), axis=1)
    least, low, median, high, most = (ordered[every, (share * (n - 1)).astype(int)] for share in (0, 0.2, 0.5, 0.8, 1))
    reach = WILD * (high - low) / 1.68
    found = []
    for i in np.flatnonzero((np.maximum(most - median, median - least) > reach) & (low < median) & (median < high)):
        values = ordered[i, : n[i]]
        distances = np.sort(abs(values - median[i]))
        gaps = np.flatnonzero((distances[1:] > reach[i]) & (distances[1:] > WILD_GAP * distances[:-1]))
        if len(gaps) and n[i] >= 20 and gaps[0] >= 0.8 * n[i]:
            tame = values[abs(values - median[i]) <= distances[gaps[0]]]
            wildest = most[i] if most[i] - median[i] > median[i] - least[i] else least[i]
            name = names[columns[i]]
            found.append(WildCells(name, len(values) - len(tame), float(wildest), (float(tame[0]), float(tame[-1]))))
    return found


def warn_of_wild_cells(summary: Summary, listener: Listener) -> None:
    wild = _wild_cells(summary)
    examples = [
        (f"{counted(cells.count, 'cell')} in " if summary.sample.is_whole else "some in ")
        + f"'{cells.column}', as far out as {cells.value:g} where the others lie between {cells.usual[0]:g} and "
        + f"{cells.usual[1]:g}"
        for cells in wild[:NAMED_COLUMNS]
    ]
    if len(wild) > NAMED_COLUMNS:
        examples.append(f"and some in {counted(len(wild) - NAMED_COLUMNS, 'more column')}")
    if wild:
        remedy = "Check them. If such a value means missing, list it in `na_values`."
        listener.warn(f"Some values are far from all others: {'; '.join(examples)}.", remedy)
