"""The error on rows that the fit has not seen, with the model's own settings and priors."""

from __future__ import annotations

import numpy as np

from bayescli.arrays import Indices, Mapper, members, slices
from bayescli.errors import DataError, SingularError
from bayescli.fit.blend import Blend, Estimate
from bayescli.fit.leave_one_out import LeaveOneOut, can_spare
from bayescli.fit.moments import Moments, Rows
from bayescli.fit.sample import SEED, drawn_from
from bayescli.fit.search import Tuner
from bayescli.measure.observed import Observed, Tally, Verdicts
from bayescli.model.model import Model
from bayescli.model.rule import IMPOSSIBLE
from bayescli.names import counted, positions

MOST_WEIGHTS = 32


def leave_one_out(model: Model, rows: Rows, mapper: Mapper = map) -> tuple[Observed, bool]:
    """In closed form, holding the model's blend; and whether every covariance stayed regular."""
    blend = _blend_of(model)
    moments = _moments_of(rows, blend)
    if not can_spare(moments, blend, rows.weights.max()):
        remedy = (
            "" if rows.weight is None else "Weights are frequencies; for weights on another scale, train with `mle`."
        )
        raise DataError(f"{counted(moments.total, 'row')} are too few to leave one out.", remedy)
    blend.densities(moments)  # refuses a singular estimate, naming its cause

    def judged(task: tuple[LeaveOneOut, Rows]) -> list[tuple[Verdicts, bool]]:
        scorer, held = task
        return [(Verdicts.of(model.rule, run.log_f[0], held.take(run.rows)), run.regular) for run in scorer.runs(held)]

    tasks = (
        (scorer, alike.take(part))
        for alike in _by_weight(rows, blend)
        for scorer in [LeaveOneOut.of(moments, blend, weight=alike.weights.mean())]
        for part in slices(len(alike.x), len(rows.features), cells=1 << 17, least=1024)
    )
    tally, regular = Tally(model.rule), True
    for runs in mapper(judged, tasks):
        for verdicts, stayed_regular in runs:
            tally.add(verdicts)
            regular &= stayed_regular
    return tally.observed("loo"), regular


def k_fold(model: Model, rows: Rows, folds: int, groups: Indices | None = None, mapper: Mapper = map) -> Observed:
    """Stratified folds that keep each group whole. `auto` is tuned again in each."""
    fold = _stratified(rows, folds) if groups is None else _grouped(rows, folds, groups)
    retune = model.training is not None and model.training.estimate.covariance == "auto"
    return _refitted(model, rows, fold, retune, mapper).observed(f"{folds}-fold")


def leave_one_group_out(model: Model, rows: Rows, groups: Indices, mapper: Mapper = map) -> Observed:
    if groups.max() == 0:
        raise DataError("There is only one group, so none can be left out.")
    return _refitted(model, rows, groups, False, mapper).observed("loo")


def _blend_of(model: Model) -> Blend:
    """The blend that was used or, for a typed model, the textbook estimate of its form."""
    if model.training:
        return model.training.blend
    return Blend(pooling=float(model.densities.shared), diagonal=model.densities.diagonal)


def _by_weight(rows: Rows, blend: Blend) -> list[Rows]:
    """A partial blend has another basis for each weight left out, so many different weights go in narrow bands."""
    if rows.weight is None or blend.diagonal or blend.pooling in (0, 1):
        return [rows]
    weights, bands = np.unique(rows.weight, return_inverse=True)
    if len(weights) > MOST_WEIGHTS:
        weights, bands = np.unique((rows.weight / weights[-1] * MOST_WEIGHTS).round(), return_inverse=True)
    return [rows.take(band) for band in members(bands, len(weights))]


def _moments_of(rows: Rows, blend: Blend, retune: bool = False) -> Moments:
    estimate = Estimate("diagonal" if blend.diagonal else "full", None if retune else blend.pooling)
    moments = Moments.of(rows, estimate.detail(len(rows.classes), len(rows.features)))
    if not moments.rows.all():
        name = moments.classes[moments.rows.argmin()]
        raise DataError(f"The data have no complete row of the class '{name}', so the model cannot be fitted again.")
    moments.check_range()
    return moments


def _refitted(model: Model, rows: Rows, fold: Indices, retune: bool, mapper: Mapper) -> Tally:
    held_blend = _blend_of(model)
    whole, tally = _moments_of(rows, held_blend, retune), Tally(model.rule)

    def judged(held: Indices) -> list[Verdicts]:
        test, others = rows.take(held), fold != fold[held[0]]
        moments = whole.minus(Moments.of(test, whole.detail)) or Moments.of(rows.take(others), whole.detail)
        moments = _without_the_idle(moments)
        classes, features = positions(moments.classes, rows.classes), positions(moments.features, rows.features)
        blend = held_blend
        if retune:
            sample = drawn_from(rows, others).aligned(moments.classes, moments.features)
            blend = Tuner(moments, sample, model.rule.among(classes), blend.mle).choose(bool(model.categories)).blend
        try:
            densities = blend.densities(moments)
        except SingularError as error:
            raise SingularError(f"With a fold left out: {error.fact}", "Train with `covariance=auto`.") from None
        verdicts = []
        for part in map(test.take, slices(len(held), len(rows.classes) + len(rows.features), cells=1 << 20)):
            log_f = np.full((len(part.x), len(rows.classes)), IMPOSSIBLE, order="F")
            log_f[:, classes] = densities.log_likelihoods(part.x[:, features])
            verdicts.append(Verdicts.of(model.rule, log_f, part))
        return verdicts

    for runs in mapper(judged, [held for held in members(fold, fold.max() + 1) if len(held)]):
        for verdicts in runs:
            tally.add(verdicts)
    return tally


def _without_the_idle(moments: Moments) -> Moments:
    """Without the classes that a fold took whole, and the features that it left constant."""
    moments = moments.aligned(tuple(moments.classes[k] for k in np.flatnonzero(moments.rows)), moments.features)
    if moments.constant.all():
        raise DataError("Without one of the folds, every feature is constant.")
    return moments.aligned(moments.classes, tuple(moments.features[j] for j in np.flatnonzero(~moments.constant)))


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
