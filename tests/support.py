"""Data and models that several test files use."""

import json
import sys
from pathlib import Path

import numpy as np
import pandas as pd

from bayescli.model.covariance import Covariance
from bayescli.model.dataset import Dataset, Design
from bayescli.model.densities import Densities
from bayescli.model.gaussians import Gaussian, Gaussians
from bayescli.model.model import Model
from bayescli.model.rule import Rule
from bayescli.model.schema import Schema

ROOT = Path(__file__).resolve().parents[1]
SAMPLES = ROOT / "sample_data"
IRIS, WINE, LOANS, TEXTBOOK = (SAMPLES / name for name in ("iris.csv", "wine.csv", "loans.csv", "textbook.json"))
COMMAND = [sys.executable, "-m", "bayescli"]

# Means 0 and 4, variance 1: the log odds of A are 8 − 4x.
LINE = "x,y\n-1,A\n0,A\n1,A\n3,B\n4,B\n5,B\n"


def write(name, content):
    if isinstance(content, pd.DataFrame):
        content = content.to_csv(index=False)
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return name


def read_json(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def typed(*classes, **keys):
    """Write a model file from (name, prior, mean, covariance) tuples."""
    document = {
        "format": "bayescli-model",
        "version": 2,
        "features": [f"x{j + 1}" for j in range(len(classes[0][2]))],
        "classes": [dict(zip(("name", "prior", "mean", "covariance"), entry, strict=False)) for entry in classes],
    }
    return write("typed.json", json.dumps(document | keys))


def model_of(means, covariances, priors=None, costs=None):
    pairs = zip(np.array(means, float), np.array(covariances, float), strict=True)
    densities = Gaussians([Gaussian(mean, Covariance.of(covariance)) for mean, covariance in pairs])
    classes, d = densities.means.shape
    rule = Rule(
        np.full(classes, 1 / classes) if priors is None else np.array(priors, float),
        None if costs is None else np.array(costs, float),
    )
    return Model(
        tuple(f"c{k}" for k in range(classes)),
        Schema(tuple(f"x{j + 1}" for j in range(d))),
        Densities.of(densities),
        rule,
    )


def random_model(random, classes, d, form="full", costs=False):
    roots = np.eye(d) + 0.4 * random.standard_normal((classes, d, d)) / d**0.5
    covariances = roots @ roots.transpose(0, 2, 1)
    covariances = {
        "full": covariances,
        "shared": covariances[[0] * classes],
        "diagonal": random.uniform(0.5, 2, (classes, d)),
    }
    matrix = random.uniform(0.5, 5, (classes, classes)) * (1 - np.eye(classes)) if costs else None
    means = 1.5 * random.standard_normal((classes, d)) / d**0.5
    return model_of(means, covariances[form], random.dirichlet([5] * classes), matrix)


def draw(random, model, k, size):
    f = model.densities.components[k]
    return random.multivariate_normal(f.mean, f.covariance.matrix, size)


def random_rows(random, sizes, d, weights=None):
    model = random_model(random, len(sizes), d)
    order = random.permutation(sum(sizes))
    x = np.concatenate([draw(random, model, k, size) for k, size in enumerate(sizes)])[order]
    return Design(model.classes, model.schema.features, x, np.repeat(np.arange(len(sizes)), sizes)[order], weights)


def as_dataset(design):
    schema, rows = Schema(tuple(f.name for f in design.features)), len(design.x)
    return Dataset(
        schema, design.x, np.empty((rows, 0), int), np.arange(rows), design.classes, design.label, design.weight
    )


def blobs(rows, features=2, gap=1.0, seed=0):
    """Two unit Gaussians, a and then b, that are `gap` apart on each of the first five features."""
    y, x = np.arange(rows) * 2 // rows, np.random.default_rng(seed).standard_normal((rows, features))
    x[:, :5] += gap * y[:, None]
    return pd.DataFrame(x.round(4)).add_prefix("v").assign(y=np.array(["a", "b"])[y])


def readings(subjects, each, noise=0.15, seed=0):
    """Several readings of each subject in turn, and whose each is. Nothing tells the classes of new subjects apart."""
    random = np.random.default_rng(seed)
    who = np.arange(subjects).repeat(each)
    x = random.standard_normal((subjects, 6))[who] + noise * random.standard_normal((len(who), 6))
    return pd.DataFrame(x.round(4)).add_prefix("v").assign(y=np.array(["a", "b"])[who % 2]), who


def rings(rows, seed=0):
    """Three rings, of which the inner and the outer are one class."""
    random = np.random.default_rng(seed)
    ring, angle = random.integers(3, size=rows), random.uniform(0, 2 * np.pi, rows)
    radius = 3 * ring + random.normal(0, 0.5, rows)
    return pd.DataFrame(
        {"u": radius * np.cos(angle), "v": radius * np.sin(angle), "y": np.where(ring == 1, "b", "a")}
    ).round(4)


def with_holes(frame, share, seed=0):
    cells = frame.iloc[:, :-1]
    return cells.mask(np.random.default_rng(seed).random(cells.shape) < share).join(frame.iloc[:, -1])


def words(text):
    """A report as one line."""
    return " ".join(text.split())


def random_frame(seed, sizes, d):
    rows = random_rows(np.random.default_rng(seed), sizes, d)
    return pd.DataFrame(rows.x.round(5), columns=[f.name for f in rows.features]).assign(
        label=np.array(rows.classes)[rows.label]
    )


def posteriors(table):
    return table.filter(regex="^p_").to_numpy(float)
