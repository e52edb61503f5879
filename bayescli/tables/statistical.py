"""The files of SPSS, Stata, SAS and Weka, each read whole by a library, with value labels as the text."""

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


def _spss(content: bytes, _: str) -> pd.DataFrame:
    import pyreadstat

    frame: pd.DataFrame = pyreadstat.read_sav(io.BytesIO(content), apply_value_formats=True)[0]
    return frame


def _stata(content: bytes, _: str) -> pd.DataFrame:
    return pd.read_stata(io.BytesIO(content))


def _sas(content: bytes, encoding: str) -> pd.DataFrame:
    return pd.read_sas(io.BytesIO(content), format="sas7bdat", encoding=encoding or "infer")


def _arff(content: bytes, encoding: str) -> pd.DataFrame:
    from scipy.io.arff import loadarff

    # SciPy keeps levels as ASCII, so other letters travel as escapes.
    text = content.decode(encoding or "utf-8-sig").encode("ascii", "xmlcharrefreplace").decode()
    frame = pd.DataFrame(loadarff(io.StringIO(text))[0]).rename(columns=html.unescape)
    for name in frame.columns[frame.dtypes == np.dtype(object)]:
        frame[name] = frame[name].str.decode("ascii").map(html.unescape)
    return frame


_READERS: dict[str, tuple[str, Callable[[bytes, str], pd.DataFrame]]] = {
    ".sav": ("an SPSS", _spss),
    ".dta": ("a Stata", _stata),
    ".sas7bdat": ("a SAS", _sas),
    ".arff": ("an ARFF", _arff),
}


def statistical_table(source: Input, options: ReadOptions) -> PandasTable:
    (kind, read), content = _READERS[extension(source.path)], source.read()
    try:
        return PandasTable(read(content, options.encoding or ""), options, source.name)
    except ImportError as error:
        fact = f"Reading {source.name} needs the package {error.name}."
        raise DataError(fact, "Install bayescli with its extra: pip install '.[spss]'.") from None
    except MemoryError:
        raise
    except Exception as error:  # each library has kinds of its own
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise DataError(f"{source.name} cannot be read as {kind} file ({reason}).", "Export it as CSV.") from None
