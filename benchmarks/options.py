"""Time start-up, memory at ten times the rows, and every other option on a small and a large input."""

import argparse
import sys

from timing import BAYESCLI, FOLDER, HERE, OUTPUT, dataset, header, race, row, run

PARSE_ONLY = """
import sys
from bayescli.cli import process
process.prepare()
from bayescli.rows.context import Context
from bayescli.rows.sources import opened
from bayescli.tables.table import Request
process.prepare_for_data()
with opened(sys.argv[1], (), Context()) as table:
    blocks = table.blocks(Request(range(len(table.columns) - 1)), 1 << 20)
    for _ in Context().map(lambda pending: pending.read(), blocks):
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
    tall, wide, complete = dataset(2_000_000, 20, 5), dataset(100_000, 200, 10), dataset(200_000, 30, 5)
    million, model = dataset(1_000_000, 20, 5), trained(tall, "--covariance", "full")
    classify = [BAYESCLI, "classify", model, million, "-o", OUTPUT / "scores.csv"]
    of_30 = [BAYESCLI, "classify", trained(complete, "--covariance", "full")]
    pairs = {
        f"default `train` on {name}, against the script's QDA": (
            [BAYESCLI, "train", data],
            [sys.executable, HERE / "rival.py", "polars", "train", "full", data, OUTPUT / "model", "-"],
        )
        for name, data in (("tall", tall), ("wide", wide))
    }
    pairs |= {
        "default `train` on tall with holes and three text columns, against tall": (
            [BAYESCLI, "train", dataset(2_000_000, 20, 5, "holes", "texts")],
            [BAYESCLI, "train", tall],
        ),
        "`error-rate` on tall, against `classify`": (
            [BAYESCLI, "error-rate", model, tall],
            [BAYESCLI, "classify", model, tall, "-o", OUTPUT / "scores.csv"],
        ),
        "`classify` with a tenth of the cells missing, against none": (
            [*of_30, dataset(200_000, 30, 5, "holes")],
            [*of_30, complete],
        ),
    }
    for option in ("--details", "--explain 3", "--keep all"):
        pairs[f"`classify {option}` on 1M × 20 × 5, against plain `classify`"] = (
            [*classify, *option.split()],
            classify,
        )
    header("Work", "Cost", "Reference", "Ratio of times")
    for name, commands in pairs.items():
        ours, reference = race(*commands)
        row(name, ours, reference, f"{ours.seconds / reference.seconds:.2f}")


def subjects():
    header("Work on 2M × 20 × 5", "Cost", "With `--groups none`", "Ratio of times")
    patients = dataset(2_000_000, 20, 5, "subjects")
    commands = {
        "`train`, with an id for each row": [BAYESCLI, "train", dataset(2_000_000, 20, 5, "ids")],
        "`train`, with 200,000 patients": [BAYESCLI, "train", patients],
        "`error-rate`, with 200,000 patients": [BAYESCLI, "error-rate", trained(patients), patients],
    }
    for name, command in commands.items():
        ours, reference = race(command, [*command, "--groups", "none"], rounds=9)
        row(name, ours, reference, f"{ours.seconds / reference.seconds:.2f}")


def each_option():
    columns = []
    for rows in (150, 1_000_000):
        data, extras = dataset(rows, 20, 5), dataset(rows, 20, 5, "extras")
        model, weighted = trained(data), ["--label", "class", "--weights", "weight"]
        classify = ["classify", model, data]
        commands = {
            "train": ["train", data],
            "train --weights": ["train", extras, *weighted],
            "train --components 8": ["train", data, "--components", "8"],
            "train from Parquet": ["train", dataset(rows, 20, 5, suffix=".parquet")],
            "accumulate": ["accumulate", data],
            "classify": classify,
            "classify --canonical": [*classify, "--canonical"],
            "classify --priors estimate": [*classify, "--priors", "estimate"],
            "classify to JSON Lines": [*classify, "--format", "json"],
            "classify to .csv.gz": [*classify, "-o", OUTPUT / "scores.csv.gz"],
            "classify to Parquet": [*classify, "-o", OUTPUT / "scores.parquet"],
            "classify from Parquet": ["classify", model, dataset(rows, 20, 5, suffix=".parquet")],
            "error-rate DATA": ["error-rate", model, data],
            "error-rate --cv loo": ["error-rate", model, data, "--cv", "loo"],
            "error-rate --cv 10": ["error-rate", model, data, "--cv", "10"],
            "boundary --plot --data": ["boundary", model, "--plot", OUTPUT / "plot.png", "--data", data],
        }
        columns.append([race([BAYESCLI, *command], rounds=1)[0] for command in commands.values()])
    header("Command", "150 × 20 × 5", "1M × 20 × 5")
    for name, *costs in zip(commands, *columns, strict=True):
        row(f"`{name}`", *costs)


def large_models():
    header("Model", "train", "Its file", "classify", "inspect", "error-rate")
    for shape, *options in (
        ((100, 3000, 2),),
        ((20_000, 1000, 4),),
        ((40, 100_000, 2),),
        ((200, 5000, 2), "--select", "10"),
        ((20_000, 16, 26), "--covariance", "full"),
        ((50_000, 16, 1000), "--covariance", "shared"),
    ):
        data, model = dataset(*shape), FOLDER / "large.json"
        training = run([BAYESCLI, "train", data, "-l", "class", *options, "-o", model])
        others = (
            run([BAYESCLI, name, model, *rest]) for name, *rest in (["classify", data], ["inspect"], ["error-rate"])
        )
        row(
            " ".join([" × ".join(f"{n:,}" for n in shape), *options]),
            training,
            f"{model.stat().st_size / 1e6:.1f} MB",
            *others,
        )


PARTS = {part.__name__: part for part in (start_up, floor, memory, comparisons, subjects, each_option, large_models)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    for name in parser.parse_args().parts:
        PARTS[name]()
