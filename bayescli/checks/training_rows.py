"""What is said of the rows that training skips, samples, or finds repeated."""

from collections import Counter

import numpy as np

from bayescli.arrays import tallied
from bayescli.checks.labels import warn_of_unlabelled
from bayescli.errors import DataError, Listener
from bayescli.fit.repeats import Repeats
from bayescli.fit.settings import named_blend
from bayescli.fit.summary import Summary
from bayescli.fit.training_set import TrainingSet
from bayescli.model.dataset import MISSING, Dataset
from bayescli.names import counted, itemised
from bayescli.options import FitOptions

NOTABLE_PRIOR_CHANGE = 0.1  # relative


def check_moments_serve(summary: Summary, options: FitOptions) -> None:
    blend = named_blend(options)
    if blend and not (summary.sample.is_whole or options.select or summary.aligned_moments().serves(blend.form)):
        fact = f"The moments were accumulated without the correlations that '{options.covariance}' needs."
        raise DataError(fact, "Give accumulate the same `covariance`.")


def check_training_rows(summary: Summary, data: TrainingSet, source: str, listener: Listener) -> None:
    """Say which rows of the input the training set lacks, and refuse it if they are too many."""
    _check_skipped_rows(summary, data, source, listener)
    warn_of_unlabelled(summary.census.unlabelled, listener)
    if data.rows.group is not None and (data.rows.group == MISSING).all():
        listener.warn(
            f"The column of groups, '{summary.roles.groups}', is empty, so every row is taken as independent."
        )


def skipped_in_words(by_class: Counter[str], missing: Counter[str]) -> str:
    rows = counted(by_class.total(), "incomplete row")
    return f"Skipped {rows}. By class: {itemised(by_class)}. Missing cells: {itemised(missing)}."


def warn_of_repeats(rows: Dataset, options: FitOptions, listener: Listener, subject: str | None = None) -> None:
    """A textbook estimate keeps the textbook's folds, whatever repeats there are."""
    if options.is_auto or rows.group is not None:
        return
    if subject:
        fact = f"Rows that share a value of '{subject}' repeat one another, so the held-out error is likely too low."
        listener.warn(fact, "Name that column with `groups`, or use `covariance=auto`.")
    elif Repeats.found(options, rows).are_common:
        fact = "Many rows seem to repeat one another, so the held-out error is likely to be too low."
        listener.warn(fact, "Name the column of their subject with `groups`, or use `covariance=auto`.")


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
        cells = itemised(summary.rows.take(summary.rows.label == k).missing_by_column())
        raise DataError(f"Every row of the class '{summary.classes[k]}' is incomplete: {cells}.", remedy)
    if skipped:
        fact = skipped_in_words(skipped, missing) + _moved_prior_in_words(summary, data)
        was_asked = data.options.incomplete == "skip"
        listener.warn(fact, "Use them with `incomplete=use`." if was_asked else "To use them, run accumulate again.")


def _moved_prior_in_words(summary: Summary, kept: TrainingSet) -> str:
    counts = np.array([summary.census.weight[name] for name in summary.classes])
    before = counts / counts.sum()
    after = kept.counts / kept.counts.sum()
    k = int((after / before).argmin())
    if 1 - after[k] / before[k] < NOTABLE_PRIOR_CHANGE:
        return ""
    return f" That moved the share of '{summary.classes[k]}', and so its prior, from {before[k]:.1%} to {after[k]:.1%}."
