"""What the Python interface does to its arguments and results, so that it can call the commands' own jobs."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeIs

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController
lazy import polars as pl

from bayescli.errors import Listener
from bayescli.model.prediction import Choices, Column
from bayescli.model.preferences import RuleOptions
from bayescli.names import listed
from bayescli.options import ReadOptions
from bayescli.results import Scored
from bayescli.rows.context import Context
from bayescli.rows.sources import cost_matrix_reading, rule_options
from bayescli.tables.typed import PandasTable

type DataFrame = pd.DataFrame | pl.DataFrame
Path = str | os.PathLike[str]
Columns = str | Iterable[str] | None
Priors = str | Mapping[str, float] | None
Costs = str | Mapping[tuple[str, str], float] | None
CostMatrix = Path | pd.DataFrame | None


class BayesWarning(UserWarning):
    """What the command would print as a warning."""


@contextmanager
def job_context(reading: ReadOptions, jobs: int | None = None) -> Iterator[Context]:
    """The job's own threads fill the cores, so BLAS gets none. Its warnings are issued at the end."""
    context = Context(reading, jobs=jobs)
    with _blas().limit(limits=1):
        yield context
    for notice in context.listener.notices:
        if notice.warning:
            warnings.warn(f"{notice.fact} {notice.remedy}".strip(), BayesWarning, stacklevel=4)


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def as_pandas(frame: DataFrame) -> pd.DataFrame:
    if is_polars(frame):
        return pd.DataFrame({column.name: _pandas_column(column) for column in frame}, copy=False)
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"expected a pandas or Polars DataFrame, not {type(frame).__module__}.{type(frame).__name__}")
    return frame


def is_polars(value: object) -> TypeIs[pl.DataFrame]:
    return "polars" in sys.modules and isinstance(value, pl.DataFrame)


def _pandas_column(column: pl.Series) -> Any:
    """Polars' own `to_pandas` needs PyArrow."""
    if column.dtype.is_integer() and column.has_nulls():
        return pd.array(column.to_list())  # floats would round a long id
    if column.dtype.is_nested():
        return column.to_list()
    return pd.Categorical(column.to_numpy()) if column.dtype in (pl.Categorical, pl.Enum) else column.to_numpy()


def as_table(frame: DataFrame, context: Context) -> PandasTable:
    return PandasTable(as_pandas(frame), context.reading)


def warn_of_unused_text(columns: Sequence[str], listener: Listener) -> None:
    """Python has no report to name the columns that were left out."""
    if columns:
        fact = f"Left out {listed(columns)}, as this model uses no column of text, categories or booleans."
        listener.warn(fact, "Name them in `categorical` to use them.")


def as_rule(priors: Priors, costs: Costs, cost_matrix: CostMatrix) -> RuleOptions:
    if isinstance(cost_matrix, pd.DataFrame):
        is_square = cost_matrix.shape[0] == cost_matrix.shape[1]  # then the true classes are its index
        return rule_options(
            priors, costs, PandasTable(cost_matrix.reset_index(drop=not is_square), cost_matrix_reading())
        )
    if not isinstance(cost_matrix, str | os.PathLike | None):
        raise TypeError("costs go by class name, so a cost matrix is a path or a pandas DataFrame")
    return rule_options(priors, costs, None if cost_matrix is None else os.fspath(cost_matrix))


def scores_frame(frame: pd.DataFrame, blocks: Sequence[Scored], context: Context) -> pd.DataFrame:
    by_column = zip(*(block.predictions.columns.values() for block in blocks), strict=True)
    scores = (context.map if len(blocks) > 1 else map)(_joined, by_column)
    columns = [*(frame.iloc[:, j].array.copy() for j in blocks[0].kept), *scores]
    return pd.DataFrame(dict(zip(blocks[0].names, columns, strict=True)), index=frame.index, copy=False)


def _joined(parts: Sequence[Column]) -> Any:
    values: Any = np.concatenate([part.codes if isinstance(part, Choices) else part for part in parts])
    return pd.array([*parts[0].names, None], dtype="str").take(values) if isinstance(parts[0], Choices) else values
