"""Race `train` and `classify` against scikit-learn scripts, as whole processes, turn about."""

import argparse
import statistics
import sys

from timing import BAYESCLI, FOLDER, HERE, OUTPUT, dataset, header, race, row

SHAPES = {
    "tall": lambda: dataset(2_000_000, 20, 5),
    "wide": lambda: dataset(100_000, 200, 10),
    "narrow": lambda: dataset(8_000_000, 3, 2),
    "many-classes": lambda: dataset(500_000, 16, 40),
    "quoted-ids": lambda: dataset(2_000_000, 12, 4, "ids"),
    "sorted": lambda: dataset(1_000_000, 35, 6, "sorted"),
    "gzip": lambda: dataset(1_000_000, 20, 5, suffix=".csv.gz"),
    "stdin": lambda: dataset(1_500_000, 25, 3),
    "small": lambda: dataset(150, 4, 3),
}


def contenders(command, covariance, data, libraries):
    model = FOLDER / "model.json"
    ours = ["train", data, "--covariance", covariance, "-o", model]
    if command == "classify":
        ours = ["classify", model, data, "-o", OUTPUT / "scores.csv"]
    rivals = [
        [sys.executable, HERE / "rival.py", library, command, covariance, data, FOLDER / library, OUTPUT / "scores.csv"]
        for library in libraries
    ]
    return [BAYESCLI, *ours], *rivals


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", default=["tall", "wide"], help=f"any of {', '.join(SHAPES)}")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--fastest-only", action="store_true", help="leave out the slow pandas script")
    options = parser.parse_args()
    libraries = ["polars"] if options.fastest_only else ["polars", "pandas"]

    header("Shape", "Job", "bayescli", *(name for library in libraries for name in (f"{library} script", "Ratio")))
    ratios = {shape: [] for shape in options.shapes}
    for shape in options.shapes:
        path = SHAPES[shape]()
        data, piped = ("-", path) if shape == "stdin" else (path, None)
        for covariance in ("full", "shared", "diagonal", *["auto"] * (shape == "small")):
            for command in ("train", "classify"):
                ours, *rivals = race(
                    *contenders(command, covariance, data, libraries), rounds=options.rounds, piped=piped
                )
                ratios[shape].append(min(rival.seconds for rival in rivals) / ours.seconds)
                cells = (cell for rival in rivals for cell in (rival, f"{rival.seconds / ours.seconds:.1f}"))
                row(shape, f"{command} {covariance}", ours, *cells)

    header("Against the faster script", "Geometric mean", "Least", "Greatest")
    ratios["all"] = [ratio for of_shape in ratios.values() for ratio in of_shape]
    for shape, found in ratios.items():
        row(shape, *(f"{figure(found):.2f}" for figure in (statistics.geometric_mean, min, max)))


if __name__ == "__main__":
    main()
