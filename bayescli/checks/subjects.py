"""Finding the column that names each row's subject. A model would learn the subjects by heart across the folds."""

import math

import numpy as np

from bayescli.arrays import Array, Indices, Mask, members, quotient, standardised, sums_by
from bayescli.checks.identifiers import are_whole, is_named_like_a_subject, may_name_subjects, number_the_rows
from bayescli.errors import Listener
from bayescli.fit import tuning
from bayescli.fit.summary import Summary
from bayescli.model.dataset import MISSING, Dataset
from bayescli.model.roles import Reason
from bayescli.names import listed
from bayescli.options import FitOptions

LEAST_SUBJECTS = 6  # fewer values are kinds of something
SUBJECTS_IN_EACH_CLASS = 5  # one for each fold
UNEXPLAINED_BY_TEXT = 0.25  # of the priors' log loss; a column that leaves less has about one class for each value
HARDLY_ANY = 0.05  # of a log loss, which a few slips leave
ROUNDING = 1e-9
NUMBERED_COLUMNS = 30  # the first so many columns of whole numbers, as identifiers come early
LIKENESS_Z = 3.5  # standard errors
LEAST_LIKENESS = 0.03  # the correlation between rows of one value, on average over the columns
COMPARED_COLUMNS = 200  # about as many as it takes to tell that
FARTHEST_CELL = 3  # in standard deviations, so that no wild cell decides


def subject_columns(summary: Summary) -> dict[str, Indices]:
    """Return the columns that name subjects, each with the codes of the sample. The best to group by comes first."""
    rows = summary.sample.rows
    candidates = _candidates(summary)
    plausible = [column for column, codes in candidates.items() if _is_plausible(summary, column, codes)]
    likeness = {column: _likeness(rows, column, candidates[column]) for column in plausible}
    found = {column: candidates[column] for column in plausible if likeness[column]}
    if not found:
        return {}
    # A coarser column, such as the site, may serve in place of the closest one only if it keeps those subjects whole.
    closest = max(found, key=likeness.__getitem__)
    wider = [column for column, codes in found.items() if _holds(codes, found[closest]) and _leaves_enough(rows, codes)]
    best = min(wider, key=lambda column: int(found[column].max()), default=closest)
    return {best: found[best]} | found


def with_subjects_as_groups(summary: Summary, subjects: dict[str, Indices], listener: Listener) -> Summary:
    """Leave those columns out, and take the first for the groups unless the user has named others."""
    if not subjects or set(summary.roles.columns) <= set(subjects):
        return summary
    if lost := [column for column in subjects if column in summary.roles.text]:
        fact = f"Left out {listed(lost)}, which {Reason.SUBJECT}."
        listener.warn(fact, "If new rows will have the same values, name it in `categorical`.")
    if summary.roles.groups is None:
        summary = summary.grouped_by(*next(iter(subjects.items())))
    return summary.without(dict.fromkeys(subjects, Reason.SUBJECT))


def numbered_subjects(summary: Summary, options: FitOptions) -> dict[str, str]:
    """Return the features that are only the subjects' numbers or names, whether or not their rows are alike."""
    rows = summary.sample.rows
    roles = summary.roles
    numbers = _numbered_like_subjects(summary)
    found = [name for name in roles.text if name in roles.scored and is_named_like_a_subject(name)]
    for name, codes in numbers.items():
        values = rows.values[:, roles.numeric.index(name)]
        if number_the_rows(values) or (options.is_auto and codes.max() + 1 >= LEAST_SUBJECTS):
            found.append(name)
    return dict.fromkeys(found, Reason.IDENTIFIER) if len(found) < len(roles.columns) else {}


def warn_of_unnamed_subjects(summary: Summary, listener: Listener) -> None:
    """Whole numbers under any other name may be the subjects' numbers, or a measurement that tells the class."""
    rows = summary.sample.rows
    whole = np.flatnonzero(are_whole(rows.values))[:NUMBERED_COLUMNS]
    coded = {summary.roles.numeric[j]: _recoded(rows.values[:, j], ~np.isnan(rows.values[:, j])) for j in whole}
    shuffled = np.random.default_rng(tuning.SEED).permutation(rows.label)
    for column, codes in sorted(coded.items(), key=lambda item: int(item[1].max())):
        if codes.max() + 1 < SUBJECTS_IN_EACH_CLASS * len(rows.classes):
            continue
        settles_the_class = _unexplained(rows.label, codes) < HARDLY_ANY * _unexplained(shuffled, codes)
        if settles_the_class and _likeness(rows, column, codes):
            fact = f"Rows that share a value of '{column}' are alike, and of one class. Does it number the subjects?"
            listener.warn(fact, "If it does, name it in `groups`, or the held-out error is far too low.")
            return


