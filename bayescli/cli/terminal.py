"""The command's side of a job: messages as they come, a progress bar on a long run, and reports."""

import os
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self

from bayescli.errors import Listener, Notice
from bayescli.paths import STANDARD_STREAM
from bayescli.reports.escaping import as_flags, encoded, shown
from bayescli.storage.output import write_file
lazy from bayescli.reports.data.documents import as_json
lazy from bayescli.reports.data.formats import DELIMITER_OF_FORMAT, as_csv
lazy from bayescli.reports.text.page import typeset

_COLOURS = {"error": 31, "warning": 33, "note": 36}

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.progress import Progress


PATIENCE_SECONDS = 0.7  # a shorter run shows no bar


def say(kind: str, fact: str, remedy: str = "") -> None:
    """Print an error, a warning or a note on one unwrapped line, with options worded as flags."""
    coloured = is_terminal(sys.stderr) and not os.environ.get("NO_COLOR")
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


@dataclass
class Terminal(Listener):
    quiet: bool = False
    _started: float = field(default_factory=time.monotonic)
    _bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.clear()

    def clear(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None

    def notify(self, notice: Notice) -> None:
        if notice.warning or not self.quiet:
            self.clear()
            say("warning" if notice.warning else "note", notice.fact, notice.remedy)

    def progress(self, activity: str, share: float | None = None) -> None:
        if self.quiet or time.monotonic() - self._started < PATIENCE_SECONDS or not is_terminal(sys.stderr):
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

            columns = (
                TextColumn("{task.description}", markup=False),
                BarColumn(),
                TaskProgressColumn(),
                TimeElapsedColumn(),
            )
            self._bar = Progress(
                *columns, console=Console(stderr=True), transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._bar.add_task("", total=None)
            self._bar.start()
        self._bar.tasks[0].total = None if share is None else 1
        completed = min(share or 0, 0.999)  # at 1, Rich would stop the clock
        self._bar.update(self._bar.task_ids[0], description=shown(activity), completed=completed)

    def report(self, page: Iterable[RenderableType]) -> None:
        """Print a report beside the result, on standard error."""
        tell(typeset(page, is_terminal(sys.stderr), error_encoding()))


def is_terminal(stream: Any) -> bool:
    return stream is not None and bool(stream.isatty())


def goes_to_terminal(output: str | None) -> bool:
    return output in (None, STANDARD_STREAM) and is_terminal(sys.stdout)


def write_page(page: Iterable[RenderableType], output: str | None) -> None:
    encoding = getattr(sys.stdout, "encoding", "utf-8") if output in (None, STANDARD_STREAM) else "utf-8"
    _write_result(output, typeset(page, goes_to_terminal(output), encoding))


def write_data[T](
    format: str,
    output: str | None,
    report: T,
    document: Callable[[T], dict[str, Any]],
    rows: Callable[[T], Iterable[Any]],
) -> None:
    content = as_json(document(report)) if format == "json" else as_csv(rows(report), DELIMITER_OF_FORMAT[format])
    _write_result(output, content)


def _write_result(output: str | None, content: bytes) -> None:
    """If the reader has gone, a gate must still be judged."""
    with suppress(BrokenPipeError):
        write_file(output, content)
