"""The error that the default promises, beside the error on fresh rows: `uv run benchmarks/promises.py`.

Each kind of data is drawn afresh for every seed, from two classes that overlap.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pandas as pd
from timing import header, row

import bayescli

FRESH = 40  # times the size of the training table, which gives the true error to a small part of the interval


def table(x, y):
    return pd.DataFrame(x.round(4)).add_prefix("x").assign(y=np.array(["a", "b"])[y])


def overlapping(random, rows, columns=5, share=0.5):
    """The classes lie apart in the first three columns, and differ in spread in the first."""
    y = (random.random(rows) < share).astype(int)
    x = random.standard_normal((rows, columns))
    x[:, 0] *= 1 + y / 2
    x[:, :3] += 0.8 * y[:, None]
    return x, y


def independent_rows(random, size):
    return table(*overlapping(random, 400 * size))


def runs(random, size):
    """Sixty subjects with eight readings each, one after another."""
    x, y = overlapping(random, 60 * size)
    who = np.arange(len(y)).repeat(8)
    return table(x[who] + random.normal(0, 0.15, (len(who), 5)), y[who])


def named_subjects(random, size):
    frame = runs(random, size)
    return frame.assign(patient_id=1000 + frame.index // 8).sample(frac=1, random_state=random)


def copies(random, size):
    frame = table(*overlapping(random, 150 * size))
    return frame.loc[frame.index.repeat(random.integers(1, 6, len(frame)))].sample(frac=1, random_state=random)


def counts(random, size):
    x, y = overlapping(random, 2000 * size, columns=4)
    return table(np.digitize(x, [0, 1]), y).value_counts().reset_index(name="w")


def survey_weights(random, size):
    """The heavier rows are also harder to classify."""
    x, y = overlapping(random, 600 * size)
    heaviness = random.standard_normal(len(y))
    x[:, 1:3] -= 0.5 * (y * (heaviness > 0))[:, None]
    return table(x, y).assign(w=np.ceil(200 * np.exp(0.7 * heaviness)))


def a_rare_class(random, size):
    return table(*overlapping(random, 4000 * size, share=0.02))


def many_useless_columns(random, size):
    return table(*overlapping(random, 150 * size, columns=100))


def many_levels(random, size):
    """Each of 150 shops has its own mix of the classes."""
    x, y = overlapping(random, 2000 * size)
    shop = (150 * random.beta(1 + y, 2 - y)).astype(int)
    return table(x, y).assign(shop=np.char.add("S", shop.astype(str)))


KINDS = [
    independent_rows,
    named_subjects,
    runs,
    copies,
    counts,
    survey_weights,
    a_rare_class,
    many_useless_columns,
    many_levels,
]


def trial(draw, seed):
    """Return the promised error, the true one, and whether the intervals of training and of `cv` hold the true one."""
    warnings.simplefilter("ignore")
    random = np.random.default_rng(seed)
    frame = draw(random, 1)
    model = bayescli.train(frame, "y", weights="w" if "w" in frame else None, jobs=1)
    fresh = draw(random, FRESH)
    is_wrong = model.classify(fresh, keep="none", jobs=1).decision.to_numpy(str) != fresh.y.to_numpy(str)
    truth = np.average(is_wrong, weights=fresh.get("w"))
    report = model.error_rate(frame, cv=5, jobs=1)
    intervals = report["leave_one_out"]["interval"], report["observed"]["interval"]
    return report["leave_one_out"]["error_rate"], truth, *(low <= truth <= high for low, high in intervals)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    seeds = range(parser.parse_args().seeds)
    header("Data", "Promised", "On fresh rows", "Covered by `train`", "Covered by `--cv 5`")
    with ProcessPoolExecutor() as pool:
        for draw in KINDS:
            promised, truth, *covered = np.mean(list(pool.map(partial(trial, draw), seeds)), axis=0)
            name = draw.__name__.replace("_", " ").capitalize()
            row(name, f"{promised:.1%}", f"{truth:.1%}", *(f"{share:.0%}" for share in covered))
