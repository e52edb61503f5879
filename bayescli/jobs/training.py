"""`accumulate` and `train`: summaries are merged, checked, and fitted."""

from __future__ import annotations

import re
from collections.abc import Sequence

from bayescli.core.estimate import Estimate
from bayescli.core.fit import check_range, fit
from bayescli.core.model import indicator
from bayescli.core.moments import positions
from bayescli.core.names import counted, listed, stray_spelling
from bayescli.core.preferences import Preferences
from bayescli.core.results import Trained
from bayescli.core.rule import Rule
from bayescli.core.summary import Summary
from bayescli.errors import DataError, Notice
from bayescli.files.reading import display_name
from bayescli.files.sources import Source
from bayescli.jobs.labelled import itemised, skipped_notice
from bayescli.jobs.streaming import TOTAL
from bayescli.jobs.summarising import Summariser
from bayescli.jobs.workers import Workers

_AVERAGE = re.compile(r"\W*(mean|average|avg|mittelwert|moyenne)\W*", re.IGNORECASE)


def accumulate(
    sources: Sequence[Source], summariser: Summariser, workers: Workers, cluster: str | None = None
) -> Summary:
    if cluster:
        from bayescli.jobs.cluster import summaries_on_cluster

        summaries = summaries_on_cluster(cluster, [str(source) for source in sources], summariser, workers)
    else:
        summaries = summariser.summaries(sources, workers)
    whole = next(summaries).rekeyed(0)
    for number, part in enumerate(summaries, start=1):
        _check_agreement(whole, part, _name(sources[0]), _name(sources[number]))
        moments = summariser.merged(whole.moments, part.moments)
        sample = whole.sample + part.rekeyed(number).sample
        whole = Summary(
            whole.roles, moments, sample, whole.skipped + part.skipped, {**part.first_seen, **whole.first_seen}
        )
    if whole.moments.total_rows:
        check_range(whole.moments)
    return whole.arranged(whole.roles)


def train(
    sources: Sequence[Source],
    summariser: Summariser,
    preferences: Preferences,
    workers: Workers,
    cluster: str | None = None,
) -> Trained:
    summary = accumulate(sources, summariser, workers, cluster)
    name = _name(sources[0]) if len(sources) == 1 else "the input"
    _check_rows(summary, name)
    if not summariser.reading.exact_labels:
        _check_spellings(summary)
    _check_classes(summary, name)
    _check_detail(summary, summariser.estimate)
    if summary.skipped.rows:
        workers.notify(skipped_notice(summary.skipped))
    _warn_of_lone_rows(summary, workers)

    roles, moments = summary.roles, summary.moments
    constant = {name for name, flat in zip(moments.features, moments.constant, strict=True) if flat}
    if constant.issuperset(moments.features):
        raise DataError(f"Every feature in {name} is constant ({listed(moments.features)}): there is nothing to learn.")
    categories = {column: levels for column in roles.categorical if len(levels := summary.levels(column)) > 1}
    numeric = [name for name in roles.numeric if roles.features_named or name not in constant]
    features = (*numeric, *(indicator(column, level) for column in categories for level in categories[column][1:]))
    used = {*numeric, *categories}
    left_out = {name: "constant" for name in (*roles.numeric, *roles.categorical) if name not in used}

    rule = preferences.applied_to(Rule(moments.weight / moments.total), moments.classes)
    moments, sample = moments.aligned(moments.classes, features), summary.sample.rows.aligned(moments.classes, features)
    model = fit(moments, sample, rule, summariser.estimate, roles.label, roles.weights, categories, workers.map)
    return Trained(model, moments.total_rows, roles.label_guessed, {**roles.left_out, **left_out})


def _name(source: Source) -> str:
    return display_name(source) if isinstance(source, str) else "the DataFrame"


