"""The moments file: a `Summary` as `accumulate` writes it."""

from __future__ import annotations

from collections import Counter

import numpy as np

from bayescli.arrays import Array, members
from bayescli.errors import Place
from bayescli.fit.moments import Moments, Rows
from bayescli.fit.sample import Sample
from bayescli.fit.summary import Roles, Skipped, Summary
from bayescli.model.covariance import variances_of
from bayescli.model.model import indicator
from bayescli.storage import json_file as documents
from bayescli.storage.json_file import Node

FORMAT = "bayescli-moments"
VERSION = 1


def dump_moments(summary: Summary) -> bytes:
    roles, moments, skipped = summary.roles, summary.moments, summary.skipped
    sample = summary.sample.rows.aligned(moments.classes, moments.features)
    classes = [
        {
            "name": moments.classes[k],
            "rows": int(moments.rows[k]),
            "weight": float(moments.weight[k]),
            "mean": moments.mean[k],
            "scatter": moments.scatter[k],
            "tuning_rows": sample.x[rows],
            "tuning_weights": None if sample.weight is None else sample.weight[rows],
        }
        for k, rows in enumerate(members(sample.label, len(moments.classes)))
    ]
    return documents.dump(
        {
            "format": FORMAT,
            "version": VERSION,
            "label": roles.label,
            "label_guessed": roles.label_guessed,
            "weights": roles.weights,
            "numeric": roles.numeric,
            "categories": {column: summary.levels(column) for column in roles.categorical},
            "features_named": roles.features_named,
            "left_out": roles.left_out,
            "idle": roles.idle,
            "skipped": {"by_class": skipped.by_class, "by_column": skipped.by_column, "unlabelled": skipped.unlabelled},
            "classes": classes,
            "pooled_scatter": moments.pooled,
        }
    )


def parse_moments(content: bytes, source: str) -> Summary:
    root = documents.load(content, source, FORMAT, VERSION)
    categories = {column: levels.names() for column, levels in root["categories"].entries()}
    weights, skipped, entries = root.get("weights"), root["skipped"], root["classes"].items()
    roles = Roles(
        root["label"].text(),
        root["numeric"].names(),
        tuple(categories),
        weights.text() if weights else None,
        root["label_guessed"].flag(),
        root["features_named"].flag(),
        {column: reason.text() for column, reason in root["left_out"].entries()},
        {column: np.nan if value.value is None else value.number() for column, value in root["idle"].entries()},
    )
    features = (*roles.numeric, *(indicator(column, level) for column in categories for level in categories[column]))
    classes, d = documents.distinct([entry["name"] for entry in entries]), len(features)
    pooled = _scatter(root["pooled_scatter"], (d,), (d, d))
    shape = _scatter(entries[0]["scatter"], (d,), pooled.shape).shape if entries else pooled.shape
    moments = Moments(
        classes,
        features,
        np.array([entry["rows"].whole(1) for entry in entries], int),
        np.array([entry["weight"].number(1e-300, 1e300) for entry in entries]),
        np.array([entry["mean"].array((d,)) for entry in entries]).reshape(len(entries), d),
        np.array([_scatter(entry["scatter"], shape) for entry in entries]).reshape(len(entries), *shape),
        pooled,
    )
    if not np.allclose(moments.reduced("diagonal").scatter.sum(axis=0), variances_of(pooled), rtol=1e-6, atol=0):
        root["pooled_scatter"].refuse("must be the sum of each class's 'scatter'")
    sample = Rows.joined([Sample.empty(features).rows, *(_tuning_rows(e, moments, k) for k, e in enumerate(entries))])
    return Summary(
        roles,
        moments,
        Sample.rekeyed(sample, moments.rows, 0),
        Skipped(_counts(skipped["by_class"]), _counts(skipped["by_column"]), skipped["unlabelled"].whole()),
        dict.fromkeys(classes, Place(source)),
    )


def _scatter(node: Node, *shapes: tuple[int, ...]) -> Array:
    scatter = node.array(*shapes)
    variances = variances_of(scatter)
    if (variances < 0).any():
        node.refuse("has a negative sum of squares")
    if scatter.ndim == 2 and len(scatter):
        scale = np.sqrt(np.where(variances > 0, variances, 1))
        with np.errstate(over="ignore"):
            scaled = np.clip(scatter / scale / scale[:, None], -2, 2)
        if not np.allclose(scaled, scaled.T) or np.linalg.eigvalsh(scaled)[0] < -1e-9:
            node.refuse("must be symmetric and positive semi-definite")
    return scatter


def _tuning_rows(entry: Node, moments: Moments, k: int) -> Rows:
    count, weights = len(entry["tuning_rows"].items(least=1)), entry.get("tuning_weights")
    if count > moments.rows[k]:
        entry["tuning_rows"].refuse("has more rows than its class")
    x, weight = entry["tuning_rows"].array((count, len(moments.features))), weights.array((count,)) if weights else None
    if weights and weight is not None and not ((weight > 0) & (weight <= moments.weight[k] * (1 + 1e-9))).all():
        weights.refuse("must be positive, and within the weight of the class")
    return Rows(moments.classes[k : k + 1], moments.features, x, np.zeros(count, int), weight)


def _counts(node: Node) -> Counter[str]:
    return Counter({name: count.whole() for name, count in node.entries()})
