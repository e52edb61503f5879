"""`accumulate` and `train`: summaries are merged, checked, and fitted."""

from __future__ import annotations

from collections.abc import Sequence

from bayescli.errors import DataError
from bayescli.fit.blend import Estimate
from bayescli.fit.fitter import fit
from bayescli.fit.summary import Summary
from bayescli.jobs.data import stray_rows
from bayescli.jobs.data.labels import skipped_notice
from bayescli.jobs.data.roles import Reason
from bayescli.jobs.data.summariser import Summariser
from bayescli.jobs.run.workers import Workers
from bayescli.model.model import indicator
from bayescli.model.preferences import Preferences
from bayescli.model.rule import Rule
from bayescli.names import counted, itemised, listed
from bayescli.results import Trained
from bayescli.tables.opening import Source
from bayescli.tables.options import display_name


def accumulate(
    sources: Sequence[Source], summariser: Summariser, workers: Workers, cluster: str | None = None
) -> Summary:
    if cluster:
        from bayescli.jobs.run.cluster import summaries_on_cluster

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
        whole.moments.check_range()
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
        stray_rows.check_labels(summary, workers)
        stray_rows.check_levels(summary)
    _check_classes(summary, name)
    _check_detail(summary, summariser.estimate)
    if summary.skipped.rows:
        workers.notify(skipped_notice(summary.skipped))

    roles, moments = summary.roles, summary.moments
    constant = {name for name, flat in zip(moments.features, moments.constant, strict=True) if flat}
    if constant.issuperset(moments.features):
        raise DataError(f"Every feature in {name} is constant ({listed(moments.features)}): there is nothing to learn.")
    categories = {column: levels for column in roles.categorical if len(levels := summary.levels(column)) > 1}
    numeric = [name for name in roles.numeric if roles.features_named or name not in constant]
    features = (*numeric, *(indicator(column, level) for column in categories for level in categories[column][1:]))
    used = {*numeric, *categories}
    left_out = {name: str(Reason.CONSTANT) for name in (*roles.numeric, *roles.categorical) if name not in used}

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
            "Check `label`. If a label stands only on the first row of its group, fill it down."
            if skipped.unlabelled > used
            else "Leave the emptiest columns out with `ignore`.",
        )
    if not used:
        raise DataError(f"There are no rows to learn from in {name}.")


def _check_classes(summary: Summary, name: str) -> None:
    classes = summary.moments.classes
    if len(classes) == 1:
        others = [name for name in summary.skipped.by_class if name not in classes]
        raise DataError(
            f"Every {'complete row' if others else 'row'} in {name} has the label '{classes[0]}' in the column "
            f"'{summary.roles.label}', and training needs at least two classes.",
            "Check `label`, or leave columns with holes out with `ignore`." if others else "Check `label`.",
        )


def _check_detail(summary: Summary, estimate: Estimate) -> None:
    """Moments files may hold less than the estimate needs."""
    moments, d = summary.moments, len(summary.moments.features)
    needed = estimate.detail(len(moments.classes), d, varying=d)
    if estimate.covariance == "shared" or estimate.pooling == 1:
        needed = "diagonal" if needed == "diagonal" else "pooled"
    if needed != "diagonal" and moments.detail not in (needed, "full"):
        raise DataError(
            f"The moments were accumulated without the correlations that '{estimate.covariance}' needs.",
            "Give accumulate the same `covariance`.",
        )
