"""What a file's name says about it."""

from pathlib import PurePath

STANDARD_STREAM = "-"
# ISA-L unpacks gzip several times as fast as zlib, which could not keep two parsers busy.
COMPRESSIONS = {".gz": "isal.igzip", ".bz2": "bz2", ".xz": "lzma"}
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
JSON_LINES = (".jsonl", ".ndjson")
STATISTICAL = (".sav", ".zsav", ".dta", ".sas7bdat", ".arff")
PARQUET = ".parquet"
PLOT_FORMATS = (".png", ".svg", ".pdf")


def compression(path: str) -> str | None:
    """Return the name of the module that packs and unpacks the file, if its extension calls for one."""
    return COMPRESSIONS.get(PurePath(path).suffix.lower())


def extension(path: str) -> str:
    """Return the extension in lower case, looking past that of a compression."""
    unpacked = PurePath(path).stem if compression(path) else path
    return PurePath(unpacked).suffix.lower()


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path
