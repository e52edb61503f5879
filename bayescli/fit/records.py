"""What a model keeps of its training: held-out figures, and a profile of the rows for typicality and drift."""

from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from bayescli.arrays import Array, Indices, Mapper, members, quotient
from bayescli.errors import SingularError
from bayescli.figures.intervals import wilson_interval
from bayescli.fit import tuning
from bayescli.fit.held_out import Fold, Folds, held_out
from bayescli.fit.learning import Learnt, Searched
from bayescli.fit.leave_one_out import can_spare, leave_one_out
from bayescli.fit.recipe import Recipe, components, fit, selected_features, selection
from bayescli.fit.repeats import Repeats
from bayescli.fit.sample import lowest_keys
from bayescli.fit.scorecard import Scorecard
from bayescli.fit.search.choice import bias_corrected, winner
from bayescli.fit.steps.incomplete import known_moments
from bayescli.fit.training_set import TrainingSet
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.model.training import (
    Candidates,
    Compared,
    HeldOut,
    HeldOutDistances,
    Profile,
    SelectionStep,
    Training,
)
from bayescli.model.transforms import in_own_units

LEAST_DISTANCE2 = 1e-6  # so that a row at its class's mean has a logarithm


def training_record(learnt: Learnt, mapper: Mapper) -> tuple[Training, Repeats]:
    """Return the record, and how the rows that gave its figures repeat one another."""
    recipe = learnt.recipe
    data = learnt.data.under(recipe.transforms)
    schema = data.rows.schema
    blend = recipe.blend
    uses_every_row = data.is_whole or (recipe.components == 1 and data.has_exact_moments(blend.form))
    record = Training(
        data.options.covariance,
        blend.pooling,
        blend.shrinkage,
        blend.diagonal,
        blend.mle,
        rounding=blend.rounded or None,
        steps=data.options.steps,
        sample_rows=None if uses_every_row else len(data.rows),
        profile=_profile(data, recipe),
    )
    if isinstance(recipe.selected, int):
        entered = [SelectionStep(schema.names[j], f) for j, f in selection(data, recipe.selected).items()]
        record = replace(record, selection=entered)
    elif recipe.selected:
        kept = set(learnt.model.schema.columns)
        record = replace(record, screened_out=tuple(column for column in schema.columns if column not in kept))
    if recipe.selected:
        levels = {column: learnt.model.schema.indicated.get(column, ()) for column in schema.categories}
        record = replace(record, candidates=Candidates(schema.numeric, levels))

    if not learnt.can_be_measured:
        return record, Repeats()
    if searched := learnt.searched:
        folds: Folds | None = searched.folds
        repeats = searched.repeats
        record = _with_search_figures(record, learnt, searched)
    else:
        repeats = Repeats.named(data.rows)
        folds = Folds.of_a_sample(data, repeats, mapper) if repeats.kind or data.rows.missing.any() else None
        figures = _by_folds(learnt, folds) if folds else _by_leaving_out(learnt, mapper)
        if figures is None:
            return record, Repeats()
        record = replace(record, leave_one_out=figures)
    # The distances under the textbook `full` and `shared` have a known distribution.
    if blend.diagonal or not blend.is_textbook or recipe != Recipe(blend):
        folds = folds or Folds.of_a_sample(data, Repeats(), mapper, tuning.FOLDS)
        record = replace(record, distances=_held_out_distances(recipe, folds))
    return record, repeats


def _with_search_figures(record: Training, learnt: Learnt, searched: Searched) -> Training:
    """The winner's own figures stand only if they are the worse, since the winner of many is partly lucky."""
    search = searched.search
    card = Scorecard.of(learnt.model.rule, searched.folds)
    outcomes = card.outcomes(searched.log_likelihoods)
    corrected = bias_corrected(search.ladders, searched.winner, searched.folds.units, outcomes, card.outcomes)
    figures = _worse(card.figures(outcomes), card.figures(corrected))
    rows = card.effective_rows(outcomes) / _variance_inflation(learnt.model, searched.folds, card, figures.error_rate)
    figures = replace(figures, interval=wilson_interval(figures.error_rate, rows))
    if not learnt.data.options.is_auto:
        return replace(record, leave_one_out=figures)

    def loss(log_likelihoods: Array) -> Compared:
        return card.compared(log_likelihoods.T.astype(float))

    compared: dict[str, Compared | None] = dict.fromkeys(("full", "shared"))
    is_screened = learnt.recipe.selected == "screen"
    for recipe, log_f in search.textbook_log_likelihoods.items():
        if (recipe.selected == "screen") == is_screened:
            compared["shared" if recipe.blend.pooling else "full"] = loss(log_f)
    for contest in search.ladders[is_screened]:
        compared[contest.step] = loss(winner([replace(contest, simpler=())]).log_likelihoods)
    if len(search.ladders) > 1:
        other = winner(search.ladders[not is_screened])
        compared["unscreened" if is_screened else "screened"] = loss(other.log_likelihoods)
    return replace(record, leave_one_out=figures, compared=compared)


def _variance_inflation(model: Model, folds: Folds, card: Scorecard, held_out_error: float) -> float:
    """Each held-out row helped to fit the others' models, so their errors go together, up to twice the variance.

    How much a row matters to a fit shows in the share of its errors that the model hides on its own rows.
    """
    apparent_error = card.compared(model.log_likelihoods(folds.rows.take(folds.scored))).error_rate
    return 2 - apparent_error / held_out_error if apparent_error < held_out_error else 1


