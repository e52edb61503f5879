"""`train`: the inputs are summarised, their columns and rows are checked, and a model is fitted."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bayescli.checks.columns import with_usable_columns
from bayescli.checks.labels import check_classes, check_label_typos, check_level_typos
from bayescli.checks.promises import warn_if_no_better_than_priors, warn_of_near_copies
from bayescli.checks.subjects import subject_columns, warn_of_unnamed_subjects, with_subjects_as_groups
from bayescli.checks.training_rows import check_moments_serve, check_training_rows, warn_of_repeats
from bayescli.checks.wild_cells import warn_of_wild_cells
from bayescli.fit.counts import are_counts
from bayescli.fit.learning import Learnt, learn
from bayescli.fit.records import training_record
from bayescli.fit.repeats import Repeats
from bayescli.fit.tested_rows import moments_of_rows, moments_of_units
from bayescli.fit.training_set import TrainingSet
from bayescli.jobs.accumulate import accumulate
from bayescli.model.preferences import RuleOptions
from bayescli.model.roles import Reason
from bayescli.model.rule import Rule
from bayescli.model.training import Training
from bayescli.options import ColumnOptions, FitOptions
from bayescli.options.fitting import NO_GROUPS
from bayescli.results import Trained
from bayescli.rows.context import Context
from bayescli.rows.sources import Source, name_of
from bayescli.theory.significance import with_statistics


def train(
    sources: Sequence[Source],
    columns: ColumnOptions,
    options: FitOptions,
    rule: RuleOptions,
    context: Context,
    cluster: str | None = None,
) -> Trained:
    listener = context.listener
    source = name_of(sources)
    summary = accumulate(sources, columns, options, context, cluster)
    check_classes(summary, source)
    if not context.reading.exact_labels:
        check_label_typos(summary, listener)
    subjects = subject_columns(summary) if columns.guesses and options.groups != NO_GROUPS else {}
    if options.is_auto:
        summary = with_subjects_as_groups(summary, subjects, listener)
    has_counts = summary.sample.is_whole and are_counts(summary.rows)
    if has_counts:
        summary = summary.as_copies()
    summary = with_usable_columns(summary, columns, options, source, listener)
    if not context.reading.exact_labels:
        check_level_typos(summary, listener)

    roles = summary.roles
    options = replace(options, log=roles.logged, groups=roles.groups or options.groups)
    if options.screens:
        options = replace(options, screens=not roles.features_named, named=(*roles.categorical, *roles.logged))
    check_moments_serve(summary, options)
    data = TrainingSet.of(summary, options)
    if idle := _idle_columns(data):
        summary = summary.without(dict.fromkeys(idle, Reason.IDLE_LEVELS))
        roles = summary.roles
        data = TrainingSet.of(summary, options)
    check_training_rows(summary, data, source, listener)
    shares = Rule(data.counts / data.counts.sum())
    learnt = learn(data, rule.applied_to(shares, data.rows.classes), context.map, listener.progress)
    record, repeats = training_record(learnt, context.map)
    warn_of_wild_cells(summary, listener)
    warn_of_repeats(data.rows, options, listener, next(iter(subjects), None))
    warn_if_no_better_than_priors(learnt.model, record, listener)
    if options.groups is None and repeats.kind != "runs":
        warn_of_near_copies(learnt.model, record, len(data.rows), listener)
    if options.groups is None and columns.guesses and not (subjects or has_counts or roles.features_named):
        warn_of_unnamed_subjects(summary, listener)

    given_columns = set(replace(learnt.model, training=record).given_columns)
    record = replace(
        record,
        weights=roles.weights,
        weights_are_counts=has_counts or None,
        headerless_columns=roles.headerless_columns,
        text_columns=tuple(name for name in roles.text if name in given_columns) or None,
    )
    record = _with_classical_tests(record, learnt, repeats)
    model = replace(learnt.model, label=roles.label, training=record, missing_codes=roles.missing_codes)
    roles = roles.without(dict.fromkeys(record.screened_out or (), Reason.NO_SIGNAL))
    rows = data.counts.sum() if has_counts else data.sizes.sum()
    return Trained(model, round(rows), roles, repeats.kind if repeats.are_common else None)


def _idle_columns(data: TrainingSet) -> list[str]:
    """Return the columns of many levels whose scores are all 0, unless the user wants them or they are all there is."""
    options = data.options
    idle = [column for column, scores in data.schema.scores.items() if not len(scores) and column not in options.named]
    return idle if options.screens and len(idle) < len(data.rows.schema.columns) else []


def _with_classical_tests(record: Training, learnt: Learnt, repeats: Repeats) -> Training:
    """The tests are of the complete rows, and leave the flags out. Where rows repeat, they are of the groups."""
    data = learnt.data.under(learnt.recipe.transforms)
    features = learnt.model.schema.features
    tested = np.flatnonzero([not feature.is_flag for feature in features])
    tested_features = tuple(features[j] for j in tested)
    of_rows = with_statistics(record, moments_of_rows(data, tested_features), tested, len(features))
    repeats = repeats if repeats.are_common else Repeats.named(data.rows)
    is_survey = data.options.is_auto and record.weights and not record.weights_are_counts
    if not (repeats.kind or is_survey):
        return of_rows
    moments = moments_of_units(data, tested_features, repeats.units(data.rows.label))
    of_units = with_statistics(record, moments, tested, len(features), "group" if repeats.kind else "weighted row")
    assert of_rows.statistics and of_units.statistics
    # The distances describe the rows, and test nothing.
    return replace(of_units, statistics=replace(of_units.statistics, centroids=of_rows.statistics.centroids))
