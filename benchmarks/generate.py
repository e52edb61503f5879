"""Seeded Gaussian classes for the benchmarks: `generate.py FILE ROWS FEATURES CLASSES [TRAIT...]`.

Traits: ids (a quoted text id first), sorted (by class), holes (10% of cells empty), extras (a category and a weight),
texts (three categories), subjects (ten shuffled readings for each patient_id).
"""

import gzip
import sys
from pathlib import Path

import numpy as np
import polars as pl


def gaussian_classes(rows, features, classes, seed=0):
    random = np.random.default_rng(seed)
    label, x = random.integers(classes, size=rows), random.standard_normal((rows, features))
    for k in range(classes):
        if features <= 5000:  # above that, the matrix would not fit in memory
            x[label == k] @= np.eye(features) + 0.3 * random.standard_normal((features, features)) / features**0.5
        x[label == k] += 2 * random.standard_normal(features) / features**0.5
    return x.round(6), label


def write(path, rows, features, classes, traits):
    x, label = gaussian_classes(rows, features, classes)
    random = np.random.default_rng(1)
    if "subjects" in traits:
        who = random.permutation(rows) // 10
        x, label = (x[who] + 0.3 * random.standard_normal(x.shape)).round(6), label[who]
    if "holes" in traits:
        x[random.random(x.shape) < 0.1] = np.nan
    frame = pl.DataFrame(x, schema=[f"x{j + 1}" for j in range(features)], orient="row").fill_nan(None)
    if "ids" in traits:
        frame.insert_column(0, pl.Series("id", [f"unit {i}, lot {i % 97}" for i in range(rows)]))
    if "subjects" in traits:
        frame.insert_column(0, pl.Series("patient_id", 100_000 + who))
    if "extras" in traits:
        site = np.array(["north", "east", "south", "west"])[random.integers(4, size=rows)]
        frame = frame.with_columns(site=site, weight=random.integers(1, 5, rows))
    for name in ("plan", "region", "channel") if "texts" in traits else ():
        frame = frame.with_columns(
            pl.Series(name, np.array(["one", "two", "three", "four"])[random.integers(4, size=rows)])
        )
    frame = frame.with_columns(pl.Series("class", np.array([f"c{k}" for k in range(classes)])[label]))
    if "sorted" in traits:
        frame = frame.sort("class")
    if path.suffix == ".parquet":
        frame.write_parquet(path)
    elif path.suffix == ".gz":
        path.write_bytes(gzip.compress(frame.write_csv().encode(), 6))
    else:
        frame.write_csv(path)


if __name__ == "__main__":
    write(Path(sys.argv[1]), *map(int, sys.argv[2:5]), sys.argv[5:])
