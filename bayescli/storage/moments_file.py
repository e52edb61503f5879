"""The moments file: a `Summary` as `accumulate` writes it."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace

import numpy as np

from bayescli.arrays import Array
from bayescli.errors import Place
from bayescli.fit.moments import Moments
from bayescli.fit.sample import Sample
from bayescli.fit.summary import Census, Summary
from bayescli.model.covariance import variances_of
from bayescli.model.dataset import MISSING, Dataset
from bayescli.model.schema import Schema
from bayescli.names import Names
from bayescli.storage import json_file
from bayescli.storage.json_file import KeyFault, Matrix, Vector, array, distinct, without_nones
from bayescli.storage.moments_document import MomentsDocument, from_version_1

FORMAT = "bayescli-moments"
VERSION = 2


def dump_moments(summary: Summary) -> bytes:
    census, schema, rows, moments = summary.census, summary.schema, summary.rows, summary.stored_moments
    moments = moments and moments.aligned(summary.classes, schema.with_base_levels().features)
    classes = [
        without_nones(
            name=name,
            rows=census.rows[name],
            population=summary.sample.population[name],
            weight=float(census.weight[name]),
            moments=moments
            and {
                "rows": int(moments.rows[k]),
                "weight": float(moments.weight[k]),
                "mean": moments.mean[k],
                "scatter": moments.scatter[k],
            },
        )
        for k, name in enumerate(summary.classes)
    ]
    codes = rows.codes if schema.categories else None
    return json_file.dump(
        without_nones(
            format=FORMAT,
            version=VERSION,
            columns=summary.roles,
            levels={c: {level: census.levels[c, level] for level in levels} for c, levels in schema.categories.items()},
            holes=census.missing,
            ranges=summary.ranges,
            unlabelled=census.unlabelled,
            classes=classes,
            pooled_scatter=moments and moments.pooled,
            sample=without_nones(
                size=summary.sample.size,
                label=rows.label,
                values=rows.values,
                codes=codes,
                weight=rows.weight,
                group=rows.group,
            ),
        )
    )


def parse_moments(content: bytes, source: str) -> Summary:
    with json_file.loaded(content, source, FORMAT, VERSION) as root:
        document = json_file.checked(from_version_1(root) if root.get("version") == 1 else root, MomentsDocument)
        roles, entries = document.columns, document.classes
        distinct(roles.columns, "columns")
        if tuple(document.levels) != (*roles.categorical, *roles.text):
            raise KeyFault("levels", "must have the categorical columns, and then the text columns")
        schema = Schema(roles.numeric, {column: tuple(levels) for column, levels in document.levels.items()})
        classes = distinct((entry.name for entry in entries), "classes[{}].name")
        census = Census(
            Counter(dict(zip(classes, (entry.weight for entry in entries), strict=True))),
            Counter(dict(zip(classes, (entry.rows for entry in entries), strict=True))),
            Counter(document.holes),
            Counter({(c, level): rows for c, levels in document.levels.items() for level, rows in levels.items()}),
            document.unlabelled,
        )
        sample, moments = _sample(document, schema, classes), _moments(document, schema, classes)
        if moments is None and not sample.is_whole:
            raise KeyFault("pooled_scatter", "is missing")
        return Summary(roles, sample, census, dict.fromkeys(classes, Place(source)), moments, document.ranges)


def _sample(document: MomentsDocument, schema: Schema, classes: Names) -> Sample:
    entry, population = document.sample, np.array([entry.population for entry in document.classes], int)
    label, n = np.array(entry.label, int), len(entry.label)
    sizes = np.bincount(np.minimum(label, len(classes)), minlength=len(classes))
    if len(sizes) > len(classes) or not ((sizes > 0) & (sizes <= population)).all():
        raise KeyFault("sample.label", "must have rows of every class, and no more than the class has")
    if n < population.sum() <= entry.size:
        raise KeyFault("sample.size", "is greater than the sample")
    codes = array(entry.codes or [[]] * n, "sample.codes", (n, len(schema.categories))).astype(np.int16)
    if (codes >= [len(levels) for levels in schema.categories.values()]).any():
        raise KeyFault("sample.codes", "has a level that its column lacks")
    rows = Dataset(
        schema,
        array(entry.values, "sample.values", (n, len(schema.numeric))),
        np.maximum(codes, MISSING),
        np.arange(n),
        classes,
        label,
        None if entry.weight is None else array(entry.weight, "sample.weight", (n,)),
        None if entry.group is None else array(entry.group, "sample.group", (n,)).astype(np.int64),
    )
    return replace(
        Sample.of(rows, entry.size), population=Counter(dict(zip(classes, population.tolist(), strict=True)))
    )


def _moments(document: MomentsDocument, schema: Schema, classes: Names) -> Moments | None:
    if document.pooled_scatter is None:
        return None
    features, entries = schema.with_base_levels().features, [e.moments for e in document.classes if e.moments]
    if len(entries) < len(classes):
        raise KeyFault("moments", "is missing in some class")
    d = len(features)
    pooled = _scatter(document.pooled_scatter, "pooled_scatter", (d,), (d, d))
    shape = _scatter(entries[0].scatter, "scatter", (d,), pooled.shape).shape if entries else pooled.shape
    moments = Moments(
        classes,
        features,
        np.array([entry.rows for entry in entries], int),
        np.array([entry.weight for entry in entries]),
        np.array([array(entry.mean, "mean", (d,)) for entry in entries]).reshape(len(entries), d),
        np.array([_scatter(entry.scatter, "scatter", shape) for entry in entries]).reshape(len(entries), *shape),
        pooled,
    )
    if not np.allclose(moments.class_diagonals.sum(axis=0), variances_of(pooled), rtol=1e-6, atol=0):
        raise KeyFault("pooled_scatter", "must be the sum of each class's 'scatter'")
    return moments


def _scatter(values: Matrix | Vector, key: str, *shapes: tuple[int, ...]) -> Array:
    scatter = array(values, key, *shapes)
    variances = variances_of(scatter)
    if (variances < 0).any():
        raise KeyFault(key, "has a negative sum of squares")
    if scatter.ndim == 2 and len(scatter):
        scale = np.sqrt(np.where(variances > 0, variances, 1))
        with np.errstate(over="ignore"):
            scaled = np.clip(scatter / scale / scale[:, None], -2, 2)
        if not np.allclose(scaled, scaled.T) or np.linalg.eigvalsh(scaled)[0] < -1e-9:
            raise KeyFault(key, "must be symmetric and positive semi-definite")
    return scatter
