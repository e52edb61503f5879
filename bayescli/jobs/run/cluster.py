"""The per-file jobs on a Dask cluster, whose workers see the same files. Dask schedules them, and retries."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

from bayescli.errors import BayesError, ClusterError, Notice, OptionError
from bayescli.fit.summary import Roles, Summary
from bayescli.jobs.data.summariser import Summariser
from bayescli.jobs.run.workers import Workers
from bayescli.tables.options import STANDARD_STREAM

if TYPE_CHECKING:
    from bayescli.jobs.classify import Scoring
    from bayescli.jobs.score_files import ScoreFile

R = TypeVar("R")

CONNECT_SECONDS = 4
NO_WORKER_SECONDS = 30


def summaries_on_cluster(
    address: str, paths: Sequence[str], summariser: Summariser, workers: Workers
) -> Iterator[Summary]:
    with _connected(address, paths) as client:
        (roles,) = _run(client, [partial(_roles, summariser)], paths[:1], workers)
        yield from _run(client, [partial(_summary, summariser, roles)] * len(paths), paths, workers)


def write_each_on_cluster(address: str, scoring: Scoring, outputs: dict[str, ScoreFile], workers: Workers) -> None:
    with _connected(address, list(outputs)) as client:
        placed = [replace(output, path=os.path.abspath(output.path or "")) for output in outputs.values()]
        # As a task of its own, the model travels once and not with every file.
        shared = client.submit(_identity, scoring, pure=False)
        for _ in _run(client, [partial(_score, output) for output in placed], list(outputs), workers, shared):
            pass


def _identity(value: R) -> R:
    return value


def _roles(summariser: Summariser, path: str, workers: Workers) -> Roles:
    return summariser.roles(path, workers)


def _summary(summariser: Summariser, roles: Roles, path: str, workers: Workers) -> Summary:
    (summary,) = summariser.summaries([path], workers, roles)
    return summary


def _score(output: ScoreFile, path: str, workers: Workers, scoring: Scoring) -> None:
    from bayescli.jobs.score_files import write_each

    write_each(scoring, {path: output}, workers)


def _on_worker(job: Callable[..., R], path: str, jobs: int, *shared: Any) -> tuple[R | BayesError, list[Notice]]:
    """Bad input is a result and not a failure, so that Dask neither retries it nor logs a traceback."""
    workers = Workers(jobs)
    try:
        if not os.path.exists(path):
            raise ClusterError(f"A worker cannot see {path}. Every worker needs the files under the same path.")
        return job(path, workers, *shared), workers.notices
    except BayesError as error:
        return error, workers.notices


@contextmanager
def _connected(address: str, paths: Sequence[str]) -> Iterator[Any]:
    if STANDARD_STREAM in paths:
        raise OptionError("Workers cannot read standard input.", "Name files, or drop `cluster`.")
    try:
        import distributed
    except ImportError:
        raise ClusterError(
            "Dask is not installed. Install bayescli with its extra: pip install '.[cluster]'."
        ) from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, TypeError):
        raise ClusterError(f"No Dask scheduler answers at {address}. Start one with 'dask scheduler'.") from None
    with client:
        yield client


def _run(
    client: Any, jobs: Sequence[Callable[..., R]], paths: Sequence[str], workers: Workers, *shared: Any
) -> Iterator[R]:
    """Results in the order of the paths."""
    futures = [
        client.submit(_on_worker, job, os.path.abspath(path), workers.jobs or 1, *shared, pure=False, retries=1)
        for job, path in zip(jobs, paths, strict=True)
    ]
    for done, path in enumerate(paths, start=1):
        result, notices = _awaited(client, futures.pop(0), path)
        for notice in notices:
            workers.notify(notice)
        if isinstance(result, BayesError):
            raise result
        workers.advance(f"{done} of {len(paths)} files", 0, done / len(paths))
        yield result


def _awaited(client: Any, future: Any, path: str) -> Any:
    staffed = time.monotonic()
    while True:
        try:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                staffed = time.monotonic() if client.nthreads() else staffed
        except Exception as error:
            reason = str(error).partition("\n")[0]
            raise ClusterError(f"The cluster failed on {path} ({type(error).__name__}: {reason}).") from None
        if time.monotonic() - staffed > NO_WORKER_SECONDS:
            raise ClusterError(
                f"The cluster has had no worker for {NO_WORKER_SECONDS} s. Start one with 'dask worker'."
            )
