"""What every job is given beside its own options: how to read tables, whom to tell, and its threads."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
lazy from concurrent.futures import Future, ThreadPoolExecutor

from bayescli.errors import Listener, OptionError
from bayescli.names import Names, union
from bayescli.options import ReadOptions

MOST_DEFAULT_JOBS = 8  # each job holds a block, and one thread reads and writes for all
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


@dataclass(frozen=True)
class Context:
    reading: ReadOptions = field(default_factory=ReadOptions)
    listener: Listener = field(default_factory=Listener)
    jobs: int | None = None  # threads; None for one on each core

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise OptionError(f"{self.jobs} threads cannot do any work.", "Give `jobs` at least 1.")

    def silenced(self) -> Context:
        """Return a context for a first pass, whose notices the main pass would repeat."""
        return replace(self, listener=Listener())

    def with_missing_codes(self, codes: Names) -> Context:
        """Return a context in which those cells are missing too."""
        return replace(self, reading=replace(self.reading, na_values=union(codes, self.reading.na_values)))

    def map[T, R](self, function: Callable[[T], R], items: Iterable[T], /) -> Iterator[R]:
        """Map in threads, keeping the order. Items are taken only a little ahead, so that memory stays flat."""
        jobs = self.jobs or default_jobs()
        if jobs == 1 or (isinstance(items, Sized) and len(items) < 2):
            yield from map(function, items)
            return
        pool = ThreadPoolExecutor(jobs)
        items = iter(items)
        pending: deque[Future[R]] = deque()
        try:
            while True:
                try:
                    pending.append(pool.submit(function, next(items)))
                except Exception as end:
                    # Earlier items go first, so that the fault reported is the first in the input.
                    while pending:
                        yield pending.popleft().result()
                    if isinstance(end, StopIteration):
                        return
                    raise
                if len(pending) > jobs:
                    yield pending.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)


@cache
def default_jobs() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):  # a container may have a quota of less than the cores that it sees
        quota, period = CPU_QUOTA.read_text().split()
        cores = min(cores, math.ceil(int(quota) / int(period)))
    return min(cores, MOST_DEFAULT_JOBS)
