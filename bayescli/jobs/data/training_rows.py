"""From a summary to a training set: which rows are used, and what is said of those that are not."""

from __future__ import annotations

from collections import Counter

import numpy as np

from bayescli.arrays import quotient, sums_by
from bayescli.errors import DataError, Listener
from bayescli.fit.repeats import Repeats
from bayescli.fit.settings import named_blend
from bayescli.fit.summary import Summary, missing_cells, tallied
from bayescli.fit.training_set import TrainingSet
from bayescli.model.dataset import Dataset
from bayescli.names import counted, itemised, listed
from bayescli.options import FitOptions

NOTABLE_MOVE = 0.1  # of a prior, relatively
FILL_DOWN = "If a label stands only on the first row of its group, fill it down."


def check_labelled_rows(summary: Summary, source: str) -> None:
    census, label = summary.census, summary.roles.label
    if census.unlabelled > census.rows.total():
        rows = counted(census.unlabelled + census.rows.total(), "row")
        lacking = listed(filter(None, [label, summary.roles.weights])).replace("', '", "' or '")
        raise DataError(
            f"{census.unlabelled:,} of the {rows} in {source} lack {lacking}.", f"Check `label`. {FILL_DOWN}"
        )
    if not census.rows:
        raise DataError(f"There are no rows to learn from in {source}.")
    if len(summary.classes) == 1:
        as_class = " If NA or ? is a class, use `exact_labels`."
        fact = f"Every labelled row in {source} has the label '{summary.classes[0]}' in the column '{label}'."
        raise DataError(
            f"{fact} Training needs more than one class.", "Check `label`." + as_class * bool(census.unlabelled)
        )


def training_set(summary: Summary, options: FitOptions, source: str, listener: Listener) -> TrainingSet:
    """Return the training set, and say which rows it lacks."""
    blend = named_blend(options)
    if blend and not (summary.sample.is_whole or options.select or summary.aligned_moments().serves(blend.form)):
        fact = f"The moments were accumulated without the correlations that '{options.covariance}' needs."
        raise DataError(fact, "Give accumulate the same `covariance`.")
    data = TrainingSet.of(summary, options)
    _check_skipped_rows(summary, data, source, listener)
    warn_of_unlabelled(summary.census.unlabelled, listener)
    if not (data.is_whole or options.needs_only_moments):
        _warn_of_uneven_weights(data, listener)
    return data


def _check_skipped_rows(summary: Summary, data: TrainingSet, source: str, listener: Listener) -> None:
    census = summary.census
    skipped = +tallied(summary.classes, [census.rows[name] for name in summary.classes] - data.sizes)
    missing = Counter({name: count for name, count in census.missing.items() if name in summary.roles.columns})
    remedy = "Use `incomplete=use`, or leave the emptiest columns out with `ignore`."
    if 2 * skipped.total() > census.rows.total():
        fact = f"{skipped.total():,} of the {counted(census.rows.total(), 'row')} in {source} are incomplete."
        raise DataError(f"{fact} Missing cells: {itemised(missing)}.", remedy)
    if not data.sizes.all():
        k = data.sizes.argmin()
        cells = itemised(missing_cells(summary.rows.take(summary.rows.label == k)))
        raise DataError(f"Every row of the class '{summary.classes[k]}' is incomplete: {cells}.", remedy)
    if skipped:
        fact = skipped_in_words(skipped, missing) + _moved_priors(summary, data)
        was_asked = data.options.incomplete == "skip"
        listener.warn(fact, "Use them with `incomplete=use`." if was_asked else "To use them, run accumulate again.")


def _warn_of_uneven_weights(data: TrainingSet, listener: Listener) -> None:
    """The sample is drawn by rows, whatever their weights."""
    rows = data.rows
    if rows.weight is not None:
        drawn = quotient(sums_by(rows.label, rows.weight, len(data.sizes)), sums_by(rows.label, None, len(data.sizes)))
        if (abs(drawn * data.sizes / data.counts - 1) > 0.25).any():
            fact = "A few rows carry much of the weight, and the sample that the model rests on misrepresents them."
            listener.warn(fact, "Give `sample` at least the number of rows.")


def skipped_in_words(by_class: Counter[str], holes: Counter[str]) -> str:
    rows = counted(by_class.total(), "incomplete row")
    return f"Skipped {rows}. By class: {itemised(by_class)}. Missing cells: {itemised(holes)}."


def warn_of_unlabelled(rows: int, listener: Listener) -> None:
    if rows:
        listener.warn(f"Skipped {counted(rows, 'row')} with no label or no weight.", FILL_DOWN if rows > 1 else "")


def warn_of_repeats(rows: Dataset, options: FitOptions, listener: Listener) -> None:
    if named_blend(options) and rows.group is None and Repeats.found(rows).are_common:
        fact = "Many rows seem to repeat one another, so the held-out error is likely to be too low."
        listener.warn(fact, "Name the column of their subject with `groups`, or use `covariance=auto`.")


def _moved_priors(summary: Summary, kept: TrainingSet) -> str:
    counts = np.array([summary.census.weight[name] for name in summary.classes])
    before = counts / counts.sum()
    after = kept.counts / kept.counts.sum()
    k = int((after / before).argmin())
    if 1 - after[k] / before[k] < NOTABLE_MOVE:
        return ""
    return f" That moved the share of '{summary.classes[k]}', and so its prior, from {before[k]:.1%} to {after[k]:.1%}."
