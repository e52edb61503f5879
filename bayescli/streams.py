"""Opening an input as a stream of bytes."""

import io
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import IO, Any, Self

from bayescli.errors import DataError, OptionError
from bayescli.paths import STANDARD_STREAM, compression, display_name

ENCODING_REMEDY = "Name its encoding, such as `encoding=cp1252` or `encoding=utf-16`."
STDIN_DESCRIPTOR = 0
PIPE_BYTES = 1 << 20  # the most that Linux allows an ordinary user by default
PACKED_BYTES = 1 << 16  # read from an archive at a time: enough to repay a call to the decompressor


class Input:
    """A file or standard input, decompressed by its extension. Every failure to read it is a `DataError`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = display_name(path)
        is_stdin = path == STANDARD_STREAM
        if is_stdin and (sys.stdin is None or sys.stdin.isatty()):
            raise OptionError("Standard input is a terminal, not a file. Pipe the input in, or name its file.")
        with self._faults():
            self._file: IO[bytes] = open(STDIN_DESCRIPTOR if is_stdin else path, "rb", closefd=not is_stdin)  # noqa: SIM115
        widen_pipe(self._file)
        module = compression(path)
        self._bytes = _decompressed(self._file, module) if module else self._file
        self._text: IO[str] | None = None
        self._delivered_encoding = "utf-8"
        self._unread = io.BytesIO()

    def decode(self, encoding: str, into: str = "utf-8") -> None:
        """From here on, read text with any line ends, and deliver it with line feeds."""
        self._text = io.TextIOWrapper(self._bytes, encoding)
        self._delivered_encoding = into

    def unread(self, content: bytes) -> None:
        """Put bytes in front of the input, to be read next."""
        self._unread = io.BytesIO(content + self._unread.read())

    def peek(self, size: int) -> bytes:
        start = self.read(size)
        self.unread(start)
        return start

    def read(self, size: int = -1) -> bytes:
        """Return at least that many bytes, unless the input ends."""
        start = self._unread.read(size)
        remaining = size - len(start) if size >= 0 else -1
        with self._faults():
            if self._text is None:
                return start + self._bytes.read(remaining)
            return start + self._text.read(remaining).encode(self._delivered_encoding)

    def readline(self, limit: int) -> bytes:
        start = self._unread.readline(limit)
        if start.endswith(b"\n"):
            return start
        with self._faults():
            if self._text is None:
                return start + self._bytes.readline(limit - len(start))
            return start + self._text.readline(limit - len(start)).encode(self._delivered_encoding)

    @property
    def progress(self) -> float | None:
        """The share of the file that has been read, if its size is known."""
        status = os.fstat(self._file.fileno())
        return self._file.tell() / status.st_size if stat.S_ISREG(status.st_mode) and status.st_size else None

    def close(self) -> None:
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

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


def _decompressed(file: IO[bytes], module: str) -> IO[bytes]:
    codec = import_module(module)
    if module == "bz2":
        return io.BufferedReader(_JoinedStreams(file, codec.BZ2Decompressor))
    if module == "lzma":
        return io.BufferedReader(_JoinedStreams(file, codec.LZMADecompressor))
    stream: IO[bytes] = codec.open(file)
    return stream


class _JoinedStreams(io.RawIOBase):
    """Every stream of an archive. `bz2.open` and `lzma.open` stop in silence at a damaged later one, or at padding."""

    def __init__(self, file: IO[bytes], new_decompressor: Callable[[], Any]) -> None:
        self._file = file
        self._new_decompressor = new_decompressor
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while True:
            packed = b""
            if self._decompressor.eof:
                packed = self._start_of_next_stream()
                if not packed:
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input:
                packed = self._file.read(PACKED_BYTES)
                if not packed:
                    raise EOFError
            if content := self._decompressor.decompress(packed, len(buffer)):
                buffer[: len(content)] = content
                return len(content)

    def _start_of_next_stream(self) -> bytes:
        """Return the bytes that follow the finished stream and its padding, or none at the end of the file."""
        start: bytes = self._decompressor.unused_data.lstrip(b"\0")
        while not start:
            packed = self._file.read(PACKED_BYTES)
            if not packed:
                break
            start = packed.lstrip(b"\0")
        return start


def widen_pipe(file: IO[bytes]) -> None:
    """Enlarge a pipe's buffer. Through the usual 64 KB, its two ends spend their time waking each other."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):  # it is no pipe
            fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, PIPE_BYTES)


def check_present(paths: Iterable[str]) -> None:
    if absent := [path for path in paths if not os.path.exists(path)]:
        raise DataError(f"{absent[0]} does not exist.")


def file_identity(path: str, descriptor: int = STDIN_DESCRIPTOR) -> tuple[int, int] | None:
    """Return what tells one regular file from another, whatever it is called. The descriptor stands in for -."""
    try:
        status = os.stat(descriptor if path == STANDARD_STREAM else path)
    except OSError:
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None
