"""Writing a Parquet file from blocks, in bounded memory."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO

import polars as pl


@contextmanager
def parquet_output(file: IO[bytes]) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Polars cannot append to a Parquet file, so the blocks wait on disk and are streamed into it at the end."""
    with tempfile.TemporaryDirectory(prefix="bayescli-") as folder:
        parts: list[str] = []

        def add(frame: pl.DataFrame) -> None:
            parts.append(os.path.join(folder, f"{len(parts)}.arrow"))
            frame.write_ipc(parts[-1])

        try:
            yield add
            pl.concat([pl.scan_ipc(part, glob=False) for part in parts], how="vertical_relaxed").sink_parquet(file)
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).partition("\n")[0]) from None
