"""The line back to whoever started a job."""

from dataclasses import dataclass, field

from bayescli.errors import Notice


@dataclass
class Listener:
    """Keeps the notices, and ignores progress."""

    notices: list[Notice] = field(default_factory=list)

    def notify(self, notice: Notice) -> None:
        self.notices.append(notice)

    def progress(self, activity: str, share: float | None = None) -> None:
        """What the job is doing and, if that is known, how far it has come."""

    def warn(self, fact: str, remedy: str = "") -> None:
        self.notify(Notice(fact, remedy, warning=True))
