"""Standard error: errors, warnings and notices, each on one unwrapped line, with options worded as flags."""

import os
import re
import sys
from contextlib import suppress

from bayescli.render.escaping import SPELL_OUT, shown

_COLOURS = {"error": 31, "warning": 33, "note": 36}


def as_flags(remedy: str) -> str:
    """`exact_labels` becomes --exact-labels, and `covariance=auto` becomes --covariance auto."""

    def flag(match: re.Match[str]) -> str:
        value = match[2] if not match[2] or match[2][0].isalnum() else f"'{match[2]}'"
        return f"--{match[1].replace('_', '-')} {value or ''}".rstrip()

    return re.sub(r"`(\w+)(?:=([^`]+))?`", flag, remedy)


def say(kind: str, fact: str, remedy: str = "") -> None:
    coloured = sys.stderr is not None and sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    prefix = f"\x1b[1;{_COLOURS[kind]}m{kind}:\x1b[0m" if coloured else f"{kind}:"
    line = f"{prefix} {shown(fact)} {as_flags(remedy)}".rstrip()
    tell(f"{line}\n".encode(error_encoding(), SPELL_OUT))


def tell(content: bytes) -> None:
    """A closed standard error is no reason to lose the result."""
    with suppress(OSError, AttributeError):
        sys.stderr.buffer.write(content)
        sys.stderr.buffer.flush()


def error_encoding() -> str:
    return getattr(sys.stderr, "encoding", None) or "utf-8"
