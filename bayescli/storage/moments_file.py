"""The moments file: from the `Summary` of `accumulate` to its document and back."""

from collections import Counter
from dataclasses import replace

import numpy as np

from bayescli.arrays import Array, tallied
from bayescli.errors import Place
from bayescli.fit.moments import Moments
from bayescli.fit.sample import Sample, thinning
from bayescli.fit.summary import Census, Summary
from bayescli.model.covariance import variances_of
from bayescli.model.dataset import MISSING, Dataset
from bayescli.model.schema import Schema
from bayescli.names import Names
from bayescli.storage import json_file
from bayescli.storage.json_file import KeyFault, Matrix, Vector
from bayescli.storage.moments_document import ClassMoments, CountedClass, MomentsDocument, SampleEntry, from_version_1

FORMAT = "bayescli-moments"
VERSION = 3

# Rounding explains no more than these.
SUM_TOLERANCE = 1e-6  # relative, between the pooled scatter and the sum of the classes' own
EIGENVALUE_TOLERANCE = 1e-9  # under 0, in a correlation matrix


def dump_moments(summary: Summary) -> bytes:
    census = summary.census
    moments = summary.stored_moments
    if moments:
        moments = moments.aligned(summary.classes, summary.schema.with_base_levels().features)
    classes = [
        CountedClass.model_construct(
            name=name,
            rows=census.rows[name],
            population=summary.sample.population[name],
            weight=float(census.weight[name]),
            moments=_class_moments(moments, k) if moments else None,
        )
        for k, name in enumerate(summary.classes)
    ]
    levels = {column: _rows_by_level(summary, column) for column in summary.schema.categories}
    document = MomentsDocument.model_construct(
        format=FORMAT,
        version=VERSION,
        columns=summary.roles,
        levels=levels,
        holes=census.missing,
        ranges=summary.ranges,
        unlabelled=census.unlabelled,
        classes=classes,
        pooled_scatter=moments.pooled if moments else None,
        sample=_sample_entry(summary),
    )
    return json_file.dump(document)


def _rows_by_level(summary: Summary, column: str) -> dict[str, int]:
    """A scored column is counted only in the sample."""
    levels = summary.schema.categories[column]
    if column in summary.roles.scored:
        return tallied(levels, np.bincount(summary.rows.codes_of(column) + 1)[1:])
    return {level: summary.census.levels[column, level] for level in levels}


def _class_moments(moments: Moments, k: int) -> ClassMoments:
    return ClassMoments.model_construct(
        rows=int(moments.rows[k]),
        weight=float(moments.weight[k]),
        mean=moments.mean[k],
        scatter=moments.scatter[k],
    )


def _sample_entry(summary: Summary) -> SampleEntry:
    rows = summary.rows
    return SampleEntry.model_construct(
        size=summary.sample.size,
        label=rows.label,
        values=rows.values,
        codes=rows.codes if summary.schema.categories else None,
        weight=rows.weight,
        group=rows.group,
        stands_for=rows.stands_for,
        identifiers=rows.identifiers or None,
    )


def parse_moments(content: bytes, source: str) -> Summary:
    with json_file.loaded(content, source, FORMAT, VERSION) as root:
        current = from_version_1(root) if root.get("version") == 1 else root
        document = json_file.checked(current, MomentsDocument)
        classes = tuple(entry.name for entry in document.classes)
        categories = {column: tuple(levels) for column, levels in document.levels.items()}
        schema = Schema(document.columns.numeric, categories)
        return Summary(
            roles=document.columns,
            sample=_sample(document, schema, classes),
            census=_census(document),
            first_seen=dict.fromkeys(classes, Place(source)),
            stored_moments=_moments(document, schema, classes),
            ranges=document.ranges,
        )


def _census(document: MomentsDocument) -> Census:
    counted = {column: counts for column, counts in document.levels.items() if column not in document.columns.scored}
    levels = {(column, level): rows for column, counts in counted.items() for level, rows in counts.items()}
    return Census(
        weight=Counter({entry.name: entry.weight for entry in document.classes}),
        rows=Counter({entry.name: entry.rows for entry in document.classes}),
        missing=Counter(document.holes),
        levels=Counter(levels),
        unlabelled=document.unlabelled,
    )


def _sample(document: MomentsDocument, schema: Schema, classes: Names) -> Sample:
    sample = document.sample
    size = len(sample.label)
    codes = np.array(sample.codes or [], np.int32).reshape(size, len(schema.categories))
    rows = Dataset(
        schema,
        np.array(sample.values, float).reshape(size, len(schema.numeric)),  # null becomes NaN
        np.maximum(codes, MISSING),
        np.arange(size),
        classes,
        np.array(sample.label, int),
        None if sample.weight is None else np.array(sample.weight),
        None if sample.group is None else np.array(sample.group, np.int64),
        identifiers={column: np.array(hashes, np.int64) for column, hashes in (sample.identifiers or {}).items()},
    )
    population = Counter({entry.name: entry.population for entry in document.classes})
    if sample.stands_for is not None:
        rows = replace(rows, stands_for=np.array(sample.stands_for))
    elif rows.weight is not None and size < population.total():  # up to version 2, weights had no part in the drawing
        rows = replace(rows, stands_for=rows.weight * thinning(rows, population))
    return replace(Sample.of(rows, sample.size), population=population)


def _moments(document: MomentsDocument, schema: Schema, classes: Names) -> Moments | None:
    if document.pooled_scatter is None:
        return None
    features = schema.only(set(schema.columns) - set(document.columns.scored)).with_base_levels().features
    entries = [entry.moments for entry in document.classes if entry.moments]
    pooled = _scatter(document.pooled_scatter, "pooled_scatter")
    scatters = [_scatter(entry.scatter, "scatter") for entry in entries]
    moments = Moments(
        classes,
        features,
        np.array([entry.rows for entry in entries], int),
        np.array([entry.weight for entry in entries]),
        np.array([entry.mean for entry in entries]).reshape(len(classes), len(features)),
        np.array(scatters) if scatters else np.empty((0, *pooled.shape)),
        pooled,
    )
    if not np.allclose(moments.class_diagonals.sum(axis=0), variances_of(pooled), rtol=SUM_TOLERANCE, atol=0):
        raise KeyFault("pooled_scatter", "must be the sum of each class's 'scatter'")
    return moments


def _scatter(values: Matrix | Vector, key: str) -> Array:
    scatter = np.array(values, float)
    variances = variances_of(scatter)
    if (variances < 0).any():
        raise KeyFault(key, "has a negative sum of squares")
    if scatter.ndim == 2:
        scale = np.sqrt(np.where(variances > 0, variances, 1))
        with np.errstate(over="ignore"):
            correlations = np.clip(scatter / scale / scale[:, None], -2, 2)  # finite, and still wrong if they were
        is_symmetric = np.allclose(correlations, correlations.T)
        if not is_symmetric or np.linalg.eigvalsh(correlations)[0] < -EIGENVALUE_TOLERANCE:
            raise KeyFault(key, "must be symmetric and positive semi-definite")
    return scatter
