"""Running a job for each file on a Dask cluster, whose workers see the same files. Dask schedules and retries."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Any

import bayescli
from bayescli.errors import BayesError, ClusterError, Listener, Notice, OptionError
from bayescli.paths import STANDARD_STREAM
from bayescli.rows.context import Context

CONNECT_SECONDS = 4
NO_WORKER_SECONDS = 30  # long enough for a worker to restart


@contextmanager
def connected(address: str, paths: Sequence[str]) -> Iterator[Cluster]:
    if STANDARD_STREAM in paths:
        raise OptionError("Workers cannot read standard input.", "Name files, or drop `cluster`.")
    try:
        import distributed
    except ImportError:
        fact = "Dask is not installed. Install bayescli with its extra: pip install '.[cluster]'."
        raise ClusterError(fact) from None
    logging.disable(logging.CRITICAL)  # Dask and Tornado log tracebacks of what is reported here in a sentence
    connect: Any = distributed.Client
    try:
        client = connect(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception:  # of many kinds, if something else answers there
        raise ClusterError(f"No Dask scheduler answers at {address}. Start one with 'dask scheduler'.") from None
    try:
        yield Cluster(client)
    finally:
        with suppress(Exception):
            client.close(timeout=CONNECT_SECONDS)  # which cancels its tasks
        logging.disable(logging.NOTSET)


class Cluster:
    def __init__(self, client: Any) -> None:
        self._client = client
        self._checked_workers: set[str] = set()

    def run[R](self, jobs: Sequence[tuple[str, Callable[..., R]]], context: Context, *shared: Any) -> Iterator[R]:
        """Call each job with its path, a context and the shared values. The results come in order."""
        on_worker = Context(context.reading, jobs=context.jobs or 1)
        submit = partial(self._client.submit, pure=False)
        with _failures(jobs[0][0]):
            self._check_versions()
            sent = [submit(_identity, value) for value in shared]  # as a task, each travels once and not with every job
            futures = deque(
                submit(_on_worker, job, os.path.join(os.getcwd(), path), on_worker, *sent, retries=1)
                for path, job in jobs
            )
        for done, (path, _) in enumerate(jobs, start=1):
            with _failures(path):
                result, notices = self._awaited(futures.popleft())
            for notice in notices:
                context.listener.notify(notice)
            if isinstance(result, BayesError):
                raise result
            context.listener.progress(f"{done} of {len(jobs)} files", done / len(jobs))
            yield result

    def _awaited(self, future: Any) -> Any:
        last_staffed = time.monotonic()
        while time.monotonic() - last_staffed < NO_WORKER_SECONDS:
            try:
                return future.result(timeout=1)
            except TimeoutError:
                if self._client.nthreads():
                    last_staffed = time.monotonic()
            finally:
                self._check_versions()
        raise ClusterError(f"The cluster has had no worker for {NO_WORKER_SECONDS} s. Start one with 'dask worker'.")

    def _check_versions(self) -> None:
        new = sorted(set(self._client.nthreads()) - self._checked_workers)
        if not new:
            return
        self._checked_workers.update(new)
        # A lambda travels as its code, so it runs even where the rest of bayescli is of another shape.
        versions = self._client.run(lambda: __import__("bayescli").__version__, workers=new, on_error="return")
        for worker, version in versions.items():
            if version != bayescli.__version__ and not isinstance(version, OSError):
                found = f"bayescli {version}" if isinstance(version, str) else "no bayescli"
                raise ClusterError(f"The worker {worker} has {found}, and needs version {bayescli.__version__}.")


class _WorkerListener(Listener):
    """Dask cannot stop a task that runs, so after each block the task asks whether its result is still wanted."""

    def progress(self, activity: str, share: float | None = None) -> None:
        import distributed

        worker: Any = distributed.get_worker()
        task = worker.state.tasks.get(worker.get_current_task())
        if task is None or task.state == "cancelled":
            raise ClusterError("The command was stopped.")


def _on_worker[R](
    job: Callable[..., R], path: str, context: Context, *shared: Any
) -> tuple[R | BayesError, list[Notice]]:
    """Bad input is a result and not a failure, so that Dask neither retries it nor logs a traceback."""
    listener = _WorkerListener()
    try:
        if not os.path.exists(path):
            raise ClusterError(f"A worker cannot see {path}. Every worker needs the files under the same path.")
        return job(path, replace(context, listener=listener), *shared), listener.notices
    except BayesError as error:
        return error, listener.notices


def _identity[R](value: R) -> R:
    return value


@contextmanager
def _failures(path: str) -> Iterator[None]:
    try:
        yield
    except BayesError:
        raise
    except Exception as error:
        reason = str(error).partition("\n")[0]
        raise ClusterError(f"The cluster failed on {path} ({type(error).__name__}: {reason}).") from None
