"""`train`: the inputs are summarised, their columns and rows are checked, and a model is fitted."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayescli.arrays import any_in_row
from bayescli.errors import DataError, Listener
from bayescli.fit.fitter import Fit, Fitter
from bayescli.fit.moments import Moments
from bayescli.fit.settings import WIDE, moments_form, named_blend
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
from bayescli.names import listed, positions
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
    fit = Fitter(options, context.workers.map, listener.progress).fit(data, rule.applied_to(shares, data.rows.classes))
    warn_of_wild_cells(summary, listener)
    warn_of_repeats(data.rows, options, listener)

    text_columns = tuple(name for name in roles.text if name in fit.model.schema.categories)
    training = replace(
        _with_tests(fit, options),
        weights=roles.weights,
        headerless_columns=roles.headerless_columns,
        text_columns=text_columns or None,
    )
    model, repeats = replace(fit.model, label=roles.label, training=training), fit.choice.repeats
    return Trained(model, int(data.sizes.sum()), roles, repeats.kind if repeats.are_common else None)


def _screened(summary: Summary, summariser: Summariser, source: str, listener: Listener) -> Summary:
    is_auto = named_blend(summariser.fit) is None
    summary = summary.without(screening.uninformative(summary, is_auto and summariser.fit.incomplete == "use"))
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


def _with_tests(fit: Fit, options: FitOptions) -> Training:
    """The classical tests are of the complete rows, and leave the flags out."""
    model, source = fit.model, fit.choice.source
    assert model.training is not None
    tested = np.flatnonzero([not feature.is_flag for feature in model.schema.features])
    features = tuple(model.schema.features[j] for j in tested)
    if source.exact:
        moments = source.exact.aligned(model.classes, features)
    else:
        design = source.design
        if not source.data.is_whole:  # at the file's class shares, but no more rows than there are in the sample
            design = replace(design, weight=design.weights * source.data.rows.weights.sum() / design.weights.sum())
        design = design if features == design.features else design.keeping(positions(features, design.features))
        design = design.take(~any_in_row(np.isnan(design.x))) if source.data.rows.missing.any() else design
        is_too_wide = len(features) > max(len(design.x), WIDE)
        moments = Moments.of(
            design, "diagonal" if is_too_wide else moments_form(options, len(model.classes), len(features))
        )
    return with_statistics(model.training, moments, tested, len(model.features))
