"""Opening what a job is given: tables, moments files and cost matrices."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from bayescli.errors import DataError, OptionError
from bayescli.jobs.run.context import Context
from bayescli.model.preferences import RuleOptions
from bayescli.options import ReadOptions
from bayescli.paths import PARQUET, STATISTICAL, WORKBOOKS, display_name, extension
from bayescli.streams import Input
from bayescli.tables.cost_matrix import costs_in
from bayescli.tables.opening import open_table
from bayescli.tables.table import Table

if TYPE_CHECKING:
    from bayescli.fit.summary import Summary

Source = str | Table

_OWN_FILE = re.compile(rb'(?s)(?:\xef\xbb\xbf)?\s*\{.*"format"\s*:\s*"bayescli-(model|moments)"')


def name_of(sources: Sequence[Source]) -> str:
    if len(sources) > 1:
        return "the input"
    return display_name(sources[0]) if isinstance(sources[0], str) else sources[0].name


def table_or_summary(source: Source, expected: Collection[str], context: Context) -> Table | Summary:
    """A first row that holds one of the `expected` column names is a header."""
    if isinstance(source, Table):
        return source
    stream = Input(source)
    try:
        if context.reading.encoding and extension(source) not in (PARQUET, *STATISTICAL, *WORKBOOKS):
            stream.decode(context.reading.encoding)
        own_file = _OWN_FILE.match(stream.peek(1024))
    except BaseException:
        stream.close()
        raise
    if own_file is None:
        return open_table(stream, context.reading, expected, context.listener)
    with closing(stream):
        if own_file[1] == b"model":
            raise DataError(f"{stream.name} is a model, where a table should be.", "The model comes before the data.")
        from bayescli.storage.moments_file import parse_moments

        return parse_moments(stream.read(), stream.name)


def table_of(source: Source, expected: Collection[str], context: Context) -> Table:
    opened = table_or_summary(source, expected, context)
    if not isinstance(opened, Table):
        raise DataError(f"{source} is a moments file, which only training can read.", "Give the rows themselves.")
    return opened


def cost_matrix_reading(encoding: str | None = None) -> ReadOptions:
    return ReadOptions(encoding=encoding, header=True, exact_labels=True)


def rule_options(
    priors: str | Mapping[str, float] | None,
    costs: str | Mapping[tuple[str, str], float] | None,
    cost_matrix: Source | None,
    encoding: str | None = None,
) -> RuleOptions:
    options = RuleOptions.parse(priors, costs)
    if cost_matrix is None:
        return options
    if costs is not None:
        raise OptionError("Costs were given twice.", "Use `costs` or `cost_matrix`, not both.")
    table = table_of(cost_matrix, (), Context(cost_matrix_reading(encoding)))
    return replace(options, costs=tuple(costs_in(table)), matrix_source=table.name)
