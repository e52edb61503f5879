"""Output that appears whole or not at all."""

import errno
import os
import re
import stat
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from importlib import import_module
from typing import IO

from bayescli.errors import OptionError, OutputError
from bayescli.paths import STANDARD_STREAM, compression
from bayescli.streams import file_identity, widen_pipe

STDOUT_DESCRIPTOR = 1

# The digits of doubles hardly compress, so the higher levels cost much and gain little.
_COMPRESSION_OPTIONS: dict[str, dict[str, int]] = {
    "isal.igzip": {"compresslevel": 2, "mtime": 0},
    "bz2": {},
    "lzma": {"preset": 1},
}


@contextmanager
def output_file(path: str | None) -> Iterator[IO[bytes]]:
    """Open an output. A regular file is written beside its place, and moved there at the end."""
    path = STANDARD_STREAM if path is None else path
    try:
        if path == STANDARD_STREAM:
            # Not `sys.stdout.buffer`: under PYTHONUNBUFFERED that may write only a part, and say so only in its count.
            with open(STDOUT_DESCRIPTOR, "wb", closefd=False) as stream:
                widen_pipe(stream)
                yield stream
        elif _is_stream(path):
            with open(path, "ab") as stream:
                yield stream
        else:
            with _replacement(_target(path)) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        if error.errno == errno.EINVAL and sys.platform == "win32" and path == STANDARD_STREAM:
            raise BrokenPipeError from None  # how Windows reports a closed pipe
        name = "standard output" if path == STANDARD_STREAM else path
        raise OutputError(f"Cannot write {name}: {error.strerror or error}.") from None


def write_file(path: str | None, content: bytes) -> None:
    with output_file(path) as file:
        file.write(compressor(path)(content))


def compressor(path: str | None) -> Callable[[bytes], bytes]:
    """Return the compression that the name calls for. Its results may be joined, so each thread can do a part."""
    module = compression(path or "")
    if module is None:
        return lambda content: content
    return partial(import_module(module).compress, **_COMPRESSION_OPTIONS[module])


def check_files(inputs: Sequence[str | None], output: str | None, *more_outputs: str | None) -> None:
    """Refuse, before any work, an output that is an input, another output, or in no directory."""
    if inputs.count(STANDARD_STREAM) > 1:
        raise OptionError("Standard input (-) can be read only once.")
    read = {file_identity(path): path for path in inputs if path is not None}
    written = set()
    for path in (STANDARD_STREAM if output is None else output, *more_outputs):
        if path is None:
            continue
        name = "Standard output" if path == STANDARD_STREAM else f"The output {path}"
        target = path if path == STANDARD_STREAM or _is_stream(path) else _target(path)
        identity = file_identity(target, STDOUT_DESCRIPTOR)
        if identity is not None and identity in read:
            raise OptionError(f"{name} is also the input {read[identity]}, which would be lost. Choose another name.")
        if target.casefold() in written and not _is_stream(path):  # many file systems ignore case
            raise OptionError(f"{name} is named twice. Give each output its own file.")
        written.add(target.casefold())


def _target(path: str) -> str:
    """Return the file that writing to this path would replace. The check and the write both resolve it here."""
    folder, name = os.path.split(path)
    if name in ("", ".", "..") or os.path.isdir(path):
        raise OutputError(f"Cannot write {path}: it names a directory.")
    if not os.path.isdir(folder or "."):
        raise OutputError(f"Cannot write {path}: its directory does not exist.")
    return os.path.realpath(path)


def _is_stream(path: str) -> bool:
    """Whether the path names a descriptor, a pipe or a device, which is written in place."""
    named_descriptor = re.fullmatch(r"/dev/std(out|err)|(/dev|/proc/[^/]+)/fd/\d+", path)
    return bool(named_descriptor) or (os.path.exists(path) and not os.path.isfile(path))


@contextmanager
def _replacement(target: str) -> Iterator[IO[bytes]]:
    """Open a draft, which takes the place, the owner and the permissions of the target if all goes well."""
    old = os.stat(target) if os.path.exists(target) else None
    if old and not os.access(target, os.W_OK):
        raise PermissionError(0, "the file is read-only")
    draft = os.path.join(os.path.dirname(target), f".bayescli-{os.urandom(6).hex()}.tmp")
    try:
        # Private from the start if the old file was, so that nobody can open the draft meanwhile.
        with open(draft, "xb", opener=partial(os.open, mode=0o600 if old else 0o666)) as file:
            yield file
            file.flush()
            if old:  # so that a crash leaves the old content or the new, and never an empty file
                os.fsync(file.fileno())
        if old:
            _copy_permissions(old, draft)
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.unlink(draft)


def _copy_permissions(old: os.stat_result, path: str) -> None:
    with suppress(OSError, AttributeError):  # only where the system lets this user keep the owner and the group
        is_root = os.geteuid() == 0
        os.chown(path, old.st_uid if is_root else -1, old.st_gid)
    os.chmod(path, stat.S_IMODE(old.st_mode))


def create_folder(folder: str) -> None:
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot create the directory {folder}: {error.strerror}.") from None
