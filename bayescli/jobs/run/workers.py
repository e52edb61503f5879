"""Worker threads whose results come back in order."""

from __future__ import annotations

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from bayescli.errors import OptionError

if TYPE_CHECKING:
    from concurrent.futures import Future

T = TypeVar("T")
R = TypeVar("R")

MOST_DEFAULT_JOBS = 8  # each job holds a block, and one thread reads and writes for all
CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")


@dataclass(frozen=True)
class Workers:
    jobs: int | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise OptionError(f"{self.jobs} threads cannot do any work.", "Give `jobs` at least 1.")

    def map(self, function: Callable[[T], R], items: Iterable[T], /) -> Iterator[R]:
        """As `map`. Items are taken only a little ahead of the results, so memory does not grow with their number."""
        jobs = self.jobs or default_jobs()
        if jobs == 1 or (isinstance(items, Sized) and len(items) < 2):
            yield from map(function, items)
            return
        from concurrent.futures import ThreadPoolExecutor

        pool, items = ThreadPoolExecutor(jobs), iter(items)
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
