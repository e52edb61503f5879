"""Writing a Parquet file from blocks, in bounded memory."""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import IO, Any

import polars as pl


@contextmanager
def parquet_output(file: IO[bytes]) -> Iterator[Callable[[pl.DataFrame], None]]:
    """Give a function that adds a block. Polars cannot append to Parquet, so the blocks wait on disk until the end."""
    with tempfile.TemporaryDirectory(prefix="bayescli-") as folder:
        parts: list[str] = []
        types: dict[str, set[pl.DataType]] = defaultdict(set)

        def add(frame: pl.DataFrame) -> None:
            parts.append(os.path.join(folder, f"{len(parts)}.arrow"))
            frame.write_ipc(parts[-1])
            for name, dtype in frame.schema.items():
                if dtype != pl.Null:
                    types[name].add(dtype)

        def scan(part: str) -> pl.LazyFrame:
            """Read a block. A column of several types becomes text, as any other cast could change its values."""
            mixed: dict[Any, Any] = {name: pl.String for name, found in types.items() if len(found) > 1}
            return pl.scan_ipc(part, glob=False).cast(mixed)

        try:
            yield add
            pl.concat(map(scan, parts), how="vertical_relaxed").sink_parquet(file)
        except pl.exceptions.PolarsError as error:
            raise OSError(str(error).partition("\n")[0]) from None
