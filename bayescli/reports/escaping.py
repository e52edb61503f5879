"""Users' text stays text: on a terminal, and in a spreadsheet."""

import re

# What a spreadsheet would run. Python's `re` and Polars read the pattern alike.
FORMULA = r"(?s)^[\t\r\n ]*(=.|[+\-@].*[(|!])"

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_ASCII = str.maketrans(
    {"±": "+/-", "²": "^2", "·": "*", "Φ": "Phi", "≥": ">=", "−": "-", "∞": "inf", "χ": "chi", "Λ": "Lambda"}
)


def shown(text: str) -> str:
    """Escape the control characters, which could otherwise drive the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def guarded(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if re.match(FORMULA, cell) else cell


def encoded(text: str, encoding: str) -> bytes:
    """Encode the text, with stand-ins for the signs and letters that the encoding lacks."""
    if not encoding.lower().startswith("utf"):
        text = text.translate(_ASCII)
    return text.encode(encoding, "backslashreplace")


def as_flags(remedy: str) -> str:
    """Word options as flags: `exact_labels` as --exact-labels, and `covariance=auto` as --covariance auto."""

    def flag(match: re.Match[str]) -> str:
        name = "--" + match[1].replace("_", "-")
        value = match[2]
        if value is None:
            return name
        return f"{name} {value}" if value[0].isalnum() else f"{name} '{value}'"

    return re.sub(r"`(\w+)(?:=([^`]+))?`", flag, remedy)
