"""`train`: the inputs are summarised, their columns and rows are checked, and a model is fitted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayescli.errors import DataError, Listener
from bayescli.fit.learning import Learnt, learn
from bayescli.fit.records import moments_for_tests, training_record
from bayescli.fit.settings import named_blend
from bayescli.fit.summary import Summary
from bayescli.jobs.accumulate import accumulate
from bayescli.jobs.columns import screening
from bayescli.jobs.columns.roles import check_some_feature_is_left
from bayescli.jobs.columns.wild_cells import warn_of_wild_cells
from bayescli.jobs.data import slips
from bayescli.jobs.data.sources import Source, name_of
from bayescli.jobs.data.summariser import Summariser
from bayescli.jobs.data.training_rows import check_labelled_rows, training_set, warn_of_repeats
from bayescli.jobs.run.context import Context
from bayescli.model.preferences import RuleOptions
from bayescli.model.rule import Rule
from bayescli.model.training import Training
from bayescli.names import listed
from bayescli.options import ColumnOptions, FitOptions
from bayescli.results import Trained
from bayescli.theory.significance import with_statistics


def train(
    sources: Sequence[Source],
    columns: ColumnOptions,
    fit_options: FitOptions,
    rule: RuleOptions,
    context: Context,
    cluster: str | None = None,
) -> Trained:
    summariser = Summariser(columns, fit_options)
    summary, source, listener = (
        accumulate(sources, columns, fit_options, context, cluster),
        name_of(sources),
        context.listener,
    )
    check_labelled_rows(summary, source)
    if not context.reading.exact_labels:
        slips.check_labels(summary, listener)
    summary = _screened(summary, summariser, source, listener)
    if not context.reading.exact_labels:
        slips.check_levels(summary, listener)

    roles = summary.roles
    options = replace(summariser.fit, log=roles.logged, groups=roles.groups)
    data = training_set(summary, options, source, listener)
    shares = Rule(data.counts / data.counts.sum())
    fit = learn(data, rule.applied_to(shares, data.rows.classes), context.workers.map, listener.progress)
    training, repeats = training_record(fit, context.workers.map)
    warn_of_wild_cells(summary, listener)
    warn_of_repeats(data.rows, options, listener)

    text_columns = tuple(name for name in roles.text if name in fit.model.schema.categories)
    training = replace(
        _with_tests(fit, training),
        weights=roles.weights,
        headerless_columns=roles.headerless_columns,
        text_columns=text_columns or None,
    )
    model = replace(fit.model, label=roles.label, training=training)
    return Trained(model, int(data.sizes.sum()), roles, repeats.kind if repeats.are_common else None)


def _screened(summary: Summary, summariser: Summariser, source: str, listener: Listener) -> Summary:
    is_auto = named_blend(summariser.fit) is None
    summary = summary.without(screening.uninformative(summary, summariser.fit))
    check_some_feature_is_left(summary.roles, source)
    values = summary.rows.values
    if summary.sample.is_whole and not summary.schema.categories and (values == values[0]).all():
        raise DataError(
            f"Every feature in {source} is constant ({listed(summary.roles.columns)}): there is nothing to learn."
        )
    if summariser.columns.guesses:
        summary = summary.without(screening.shuffled_row_numbers(summary, listener))
    if summariser.columns.guesses and is_auto:
        summary = summary.without(screening.labels_in_disguise(summary, listener))
    return summary


def _with_tests(learnt: Learnt, training: Training) -> Training:
    """The classical tests are of the complete rows, and leave the flags out."""
    features = learnt.model.schema.features
    tested = np.flatnonzero([not feature.is_flag for feature in features])
    moments = moments_for_tests(learnt, tuple(features[j] for j in tested))
    return with_statistics(training, moments, tested, len(features))
