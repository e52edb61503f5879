"""The search for a recipe: selection, a blend, transforms and components, each taken only if it pays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np

from bayescli.arrays import Array, off_diagonal
from bayescli.errors import SingularError
from bayescli.fit.blend import Blend
from bayescli.fit.moments import Form
from bayescli.fit.recipe import Recipe
from bayescli.fit.search.choice import Contest, Trial, winner
from bayescli.fit.search.validation import Transformed, Validation
from bayescli.fit.settings import WIDE, named_blend
from bayescli.fit.steps.calibration import Calibrator, Truth, calibrate
from bayescli.fit.steps.clusters import ROWS_A_COMPONENT
from bayescli.fit.steps.transforms import choose_transforms
from bayescli.model.rule import Rule
from bayescli.options import FitOptions

POOLINGS = (1.0, 0.9, 0.75, 0.5, 0.1, 0.0)
SHRINKAGES = (1.0, 0.7, 0.4, 0.2, 0.1, 0.03, 0.01, 0.001, 1e-6)
COMPONENT_POOLINGS = (1.0, 0.9, 0.5, 0.1)
COMPONENT_SHRINKAGES = (0.7, 0.3, 0.1, 0.03, 0.001)
COMPONENTS = (3, 8, 24, 64, 160)
LEAVES = 64
MOST_PROBE_WORK = 8e6  # components times features cubed, beyond which a probe shares one covariance
PROMISING = 1.02  # of the score with one component; a worse probe is not refined
CLEAR_WIN = 0.6  # of the score with one component; clusters that do this well are not beaten by a tree
SELECTED = (1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 24, 32, 48, 64)
MOST_NUMBERS = 1_500_000  # in the covariances of a mixture
LEAST_ROWS = 20
LEAST_SCORE = 2  # what one wrong row costs; a lower Brier score leaves components nothing to win


class Search:
    def __init__(self, plain: Transformed, validation: Validation, rule: Rule, progress: Callable[[str], None]) -> None:
        self.options: FitOptions = plain.options
        self.sources, self.validation, self.progress = {False: plain}, validation, progress
        self.contests: list[Contest] = []
        self._tried: dict[Recipe, dict[int, list[Trial]]] = {}  # by the position of the pooling
        self.uncalibrated: dict[Recipe, Array] = {}  # the log likelihoods of the textbook estimates
        rows = plain.data.rows
        self.sizes = np.bincount(rows.label, minlength=len(rows.classes))
        label, weights = rows.label[validation.scored], rows.weights[validation.scored]
        self.at_file_shares = Truth.of(label, weights, plain.data.counts / plain.data.counts.sum())
        self.at_stakes = Truth.of(label, weights, _priors_by_stakes(rule))

    def run(self) -> Trial:
        steps, has_enough = self.options.steps, self.sizes.sum() >= LEAST_ROWS
        recipe = Recipe(named_blend(self.options) or Blend(1.0, 0.001, mle=self.options.mle))
        if steps.select:
            recipe = self._selection(recipe) if steps.select == "auto" else replace(recipe, selected=steps.select)
        recipe = replace(recipe, components=1 if steps.components == "auto" else steps.components)
        self._blends(recipe)
        if steps.transform == "auto" and has_enough:
            self._transforms()
        if steps.components == "auto" and has_enough:
            self._components()
        return winner(self.contests)

    def log_likelihoods(self, recipe: Recipe) -> Array:
        """(rows, classes) of the held-out rows, just as the finished model would score them."""
        by_fold = self.validation.each_fold(self.sources[recipe.transformed], lambda fold: fold.log_likelihoods(recipe))
        return np.concatenate(by_fold)

    def _selection(self, recipe: Recipe) -> Recipe:
        self.progress("Choosing how many features to select")
        most = min(len(self.sources[False].design.features), max(1, int(self.sizes.sum()) // 3))
        contests: list[Contest] = []
        with suppress(SingularError):  # so is every larger selection
            for count in sorted({min(count, most) for count in SELECTED}):
                contests.append(Contest("selection", self._as_it_is(replace(recipe, selected=count)), z=1))
                if count >= 3 * (winner(contests).recipe.selected or 1) + 3:
                    break
        self.contests = contests
        return winner(contests).recipe if contests else replace(recipe, selected=1)

    def _blends(self, recipe: Recipe) -> None:
        self.progress("Trying covariances")
        if named_blend(self.options):
            if recipe.components > 1 or not self.contests:
                self.contests = [Contest("blend", self._as_it_is(recipe), z=0)]
            return
        trials = self._walk(recipe, 1.0, textbook=recipe.components == 1)
        textbook = [trial for trial in reversed(trials) if trial.recipe.blend.is_textbook]
        believable = [trial for trial in textbook if not self._needs_calibration(trial)]
        self.contests = [Contest("blend", [t for t in trials if t not in textbook], z=0, simpler=believable)]

    def _transforms(self) -> None:
        self.progress("Trying transforms")
        plain = self.sources[False]
        if transforms := choose_transforms(plain.design, fixed=tuple(plain.transforms)):
            self.sources[True] = Transformed(plain.data, self.options, {**plain.transforms, **transforms})
            leader = self._leader().recipe
            if trials := self._walk(replace(leader, transformed=True), leader.blend.pooling):
                self.contests.append(Contest("transforms", trials, z=1, least_gain=0.02))

    def _components(self) -> None:
        """A few ways to divide the classes are probed under one pooling. Only the best of them is refined."""
        leader, most = self._leader(), self.sizes.max() // ROWS_A_COMPONENT
        if _score(leader) < LEAST_SCORE or self._is_wide(leader.recipe) or most < 2:
            return
        counts = [count for fewer, count in pairwise((1, *COMPONENTS)) if fewer < most]
        probes: dict[Recipe, list[Trial]] = {}

        def score(count: int, by_tree: bool = False) -> float:
            if (recipe := replace(leader.recipe, components=count, by_tree=by_tree)) not in probes:
                self.progress(f"Trying up to {count} components a class")
                probes[recipe] = self._walk(recipe, self._probed_pooling(recipe), stays=True)
            return min(map(_score, probes[recipe]), default=np.inf)

        first, third = 0, min(2, len(counts) - 1)  # many may pay where a few do not
        i = first if score(counts[first]) <= score(counts[third]) else third
        if score(counts[i]) < PROMISING * _score(leader):
            _descend(lambda i: score(counts[i]), i, len(counts), least_gain=0.02)
        if min(score(recipe.components) for recipe in list(probes)) > CLEAR_WIN * _score(leader):
            score(LEAVES, by_tree=True)
        best = min(probes, key=lambda recipe: score(recipe.components, recipe.by_tree))
        if score(best.components, best.by_tree) < PROMISING * _score(leader):
            probes[best] = self._walk(best, self._probed_pooling(best))
        if trials := [trial for found in probes.values() for trial in found]:
            self.contests.append(Contest("components", trials, z=1.5, least_gain=0.02))

    def _leader(self) -> Trial:
        """The best so far, before any simpler stand-in takes its place."""
        return winner([replace(contest, simpler=()) for contest in self.contests])

    def _walk(self, recipe: Recipe, start: float, textbook: bool = False, stays: bool = False) -> list[Trial]:
        """From one pooling to its neighbours, for as long as they are better."""
        if named_blend(self.options):
            with suppress(SingularError):
                return self._as_it_is(recipe)
            return []
        poolings, tried = self._poolings(recipe), self._tried.setdefault(recipe, {})
        shrinkages = SHRINKAGES if recipe.components == 1 else COMPONENT_SHRINKAGES
        has_rows_for_full = self.sizes.min() > self._features(recipe) + 1
        textbook_poolings = ((1, 0) if has_rows_for_full else (1,)) if textbook and not self._is_wide(recipe) else ()

        def score_at(i: int) -> float:
            if i not in tried:
                exact = (0.0,) if poolings[i] in textbook_poolings else ()
                tried[i] = self._grid(recipe, poolings[i], (*shrinkages, *exact), shared_only=len(poolings) == 1)
            return _score(_best(tried[i]))

        score_at(first := int(abs(np.array(poolings) - start).argmin()))
        if not stays:
            _descend(score_at, first, len(poolings))
        if 0 in textbook_poolings:
            score_at(len(poolings) - 1)
        return [trial for i in sorted(tried) for trial in tried[i]]

    def _features(self, recipe: Recipe) -> int:
        return recipe.selected or len(self.sources[False].design.features)

    def _is_wide(self, recipe: Recipe) -> bool:
        return self._features(recipe) > WIDE

    def _gaussians(self, recipe: Recipe) -> int:
        return int(np.clip(self.sizes // ROWS_A_COMPONENT, 1, recipe.components).sum())

    def _probed_pooling(self, recipe: Recipe) -> float:
        return 1.0 if self._gaussians(recipe) * self._features(recipe) ** 3 > MOST_PROBE_WORK else 0.5

    def _poolings(self, recipe: Recipe) -> Sequence[float]:
        """Classes with far fewer rows than features gain nothing from covariances of their own."""
        d, data = self._features(recipe), self.sources[False].data
        too_many = self._gaussians(recipe) * d**2 > (1 << 25 if recipe.components == 1 else MOST_NUMBERS)
        if self._is_wide(recipe) or too_many or data.sizes.mean() < d / 3:
            return (1.0,)
        return POOLINGS if recipe.components == 1 else COMPONENT_POOLINGS

    def _grid(self, recipe: Recipe, pooling: float, shrinkages: Sequence[float], shared_only: bool) -> list[Trial]:
        recipe = replace(recipe, blend=Blend(pooling, mle=self.options.mle, factored=self._is_wide(recipe)))
        form: Form = recipe.blend.form if shared_only else "full"
        by_fold = self.validation.each_fold(
            self.sources[recipe.transformed], lambda f: f.grid(recipe, shrinkages, form)
        )
        log_f = np.concatenate(by_fold, axis=2)
        regular = np.flatnonzero(~np.isnan(log_f).any(axis=(1, 2))).tolist()
        recipes = [replace(recipe, blend=replace(recipe.blend, shrinkage=shrinkages[g])) for g in regular]
        self.uncalibrated |= {r: log_f[g] for r, g in zip(recipes, regular, strict=True) if r.blend.is_textbook}
        return self._trials(recipes, log_f[regular])

    def _as_it_is(self, recipe: Recipe) -> list[Trial]:
        return self._trials([recipe], np.maximum(self.log_likelihoods(recipe).T[None], -1e30))

    def _trials(self, recipes: Sequence[Recipe], log_f: Array) -> list[Trial]:
        calibrator = Calibrator(log_f, self.at_stakes)
        if self.options.calibrate:
            calibrator.improve(steps=5, offsets=True)
        else:
            calibrator.sharpness = np.ones_like(calibrator.sharpness)
        misses = calibrator.posteriors() - calibrator.is_own
        brier = np.einsum("ckn,ckn->cn", misses, misses) * calibrator.weights
        calibrated = calibrator.scores * calibrator.sharpness[:, None, None] + calibrator.offsets[:, :, None]
        return [Trial(*parts) for parts in zip(recipes, brier, calibrated, strict=True)]

    def _needs_calibration(self, trial: Trial) -> bool:
        if self.options.calibrate != "auto":
            return False
        return calibrate(self.uncalibrated[trial.recipe].T, self.at_file_shares, None, imagined=False)[1]


def _descend(score_at: Callable[[int], float], start: int, size: int, least_gain: float = 0.0) -> None:
    """Step through the positions, upwards or else downwards, for as long as the score falls."""
    at = start
    for step in (1, -1):
        while 0 <= at + step < size and score_at(at + step) < (1 - least_gain) * score_at(at):
            at += step
        if at != start:
            return


def _score(trial: Trial) -> float:
    return float(trial.brier.sum())


def _best(trials: Sequence[Trial]) -> Trial:
    return min(trials, key=_score)


def _priors_by_stakes(rule: Rule) -> Array:
    """Each prior times what mistaking its class costs, so that a rare but costly class counts in the choice."""
    if rule.costs is None:
        return rule.priors
    regrets = rule.costs - rule.costs.min(axis=1, keepdims=True)
    stakes = rule.priors * regrets.sum(axis=1, where=off_diagonal(len(regrets)))
    return np.asarray(stakes / stakes.sum()) if np.count_nonzero(stakes) > 1 else rule.priors
