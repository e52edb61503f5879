"""Opening an input as a stream of bytes."""

from __future__ import annotations

import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import IO, Any

from bayescli.errors import DataError, OptionError
from bayescli.paths import STANDARD_STREAM, compression, display_name

ENCODING_REMEDY = "Name its encoding, such as `encoding=cp1252` or `encoding=utf-16`."
PIPE_BYTES = 1 << 20  # the most that Linux allows an ordinary user by default


class Input:
    """A file or standard input, decompressed by its extension. Every failure to read it is a `DataError`."""

    def __init__(self, path: str) -> None:
        self.path, self.name = path, display_name(path)
        if path == STANDARD_STREAM and (sys.stdin is None or sys.stdin.isatty()):
            raise OptionError("Standard input is a terminal, not a file. Pipe the input in, or name its file.")
        with self._faults():
            self.file: IO[bytes] = open(0 if path == STANDARD_STREAM else path, "rb", closefd=path != STANDARD_STREAM)  # noqa: SIM115
        widen_pipe(self.file)
        module = compression(path)
        self._stream = _unpacked(self.file, module) if module else self.file
        self._text: tuple[IO[str], str] | None = None
        self._unread = io.BytesIO()

    def decode(self, encoding: str, into: str = "utf-8") -> None:
        """From here on, read text with any line ends, and deliver it with line feeds."""
        self._text = io.TextIOWrapper(self._stream, encoding), into

    def unread(self, content: bytes) -> None:
        self._unread = io.BytesIO(content + self._unread.read())

    def peek(self, size: int) -> bytes:
        self.unread(start := self.read(size))
        return start

    def read(self, size: int = -1) -> bytes:
        """At least that many bytes, unless the input ends."""
        first = self._unread.read(size)
        return first + self._next("read", size - len(first) if size >= 0 else -1)

    def readline(self, limit: int) -> bytes:
        first = self._unread.readline(limit)
        return first if first.endswith(b"\n") else first + self._next("readline", limit - len(first))

    def _next(self, method: str, size: int) -> bytes:
        with self._faults():
            if self._text is None:
                return bytes(getattr(self._stream, method)(size))
            text, into = self._text
            return str.encode(getattr(text, method)(size), into)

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


def _unpacked(file: IO[bytes], module: str) -> IO[bytes]:
    codec = import_module(module)
    if module == "bz2":
        return io.BufferedReader(_JoinedStreams(file, codec.BZ2Decompressor))
    if module == "lzma":
        return io.BufferedReader(_JoinedStreams(file, codec.LZMADecompressor))
    unpacked: IO[bytes] = codec.open(file)
    return unpacked


class _JoinedStreams(io.RawIOBase):
    """Every stream of an archive. `bz2.open` and `lzma.open` stop in silence at a damaged later one, or at padding."""

    def __init__(self, file: IO[bytes], decompressor: Callable[[], Any]) -> None:
        self._file, self._new_decompressor, self._decompressor = file, decompressor, decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._decompressor.eof:
                if not (packed := self._after_padding(self._decompressor.unused_data)):
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input and not (packed := self._file.read(1 << 16)):
                raise EOFError
            if content := self._decompressor.decompress(packed, len(buffer)):
                buffer[: len(content)] = content
                return len(content)

    def _after_padding(self, packed: bytes) -> bytes:
        while not (rest := packed.lstrip(b"\0")) and (packed := self._file.read(1 << 16)):
            pass
        return rest


def widen_pipe(file: IO[bytes]) -> None:
    """Through the usual 64 KB, the two ends of a pipe spend their time waking each other."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it is no pipe
            fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def check_present(paths: Iterable[str]) -> None:
    if absent := [path for path in paths if not os.path.exists(path)]:
        raise DataError(f"{absent[0]} does not exist.")
