"""`accumulate`: the summaries of all inputs, merged into one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from bayescli.errors import DataError
from bayescli.fit.settings import sample_size
from bayescli.fit.summary import Summary
from bayescli.jobs.data.sources import Source, name_of
from bayescli.jobs.data.summariser import Summariser
from bayescli.jobs.run.context import Context
from bayescli.model.roles import Roles
from bayescli.names import Names, without_point_zero
from bayescli.options import ColumnOptions, FitOptions


def accumulate(
    sources: Sequence[Source], columns: ColumnOptions, fit: FitOptions, context: Context, cluster: str | None = None
) -> Summary:
    summariser = Summariser(columns, fit)
    if cluster:
        from bayescli.jobs.run.cluster import summaries_on_cluster

        summaries = summaries_on_cluster(cluster, [str(source) for source in sources], summariser, context)
    else:
        summaries = summariser.summaries(sources, context)
    whole: Summary | None = None
    for position, part in enumerate(summaries):
        part = _resized(part, summariser)
        if len(sources) > 1:
            part = replace(part, sample=part.sample.of_file(position, whole.census.rows.total() if whole else 0))
        if whole:
            _check_agreement(whole.roles, part.roles, name_of(sources[:1]), name_of([sources[position]]))
            part = whole.merged(_spelt_like(part, whole), summariser.fit)
        whole = part
    assert whole is not None
    if whole.stored_moments and whole.stored_moments.total_rows:
        whole.stored_moments.check_range()
    return whole


def _resized(summary: Summary, summariser: Summariser) -> Summary:
    """A moments file that holds all its rows can serve a sample of any size."""
    size, sample = sample_size(summariser.fit, len(summary.roles.columns)), summary.sample
    size = size if sample.is_whole else min(size, sample.size)
    if size == sample.size:
        return summary
    moments = summary.moments(summariser.fit) if sample.population.total() > size else summary.stored_moments
    return replace(summary, sample=replace(sample, size=size), stored_moments=moments)


def _spelt_like(part: Summary, whole: Summary) -> Summary:
    for column, levels in part.schema.categories.items():
        if spellings := _respellings(levels, whole.schema.categories.get(column, ())):
            part = part.with_level_names(column, spellings)
    return part.with_class_names(_respellings(part.classes, whole.classes))


def _respellings(names: Names, known: Names) -> dict[str, str]:
    """One format writes 1.0 where another writes 1, and True where another writes TRUE."""

    def value(name: str) -> str:
        return name.lower() if name.lower() in ("true", "false") else without_point_zero(name)

    free = {value(name): name for name in known if name not in names}
    return {name: free.pop(value(name)) for name in names if name not in known and value(name) in free}


def _check_agreement(first: Roles, other: Roles, first_name: str, other_name: str) -> None:
    def uses(roles: Roles) -> set[tuple[str, str]]:
        lists = {"a feature": roles.numeric, "categorical": roles.categorical, "logged": roles.logged}
        single = {"the label": roles.label, "the weights": roles.weights, "the groups": roles.groups}
        return {(n, use) for use, names in lists.items() for n in names} | {(n, use) for use, n in single.items() if n}

    if differences := sorted(uses(first) ^ uses(other)):
        facts = (
            f"'{name}' is {use} only in {first_name if (name, use) in uses(first) else other_name}"
            for name, use in differences[:6]
        )
        raise DataError(
            f"{first_name} and {other_name} disagree on their columns: {'; '.join(facts)}.",
            "Accumulate every shard with the same options, and with `label` and `features`.",
        )
