"""Opening and closing what a job is given: tables, moments files and cost matrices."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from bayescli.errors import DataError, Listener, OptionError
from bayescli.model.preferences import RuleOptions
from bayescli.names import listed
from bayescli.options import ReadOptions
from bayescli.paths import PARQUET, STATISTICAL, WORKBOOKS, display_name, extension
from bayescli.rows.context import Context
from bayescli.streams import Input, file_identity
from bayescli.tables.cost_matrix import costs_in
from bayescli.tables.opening import SIGNATURE_BYTES, open_table
from bayescli.tables.table import Table
lazy from bayescli.fit.summary import Summary
lazy from bayescli.storage.moments_file import parse_moments

Source = str | Table  # a path, or a table that the caller holds

_OWN_FILE = re.compile(rb'(?s)(?:\xef\xbb\xbf)?\s*\{.*"format"\s*:\s*"bayescli-(model|moments)"')


def name_of(sources: Sequence[Source]) -> str:
    if len(sources) > 1:
        return "the input"
    return display_name(sources[0]) if isinstance(sources[0], str) else sources[0].name


def warn_of_repeated_inputs(sources: Sequence[Source], listener: Listener) -> None:
    """Overlapping wildcards can name a file twice, also by different paths."""
    paths = defaultdict(list)
    for source in sources:
        if isinstance(source, str):
            paths[file_identity(source) or source].append(source)
    if repeated := [same[0] for same in paths.values() if len(same) > 1]:
        listener.warn(f"{listed(repeated)} is among the inputs more than once, so its rows are read again each time.")


@contextmanager
def opened(source: Source, expected: Collection[str], context: Context) -> Iterator[Table | Summary]:
    """Open a table or a moments file. A first row that holds one of the `expected` column names is a header."""
    if isinstance(source, Table):
        source.options = context.reading
        yield source
        return
    with Input(source) as stream:
        if context.reading.encoding and extension(source) not in (PARQUET, *STATISTICAL, *WORKBOOKS):
            stream.decode(context.reading.encoding)
        own_file = _OWN_FILE.match(stream.peek(SIGNATURE_BYTES))
        if own_file is None:
            yield open_table(stream, context.reading, expected, context.listener)
        elif own_file[1] == b"model":
            raise DataError(f"{stream.name} is a model, where a table should be.", "The model comes before the data.")
        else:
            yield parse_moments(stream.read(), stream.name)


def each_table(sources: Iterable[Source], expected: Collection[str], context: Context) -> Iterator[Table]:
    """Open the tables in turn. Each is closed when the next is asked for."""
    for source in sources:
        with opened(source, expected, context) as table:
            if not isinstance(table, Table):
                fact = f"{source} is a moments file, which only training can read."
                raise DataError(fact, "Give the rows themselves.")
            yield table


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
    for table in each_table([cost_matrix], (), Context(cost_matrix_reading(encoding))):
        options = replace(options, costs=tuple(costs_in(table)), matrix_source=table.name)
    return options
