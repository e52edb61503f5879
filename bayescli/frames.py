"""What the Python interface does to its arguments and results, so that it can call the commands' own jobs."""

import os
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import ThreadpoolController

from bayescli.model.prediction import Choices, Column
from bayescli.model.preferences import RuleOptions
from bayescli.options import ReadOptions
from bayescli.results import Scored
from bayescli.rows.context import Context
from bayescli.rows.sources import cost_matrix_reading, rule_options
from bayescli.tables.typed import PandasTable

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


def as_table(frame: pd.DataFrame, context: Context) -> PandasTable:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"expected a pandas DataFrame, not {type(frame).__module__}.{type(frame).__name__}")
    return PandasTable(frame, context.reading)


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
