"""`accumulate`: the summaries of all inputs, merged into one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from bayescli.fit.summary import Summary
from bayescli.model.roles import Roles
from bayescli.options import ColumnOptions, FitOptions
from bayescli.rows.cluster import connected
from bayescli.rows.context import Context
from bayescli.rows.shards import check_agreement, meaning_across_files, resized, spelt_like, with_missing_codes
from bayescli.rows.sources import Source, name_of, warn_of_repeated_inputs
from bayescli.rows.summaries import Summariser


def accumulate(
    sources: Sequence[Source], columns: ColumnOptions, fit: FitOptions, context: Context, cluster: str | None = None
) -> Summary:
    warn_of_repeated_inputs(sources, context.listener)
    summariser = Summariser(columns, fit)
    if cluster:
        summaries = _summaries_on_cluster(cluster, list(map(str, sources)), summariser, context)
    else:
        summaries = summariser.summaries(sources, context)
    whole: Summary | None = None
    for position, part in enumerate(summaries):
        part = resized(part, fit)
        if len(sources) > 1:
            part = replace(part, sample=part.sample.of_file(position, whole.census.rows.total() if whole else 0))
        if whole:
            check_agreement(whole.roles, part.roles, name_of(sources[:1]), name_of([sources[position]]))
            part = whole.merged(spelt_like(part, whole, meaning_across_files), fit)
        whole = part
    assert whole is not None
    if whole.stored_moments and whole.stored_moments.total_rows:
        whole.stored_moments.check_range()
    return with_missing_codes(whole, context.reading, name_of(sources))


def _summaries_on_cluster(
    address: str, paths: Sequence[str], summariser: Summariser, context: Context
) -> Iterator[Summary]:
    with connected(address, paths) as cluster:
        (roles,) = cluster.run([(paths[0], summariser.roles)], context)
        yield from cluster.run([(path, partial(_summary_of_file, summariser, roles)) for path in paths], context)


def _summary_of_file(summariser: Summariser, roles: Roles, path: str, context: Context) -> Summary:
    (summary,) = summariser.summaries([path], context, roles)
    return replace(summary, sample=summary.sample.settled)
