"""The per-file jobs on a Dask cluster, whose workers see the same files. Dask schedules them, and retries."""

from __future__ import annotations

import logging
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar

import bayescli
from bayescli.errors import BayesError, ClusterError, Listener, Notice, OptionError
from bayescli.fit.summary import Summary
from bayescli.jobs.data.summariser import Summariser
from bayescli.jobs.run.context import Context
from bayescli.jobs.run.workers import Workers
from bayescli.model.roles import Roles
from bayescli.paths import STANDARD_STREAM

if TYPE_CHECKING:
    from bayescli.jobs.classify import Scoring
    from bayescli.jobs.score_files import ScoreFile

R = TypeVar("R")

CONNECT_SECONDS = 4
NO_WORKER_SECONDS = 30


def summaries_on_cluster(
    address: str, paths: Sequence[str], summariser: Summariser, context: Context
) -> Iterator[Summary]:
    with _connected(address, paths) as client:
        (roles,) = _run(client, [summariser.roles], paths[:1], context)
        yield from _run(client, [partial(_summary, summariser, roles)] * len(paths), paths, context)


def write_each_on_cluster(address: str, scoring: Scoring, outputs: dict[str, ScoreFile], context: Context) -> None:
    with _connected(address, list(outputs)) as client:
        placed = [replace(output, path=os.path.realpath(output.path or "")) for output in outputs.values()]
        # As a task of its own, the model travels once and not with every file.
        shared = client.submit(_identity, scoring, pure=False)
        for _ in _run(client, [partial(_score, output) for output in placed], list(outputs), context, shared):
            pass


def _identity(value: R) -> R:
    return value


def _summary(summariser: Summariser, roles: Roles, path: str, context: Context) -> Summary:
    (summary,) = summariser.summaries([path], context, roles)
    return replace(summary, sample=summary.sample.settled)


def _score(output: ScoreFile, path: str, context: Context, scoring: Scoring) -> None:
    from bayescli.jobs.score_files import write_each

    write_each(scoring, {path: output}, context)


class _WorkerListener(Listener):
    """Dask cannot stop a task that runs, so after each block the task asks whether its result is still wanted."""

    def progress(self, activity: str, share: float | None = None) -> None:
        import distributed

        worker: Any = distributed.get_worker()
        task = worker.state.tasks.get(worker.get_current_task())
        if task is None or task.state == "cancelled":
            raise ClusterError("The command was stopped.")


def _on_worker(job: Callable[..., R], path: str, context: Context, *shared: Any) -> tuple[R | BayesError, list[Notice]]:
    """Bad input is a result and not a failure, so that Dask neither retries it nor logs a traceback."""
    listener = _WorkerListener()
    try:
        if not os.path.exists(path):
            raise ClusterError(f"A worker cannot see {path}. Every worker needs the files under the same path.")
        return job(path, replace(context, listener=listener), *shared), listener.notices
    except BayesError as error:
        return error, listener.notices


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
    logging.disable(logging.CRITICAL)  # Dask and Tornado log tracebacks of what is reported here in a sentence
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception:  # of many kinds, if something else answers there
        raise ClusterError(f"No Dask scheduler answers at {address}. Start one with 'dask scheduler'.") from None
    try:
        yield client
    finally:
        with suppress(Exception):
            client.close(timeout=CONNECT_SECONDS)  # which cancels its tasks
        logging.disable(logging.NOTSET)


def _check_versions(client: Any, checked: set[str]) -> None:
    """A lambda travels as its code, so it runs even where the rest of bayescli is of another shape."""
    if new := sorted(set(client.nthreads()) - checked):
        checked.update(new)
        versions = client.run(lambda: __import__("bayescli").__version__, workers=new, on_error="return")
        for worker, version in versions.items():
            if version != bayescli.__version__ and not isinstance(version, OSError):
                found = f"bayescli {version}" if isinstance(version, str) else "no bayescli"
                raise ClusterError(f"The worker {worker} has {found}, and needs version {bayescli.__version__}.")


def _run(
    client: Any, jobs: Sequence[Callable[..., R]], paths: Sequence[str], context: Context, *shared: Any
) -> Iterator[R]:
    """Results in the order of the paths."""
    on_worker, checked = Context(context.reading, Workers(context.workers.jobs or 1)), set[str]()
    with _failures(paths[0]):
        _check_versions(client, checked)
        futures = [
            client.submit(_on_worker, job, os.path.join(os.getcwd(), path), on_worker, *shared, pure=False, retries=1)
            for job, path in zip(jobs, paths, strict=True)
        ]
    for done, path in enumerate(paths, start=1):
        with _failures(path):
            result, notices = _awaited(client, futures.pop(0), checked)
        for notice in notices:
            context.listener.notify(notice)
        if isinstance(result, BayesError):
            raise result
        context.listener.progress(f"{done} of {len(paths)} files", done / len(paths))
        yield result


@contextmanager
def _failures(path: str) -> Iterator[None]:
    try:
        yield
    except BayesError:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise ClusterError(f"The cluster failed on {path} ({type(error).__name__}: {reason}).") from None


def _awaited(client: Any, future: Any, checked: set[str]) -> Any:
    staffed = time.monotonic()
    while time.monotonic() - staffed < NO_WORKER_SECONDS:
        try:
            return future.result(timeout=1)
        except TimeoutError:
            staffed = time.monotonic() if client.nthreads() else staffed
        finally:
            _check_versions(client, checked)
    raise ClusterError(f"The cluster has had no worker for {NO_WORKER_SECONDS} s. Start one with 'dask worker'.")