def _worse(first: HeldOut, second: HeldOut) -> HeldOut:
    """Return the worse of the decisions' figures, and the worse of the posteriors'."""
    posteriors = max(first, second, key=lambda figures: figures.log_loss or 0)
    return replace(
        max(first, second, key=lambda figures: figures.risk),
        log_loss=posteriors.log_loss,
        beats_priors=posteriors.beats_priors,
        auc=min(first, second, key=lambda figures: figures.auc or 0).auc,
    )


def _by_folds(learnt: Learnt, folds: Folds) -> HeldOut | None:
    if len(folds.scored):
        card = Scorecard.of(learnt.model.rule, folds)
        with suppress(SingularError):
            return card.figures(card.outcomes(held_out(partial(fit, learnt.recipe), folds)))
    return None


def _by_leaving_out(learnt: Learnt, mapper: Mapper) -> HeldOut | None:
    data = learnt.data
    blend = learnt.recipe.blend
    rule = learnt.model.rule
    moments = components(data, learnt.recipe, blend.form).moments
    scored = np.flatnonzero(moments.rows[data.rows.label] > 1)
    scored = scored[lowest_keys(data.rows.label[scored], len(moments.classes), tuning.SCORED_ROWS)]
    scored = scored[:: len(scored) // (2 * tuning.SCORED_ROWS) + 1]  # each of very many classes keeps two rows
    rows = data.in_exact_moments(scored)
    if not (rule.priors[rows.label].any() and can_spare(moments, blend, float(rows.weights.max()))):
        return None
    card = Scorecard(rule, rows.label, data.rows.weights[scored], np.arange(len(scored)), "loo")
    return card.figures(card.outcomes(leave_one_out(moments, blend, rows, mapper).log_f))


def _held_out_distances(recipe: Recipe, folds: Folds) -> HeldOutDistances | None:
    rows = folds.rows
    if len(rows) < len(rows.schema.features):
        recipe = replace(recipe, blend=recipe.blend.as_factors())

    def distances_of(fold: Fold) -> Array:
        return _own_distances(fit(recipe, fold.training), rows.take(fold.scored))

    try:
        distances = np.concatenate([np.empty(0), *folds.map(distances_of)])
    except SingularError:
        return None
    usable = np.isfinite(distances)
    logs = np.log(np.maximum(distances[usable], LEAST_DISTANCE2))
    label = rows.label[folds.scored][usable]
    if len(logs) < tuning.LEAST_DISTANCES:
        return None
    medians = _class_medians(logs, label, len(rows.classes))
    level = float(np.clip(1 - 2 / len(logs), *tuning.DISTANCE_LEVELS))
    return HeldOutDistances(np.exp(medians).tolist(), level, float(np.exp(_quantile(logs - medians[label], level))))


def _own_distances(model: Model, rows: Dataset) -> Array:
    """Return each row's squared distance from its class, for each numeric feature that it has; NaN if it has none."""
    numeric = model.schema.numeric_features
    distances = np.full(len(rows), np.nan)
    if not len(numeric):
        return distances
    z = model.design(rows).x[:, numeric]
    densities = model.densities if len(numeric) == len(model.features) else model.densities.marginal(numeric)
    for k, own in enumerate(members(rows.with_classes(model.classes).label, len(model.classes))):
        distances[own] = densities.among([k]).distances2(z[own])[:, 0]
    return quotient(distances, np.count_nonzero(~np.isnan(z), axis=1), otherwise=np.nan)


def _class_medians(values: Array, label: Indices, classes: int) -> Array:
    """Return each class's median, drawn towards that of all classes if it has few rows."""
    overall = _quantile(values, 0.5)
    medians = np.full(classes, overall)
    for k, own in enumerate(members(label, classes)):
        if len(own):
            medians[k] += (_quantile(values[own], 0.5) - overall) * len(own) / (len(own) + tuning.MEDIAN_PRIOR_ROWS)
    return medians


def _quantile(values: Array, level: float) -> float:
    return float(np.interp(level * (len(values) + 1) - 1, np.arange(len(values)), np.sort(values)))


@np.errstate(over="ignore", invalid="ignore")
def _profile(data: TrainingSet, recipe: Recipe) -> Profile:
    design = data.design
    if recipe.selected:
        design = design.keeping(selected_features(data, recipe.selected))
    if data.moments:
        exact = data.moments.aligned(design.classes, design.features)
        means = exact.mean
        weights = np.broadcast_to(exact.weight[:, None], means.shape)
        variances = quotient(exact.class_diagonals, weights)
    else:
        means, variances, weights = known_moments(design)
    deviations = np.sqrt(variances * quotient(weights, weights - 1, otherwise=np.nan))
    pooled = quotient((weights * variances).sum(axis=0), weights.sum(axis=0))
    squares = quotient((design.x - means[design.label]) ** 2, pooled)
    kurtosis = _mean_of_known(squares**2, design.weights)
    if data.transforms:
        overall = _mean_of_known(in_own_units(design.x, design.features, data.transforms), design.weights)
    else:
        overall = quotient((weights * means).sum(axis=0), weights.sum(axis=0))
    shares = np.average(np.isnan(design.x), axis=0, weights=design.weights).round(4).tolist()
    missing = {feature.column: share for feature, share in zip(design.features, shares, strict=True) if share}
    return Profile(means.tolist(), deviations.tolist(), kurtosis.round(3).tolist(), overall.tolist(), missing)


def _mean_of_known(x: Array, weights: Array) -> Array:
    known = ~np.isnan(x)
    return quotient(weights @ np.where(known, x, 0), weights @ known)
