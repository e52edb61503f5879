"""Time start-up, memory at ten times the rows, and every other option on a small and a large input."""

import argparse
import sys

from timing import BAYESCLI, FOLDER, HERE, OUTPUT, dataset, header, race, row, run

PARSE_ONLY = """
import sys
from bayescli.cli import process
process.prepare()
from bayescli.tables.options import ReadOptions
from bayescli.tables.opening import open_table
from bayescli.tables.table import Request
from bayescli.jobs.data.stream import Task, stream
from bayescli.jobs.run.workers import Workers
process.prepare_for_data()
table = open_table(sys.argv[1], ReadOptions())
last = len(table.columns) - 1
for _ in stream([Task(table, Request(range(last), [last]), lambda block: None)], Workers()):
    pass
process.leave(0)
"""


def trained(data, *options):
    model = FOLDER / f"{data.stem}{''.join(options)}.json"
    run([BAYESCLI, "train", data, *options, "-o", model])
    return model


def start_up():
    model = trained(dataset(150, 4, 2), "--covariance", "full")
    commands = {"--help": ["--help"], "boundary": ["boundary", model], "error-rate": ["error-rate", model]}
    numpy, *costs = race(
        [sys.executable, "-c", "import numpy"], *([BAYESCLI, *c] for c in commands.values()), rounds=21
    )
    header("Command", "Time", "Times `import numpy`")
    for name, cost in zip(["import numpy", *commands], [numpy, *costs], strict=True):
        row(f"`{name}`", f"{cost.seconds:.3f} s", f"{cost.seconds / numpy.seconds:.1f}")


def floor():
    header("Shape", "Start-up and parsing alone")
    for shape in ((2_000_000, 20, 5), (100_000, 200, 10)):
        row(" × ".join(f"{n:,}" for n in shape), *race([sys.executable, "-c", PARSE_ONLY, dataset(*shape)]))


def memory():
    data = dataset(2_000_000, 20, 5)
    model = trained(data)
    header("Rows", "train", "classify")
    for copies in (1, 10):
        inputs = [*[data] * copies, "-j", 2]
        row(f"{2 * copies}M", run([BAYESCLI, "train", *inputs]), run([BAYESCLI, "classify", model, *inputs]))


def comparisons():
    wide, letters, complete = dataset(100_000, 200, 10), dataset(20_000, 16, 26), dataset(200_000, 30, 5)
    letter_model, model = trained(letters, "--covariance", "full"), trained(complete, "--covariance", "full")
    pairs = {
        "default `train` on 100,000 × 200 × 10, against the fastest script's untuned QDA": (
            [BAYESCLI, "train", wide],
            [sys.executable, HERE / "rival.py", "polars", "train", "full", wide, OUTPUT / "model", "-"],
        ),
        "`classify` on 200,000 × 30 × 5 with 10% of cells missing, against the complete file": (
            [BAYESCLI, "classify", model, dataset(200_000, 30, 5, "holes")],
            [BAYESCLI, "classify", model, complete],
        ),
        "`error-rate --cv loo` on 20,000 × 16 × 26, against `classify`": (
            [BAYESCLI, "error-rate", letter_model, letters, "--cv", "loo"],
            [BAYESCLI, "classify", letter_model, letters],
        ),
    }
    pairs["the same, against `error-rate` on those rows without `--cv`"] = (
        [BAYESCLI, "error-rate", letter_model, letters, "--cv", "loo"],
        [BAYESCLI, "error-rate", letter_model, letters],
    )
    for classes in (2, 5):
        data = dataset(20_000, 16, classes)
        fitted = trained(data, "--covariance", "full")
        pairs[f"`error-rate --cv loo` on 20,000 × 16 × {classes}, against `classify`"] = (
            [BAYESCLI, "error-rate", fitted, data, "--cv", "loo"],
            [BAYESCLI, "classify", fitted, data],
        )
    header("Work", "Time", "Reference", "Ratio of times")
    for name, commands in pairs.items():
        ours, reference = race(*commands)
        row(name, f"{ours.seconds:.2f} s", f"{reference.seconds:.2f} s", f"{ours.seconds / reference.seconds:.2f}")


def each_option():
    columns = []
    for rows in (150, 1_000_000):
        data, extras = dataset(rows, 20, 5), dataset(rows, 20, 5, "extras")
        model, weighted = trained(data), ["--label", "class", "--weights", "weight"]
        classify = ["classify", model, data]
        commands = {
            "train": ["train", data],
            "train --categorical": ["train", extras, "--ignore", "weight", "--categorical", "site"],
            "train --weights": ["train", extras, *weighted],
            "train from Parquet": ["train", dataset(rows, 20, 5, suffix=".parquet")],
            "accumulate": ["accumulate", data],
            "classify": classify,
            "classify --details": [*classify, "--details"],
            "classify --keep all": [*classify, "--keep", "all"],
            "classify to JSON Lines": [*classify, "--format", "json"],
            "classify to .csv.gz": [*classify, "-o", OUTPUT / "scores.csv.gz"],
            "classify to Parquet": [*classify, "-o", OUTPUT / "scores.parquet"],
            "classify from Parquet": ["classify", model, dataset(rows, 20, 5, suffix=".parquet")],
            "error-rate DATA": ["error-rate", model, data],
            "error-rate --cv loo": ["error-rate", model, data, "--cv", "loo"],
            "error-rate --cv 10": ["error-rate", model, data, "--cv", "10"],
            "boundary --plot --data": ["boundary", model, "--plot", OUTPUT / "plot.png", "--data", data],
        }
        columns.append([race([BAYESCLI, *command], rounds=3)[0] for command in commands.values()])
    header("Command", "150 × 20 × 5", "1M × 20 × 5")
    for name, *costs in zip(commands, *columns, strict=True):
        row(f"`{name}`", *costs)


def wide_models():
    header("Model", "train", "classify --point", "inspect", "error-rate")
    for shape, covariance in (((20_000, 500, 10), "full"), ((300, 5000, 4), "auto")):
        data = dataset(*shape)
        model = trained(data, "--covariance", covariance)
        point = ",".join(["0"] * shape[1])
        commands = (
            ["train", data, "--covariance", covariance],
            ["classify", model, "--point", point],
            ["inspect", model],
            ["error-rate", model],
        )
        row(
            " × ".join(f"{n:,}" for n in shape) + f", {covariance}",
            *(run([BAYESCLI, *command]) for command in commands),
        )


PARTS = {part.__name__: part for part in (start_up, floor, memory, comparisons, each_option, wide_models)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    for name in parser.parse_args().parts:
        PARTS[name]()