def _candidates(summary: Summary) -> dict[str, Indices]:
    """Return the codes of each column that might name subjects. None that the user named is among them."""
    rows = summary.sample.rows
    texts = {column: rows.codes_of(column) for column in summary.roles.text}
    coded = {column: _recoded(codes, codes >= 0) for column, codes in {**rows.identifiers, **texts}.items()}
    return coded | _numbered_like_subjects(summary)


def _numbered_like_subjects(summary: Summary) -> dict[str, Indices]:
    roles = summary.roles
    found = {}
    for name, values in zip(roles.numeric, summary.sample.rows.values.T, strict=True):
        is_free = not (roles.features_named or name in roles.logged)
        if is_free and is_named_like_a_subject(name) and are_whole(values[:, None])[0]:
            found[name] = _recoded(values, ~np.isnan(values))
    return found


def _recoded(cells: Array | Indices, is_known: Mask) -> Indices:
    codes = np.full(len(cells), MISSING)
    codes[is_known] = np.unique(cells[is_known], return_inverse=True)[1]
    return codes


def _is_plausible(summary: Summary, column: str, codes: Indices) -> bool:
    """Whether the column's name or its values suggest subjects."""
    rows = summary.sample.rows
    values = int(codes.max()) + 1
    if values < LEAST_SUBJECTS:
        return False
    if may_name_subjects(column) or summary.roles.left_out.get(column) == Reason.ROW_NUMBERS:
        return True
    unexplained = _unexplained(rows.label, codes)
    if unexplained < ROUNDING:  # it gives the label away, and so is no feature in any case
        return values >= SUBJECTS_IN_EACH_CLASS * len(rows.classes)
    return unexplained < UNEXPLAINED_BY_TEXT and _leaves_enough(rows, codes)


def _leaves_enough(rows: Dataset, codes: Indices) -> bool:
    by_class = members(rows.label, len(rows.classes))
    return all(len(set(codes[own].tolist()) - {MISSING}) >= SUBJECTS_IN_EACH_CLASS for own in by_class)


def _holds(coarse: Indices, fine: Indices) -> bool:
    """Whether nearly every value of the fine codes lies in one of the coarse."""
    return _unexplained(coarse + 1, fine) < HARDLY_ANY


def _unexplained(label: Indices, codes: Indices) -> float:
    """Return the share of the label's log loss that each code's own shares leave: H(label | code) / H(label)."""
    label = label[codes >= 0]
    codes = codes[codes >= 0]
    given_code = _entropy(codes * (label.max() + 1) + label) - _entropy(codes)
    return float(quotient(given_code, _entropy(label), otherwise=1))


def _entropy(codes: Indices) -> float:
    shares = np.unique_counts(codes).counts / len(codes)
    return -float(shares @ np.log(shares))


def _likeness(rows: Dataset, column: str, codes: Indices) -> float:
    """Return how the other columns' residuals r correlate in rows of one code and class, or 0 unless that is clear."""
    rows = rows.aligned(rows.schema.only(set(rows.schema.columns) - {column}))
    _, cell, sizes = np.unique(codes * len(rows.classes) + rows.label, return_inverse=True, return_counts=True)
    is_repeated = (codes >= 0) & (sizes[cell] > 1)
    if not (is_repeated.any() and rows.schema.columns):
        return 0
    cell = cell[is_repeated]
    pairs = int((sizes[cell] - 1).sum())
    r = _residuals(rows.take(is_repeated).without_empty_classes())
    squares = np.einsum("nd,nd->n", r, r)
    sums_by_cell = np.array([sums_by(cell, column) for column in r.T])
    product = ((sums_by_cell**2).sum() - squares.sum()) / pairs
    variance_of_any_product = (((r.T @ r) ** 2).sum() - squares @ squares) / (len(r) * (len(r) - 1))
    chance = LIKENESS_Z * math.sqrt(2 * max(variance_of_any_product, 0) / pairs)
    return float(product / squares.mean()) if product > max(chance, LEAST_LIKENESS * float(squares.mean())) else 0


def _residuals(rows: Dataset) -> Array:
    """Return the standardised offsets from the class means. Each level of a text stands as a random number."""
    random = np.random.default_rng(tuning.SEED)
    texts = [random.standard_normal(codes.max() + 2)[codes] for codes in rows.codes.T]
    x = np.column_stack([rows.values[:, :: rows.values.shape[1] // COMPARED_COLUMNS + 1], *texts[:COMPARED_COLUMNS]])
    farthest = FARTHEST_CELL / math.sqrt(len(x))
    x = standardised(np.clip(standardised(x), -farthest, farthest))
    for own in members(rows.label, len(rows.classes)):
        x[own] -= x[own].mean(axis=0)
    return x
