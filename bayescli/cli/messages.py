"""Standard error: errors, warnings and notices, each on one unwrapped line, with options worded as flags."""

import os
import sys
from contextlib import suppress

from bayescli.reports.escaping import as_flags, encoded, shown

_COLOURS = {"error": 31, "warning": 33, "note": 36}


def say(kind: str, fact: str, remedy: str = "") -> None:
    coloured = sys.stderr is not None and sys.stderr.isatty() and not os.environ.get("NO_COLOR")
    prefix = f"\x1b[1;{_COLOURS[kind]}m{kind}:\x1b[0m" if coloured else f"{kind}:"
    line = f"{prefix} {shown(fact)} {as_flags(remedy)}".rstrip()
    tell(encoded(f"{line}\n", error_encoding()))


def tell(content: bytes) -> None:
    """A closed standard error is no reason to lose the result."""
    with suppress(OSError, AttributeError):
        sys.stderr.buffer.write(content)
        sys.stderr.buffer.flush()


def error_encoding() -> str:
    return getattr(sys.stderr, "encoding", None) or "utf-8"
