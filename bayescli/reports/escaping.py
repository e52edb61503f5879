"""Users' text stays text: on a terminal, and in a spreadsheet."""

import re

# Python's `re` and Polars read this alike.
FORMULA = r"(?s)^[\t\r\n ]*(=.|[+\-@].*[(|!])"

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_ASCII = str.maketrans(
    {"±": "+/-", "²": "^2", "·": "*", "Φ": "Phi", "≥": ">=", "−": "-", "∞": "inf", "χ": "chi", "Λ": "Lambda"}
)


def shown(text: str) -> str:
    """With control characters escaped."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def guarded(cell: str) -> str:
    return f"'{cell}" if re.match(FORMULA, cell) else cell


def encoded(text: str, encoding: str) -> bytes:
    """An encoding may lack the reports' signs, or a user's letters."""
    if not encoding.lower().startswith("utf"):
        text = text.translate(_ASCII)
    return text.encode(encoding, "backslashreplace")


def as_flags(remedy: str) -> str:
    """`exact_labels` becomes --exact-labels, and `covariance=auto` becomes --covariance auto."""

    def flag(match: re.Match[str]) -> str:
        value = match[2] if not match[2] or match[2][0].isalnum() else f"'{match[2]}'"
        return f"--{match[1].replace('_', '-')} {value or ''}".rstrip()

    return re.sub(r"`(\w+)(?:=([^`]+))?`", flag, remedy)