def _check_agreement(first: Summary, other: Summary, first_name: str, other_name: str) -> None:
    def uses(summary: Summary) -> set[tuple[str, str]]:
        roles = summary.roles
        features = {(name, "a feature") for name in roles.numeric} | {(n, "categorical") for n in roles.categorical}
        return features | {(roles.label, "the label")} | ({(roles.weights, "the weights")} if roles.weights else set())

    if differences := sorted(uses(first) ^ uses(other)):
        facts = (
            f"'{n}' is {use} only in {first_name if (n, use) in uses(first) else other_name}"
            for n, use in differences[:6]
        )
        raise DataError(
            f"{first_name} and {other_name} disagree on their columns: {'; '.join(facts)}.",
            "Accumulate every shard with the same `label` and `features`.",
        )


def _check_rows(summary: Summary, name: str) -> None:
    skipped, used = summary.skipped, summary.moments.total_rows
    if skipped.rows > used:
        raise DataError(
            f"{skipped.rows:,} of the {counted(skipped.rows + used, 'row')} in {name} are incomplete. "
            f"Missing cells: {itemised(skipped.by_column)}.",
            "Check `label`." if skipped.unlabelled > used else "Leave the emptiest columns out with `ignore`.",
        )
    if not used:
        raise DataError(f"There are no rows to learn from in {name}.")


def _check_classes(summary: Summary, name: str) -> None:
    classes = summary.moments.classes
    if len(classes) == 1:
        others = [name for name in summary.skipped.by_class if name not in classes]
        raise DataError(
            f"Every {'complete ' * bool(others)}row in {name} has the label '{classes[0]}' in the column "
            f"'{summary.roles.label}', and training needs at least two classes.",
            "Check `label`, or leave columns with holes out with `ignore`." if others else "Check `label`.",
        )


def _check_spellings(summary: Summary) -> None:
    moments = summary.moments
    rows = dict(zip(moments.classes, moments.rows.tolist(), strict=True))
    keep = "Correct it, or keep it as a class with `exact_labels`."
    if stray := stray_spelling(rows):
        rare, common = stray
        fact = f"'{rare}' ({counted(rows[rare], 'row')}) looks like a slip for '{common}' ({rows[common]:,} rows)."
        raise DataError(fact, keep, place=summary.first_seen[rare])
    for name, count in rows.items():
        if count == 1 and (TOTAL.fullmatch(name) or _AVERAGE.fullmatch(name) or name == summary.roles.label):
            fact = f"The only row labelled '{name}' looks like a header or a totals row."
            raise DataError(
                fact, "Delete it, or keep it as a class with `exact_labels`.", place=summary.first_seen[name]
            )
    for column in summary.roles.categorical:
        levels = summary.levels(column)
        weights = (
            moments.weight @ moments.mean[:, positions(tuple(indicator(column, v) for v in levels), moments.features)]
        )
        if stray := stray_spelling(dict(zip(levels, weights.tolist(), strict=True))):
            fact = f"In the column '{column}', '{stray[0]}' looks like a slip for '{stray[1]}'."
            raise DataError(fact, "Correct it, or keep it as a level with `exact_labels`.")


def _warn_of_lone_rows(summary: Summary, workers: Workers) -> None:
    lone = [name for name, rows in zip(summary.moments.classes, summary.moments.rows, strict=True) if rows == 1]
    if lone and summary.roles.weights is None:
        fact = f"Only one row is labelled {listed(lone)} ({summary.first_seen[lone[0]]}). Check the spelling."
        workers.notify(Notice(fact, warning=True))


def _check_detail(summary: Summary, estimate: Estimate) -> None:
    """Moments files may hold less than the estimate needs."""
    moments = summary.moments
    estimate.detail(len(moments.classes), len(moments.features))
    lacking = {
        "full": moments.detail == "diagonal" or (moments.detail == "pooled" and estimate.pooling != 1),
        "shared": moments.detail == "diagonal",
        "auto": moments.detail != "full" and estimate.detail(len(moments.classes), len(moments.features)) == "full",
    }
    if lacking.get(estimate.covariance):
        raise DataError(
            f"The moments were accumulated without the correlations that '{estimate.covariance}' needs.",
            "Give accumulate the same `covariance`.",
        )
