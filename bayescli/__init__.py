"""A Gaussian Bayes classifier: `train` or `load` a `Model`, then `classify` DataFrames with it."""

from typing import TYPE_CHECKING, Any

from bayescli.errors import BayesError
lazy from bayescli.api import Model, load, train
lazy from bayescli.frames import BayesWarning

if TYPE_CHECKING:
    from bayescli.estimator import BayesClassifier as BayesClassifier

__all__ = ["BayesError", "BayesWarning", "Model", "load", "train"]
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    """The estimator needs an extra, so `help` must not find it among the names, as it would a lazy import."""
    if name != "BayesClassifier":
        raise AttributeError(f"module 'bayescli' has no attribute '{name}'")
    from bayescli.estimator import BayesClassifier

    return BayesClassifier
