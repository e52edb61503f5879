"""A Gaussian Bayes classifier: `train` or `load` a `Model`, then `classify` DataFrames with it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from bayescli.errors import BayesError

if TYPE_CHECKING:
    from bayescli.api import Model, load, train
    from bayescli.estimator import BayesClassifier as BayesClassifier
    from bayescli.frames import BayesWarning

__all__ = ["BayesError", "BayesWarning", "Model", "load", "train"]  # the estimator needs an extra
__version__ = "0.2.0"


def __getattr__(name: str) -> Any:
    # On first use only, so that the command does not wait for pandas, and nobody waits for scikit-learn.
    if name == "BayesClassifier":
        return import_module("bayescli.estimator").BayesClassifier
    if name not in __all__:
        raise AttributeError(f"module 'bayescli' has no attribute '{name}'")
    return getattr(import_module("bayescli.api"), name)
