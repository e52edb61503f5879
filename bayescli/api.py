"""The Python interface: the commands' own jobs, on DataFrames, with the commands' options."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import pandas as pd

from bayescli.checks.error_gates import check_gates
from bayescli.frames import BayesWarning as BayesWarning
from bayescli.frames import (
    Columns,
    CostMatrix,
    Costs,
    DataFrame,
    Path,
    Priors,
    as_pandas,
    as_rule,
    as_table,
    job_context,
    scores_frame,
    warn_of_unused_text,
)
from bayescli.jobs import boundary, classify, error_rate, inspect
from bayescli.jobs import train as training
from bayescli.model import model as core
from bayescli.model.roles import Reason
from bayescli.names import Names
from bayescli.options import BoundaryOptions, ClassifyOptions, ColumnOptions, ErrorOptions, FitOptions, ReadOptions
from bayescli.options.fitting import Kind
from bayescli.reports.data.documents import as_json, boundary_document, error_document, inspection_document
from bayescli.storage.model_file import dump_model, load_model
from bayescli.storage.output import write_file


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
        frame: DataFrame,
        *,
        keep: Columns = None,
        details: bool = False,
        explain: int = 0,
        canonical: bool = False,
        min_posterior: float | None = None,
        min_typicality: float | None = None,
        max_missing: float | None = None,
        max_shift: float | None = None,
        max_undecided: float | None = None,
        cv: str | int | None = None,
        label: str | None = None,
        groups: str | None = None,
        priors: Priors = None,
        costs: Costs = None,
        cost_matrix: CostMatrix = None,
        na_values: Columns = None,
        exact_labels: bool = False,
        jobs: int | None = None,
    ) -> pd.DataFrame:
        """The columns of `bayescli classify`, on the frame's own index. Decisions are class names, which are text.

        With priors="estimate", the priors that were used are in the result's attrs["priors"].
        """
        given = locals()
        frame = as_pandas(frame)
        options = ClassifyOptions.of(given)
        rule = as_rule(priors, costs, cost_matrix)
        with job_context(ReadOptions.of(given), jobs) as context:
            sources = [as_table(frame, context)]
            scorer = replace(classify.classify(self._model, sources, options, rule, context), carries_kept=False)
            blocks = [scored for _, scored in scorer.run(sources, lambda _, scored: scored, context)]
            scores = scores_frame(frame, blocks, context)
        if rule.priors == "estimate":
            scores.attrs["priors"] = dict(zip(self.classes, scorer.model.rule.priors.tolist(), strict=True))
        return scores

    def error_rate(
        self,
        frame: DataFrame | None = None,
        *,
        cv: str | int | None = None,
        label: str | None = None,
        groups: str | None = None,
        classes: Columns = None,
        positive: str | None = None,
        roc: bool = False,
        calibration: bool = False,
        theory: bool = False,
        max_error: float | None = None,
        max_risk: float | None = None,
        max_log_loss: float | None = None,
        min_auc: float | None = None,
        plot: Path | None = None,
        title: str | None = None,
        priors: Priors = None,
        costs: Costs = None,
        cost_matrix: CostMatrix = None,
        na_values: Columns = None,
        exact_labels: bool = False,
        jobs: int | None = None,
    ) -> dict[str, Any]:
        """What `bayescli error-rate` writes as JSON."""
        given = locals()
        options = ErrorOptions.of(given)
        rule = as_rule(priors, costs, cost_matrix)
        with job_context(ReadOptions.of(given), jobs) as context:
            sources = [] if frame is None else [as_table(frame, context)]
            report = error_rate.error_rate(self._model, sources, options, rule, context)
            check_gates(report, options, rule, context.listener)
        return _as_read_back(error_document(report))

    def boundary(
        self,
        *,
        classes: Columns = None,
        axes: Columns = None,
        data: DataFrame | None = None,
        label: str | None = None,
        plot: Path | None = None,
        title: str | None = None,
        priors: Priors = None,
        costs: Costs = None,
        cost_matrix: CostMatrix = None,
        na_values: Columns = None,
        exact_labels: bool = False,
    ) -> dict[str, Any]:
        """What `bayescli boundary` writes as JSON."""
        given = locals()
        options = BoundaryOptions.of(given, self.features)
        rule = as_rule(priors, costs, cost_matrix)
        with job_context(ReadOptions.of(given)) as context:
            table = None if data is None else as_table(data, context)
            report = boundary.boundary(self._model, table, options, rule, context)
        return _as_read_back(boundary_document(report))

    def inspect(self) -> dict[str, Any]:
        """What `bayescli inspect` writes as JSON."""
        return _as_read_back(inspection_document(inspect.inspect(self._model)))


def train(
    frame: DataFrame,
    label: str | None = None,
    *,
    features: Columns = None,
    ignore: Columns = None,
    categorical: Columns = None,
    weights: str | None = None,
    groups: str | None = None,
    covariance: Kind | None = None,
    pooling: float | None = None,
    shrinkage: float | None = None,
    mle: bool = False,
    incomplete: Literal["use", "skip"] | None = None,
    transform: Literal["auto", "none"] | None = None,
    log: Columns = None,
    components: int | str | None = None,
    calibrate: bool | Literal["auto"] | None = None,
    select: int | str | None = None,
    sample: int | None = None,
    priors: Priors = None,
    costs: Costs = None,
    cost_matrix: CostMatrix = None,
    na_values: Columns = None,
    exact_labels: bool = False,
    jobs: int | None = None,
) -> Model:
    """Fit a model as `bayescli train` does."""
    given = locals()
    frame = as_pandas(frame)
    with job_context(ReadOptions.of(given), jobs) as context:
        table = as_table(frame, context)
        columns = ColumnOptions.of(given, frame.columns)
        fit = FitOptions.of(given, frame.columns)
        trained = training.train([table], columns, fit, as_rule(priors, costs, cost_matrix), context)
        # Plain text is left out as the user expects, but booleans and categories may look like numbers.
        texts = [name for name, reason in trained.roles.left_out.items() if reason == Reason.TEXT]
        dtypes = dict(zip(table.titles, frame.dtypes, strict=True)) if texts else {}
        warn_of_unused_text([name for name in texts if _looks_numeric(dtypes[name])], context.listener)
    return Model(trained.model, trained.roles.left_out)


def load(path: Path) -> Model:
    """Read and check a model file."""
    return Model(load_model(os.fspath(path)), {})


def _as_read_back(document: dict[str, Any]) -> dict[str, Any]:
    """Of plain lists, with None for a number that is not finite."""
    plain: dict[str, Any] = json.loads(as_json(document))
    return plain


def _looks_numeric(dtype: Any) -> bool:
    values = dtype.categories.dtype if isinstance(dtype, pd.CategoricalDtype) else dtype
    return values.kind in "biuf"
