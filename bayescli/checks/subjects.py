"""Finding the column that names each row's subject. A model would learn the subjects by heart across the folds."""

import math

import numpy as np

from bayescli.arrays import Array, Indices, Mask, members, standardised, sums_by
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
EXPLAINED_SHARE = 0.75  # of the priors' log loss; a column that removes more has about one class for each value
LIKENESS_Z = 3.5  # standard errors
LEAST_LIKENESS = 0.03  # the correlation between rows of one value, on average over the columns
COMPARED_COLUMNS = 200  # about as many as it takes to tell that
FARTHEST_CELL = 3  # in standard deviations, so that no wild cell decides


def subject_columns(summary: Summary) -> dict[str, Indices]:
    """Return the columns that name subjects, each with the codes of the sample. The best to group by comes first."""
    rows = summary.sample.rows
    by_class = members(rows.label, len(rows.classes))
    found = {}
    rank = {}
    for column, codes in _candidates(summary).items():
        values = int(codes.max()) + 1
        if values < LEAST_SUBJECTS:
            continue
        leaves_enough = all(len(set(codes[own].tolist()) - {MISSING}) >= SUBJECTS_IN_EACH_CLASS for own in by_class)
        is_plausible = may_name_subjects(column) or (leaves_enough and _nearly_settles_the_class(rows, codes))
        if is_plausible and _are_alike(rows.aligned(rows.schema.only(set(rows.schema.columns) - {column})), codes):
            found[column] = codes
            rank[column] = (0, values) if leaves_enough else (1, -values)
    return {column: found[column] for column in sorted(rank, key=rank.__getitem__)}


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


def _nearly_settles_the_class(rows: Dataset, codes: Indices) -> bool:
    """The log loss of each value's own shares is H(value, class) − H(value), and that of the priors is H(class)."""
    label = rows.label[codes >= 0]
    codes = codes[codes >= 0]
    return _entropy(codes * len(rows.classes) + label) - _entropy(codes) < (1 - EXPLAINED_SHARE) * _entropy(label)


def _entropy(codes: Indices) -> float:
    shares = np.unique_counts(codes).counts / len(codes)
    return -float(shares @ np.log(shares))


def _are_alike(rows: Dataset, codes: Indices) -> bool:
    """Whether the product r_i·r_j of two rows' residuals is clearly above 0 where they share a code and a class."""
    _, cell, sizes = np.unique(codes * len(rows.classes) + rows.label, return_inverse=True, return_counts=True)
    is_repeated = (codes >= 0) & (sizes[cell] > 1)
    if not (is_repeated.any() and rows.schema.columns):
        return False
    cell = cell[is_repeated]
    pairs = int((sizes[cell] - 1).sum())
    r = _residuals(rows.take(is_repeated).without_empty_classes())
    squares = np.einsum("nd,nd->n", r, r)
    sums_by_cell = np.array([sums_by(cell, column) for column in r.T])
    product = ((sums_by_cell**2).sum() - squares.sum()) / pairs
    variance_of_any_product = (((r.T @ r) ** 2).sum() - squares @ squares) / (len(r) * (len(r) - 1))
    chance = LIKENESS_Z * math.sqrt(2 * max(variance_of_any_product, 0) / pairs)
    return bool(product > max(chance, LEAST_LIKENESS * squares.mean()))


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
