"""`BayesClassifier`: the classifier as a scikit-learn estimator."""

import warnings
from dataclasses import replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from scipy.special import log_softmax

from bayescli.api import Model
from bayescli.arrays import Array
from bayescli.errors import BayesError
from bayescli.frames import (
    BayesWarning,
    Columns,
    CostMatrix,
    Costs,
    Priors,
    as_pandas,
    as_rule,
    as_table,
    is_polars,
    job_context,
    warn_of_unused_text,
)
from bayescli.jobs.train import train
from bayescli.model.roles import Reason
from bayescli.names import NameIndex, Names, positions, tidy
from bayescli.options import ColumnOptions, FitOptions, ReadOptions
from bayescli.options.fitting import Kind

try:
    from sklearn.base import BaseEstimator, ClassifierMixin
    from sklearn.utils.multiclass import check_classification_targets
    from sklearn.utils.validation import (
        _check_sample_weight,
        assert_all_finite,
        check_consistent_length,
        check_is_fitted,
        column_or_1d,
        validate_data,
    )
except ImportError as error:
    raise ImportError(
        "BayesClassifier needs scikit-learn. Install bayescli with its extra: pip install '.[sklearn]'."
    ) from error


class BayesClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """The parameters are those of `bayescli.train`. The columns of an array are called x1, x2 and so on.

    After `fit`, `model_` is the `bayescli.Model`. No column is left out for looking like an identifier.
    """

    def __init__(
        self,
        *,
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
        categorical: Columns = None,
        weights: str | None = None,
        groups: str | None = None,
        priors: Priors = None,
        costs: Costs = None,
        cost_matrix: CostMatrix = None,
        jobs: int | None = None,
    ) -> None:
        self.covariance = covariance
        self.pooling = pooling
        self.shrinkage = shrinkage
        self.mle = mle
        self.incomplete = incomplete
        self._transform = transform
        self.log = log
        self.components = components
        self.calibrate = calibrate
        self.select = select
        self.sample = sample
        self.categorical = categorical
        self.weights = weights
        self.groups = groups
        self.priors = priors
        self.costs = costs
        self.cost_matrix = cost_matrix
        self.jobs = jobs

    # scikit-learn takes anything with an attribute called transform for a transformer, so that one is kept private.
    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return self._parameters(self._get_param_names())

    def _parameters(self, names: list[str]) -> dict[str, Any]:
        return {name: getattr(self, "_transform" if name == "transform" else name) for name in names}

    def set_params(self, **params: Any) -> Self:
        self._transform = params.pop("transform", self._transform)
        super().set_params(**params)
        return self

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """A row of weight 3 counts as three copies of it."""
        frame = self._frame(X, reset=True)
        if y is None:
            raise ValueError("BayesClassifier requires y to be passed, but the target y is None.")
        y = column_or_1d(np.asarray(y), warn=True)
        assert_all_finite(y, input_name="y")
        check_classification_targets(y)
        check_consistent_length(frame, y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        names = [tidy(str(name)) for name in self.classes_]
        if "" in names or len(set(names)) < len(names):
            raise ValueError("The classes must differ as text, and none may be empty.")
        label = _unused_name("class", frame)
        added: dict[str, Any] = {label: pd.Categorical.from_codes(codes, pd.Index(names))}
        given = self._parameters(BayesClassifier._get_param_names())  # a subclass may list others
        if sample_weight is not None:
            if self.weights is not None:
                raise ValueError("Weights were given twice. Use sample_weight or weights, not both.")
            given["weights"] = _unused_name("weight", frame)
            added[given["weights"]] = _check_sample_weight(sample_weight, frame, ensure_non_negative=True)
        try:
            fit = FitOptions.of(given, frame.columns)
            columns = replace(ColumnOptions.of(given, frame.columns), label=label, guesses=False)
            if not columns.uses_text(fit):
                added |= _booleans_as_numbers(frame, columns.categorical)
            rule = as_rule(self.priors, self.costs, self.cost_matrix)
            with job_context(ReadOptions(exact_labels=True), self.jobs) as context:
                trained = train([as_table(frame.assign(**added), context)], columns, fit, rule, context)
                unused = [name for name, reason in trained.roles.left_out.items() if reason == Reason.TEXT]
                warn_of_unused_text(unused, context.listener)
        except BayesError as error:
            raise ValueError(str(error)) from error
        self.model_ = Model(trained.model, trained.roles.left_out)
        self._places = positions(names, self.model_.classes)
        return self

    def predict(self, X: Any) -> Any:
        """The decisions of least expected cost."""
        decisions = self._scores(X)["decision"]
        return self.classes_[pd.Index(self.model_.classes)[self._places].get_indexer(pd.Index(decisions))]

    def predict_proba(self, X: Any) -> Array:
        """The posteriors, in the order of `classes_`."""
        return np.asarray(self._scores(X).iloc[:, 1:].to_numpy()[:, self._places])

    def predict_log_proba(self, X: Any) -> Array:
        """The logarithms of the posteriors, which stay finite where those round to 0."""
        log_joint = self._scores(X, details=True)[[f"log_discriminant_{name}" for name in self.model_.classes]]
        return np.asarray(log_softmax(log_joint.to_numpy(float), axis=1)[:, self._places])

    def _scores(self, X: Any, details: bool = False) -> pd.DataFrame:
        check_is_fitted(self)
        with warnings.catch_warnings(action="ignore", category=BayesWarning):
            try:
                frame = self._frame(X, reset=False)
                return self.model_.classify(frame, keep="none", details=details, max_missing=1, jobs=self.jobs)
            except BayesError as error:
                raise ValueError(str(error)) from error

    def _frame(self, X: Any, reset: bool) -> pd.DataFrame:
        """Columns go by their position, under the names that they had in `fit`."""
        if is_polars(X):
            X = as_pandas(X)
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = pd.DataFrame(
                validate_data(self, X, reset=reset, ensure_all_finite="allow-nan", ensure_min_samples=1 + reset),
                copy=False,
            )
        frame: pd.DataFrame = X.set_axis(
            getattr(self, "feature_names_in_", [f"x{j + 1}" for j in range(X.shape[1])]), axis=1
        )
        return frame

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def _unused_name(stem: str, frame: pd.DataFrame) -> str:
    alike = [str(name) for name in frame.columns if str(name).lower().startswith(stem)]
    return stem + "_" * max(map(len, alike), default=0)


def _booleans_as_numbers(frame: pd.DataFrame, categorical: Names) -> dict[str, pd.Series]:
    """To scikit-learn's users they are numbers, and `get_dummies` makes them."""
    named = NameIndex(categorical)
    booleans = [name for name, dtype in frame.dtypes.items() if dtype.kind == "b" and not named.matches(str(name))]
    return {str(name): frame[name].astype(float) for name in booleans}
