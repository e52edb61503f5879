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
UNREAD_FORMATS = {
    **dict.fromkeys((".rdata", ".rda"), "an R workspace"),
    **dict.fromkeys((".h5", ".hdf5"), "an HDF5 file"),
    **dict.fromkeys((".pkl", ".pickle"), "a Python pickle"),
    **dict.fromkeys((".npy", ".npz"), "a NumPy file"),
    **dict.fromkeys((".feather", ".arrow"), "an Arrow file"),
    **dict.fromkeys((".sqlite", ".db", ".mdb", ".accdb"), "a database"),
    **dict.fromkeys((".zip", ".7z", ".zst"), "an archive"),
    ".rds": "an R object",
    ".mat": "a MATLAB file",
    ".xpt": "a SAS transport file",
    ".jmp": "a JMP file",
    ".numbers": "a Numbers file",
}
# No table, report or model can be written under these names. Any other unknown extension promises nothing.
NEVER_WRITTEN = frozenset(
    {*WORKBOOKS, *STATISTICAL, *UNREAD_FORMATS, *PLOT_FORMATS}
    | {".jpg", ".jpeg", ".gif", ".tif", ".tiff", ".eps", ".webp", ".html", ".htm", ".xml", ".yaml", ".yml"}
    | {".doc", ".docx", ".odt", ".rtf", ".tex", ".pptx", ".xlsb", ".tar", ".tgz", ".joblib", ".onnx", ".pmml"}
)


def compression(path: str) -> str | None:
    """Return the name of the module that packs and unpacks the file, if its extension calls for one."""
    return COMPRESSIONS.get(PurePath(path).suffix.lower())


def extension(path: str) -> str:
    """Return the extension in lower case, looking past that of a compression."""
    unpacked = PurePath(path).stem if compression(path) else path
    return PurePath(unpacked).suffix.lower()


def display_name(path: str) -> str:
    return "standard input" if path == STANDARD_STREAM else path
