"""What can go wrong, and what is worth a notice.

Each states a fact and may give a remedy. A remedy holds no user's text, and writes options as Python does, in
backticks (`label`, `covariance=auto`), so that the command line can word them as flags.
"""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Place:
    """Where in the input something stands."""

    source: str
    position: str = ""
    column: str | None = None

    def __str__(self) -> str:
        column = "" if self.column is None else f"column '{self.column}'"
        return ", ".join(part for part in (self.source, self.position, column) if part)


@dataclass(frozen=True)
class Notice:
    """Something that the user should know, though the work goes on."""

    fact: str
    remedy: str = ""
    warning: bool = False


@dataclass
class Listener:
    """The line back to whoever started a job. This one keeps the notices, and ignores progress."""

    notices: list[Notice] = field(default_factory=list)

    def notify(self, notice: Notice) -> None:
        self.notices.append(notice)

    def warn(self, fact: str, remedy: str = "") -> None:
        self.notify(Notice(fact, remedy, warning=True))

    def progress(self, activity: str, share: float | None = None) -> None:
        """Hear what the job is doing and, if that is known, how far it has come."""


class BayesError(Exception):
    """The base of every error that bayescli raises on purpose."""

    def __init__(self, fact: str, remedy: str = "", *, place: Place | None = None) -> None:
        super().__init__(fact, remedy)
        self.fact = f"{place}: {fact}" if place else fact
        self.remedy = remedy
        self.place = place

    def __str__(self) -> str:
        return f"{self.fact} {self.remedy}".strip()


class OptionError(BayesError):
    """An option is malformed, or cannot apply."""


class DataError(BayesError):
    """A table cannot be read, or cannot serve the purpose."""


class NotANumberError(DataError):
    """A cell in a column of numbers is none."""


class SingularError(DataError):
    """An exact covariance estimate has no inverse."""


class ModelError(BayesError):
    """A model or moments file is not what it must be."""


class LimitError(BayesError):
    """The input is past a stated limit."""


class OutputError(BayesError):
    """A result could not be written."""


class ClusterError(BayesError):
    """The cluster cannot do the work."""


class GateError(BayesError):
    """A measured figure is over the maximum that the user set."""
