"""A Gaussian Bayes classifier: `train` or `load` a `Model`, then `classify` DataFrames with it."""

from typing import TYPE_CHECKING, Any

from bayescli.errors import BayesError

if TYPE_CHECKING:
    from bayescli.api import BayesWarning, Model, load, train

__all__ = ["BayesError", "BayesWarning", "Model", "load", "train"]
__version__ = "0.1.0"


def __getattr__(name: str) -> Any:
    # On first use only, so that the command does not wait for pandas.
    if name not in __all__:
        raise AttributeError(f"module 'bayescli' has no attribute '{name}'")
    from bayescli import api

    return getattr(api, name)
