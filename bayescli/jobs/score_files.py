"""Writing the scores of `classify` to one output, or to one for each input."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath
from typing import Any

from bayescli.errors import Listener, Notice, OptionError
from bayescli.jobs.classify import Scoring
from bayescli.jobs.data.sources import Source
from bayescli.jobs.data.stream import Done
from bayescli.jobs.run.context import Context
from bayescli.names import counted
from bayescli.paths import JSON_LINES, PARQUET, STANDARD_STREAM, STATISTICAL, WORKBOOKS, compression, extension
from bayescli.reports.data import predictions as rows
from bayescli.results import Scored
from bayescli.storage.output import compressor, output_file
from bayescli.storage.parquet_output import parquet_output
from bayescli.tables.table import Table

JSON_EXTENSIONS = (".json", *JSON_LINES)


@dataclass(frozen=True)
class Encoded:
    """A block in the format of its output."""

    names: Sequence[str]
    content: Any  # bytes or, for Parquet, a frame
    guarded: int = 0  # the cells that got an apostrophe


@dataclass(frozen=True)
class ScoreFile:
    path: str | None
    format: str  # csv, tsv, json or parquet
    verbatim: bool = False

    @classmethod
    def at(cls, path: str | None, format: str | None, verbatim: bool) -> ScoreFile:
        suffix = extension(path or "")
        if suffix in (*WORKBOOKS, *STATISTICAL, ".zip", ".zst", ".7z"):
            raise OptionError(f"Cannot write {path}. Write CSV (also as .gz, .bz2 or .xz), JSON Lines or Parquet.")
        if suffix == PARQUET and (format or compression(path or "")):
            raise OptionError(f"{path} can only be written as plain Parquet.", "Drop `format`." if format else "")
        implied = "parquet" if suffix == PARQUET else "json" if suffix in JSON_EXTENSIONS else "csv"
        chosen = format or implied
        check_verbatim(verbatim, chosen)
        return cls(path, "tsv" if chosen == "csv" and suffix == ".tsv" else chosen, verbatim)

    def encode(self, scored: Scored) -> Encoded:
        frame = rows.as_frame(scored)
        if self.format == "parquet":
            return Encoded(scored.names, frame)
        content, guarded = (rows.json_lines(frame), 0) if self.format == "json" else rows.csv_rows(frame, *self._style)
        return Encoded(scored.names, compressor(self.path)(content), guarded)

    @property
    def _style(self) -> tuple[str, bool]:
        return "\t" if self.format == "tsv" else ",", self.verbatim

    def write(self, blocks: Iterator[Done[Encoded]], inputs: int, listener: Listener) -> None:
        """Take the blocks of that many inputs."""
        guarded, begun = 0, False
        with ExitStack() as stack:
            file = stack.enter_context(output_file(self.path))
            add = stack.enter_context(parquet_output(file)) if self.format == "parquet" else file.write
            while inputs:
                done = next(blocks)
                if not begun and self.format in ("csv", "tsv"):
                    header, guarded = rows.csv_header(done.result.names, *self._style)
                    file.write(compressor(self.path)(header))
                add(done.result.content)
                guarded, begun, inputs = guarded + done.result.guarded, True, inputs - done.last
        if guarded:
            fact = f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a formula."
            listener.notify(Notice(fact, "Use `verbatim` to turn this off."))


def check_verbatim(verbatim: bool, format: str) -> None:
    if verbatim and format != "csv":
        raise OptionError("Only CSV output guards against formulas.", "Drop `verbatim`.")


def write_scores(scoring: Scoring, sources: Sequence[Source], output: ScoreFile, context: Context) -> None:
    output.write(scoring.run(sources, lambda _, scored: output.encode(scored), context), len(sources), context.listener)


def write_each(scoring: Scoring, outputs: dict[str, ScoreFile], context: Context) -> None:
    def encode(table: Table, scored: Scored) -> Encoded:
        return outputs[table.name].encode(scored)

    blocks = scoring.run(list(outputs), encode, context, together=False)
    for output in outputs.values():
        output.write(blocks, 1, context.listener)


def outputs_in(folder: str, inputs: Sequence[str], format: str | None, verbatim: bool) -> dict[str, ScoreFile]:
    """Each input's output, under its own name, with another extension if that would misname its format."""
    if STANDARD_STREAM in inputs:
        raise OptionError("Standard input has no name to write under.", "Use `output` instead of `output_dir`.")
    names = [_output_name(PurePath(path).name, format) for path in inputs]
    for name, count in Counter(map(str.casefold, names)).items():
        if count > 1:
            twins = " and ".join(path for path, own in zip(inputs, names, strict=True) if own.casefold() == name)
            raise OptionError(f"{twins} would be written under one name, {name}. Rename one, or score them apart.")
    at = partial(ScoreFile.at, format=format, verbatim=verbatim)
    return {path: at(os.path.join(folder, name)) for path, name in zip(inputs, names, strict=True)}


def _output_name(name: str, format: str | None) -> str:
    suffix = extension(name)
    if (
        format != "json"
        and suffix not in (*WORKBOOKS, *STATISTICAL)
        and not (format and suffix in (PARQUET, *JSON_LINES))
    ):
        return name
    packed = PurePath(name).suffix if compression(name) else ""
    return PurePath(name.removesuffix(packed)).stem + (".jsonl" if format == "json" else ".csv") + packed
