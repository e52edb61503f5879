"""Process-wide settings. They belong to the command, and never to the Python interface."""

import gc
import os
import signal
import sys
from contextlib import suppress
from types import FrameType
from typing import NoReturn

_M_TRIM_THRESHOLD, _M_TOP_PAD, _M_MMAP_THRESHOLD = -1, -2, -3


class Stopped(BaseException):
    """A signal, as an exception, so that drafts are removed on the way out."""


def prepare() -> None:
    gc.disable()  # imports make many objects and no garbage
    for variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ.setdefault(variable, "1")  # the worker threads fill the cores already
    os.environ.pop("MPLBACKEND", None)  # a notebook names one that may not be installed here, and files need none
    if sys.stdout is None or not sys.stdout.isatty():
        os.environ["_TYPER_FORCE_DISABLE_TERMINAL"] = "1"  # or Typer colours piped help wherever GITHUB_ACTIONS is set
    catch_signals()


def prepare_for_data() -> None:
    """Call once the rest of a job is imported."""
    import polars  # noqa: F401

    gc.freeze()
    gc.enable()
    catch_signals()  # importing Polars makes an interrupted read start again, so that Ctrl-C would hang
    if sys.platform == "linux":
        import ctypes

        # Left alone, glibc returns each block's memory to the system and then faults it back in, page by page.
        # Scoring a narrow table then takes a tenth longer.
        with suppress(AttributeError):
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_THRESHOLD, 32 << 20)
            mallopt(_M_TRIM_THRESHOLD, 256 << 20)
            mallopt(_M_TOP_PAD, 16 << 20)


def catch_signals() -> None:
    def stop(number: int, _: FrameType | None) -> NoReturn:
        raise Stopped(number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGBREAK"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)


def leave(status: int) -> NoReturn:
    """Exit without taking the interpreter apart, which can take as long as a small job."""
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError, AttributeError):
            stream.flush()
    os._exit(status)


def die_of(stop: Stopped) -> NoReturn:
    """Of the signal itself, so that a shell loop or make stops too."""
    (number,) = stop.args
    if sys.platform != "win32":  # where that would exit with 3, which means a failed gate
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
    leave(128 + number)
