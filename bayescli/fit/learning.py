"""From a training set to a finished model: a recipe is chosen, fitted and calibrated.

`train`, the estimator and each fold of `--cv K` all call `learn`.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from bayescli.arrays import Array, Mapper
from bayescli.errors import DataError, OptionError, SingularError
from bayescli.fit import tuning
from bayescli.fit.blend import Blend, check_divisors
from bayescli.fit.held_out import Folds, held_out
from bayescli.fit.moments import Moments
from bayescli.fit.recipe import Recipe, fit
from bayescli.fit.repeats import Repeats
from bayescli.fit.search.choice import Trial
from bayescli.fit.search.search import Search
from bayescli.fit.settings import named_blend
from bayescli.fit.steps.calibration import calibrate
from bayescli.fit.steps.incomplete import informatively_missing, known_moments
from bayescli.fit.training_set import TrainingSet
from bayescli.limits import check_size
from bayescli.model.model import Model
from bayescli.model.rule import Rule
from bayescli.names import counted, listed

LEAST_SCORED_ROWS = 3  # fewer cannot tell any two candidates apart


@dataclass(frozen=True, eq=False)
class Searched:
    """What a search leaves behind, from which the model's held-out figures follow."""

    search: Search
    winner: Trial
    folds: Folds
    repeats: Repeats
    log_likelihoods: Array  # of the scored rows, under the winning recipe and the model's calibration


@dataclass(frozen=True, eq=False)
class Learnt:
    model: Model
    recipe: Recipe
    data: TrainingSet  # with the flags that were chosen
    searched: Searched | None = None
    can_be_measured: bool = True  # whether any rows can be held out


def learn(
    data: TrainingSet, rule: Rule, mapper: Mapper = map, progress: Callable[[str], None] = lambda _: None
) -> Learnt:
    if not data.options.needs_only_moments:
        data = data.in_class_order()
    if data.options.is_auto and data.rows.missing.any():
        data = data.flagging(informatively_missing(data.rows))
    _check(data)
    if recipe := _recipe_without_search(data):
        return Learnt(_finished(recipe, data, rule), recipe, data)

    repeats = Repeats.respected_by(data.options, data.rows)
    folds = Folds.of_a_sample(data, repeats, mapper)
    if len(folds.scored) < LEAST_SCORED_ROWS:
        recipe = _safest_recipe(data)
        return Learnt(_finished(recipe, data, rule), recipe, data, can_be_measured=False)
    search = Search(data, folds, rule, progress)
    winner = search.run()

    progress("Calibrating")
    recipe = winner.recipe
    model = _finished(recipe, data, rule)
    log_f = held_out(partial(fit, recipe), folds)
    known_shares = data.rows.take(folds.scored).known_shares
    if data.options.calibrate:
        calibration, pays = calibrate(log_f, search.at_file_shares, known_shares, not recipe.blend.is_textbook)
        if data.options.calibrate is True or (pays and len(data.rows) >= tuning.ROWS_FOR_A_SEARCH):
            model = replace(model, calibration=calibration)
    return Learnt(model, recipe, data, Searched(search, winner, folds, repeats, model.calibrated(log_f, known_shares)))


def _finished(recipe: Recipe, data: TrainingSet, rule: Rule) -> Model:
    return replace(fit(recipe, data), rule=rule, counts=data.counts)


def _check(data: TrainingSet) -> None:
    """Refuse what no recipe could fit."""
    select = data.options.select
    blend = named_blend(data.options)
    classes = len(data.counts)
    features = data.rows.schema.features
    if isinstance(select, int):
        if select > len(features):
            fact = f"Cannot select {select:,} of {counted(len(features), 'feature')}."
            raise OptionError(fact, "Give `select` a smaller number.")
        if blend:
            check_size(classes, select, matrices={"full": classes, "pooled": 1}.get(blend.form, 0))
    if blend and data.rows.missing.any():
        _check_every_mean_is_known(data)
    moments = data.moments or Moments.of(replace(data.design, x=np.nan_to_num(data.design.x)), "diagonal")
    moments.check_range()
    check_divisors(moments, blend or Blend(mle=data.options.mle))


def _check_every_mean_is_known(data: TrainingSet) -> None:
    design = data.rows.design({})
    _, _, known_weights = known_moments(design)
    for name, weights in zip(design.classes, known_weights, strict=True):
        if not weights.all():
            columns = dict.fromkeys(design.features[j].column for j in np.flatnonzero(weights == 0))
            fact = f"The class '{name}' has no value in {listed(columns)}, so it has no mean there."
            raise DataError(fact, "Leave the column out with `ignore`, or use `covariance=auto`.")


def _recipe_without_search(data: TrainingSet) -> Recipe | None:
    """Return a named estimate that has nothing to choose, or the textbook estimate of very few rows."""
    options = data.options
    if blend := named_blend(options):
        return Recipe(blend) if options.needs_only_moments else None
    asks_for_more = options.select or options.calibrate is True or options.components not in ("auto", 1)
    is_wide = len(data.rows.schema.features) > tuning.WIDE_FEATURES
    if asks_for_more or is_wide or len(data.rows) >= tuning.ROWS_FOR_A_SEARCH:
        return None
    for pooling in (0.0, 1.0):
        recipe = Recipe(Blend(pooling, mle=options.mle))
        with suppress(SingularError):
            fit(recipe, data)
            return recipe
    return None


def _safest_recipe(data: TrainingSet) -> Recipe:
    """Return the recipe that needs the fewest rows, for when none can be held out."""
    options = data.options
    blend = named_blend(options) or Blend(pooling=1.0, shrinkage=1.0, mle=options.mle, rounded=True)
    return Recipe(blend, selected=1 if options.select == "auto" else options.select)
