"""What every job is given beside its own options."""

from dataclasses import dataclass, field

from bayescli.errors import Listener
from bayescli.jobs.run.workers import Workers
from bayescli.options import ReadOptions


@dataclass(frozen=True)
class Context:
    reading: ReadOptions = field(default_factory=ReadOptions)
    workers: Workers = field(default_factory=Workers)
    listener: Listener = field(default_factory=Listener)
