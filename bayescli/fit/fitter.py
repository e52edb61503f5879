"""From a training set to a model. `train`, every fold of `--cv` and the estimator all call this."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from bayescli.arrays import Array, Indices, Mapper
from bayescli.errors import DataError, OptionError, SingularError
from bayescli.fit import records
from bayescli.fit.blend import Blend, check_divisors
from bayescli.fit.leave_one_out import can_spare, leave_one_out
from bayescli.fit.moments import Moments
from bayescli.fit.recipe import Recipe
from bayescli.fit.sample import lowest_keys
from bayescli.fit.search.choice import Scorecard, winner
from bayescli.fit.search.folds import Repeats
from bayescli.fit.search.search import LEAST_ROWS, Search
from bayescli.fit.search.validation import Transformed, Validation
from bayescli.fit.settings import SCORED_ROWS, WIDE, named_blend
from bayescli.fit.steps.calibration import calibrate
from bayescli.fit.steps.incomplete import known_moments, telling_holes
from bayescli.fit.training_set import TrainingSet
from bayescli.limits import check_size
from bayescli.model.model import Calibration, Model
from bayescli.model.rule import Rule
from bayescli.model.training import Candidates, HeldOut, HeldOutDistances, Loss, SelectionStep, Training
from bayescli.model.transforms import Log
from bayescli.names import counted, listed
from bayescli.options import FitOptions

IN_A_FOLD = "With a fold of the rows left out: "


@dataclass(frozen=True, eq=False)
class Choice:
    """A recipe, and what held-out rows say of it."""

    source: Transformed
    recipe: Recipe
    calibration: Calibration | None = None
    held_out: HeldOut | None = None
    distances: HeldOutDistances | None = None
    compared: dict[str, Loss | None] | None = None
    repeats: Repeats = field(default_factory=Repeats)


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    choice: Choice


@dataclass(frozen=True)
class Fitter:
    options: FitOptions
    mapper: Mapper = map
    progress: Callable[[str], None] = lambda _: None
    keeps_records: bool = True  # a fold of `--cv` needs only the posteriors

    def fit(self, data: TrainingSet, rule: Rule) -> Fit:
        data = self._with_flags(data if self.options.needs_only_moments else data.in_class_order())
        self._check(data)
        plain = Transformed(data, self.options, dict.fromkeys(self.options.log, Log()))
        choice = self._without_search(plain, rule) or self._searched(plain, rule)
        source, recipe, schema = choice.source, choice.recipe, data.rows.schema
        densities = source.learner.densities(recipe)
        if recipe.selected:
            schema = schema.keeping(np.asarray(source.learner.features(recipe)))
        transforms = {column: source.transforms[column] for column in schema.numeric if column in source.transforms}
        model = Model(data.rows.classes, schema, densities, rule, transforms, choice.calibration, counts=data.counts)
        return Fit(replace(model, training=self._record(choice)) if self.keeps_records else model, choice)

    def _with_flags(self, data: TrainingSet) -> TrainingSet:
        if named_blend(self.options) or not data.rows.missing.any():
            return data
        return data.aligned(replace(data.rows.schema, flagged=telling_holes(data.rows)))

    def _check(self, data: TrainingSet) -> None:
        select, features, blend = self.options.select, data.rows.schema.features, named_blend(self.options)
        if isinstance(select, int) and select > len(features):
            fact = f"Cannot select {select:,} of {counted(len(features), 'feature')}."
            raise OptionError(fact, "Give `select` a smaller number.")
        if blend and isinstance(select, int):
            check_size(len(data.counts), select, matrices={"full": len(data.counts), "pooled": 1}.get(blend.form, 0))
        if blend and data.rows.missing.any():
            _, _, known = known_moments(data.rows.design({}))
            for k in np.flatnonzero((known == 0).any(axis=1))[:1]:
                columns = dict.fromkeys(features[j].column for j in np.flatnonzero(known[k] == 0))
                fact = f"The class '{data.rows.classes[k]}' has no value in {listed(columns)}, so it has no mean there."
                raise DataError(fact, "Leave the column out with `ignore`, or use `covariance=auto`.")

    def _without_search(self, plain: Transformed, rule: Rule) -> Choice | None:
        """A named estimate with nothing to choose, or the textbook estimate of very few rows."""
        options, rows = self.options, plain.data.rows
        moments = plain.exact or Moments.of(replace(plain.design, x=np.nan_to_num(plain.design.x)), "diagonal")
        moments.check_range()
        check_divisors(moments, named_blend(options) or Blend(mle=options.mle))
        if options.needs_only_moments and (blend := named_blend(options)):
            plain.learner.densities(Recipe(blend))  # refuses a singular estimate, naming its cause
            return self._measured(plain, Recipe(blend), rule)
        steps = options.steps
        asks_for_more = steps.select or steps.calibrate is True or steps.components not in ("auto", 1)
        if named_blend(options) or asks_for_more or len(rows) >= LEAST_ROWS or len(rows.schema.features) > WIDE:
            return None
        for pooling in (0.0, 1.0):
            with suppress(SingularError):
                plain.learner.densities(recipe := Recipe(Blend(pooling, mle=options.mle)))
                return self._measured(plain, recipe, rule)
        return None

    def _measured(self, source: Transformed, recipe: Recipe, rule: Rule) -> Choice:
        """By leaving out each row where that has a closed form, and else by folds."""
        if not self.keeps_records:
            return Choice(source, recipe)
        data, blend = source.data, recipe.blend
        repeats = Repeats.named(data.rows)
        if repeats.kind or data.rows.missing.any():
            validation = Validation(data, repeats, self.mapper)
            with suppress(SingularError):
                if validation.splits:
                    log_f = np.concatenate(validation.each_fold(source, lambda fold: fold.log_likelihoods(recipe)))
                    card = _scorecard(data, validation.scored, rule)
                    held_out = card.figures(card.outcomes(log_f), f"{validation.count}-fold")
                    distances = self._distances(source, recipe, validation)
                    return Choice(source, recipe, None, held_out, distances, repeats=repeats)
            return Choice(source, recipe)
        moments = source.learner.components(recipe).moments
        scored = np.flatnonzero(moments.rows[data.rows.label] > 1)
        scored = scored[lowest_keys(data.rows.label[scored], len(moments.classes), SCORED_ROWS)]
        scored = scored[:: len(scored) // (2 * SCORED_ROWS) + 1]
        rows = replace(source.design, weight=data.rows.weight).take(scored)
        if not (rule.priors[rows.label].any() and can_spare(moments, blend, rows.weights.max())):
            return Choice(source, recipe)
        card = _scorecard(data, scored, rule)
        held_out = card.figures(card.outcomes(leave_one_out(moments, blend, rows, self.mapper).log_f), "loo")
        return Choice(source, recipe, None, held_out, self._distances(source, recipe, None))

    def _searched(self, plain: Transformed, rule: Rule) -> Choice:
        options, data = self.options, plain.data
        repeats = Repeats.respected_by(options, data.rows)
        validation = Validation(data, repeats, self.mapper)
        if len(validation.scored) < 3:
            select = options.select
            blend = named_blend(options) or Blend(1.0, 1.0, mle=options.mle)
            return Choice(plain, Recipe(blend, selected=1 if select == "auto" else select))
        search = Search(plain, validation, rule, self.progress)
        try:
            chosen = search.run()
        except SingularError as error:
            raise SingularError(IN_A_FOLD + error.fact, error.remedy) from None

        self.progress("Calibrating")
        recipe, source = chosen.recipe, search.sources[chosen.recipe.transformed]
        log_f, known = search.log_likelihoods(recipe), data.rows.take(validation.scored).known_shares
        calibration = None
        if options.calibrate:
            found, pays = calibrate(log_f, search.at_file_shares, known, imagined=not recipe.blend.is_textbook)
            calibration = found if options.calibrate is True or (pays and len(data.rows) >= LEAST_ROWS) else None
        if not self.keeps_records:
            return Choice(source, recipe, calibration)

        card, method = _scorecard(data, validation.scored, rule), f"{validation.count}-fold"
        outcomes = card.outcomes(
            calibration.adjusted(log_f, 1.0 if known is None else known[:, None]) if calibration else log_f
        )
        candidates = (outcomes, card.of_the_choosing(search.contests, chosen, outcomes))
        held_out = max((card.figures(found, method) for found in candidates), key=lambda figures: figures.risk)
        compared = None if named_blend(options) else _compared(search, card)
        distances = self._distances(source, recipe, validation)
        return Choice(source, recipe, calibration, held_out, distances, compared, repeats)

    def _distances(self, source: Transformed, recipe: Recipe, validation: Validation | None) -> HeldOutDistances | None:
        """None for the textbook `full` and `shared`, whose distances have a known distribution."""
        blend, rows = recipe.blend, source.data.rows
        if blend.is_textbook and not blend.diagonal and recipe == Recipe(blend):
            return None
        if blend.pooling == 1 and blend.shrinkage and not blend.diagonal and len(rows) < len(rows.schema.features):
            recipe = replace(recipe, blend=replace(blend, factored=True))  # the same, without the large matrix
        validation = validation or Validation(source.data, Repeats(), self.mapper, count=5)
        with suppress(SingularError):
            by_fold = validation.each_fold(source, lambda fold: fold.own_distances(recipe))
            distances = np.concatenate([np.empty(0), *by_fold])
            return records.held_out_distances(distances, rows.label[validation.scored], len(rows.classes))
        return None

    def _record(self, choice: Choice) -> Training:
        source, recipe, options = choice.source, choice.recipe, self.options
        data, schema, blend = source.data, source.data.rows.schema, recipe.blend
        design, exact = source.design, source.exact
        selection = None
        if recipe.selected:
            entered = source.learner.selection(recipe.selected)
            selection = [SelectionStep(schema.names[j], f) for j, f in entered.items()]
            design = design.keeping(np.asarray(source.learner.features(recipe)))
            exact = exact and exact.aligned(exact.classes, design.features)
        uses_every_row = data.is_whole or (exact and recipe.components == 1 and exact.serves(blend.form))
        return Training(
            options.covariance,
            blend.pooling,
            blend.shrinkage,
            blend.diagonal,
            blend.mle,
            leave_one_out=choice.held_out,
            compared=choice.compared,
            steps=options.steps,
            sample_rows=None if uses_every_row else len(data.rows),
            candidates=Candidates(schema.numeric, dict(schema.categories)) if selection else None,
            selection=selection,
            distances=choice.distances,
            profile=records.profile(design, exact, source.transforms),
        )


def _scorecard(data: TrainingSet, scored: Indices, rule: Rule) -> Scorecard:
    return Scorecard(rule, data.rows.label[scored], data.rows.weights[scored])


def _compared(search: Search, card: Scorecard) -> dict[str, Loss | None]:
    """The textbook estimates, and the best candidate of each step."""

    def loss(log_likelihoods: Array) -> Loss:
        figures = card.figures(card.outcomes(log_likelihoods.T.astype(float)), "")
        return Loss(figures.error_rate, figures.risk)

    compared: dict[str, Loss | None] = dict.fromkeys(("full", "shared"))
    for recipe, log_f in search.uncalibrated.items():
        compared["shared" if recipe.blend.pooling else "full"] = loss(log_f)
    for contest in search.contests:
        compared[contest.step] = loss(winner([replace(contest, simpler=())]).log_likelihoods)
    return compared
