"""The files of SPSS, Stata, SAS and Weka."""

import io
import re
from collections.abc import Callable, Mapping

import arff
import pandas as pd

from bayescli.errors import DataError, Place
from bayescli.options import ReadOptions
from bayescli.paths import extension
from bayescli.streams import Input
from bayescli.tables.typed import PandasTable, ValueLabels

Content = tuple[pd.DataFrame, Mapping[str, ValueLabels]]  # the cells, and the value labels by column

_ARFF_ATTRIBUTE = re.compile(r"""(?i)\s*@attribute\s+('.*?'|".*?"|[^\s{]+)\s*(\{.*\}|\w+).*""")
_ARFF_TYPES = {"integer": "numeric", "date": "string"}  # liac-arff cuts the fraction off the one, and lacks the other
_ARFF_FAULTS = {
    arff.BadDataFormat: "The row has too few or too many cells",
    arff.BadNominalValue: "The row has a value that its attribute does not declare",
    arff.BadNumericalValue: "A numeric attribute has something that is not a number",
    arff.BadAttributeType: "The attribute is not numeric, nominal, a string or a date",
}
# The library's own pattern for a list of levels takes exponential time where it fails, as on an unquoted space.
arff._RE_TYPE_NOMINAL = re.compile(r"\{.*\}$")


def statistical_table(source: Input, options: ReadOptions) -> PandasTable:
    """Read a whole file."""
    kind, read = _READERS[extension(source.path)]
    content = source.read()
    try:
        cells, value_labels = read(content, options.encoding)
    except ImportError as error:
        fact = f"Reading {source.name} needs the package {error.name}."
        raise DataError(fact, "Install bayescli with its extra: pip install '.[spss]'.") from None
    except MemoryError:
        raise
    except arff.ArffException as error:
        fact = _ARFF_FAULTS.get(type(error), "This is not ARFF, or it is a row with a weight, which cannot be read")
        raise DataError(f"{fact}.", place=Place(source.name, f"line {error.line}")) from None
    except Exception as error:  # each library has kinds of its own
        reason = str(error).partition("\n")[0] or type(error).__name__
        raise DataError(f"{source.name} cannot be read as {kind} file ({reason}).", "Export it as CSV.") from None
    return PandasTable(cells, options, source.name, value_labels)


def _read_spss(content: bytes, _encoding: str | None) -> Content:
    import pyreadstat  # an extra

    cells, metadata = pyreadstat.read_sav(io.BytesIO(content))
    return cells, metadata.variable_value_labels


def _read_stata(content: bytes, _encoding: str | None) -> Content:
    with pd.read_stata(io.BytesIO(content), iterator=True, convert_categoricals=False) as reader:
        cells = reader.read()  # type: ignore[attr-defined]
        label_sets = reader.value_labels()
        # Columns may share a set of labels, and pandas has no public way to tell which one each has.
        sets_by_column = zip(cells.columns, vars(reader)["_lbllist"], strict=True)
        return cells, {column: label_sets[name] for column, name in sets_by_column if name in label_sets}


def _read_sas(content: bytes, encoding: str | None) -> Content:
    return pd.read_sas(io.BytesIO(content), format="sas7bdat", encoding=encoding or "infer"), {}


def _read_arff(content: bytes, encoding: str | None) -> Content:
    found = arff.load(map(_plainly_declared, io.TextIOWrapper(io.BytesIO(content), encoding or "utf-8-sig")))
    dtypes = {name: _dtype_of(kind) for name, kind in found["attributes"]}
    return pd.DataFrame(found["data"], columns=list(dtypes), dtype=object).astype(dtypes), {}


def _plainly_declared(line: str) -> str:
    """Return a line of the header in the one form that liac-arff reads rightly, and any other line as it is."""
    if attribute := _ARFF_ATTRIBUTE.match(line):
        name, kind = attribute.groups()
        return f"@attribute {name} {_ARFF_TYPES.get(kind.lower(), kind)}"
    return "@relation table" if line.lstrip().lower().startswith("@relation") else line


def _dtype_of(kind: str | list[str]) -> str:
    if isinstance(kind, list):
        return "category"
    return "str" if kind == "STRING" else "float64"


_READERS: dict[str, tuple[str, Callable[[bytes, str | None], Content]]] = {
    ".sav": ("an SPSS", _read_spss),
    ".zsav": ("an SPSS", _read_spss),
    ".dta": ("a Stata", _read_stata),
    ".sas7bdat": ("a SAS", _read_sas),
    ".arff": ("an ARFF", _read_arff),
}
