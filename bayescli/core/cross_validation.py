"""The error on rows that the fit has not seen, with the model's own settings and priors."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from bayescli.core.arrays import Array, Indices, Mapper, members, slices
from bayescli.core.estimate import Blend, Estimate
from bayescli.core.fit import check_range
from bayescli.core.leave_one_out import LeaveOneOut
from bayescli.core.model import Model
from bayescli.core.moments import Detail, Moments, Rows, positions
from bayescli.core.names import counted
from bayescli.core.observed import Observed, Tally, judge
from bayescli.core.sample import SEED, drawn_from
from bayescli.core.tuning import Tuner
from bayescli.errors import DataError, SingularError


def leave_one_out(model: Model, rows: Rows, mapper: Mapper = map) -> Observed:
    """In closed form, holding the model's blend."""
    blend = _blend_of(model)
    moments = _checked_moments(rows, _detail_for(blend, rows))
    if moments.total_rows - len(moments.classes) <= 1 and blend.shrinkage < 1:
        raise DataError(f"{counted(moments.total_rows, 'row')} are too few to leave one out.")
    blend.densities(moments)  # refuses a singular estimate, naming its cause
    scorer, tally = LeaveOneOut(moments, blend), Tally(model.rule)

    def judged(part: slice) -> list[tuple[Indices, Array, Indices, Array]]:
        held = rows.take(part)
        return [
            (held.label[run], held.weights[run], *judge(model.rule, log_f, held.label[run]))
            for run, (log_f,) in scorer.log_likelihoods(held)
        ]

    for runs in mapper(judged, slices(len(rows.x), len(rows.features), cells=1 << 17, least=1024)):
        for run in runs:
            tally.add(*run)
    return tally.observed("loo")


def k_fold(model: Model, rows: Rows, folds: int, groups: Indices | None = None, mapper: Mapper = map) -> Observed:
    """Stratified folds that keep each group whole. `auto` is tuned again in each."""
    blend = model.training.estimate.blend if model.training else _blend_of(model)
    fold = _stratified(rows, folds) if groups is None else _grouped(rows, folds, groups)
    return _refitted(model, rows, fold, blend, mapper).observed(f"{folds}-fold")


def leave_one_group_out(model: Model, rows: Rows, groups: Indices, mapper: Mapper = map) -> Observed:
    if groups.max() == 0:
        raise DataError("There is only one group, so none can be left out.")
    return _refitted(model, rows, groups, _blend_of(model), mapper).observed("loo")


def _blend_of(model: Model) -> Blend:
    """The blend that was used or, for a typed model, the textbook estimate of its form."""
    if model.training:
        return model.training.blend
    return Blend(pooling=float(model.densities.shared), diagonal=model.densities.diagonal)


def _detail_for(blend: Blend | None, rows: Rows) -> Detail:
    estimate = Estimate("diagonal" if blend.diagonal else "full", blend.pooling) if blend else Estimate()
    return estimate.detail(len(rows.classes), len(rows.features))


def _checked_moments(rows: Rows, detail: Detail) -> Moments:
    moments = Moments.of(rows, detail)
    if not moments.rows.all():
        name = moments.classes[moments.rows.argmin()]
        raise DataError(f"The data have no complete row of the class '{name}', so the model cannot be fitted again.")
    check_range(moments)
    return moments


def _refitted(model: Model, rows: Rows, fold: Indices, blend: Blend | None, mapper: Mapper) -> Tally:
    detail = _detail_for(blend, rows)
    whole, tally = _checked_moments(rows, detail), Tally(model.rule)
    mle = bool(model.training and model.training.blend.mle)

    def judged(held: Indices) -> list[tuple[Indices, Array, Indices, Array]]:
        test = rows.take(held)

        def training_rows() -> Rows:
            return rows.take(fold != fold[held[0]])

        moments = whole.minus(Moments.of(test, detail)) or Moments.of(training_rows(), detail)
        present = np.flatnonzero(moments.rows)
        moments = moments.aligned(tuple(rows.classes[k] for k in present), rows.features)
        varying = tuple(name for name, flat in zip(rows.features, moments.constant, strict=True) if not flat)
        if not varying:
            raise DataError("Without one of the folds, every feature is constant.")
        moments = moments.aligned(moments.classes, varying)
        chosen = blend
        if chosen is None:
            sample = drawn_from(training_rows()).aligned(moments.classes, varying)
            chosen = Tuner(moments, sample, model.rule.among(present), mle).choose(bool(model.categories)).blend
        try:
            densities = chosen.densities(moments)
        except SingularError as error:
            raise SingularError(f"With a fold left out: {error.fact}", "Train with `covariance=auto`.") from None
        features, results = positions(varying, rows.features), []
        for part in _runs(test):
            log_f = np.full((len(part.x), len(rows.classes)), -np.inf, order="F")
            log_f[:, present] = densities.log_likelihoods(part.x[:, features])
            results.append((part.label, part.weights, *judge(model.rule, log_f, part.label)))
        return results

    for runs in mapper(judged, [held for held in members(fold, fold.max() + 1) if len(held)]):
        for run in runs:
            tally.add(*run)
    return tally


def _runs(rows: Rows) -> Iterator[Rows]:
    return (rows.take(part) for part in slices(len(rows.x), len(rows.classes) + len(rows.features), cells=1 << 20))


def _stratified(rows: Rows, folds: int) -> Indices:
    sizes = np.bincount(rows.label, minlength=len(rows.classes))
    if sizes.min() < folds:
        raise DataError(
            f"The class '{rows.classes[sizes.argmin()]}' has {counted(sizes.min(), 'complete row')}, "
            f"too few to fill {folds} folds.",
            "Use fewer folds, or `cv=loo`.",
        )
    random, fold = np.random.default_rng(SEED), np.empty(len(rows.x), int)
    dealt = np.concatenate([random.permutation(group) for group in members(rows.label, len(sizes))])
    fold[dealt] = np.arange(len(dealt)) % folds
    return fold


def _grouped(rows: Rows, folds: int, groups: Indices) -> Indices:
    """Deal the groups, largest first, each to the fold that has least of its classes."""
    sizes = np.bincount(groups)
    if len(sizes) < folds:
        raise DataError(f"There are {counted(len(sizes), 'group')}, too few to fill {folds} folds.", "Use fewer folds.")
    shuffled = np.random.default_rng(SEED).permutation(len(sizes))
    class_sizes, by_group = (
        np.maximum(np.bincount(rows.label, minlength=len(rows.classes)), 1),
        members(groups, len(sizes)),
    )
    filled, fold_of = np.zeros((folds, len(rows.classes))), np.empty(len(sizes), int)
    for group in shuffled[np.argsort(-sizes[shuffled], kind="stable")]:
        shares = np.bincount(rows.label[by_group[group]], minlength=len(class_sizes)) / class_sizes
        fold_of[group] = (filled @ shares + 1e-9 * filled.sum(axis=1)).argmin()
        filled[fold_of[group]] += shares
    return fold_of[groups]
