"""The files of SPSS, Stata, SAS and Weka."""

import html
import io
from collections.abc import Callable

import numpy as np
import pandas as pd

from bayescli.errors import DataError
from bayescli.options import ReadOptions
from bayescli.paths import extension
from bayescli.streams import Input
from bayescli.tables.typed import PandasTable


def statistical_table(source: Input, options: ReadOptions) -> PandasTable:
    """Read a whole file of SPSS, Stata, SAS or Weka, with its value labels as the text."""
    kind, read = _STATISTICAL_READERS[extension(source.path)]
    content = source.read()
    try:
        return PandasTable(read(content, options.encoding), options, source.name)
    except ImportError as error:
        fact = f"Reading {source.name} needs the package {error.name}."
        raise DataError(fact, "Install bayescli with its extra: pip install '.[spss]'.") from None
    except MemoryError:
        raise
    except Exception as error:  # each library has kinds of its own
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise DataError(f"{source.name} cannot be read as {kind} file ({reason}).", "Export it as CSV.") from None


def _read_spss(content: bytes, _encoding: str | None) -> pd.DataFrame:
    import pyreadstat

    frame: pd.DataFrame = pyreadstat.read_sav(io.BytesIO(content), apply_value_formats=True)[0]
    return frame


def _read_stata(content: bytes, _encoding: str | None) -> pd.DataFrame:
    return pd.read_stata(io.BytesIO(content))


def _read_sas(content: bytes, encoding: str | None) -> pd.DataFrame:
    return pd.read_sas(io.BytesIO(content), format="sas7bdat", encoding=encoding or "infer")


def _read_arff(content: bytes, encoding: str | None) -> pd.DataFrame:
    from scipy.io.arff import loadarff

    # SciPy keeps levels as ASCII, so other letters travel as escapes.
    text = content.decode(encoding or "utf-8-sig").encode("ascii", "xmlcharrefreplace").decode()
    frame = pd.DataFrame(loadarff(io.StringIO(text))[0]).rename(columns=html.unescape)
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        frame[name] = frame[name].str.decode("ascii").map(html.unescape)
    return frame


_STATISTICAL_READERS: dict[str, tuple[str, Callable[[bytes, str | None], pd.DataFrame]]] = {
    ".sav": ("an SPSS", _read_spss),
    ".dta": ("a Stata", _read_stata),
    ".sas7bdat": ("a SAS", _read_sas),
    ".arff": ("an ARFF", _read_arff),
}
