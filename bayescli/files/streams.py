"""Opening an input as a stream of bytes."""

from __future__ import annotations

import codecs
import io
import os
import stat
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import IO, Any

from bayescli.errors import DataError, OptionError
from bayescli.files.reading import STANDARD_STREAM, compression, display_name

ENCODING_REMEDY = "Name its encoding, such as `encoding=cp1252` or `encoding=utf-16`."


class Input:
    """A file or standard input, decompressed by its extension. Every failure to read it is a `DataError`."""

    def __init__(self, path: str) -> None:
        self.name = display_name(path)
        if path == STANDARD_STREAM and (sys.stdin is None or sys.stdin.isatty()):
            raise OptionError("Standard input is a terminal, not a file. Pipe the input in, or name its file.")
        with self._faults():
            self.file: IO[bytes] = open(0 if path == STANDARD_STREAM else path, "rb", closefd=path != STANDARD_STREAM)  # noqa: SIM115
        widen_pipe(self.file)
        module = compression(path)
        self._stream: IO[bytes] = import_module(module).open(self.file) if module else self.file

    def recode(self, encoding: str, start: bytes) -> bytes:
        """Deliver text in that encoding as UTF-8, beginning with the `start` that has been read already."""
        decoder = codecs.getincrementaldecoder(encoding)()
        self.transform(lambda chunk: decoder.decode(chunk, final=not chunk).encode())
        with self._faults():
            return decoder.decode(start).encode()

    def replay(self, content: bytes) -> None:
        """Deliver this instead."""
        self._stream = io.BytesIO(content)

    def transform(self, change: Callable[[bytes], bytes]) -> None:
        self._stream = io.BufferedReader(_Transformed(self._stream, change))

    def read(self, size: int = -1) -> bytes:
        with self._faults():
            return self._stream.read(size)

    def readline(self, limit: int) -> bytes:
        with self._faults():
            return self._stream.readline(limit)

    @property
    def progress(self) -> float | None:
        """The share of the file that has been read, if its size is known."""
        status = os.fstat(self.file.fileno())
        return self.file.tell() / status.st_size if stat.S_ISREG(status.st_mode) and status.st_size else None

    def close(self) -> None:
        self.file.close()

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except IsADirectoryError:
            raise DataError(f"{self.name} is a directory.", "Name the files in it.") from None
        except FileNotFoundError:
            raise DataError(f"{self.name} does not exist.") from None
        except EOFError:
            raise DataError(f"{self.name} is cut short: the archive ends before its data do.") from None
        except UnicodeError as error:
            raise DataError(f"{self.name} is not in the given encoding ({error}).", ENCODING_REMEDY) from None
        except MemoryError:
            raise
        except Exception as error:  # each decompressor has a kind of its own
            reason = getattr(error, "strerror", None) or f"it is not the archive that its name says ({error})"
            raise DataError(f"{self.name} cannot be read: {reason}.") from None


def widen_pipe(file: IO[bytes]) -> None:
    """Through the usual 64 KB, the two ends of a pipe spend their time waking each other."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it is no pipe
            fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, 1 << 20)


class _Transformed(io.RawIOBase):
    def __init__(self, source: IO[bytes], change: Callable[[bytes], bytes]) -> None:
        self._source, self._change, self._ready = source, change, io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (count := self._ready.readinto(buffer)):
            chunk = self._source.read(1 << 20)
            self._ready = io.BytesIO(self._change(chunk))
            if not chunk:
                return self._ready.readinto(buffer)
        return count
