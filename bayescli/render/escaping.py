"""Users' text stays text: on a terminal, and in a spreadsheet."""

import codecs
import re

# Python's `re` and Polars read this alike.
FORMULA = r"(?s)^(=.|[+\-@].*[(|!])"

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_ASCII = {"±": "+/-", "²": "^2", "·": "*", "Φ": "Phi", "≥": ">=", "−": "-", "∞": "inf", "χ": "chi"}


def shown(text: str) -> str:
    """With control characters escaped."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def guarded(cell: str) -> str:
    return f"'{cell}" if re.match(FORMULA, cell) else cell


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    letters = error.object[error.start : error.end]
    return "".join(_ASCII.get(letter) or letter.encode("unicode_escape").decode() for letter in letters), error.end


SPELL_OUT = "bayescli.spell_out"
"""The `errors` of an encoding that may lack the reports' signs, or a user's letters."""
codecs.register_error(SPELL_OUT, _spell_out)
