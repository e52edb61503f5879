"""A model against rows of data: its observed error, and the rows for a plot."""

from __future__ import annotations

from typing import Literal

import numpy as np

from bayescli.arrays import Indices
from bayescli.errors import DataError, Notice
from bayescli.fit.moments import Moments, Rows
from bayescli.fit.sample import SEED, Sample
from bayescli.jobs.data.labelled import Batch, LabelledData
from bayescli.jobs.run.workers import Workers
from bayescli.measure import cross_validation
from bayescli.measure.observed import Observed, Tally, Verdicts
from bayescli.model.model import Model
from bayescli.names import Names
from bayescli.theory.view import Scatter, View


def tested(data: LabelledData, workers: Workers) -> Observed:
    """Streamed. A row with holes is scored as `classify` scores it."""
    model = data.model

    def judged(batch: Batch) -> tuple[Verdicts, Moments]:
        rows = batch.rows
        moments = Moments.of(rows if batch.complete.all() else rows.take(batch.complete), "diagonal")
        return Verdicts.of(model.rule, model.densities.log_likelihoods(rows.x), rows), moments

    tally, seen = Tally(model.rule), None
    for verdicts, moments in data.batches("test", judged, workers):
        tally.add(verdicts)
        seen = moments if seen is None else seen + moments
    if seen is None or not tally.rows:
        raise DataError(f"There is no labelled row in {', '.join(data.paths)}.")
    return tally.observed("resubstitution" if _trained_on(model, seen) else "test")


def cross_validated(data: LabelledData, folds: int | Literal["loo"], workers: Workers) -> Observed:
    rows, groups = _all_rows(data, workers)
    if folds != "loo":
        return cross_validation.k_fold(data.model, rows, folds, groups, workers.map)
    if groups is not None:
        return cross_validation.leave_one_group_out(data.model, rows, groups, workers.map)
    observed, regular = cross_validation.leave_one_out(data.model, rows, workers.map)
    if not regular:
        fact = "Without some rows a covariance is singular, so they count as errors and the log loss means nothing."
        workers.notify(Notice(fact, "Train with `covariance=auto`.", warning=True))
    return observed


def scatter(data: LabelledData, view: View, drawn: Indices, workers: Workers) -> Scatter:
    """A sample of the rows of the `drawn` classes, which are in the model's order. Rare classes keep all their rows."""
    sample, random, labelled = Sample.empty(), np.random.default_rng(SEED), True
    for batch in data.batches("draw", lambda batch: batch, workers):
        rows, labelled = batch.rows, batch.labelled
        if labelled and len(drawn) < len(rows.classes):
            rows = rows.take(np.isin(rows.label, drawn))
        sample = sample.offered(rows, random.random(len(rows.x)))
    rows, population = sample.rows, int(sample.population.sum())
    if not labelled:
        return Scatter(view.place(rows.x), None, np.empty(0, int), population)
    label = np.searchsorted(drawn, rows.label)
    mistaken = np.flatnonzero(data.model.among(drawn).decide(rows.x) != label)
    return Scatter(view.place(rows.x), label, mistaken, population)


def _all_rows(data: LabelledData, workers: Workers) -> tuple[Rows, Indices | None]:
    batches = list(data.batches("refit", lambda batch: batch, workers))
    rows = Rows.joined([batch.rows for batch in batches])
    if not len(rows.x):
        raise DataError(f"There is no complete, labelled row in {', '.join(data.paths)}.")
    return rows, None if data.groups is None else _numbered([batch.groups for batch in batches if batch.groups])


def _numbered(groups: list[tuple[Names, Indices]]) -> Indices:
    """By first appearance, so that the folds do not depend on where the blocks were cut."""
    number: dict[str, int] = {}
    codes = [np.array([number.setdefault(name, len(number)) for name in names], int)[own] for names, own in groups]
    _, first, inverse = np.unique(np.concatenate(codes), return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[inverse]


def _trained_on(model: Model, moments: Moments) -> bool:
    """Whether these rows have the model's own counts and means."""
    if model.counts is None or not np.allclose(moments.weight, model.counts, rtol=1e-9, atol=0):
        return False
    spreads = np.array([f.covariance.deviations for f in model.densities])
    return bool((abs(moments.mean - model.densities.means) <= 1e-8 * spreads + 1e-13 * abs(moments.mean)).all())
