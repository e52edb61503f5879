"""The Python interface: the commands' own jobs, on pandas DataFrames."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayescli.errors import Notice
from bayescli.fit.blend import Estimate, Kind
from bayescli.jobs import train as training
from bayescli.jobs.classify import Scoring, parse_keep
from bayescli.jobs.data.column_options import ColumnOptions
from bayescli.jobs.data.preferences import read_preferences
from bayescli.jobs.data.roles import Reason
from bayescli.jobs.data.summariser import Summariser
from bayescli.jobs.run.workers import Workers
from bayescli.model import model as core
from bayescli.model.prediction import Scorer
from bayescli.names import Names, split_list
from bayescli.storage.model_file import dump_model, load_model
from bayescli.storage.output import write_file
from bayescli.tables.options import Reading

Path = str | os.PathLike[str]
Columns = str | Iterable[str] | None
Priors = str | Mapping[str, float] | None
Costs = str | Mapping[tuple[str, str], float] | None
CostMatrix = Path | pd.DataFrame | None


class BayesWarning(UserWarning):
    """What the command would print as a warning."""


@dataclass(frozen=True, repr=False)
class Model:
    """A classifier, from `train` or `load`."""

    _model: core.Model
    left_out: Mapping[str, str]
    """Why each unused column of the training data is no feature; empty for a loaded model."""

    @property
    def classes(self) -> Names:
        return self._model.classes

    @property
    def features(self) -> Names:
        return self._model.features

    def __repr__(self) -> str:
        return f"<bayescli.Model: {len(self.classes)} classes, {len(self.features)} features>"

    def save(self, path: Path) -> None:
        """Write the model file, whole or not at all."""
        write_file(os.fspath(path), dump_model(self._model))

    def classify(
        self,
        frame: pd.DataFrame,
        *,
        keep: Columns = None,
        details: bool = False,
        min_posterior: float | None = None,
        min_typicality: float | None = None,
        max_missing: float = 0.5,
        priors: Priors = None,
        costs: Costs = None,
        cost_matrix: CostMatrix = None,
        na_values: Columns = None,
        exact_labels: bool = False,
        jobs: int | None = None,
    ) -> pd.DataFrame:
        """The columns of `bayescli classify`, on the frame's own index. Decisions are class names, which are text."""
        model = self._model.preferring(read_preferences(priors, costs, cost_matrix))
        scorer, workers = Scorer(model, details, min_posterior, min_typicality), Workers(jobs)
        scoring = Scoring(
            scorer, Reading(na_values=split_list(na_values), exact_labels=exact_labels), parse_keep(keep), max_missing
        )
        blocks = [done.result for done in scoring.run([_checked(frame)], lambda _, scored: scored, workers)]
        _warn(workers.notices)
        carried = [pd.concat(parts).array for parts in zip(*(block.carried for block in blocks), strict=True)]
        codes = np.concatenate([block.scores.decisions for block in blocks])
        decisions = pd.array([*model.classes, None], dtype="str").take(codes)
        numbers = workers.map(np.concatenate, zip(*(block.scores.numbers for block in blocks), strict=True))
        columns = dict(zip(blocks[0].names, [*carried, decisions, *numbers], strict=True))
        return pd.DataFrame(columns, index=frame.index, copy=False)


def train(
    frame: pd.DataFrame,
    label: str | None = None,
    *,
    features: Columns = None,
    ignore: Columns = None,
    categorical: Columns = None,
    weights: str | None = None,
    covariance: Kind | None = None,
    pooling: float | None = None,
    shrinkage: float | None = None,
    mle: bool = False,
    priors: Priors = None,
    costs: Costs = None,
    cost_matrix: CostMatrix = None,
    na_values: Columns = None,
    exact_labels: bool = False,
    jobs: int | None = None,
) -> Model:
    """Fit a model as `bayescli train` does, with the same options."""
    if not all(name is None or np.isscalar(name) for name in (label, weights)):
        raise TypeError("label and weights are the names of columns of the frame, not their values")
    label, weights = (None if name is None else str(name) for name in (label, weights))
    lists = (_columns(names, _checked(frame)) for names in (features, ignore, categorical))
    summariser = Summariser(
        ColumnOptions(label, next(lists), next(lists), next(lists), weights),
        Reading(na_values=split_list(na_values), exact_labels=exact_labels),
        Estimate.asked(covariance, pooling, shrinkage, mle),
    )
    workers = Workers(jobs)
    trained = training.train([frame], summariser, read_preferences(priors, costs, cost_matrix), workers)
    # There is no report here to name the columns left out, and pandas counts booleans among the numbers.
    flags = [
        str(name) for name in frame.select_dtypes("bool").columns if trained.left_out.get(str(name)) == Reason.TEXT
    ]
    if flags:
        fact = f"Left out the boolean columns {flags}."
        workers.notify(Notice(fact, "Name them in `categorical` or `features` to use them.", warning=True))
    _warn(workers.notices)
    return Model(trained.model, trained.left_out)


def load(path: Path) -> Model:
    """Read and check a model file."""
    return Model(load_model(os.fspath(path)), {})


def _checked(frame: pd.DataFrame) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"expected a pandas DataFrame, not {type(frame).__module__}.{type(frame).__name__}")
    return frame


def _columns(names: Columns, frame: pd.DataFrame) -> Names:
    return split_list([names] if isinstance(names, str) and names in frame.columns else names)


def _warn(notices: Iterable[Notice]) -> None:
    for notice in notices:
        if notice.warning:
            warnings.warn(f"{notice.fact} {notice.remedy}".strip(), BayesWarning, stacklevel=3)
