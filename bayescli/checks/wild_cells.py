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

USUAL_CODES = (0, -1, *(sign * (10**digits - 1) for digits in range(1, 10) for sign in (1, -1)), 99.9, 999.9)
CODE_DEVIATIONS = 3.5  # from the median: so far out, a true measurement hardly repeats
CODE_GAP = 1  # robust standard deviations to the nearest other value, which a floor or a ceiling would not leave
LEAST_CODED_CELLS = 3
LEAST_DISTINCT = 10  # with fewer values a column is a dose or a grade, whose 0 is real


def warn_of_wild_cells(summary: Summary, listener: Listener) -> None:
    found = _wild_cells(summary)
    if found:
        remedy = "Check them. If such a value means missing, list it in `na_values`."
        listener.warn(f"Some values are far from all others: {_some_of(list(found.values()))}.", remedy)
    if codes := [words for name, words in _likely_codes(summary).items() if name not in found]:
        remedy = "If so, empty those cells."
        if "0" not in summary.classes:  # which would go missing too
            remedy += " Or list the value in `na_values`, which applies to every column."
        listener.warn(f"Some values may stand for missing: {_some_of(codes)}.", remedy)


def _some_of(findings: list[str]) -> str:
    examples = findings[:NAMED_COLUMNS]
    if len(findings) > NAMED_COLUMNS:
        examples.append(f"and some in {counted(len(findings) - NAMED_COLUMNS, 'more column')}")
    return "; ".join(examples)


@np.errstate(invalid="ignore", over="ignore")
def _likely_codes(summary: Summary) -> dict[str, str]:
    """Describe each column whose least or greatest value is a usual code, repeats, and stands apart from the rest."""
    values = summary.rows.values
    found = {}
    for extremes in (np.fmin.reduce(values), np.fmax.reduce(values)):
        for j in np.flatnonzero(np.isin(extremes, USUAL_CODES)):
            code = extremes[j]
            count = np.count_nonzero(values[:, j] == code)
            others = np.sort(values[abs(values[:, j] - code) > 0, j])
            if count >= LEAST_CODED_CELLS and len(others) >= LEAST_CELLS and _stands_apart(code, others):
                name = summary.roles.numeric[j]
                usual = f"the others lie between {others[0]:g} and {others[-1]:g}"
                found[name] = f"{count / (count + len(others)):.1%} of '{name}' is {code:g}, while {usual}"
    return found


def _stands_apart(code: float, ordered: Array) -> bool:
    least, low, median, high, most = (ordered[int(q * (len(ordered) - 1))] for q in QUANTILES)
    deviation = (high - low) / NORMAL_SPREAD
    is_measurement = np.count_nonzero(np.diff(ordered)) >= LEAST_DISTINCT and deviation > 0
    gap = min(abs(least - code), abs(most - code))
    return bool(is_measurement and gap > CODE_GAP * deviation and abs(median - code) > CODE_DEVIATIONS * deviation)


@np.errstate(invalid="ignore", over="ignore")
def _wild_cells(summary: Summary) -> dict[str, str]:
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
    found = {}
    for i in np.flatnonzero(reaches_far & (low < median) & (median < high) & (n >= LEAST_CELLS)):
        cells = ordered[i, : n[i]]
        tame = _tame_cells(cells, median[i], reach[i])
        if len(tame) < len(cells):
            wildest = most[i] if most[i] - median[i] > median[i] - least[i] else least[i]
            how_many = counted(len(cells) - len(tame), "cell") if summary.sample.is_whole else "some"
            usual = f"the others lie between {tame[0]:g} and {tame[-1]:g}"
            name = names[columns[i]]
            found[name] = f"{how_many} in '{name}', as far out as {wildest:g} where {usual}"
    return found


def _tame_cells(cells: Array, median: float, reach: float) -> Array:
    distances = np.sort(abs(cells - median))
    gaps = np.flatnonzero((distances[1:] > reach) & (distances[1:] > WILD_GAP * distances[:-1]))
    if not len(gaps) or gaps[0] < TAME_SHARE * len(cells):
        return cells
    return np.asarray(cells[abs(cells - median) <= distances[gaps[0]]])
