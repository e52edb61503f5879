"""Writing the scores of `classify` to one output, or to one for each input."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import PurePath
from typing import Any

from bayescli.errors import Listener, Notice, OptionError
from bayescli.names import counted
from bayescli.paths import STANDARD_STREAM
from bayescli.reports.data.formats import DELIMITER_OF_FORMAT, scores_format, scores_name
from bayescli.reports.data.predictions import as_frame, csv_header, csv_rows, json_lines, parquet_output
from bayescli.results import Scored
from bayescli.rows.cluster import connected
from bayescli.rows.context import Context
from bayescli.rows.scoring import Scorer
from bayescli.rows.sources import Source
from bayescli.storage.output import compressor, output_file


@dataclass(frozen=True)
class Encoded:
    """A block of scores in the format of its output."""

    names: Sequence[str]
    content: Any  # bytes or, for Parquet, a frame
    guarded: int = 0  # the cells that got an apostrophe


@dataclass(frozen=True)
class ScoreFile:
    path: str | None
    format: str  # csv, tsv, json or parquet
    verbatim: bool

    @classmethod
    def at(cls, path: str | None, format: str | None, verbatim: bool) -> ScoreFile:
        format = scores_format(format, path)
        if verbatim and format not in DELIMITER_OF_FORMAT:
            raise OptionError("Only CSV output guards against formulas.", "Drop `verbatim`.")
        return cls(path, format, verbatim)

    def encode(self, scored: Scored) -> Encoded:
        frame = as_frame(scored)
        if self.format == "parquet":
            return Encoded(scored.names, frame)
        if self.format == "json":
            return Encoded(scored.names, compressor(self.path)(json_lines(frame)))
        content, guarded = csv_rows(frame, DELIMITER_OF_FORMAT[self.format], self.verbatim)
        return Encoded(scored.names, compressor(self.path)(content), guarded)

    def write(self, blocks: Iterable[Encoded], listener: Listener) -> None:
        guarded = 0
        with ExitStack() as stack:
            file = stack.enter_context(output_file(self.path))
            add = stack.enter_context(parquet_output(file)) if self.format == "parquet" else file.write
            for position, block in enumerate(blocks):
                if position == 0 and self.format in DELIMITER_OF_FORMAT:
                    header, guarded = csv_header(block.names, DELIMITER_OF_FORMAT[self.format], self.verbatim)
                    file.write(compressor(self.path)(header))
                add(block.content)
                guarded += block.guarded
        if guarded:
            fact = f"Put an apostrophe before {counted(guarded, 'cell')} that a spreadsheet would run as a formula."
            listener.notify(Notice(fact, "Use `verbatim` to turn this off."))


def write_together(scorer: Scorer, sources: Sequence[Source], output: ScoreFile, context: Context) -> None:
    results = scorer.run(sources, lambda _, scored: output.encode(scored), context)
    output.write((block for _, block in results), context.listener)


def write_each(scorer: Scorer, outputs: Mapping[str, ScoreFile], context: Context) -> None:
    """Write each input's scores to its own file, in one pass over them all."""
    results = scorer.run(list(outputs), lambda table, scored: outputs[table.name].encode(scored), context, False)

    def of_next_input() -> Iterator[Encoded]:
        for piece, block in results:
            yield block
            if piece.is_last:
                return

    for output in outputs.values():
        output.write(of_next_input(), context.listener)


def write_each_on_cluster(address: str, scorer: Scorer, outputs: Mapping[str, ScoreFile], context: Context) -> None:
    placed = {path: replace(output, path=os.path.realpath(output.path or "")) for path, output in outputs.items()}
    with connected(address, list(outputs)) as cluster:
        list(cluster.run([(path, partial(_write_one, output)) for path, output in placed.items()], context, scorer))


def outputs_in(folder: str, inputs: Sequence[str], format: str | None, verbatim: bool) -> dict[str, ScoreFile]:
    """Return each input's output, under its own name."""
    if STANDARD_STREAM in inputs:
        raise OptionError("Standard input has no name to write under.", "Use `output` instead of `output_dir`.")
    names = [scores_name(format, PurePath(path).name) for path in inputs]
    for name, count in Counter(map(str.casefold, names)).items():
        if count > 1:
            twins = " and ".join(path for path, own in zip(inputs, names, strict=True) if own.casefold() == name)
            raise OptionError(f"{twins} would be written under one name, {name}. Rename one, or score them apart.")
    files = [ScoreFile.at(os.path.join(folder, name), format, verbatim) for name in names]
    return dict(zip(inputs, files, strict=True))


def _write_one(output: ScoreFile, path: str, context: Context, scorer: Scorer) -> None:
    write_together(scorer, [path], output, context)
