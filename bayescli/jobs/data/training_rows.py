"""From a summary to a training set: which rows are used, and what is said of those that are not."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from bayescli.arrays import any_in_row, quotient, sums_by
from bayescli.errors import DataError, Listener
from bayescli.fit.moments import Moments
from bayescli.fit.search.folds import Repeats
from bayescli.fit.settings import named_blend
from bayescli.fit.summary import Summary, in_moments
from bayescli.fit.training_set import TrainingSet
from bayescli.model.covariance import variances_of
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
    everything = _all_rows(summary)
    data = _complete_rows(summary, everything) if options.incomplete == "skip" else everything
    if not summary.sample.is_whole and named_blend(options) and not options.select:
        _check_form(_moments(summary), options)
    rows = [summary.census.rows[name] for name in summary.classes]
    skipped = +Counter(dict(zip(summary.classes, (rows - data.sizes).tolist(), strict=True)))
    holes = Counter({name: count for name, count in summary.census.holes.items() if name in summary.roles.columns})
    remedy = "Use `incomplete=use`, or leave the emptiest columns out with `ignore`."
    if 2 * skipped.total() > sum(rows):
        fact = f"{skipped.total():,} of the {counted(sum(rows), 'row')} in {source} are incomplete."
        raise DataError(f"{fact} Missing cells: {itemised(holes)}.", remedy)
    for k in np.flatnonzero(data.sizes == 0):
        own = everything.rows.missing[everything.rows.label == k].sum(axis=0).tolist()
        own_holes = +Counter(dict(zip(summary.schema.columns, own, strict=True)))
        raise DataError(f"Every row of the class '{summary.classes[k]}' is incomplete: {itemised(own_holes)}.", remedy)
    if skipped:
        fact = skipped_in_words(skipped, holes) + _moved_priors(summary, everything, data)
        was_asked = options.incomplete == "skip"
        listener.warn(fact, "Use them with `incomplete=use`." if was_asked else "To use them, run accumulate again.")
    warn_of_unlabelled(summary.census.unlabelled, listener)
    if data.is_whole or options.needs_only_moments:
        return data
    _warn_of_uneven_weights(data, listener)
    return (
        replace(data, moments=None) if named_blend(options) is None and _has_unsampled_outliers(data, summary) else data
    )


def _has_unsampled_outliers(data: TrainingSet, summary: Summary) -> bool:
    """They would spoil the moments, and no transform could be chosen to tame them."""
    if data.moments is None or data.rows.weight is not None:
        return False
    numeric = np.flatnonzero([name not in summary.roles.logged for name in summary.roles.numeric])
    x, weights = data.rows.values[:, numeric] - data.moments.mean[np.ix_(data.rows.label, numeric)], data.weights
    sampled, actual = weights @ x**2, variances_of(data.moments.pooled)[numeric]
    return bool((actual > (1.2 + 20 / np.sqrt(len(x))) * sampled).any())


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


def _moments(summary: Summary) -> Moments:
    assert summary.stored_moments is not None
    return summary.stored_moments.aligned(summary.classes, summary.schema.features)


def _all_rows(summary: Summary) -> TrainingSet:
    rows = summary.rows
    sizes = np.array([summary.sample.population[name] for name in rows.classes])
    if summary.sample.is_whole:
        return TrainingSet(rows, sums_by(rows.label, rows.weights), sizes)
    moments, counts = _moments(summary), np.array([summary.census.weight[name] for name in rows.classes], float)
    is_exact = moments.total_rows == sizes.sum() and not any(summary.census.holes[name] for name in summary.roles.text)
    return TrainingSet(rows, counts, sizes, moments if is_exact else None)


def _complete_rows(summary: Summary, everything: TrainingSet) -> TrainingSet:
    rows = everything.rows
    if everything.moments or (everything.is_whole and not rows.missing.any()):
        return everything
    complete, classes = rows.take(~any_in_row(rows.missing)), len(rows.classes)
    sizes = np.bincount(complete.label, minlength=classes)
    if everything.is_whole:
        return TrainingSet(complete, sums_by(complete.label, complete.weights, classes), sizes)
    moments = _moments(summary)
    if not any(summary.census.holes[name] for name in summary.roles.text):
        return TrainingSet(complete, moments.weight, moments.rows, moments)
    # The moments count rows with holes in text columns, so the sample has to tell how many of them there are.
    share = quotient(1.0 * sizes, 1.0 * np.bincount(rows.label[in_moments(rows, summary.roles)], minlength=classes))
    return TrainingSet(complete, share * moments.weight, (share * moments.rows).round().astype(int))


def _check_form(moments: Moments, options: FitOptions) -> None:
    blend = named_blend(options)
    if blend and not moments.serves(blend.form):
        raise DataError(
            f"The moments were accumulated without the correlations that '{options.covariance}' needs.",
            "Give accumulate the same `covariance`.",
        )


def _moved_priors(summary: Summary, everything: TrainingSet, kept: TrainingSet) -> str:
    before, after = everything.counts / everything.counts.sum(), kept.counts / kept.counts.sum()
    k = int((after / before).argmin())
    if 1 - after[k] / before[k] < NOTABLE_MOVE:
        return ""
    return f" That moved the share of '{summary.classes[k]}', and so its prior, from {before[k]:.1%} to {after[k]:.1%}."
