"""What the user asks for, as one validated value for each group of options.

The command, the Python interface and the estimator all make these values with `of`. Nothing here imports a heavy
library, because `--help` is built from it.
"""

from bayescli.options.fitting import ColumnOptions, FitOptions, Steps
from bayescli.options.reading import SPACES, ReadOptions
from bayescli.options.scoring import BoundaryOptions, ClassifyOptions, ErrorOptions, PlotOptions

__all__ = [
    "SPACES",
    "BoundaryOptions",
    "ClassifyOptions",
    "ColumnOptions",
    "ErrorOptions",
    "FitOptions",
    "PlotOptions",
    "ReadOptions",
    "Steps",
]
