"""The search for a recipe: selection, a blend, transforms and components, each taken only if it pays."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from bayescli.arrays import Array, off_diagonal, sums_by
from bayescli.errors import SingularError
from bayescli.fit import tuning
from bayescli.fit.blend import Blend
from bayescli.fit.held_out import Fold, Folds, held_out
from bayescli.fit.moments import Form
from bayescli.fit.recipe import Recipe, Selection, components, filled_without_labels, fit, selected_features
from bayescli.fit.search.choice import Contest, Trial, winner
from bayescli.fit.search.grid import IMPOSSIBLE_IN_SINGLES, grid_log_likelihoods
from bayescli.fit.settings import named_blend
from bayescli.fit.steps.calibration import Calibrator, WeightedLabels, calibrate
from bayescli.fit.steps.transforms import choose_transforms
from bayescli.fit.training_set import ChosenTransforms, TrainingSet
from bayescli.model.rule import Rule


class Search:
    """Each step adds a contest between its candidates and the best so far.

    If many columns fail the screen, the steps are taken again without them, as the gain may show only at the last.
    """

    def __init__(self, data: TrainingSet, folds: Folds, rule: Rule, progress: Callable[[str], None]) -> None:
        self.ladders: list[list[Contest]] = []
        self._contests: list[Contest] = []  # of the ladder that is being climbed
        self.textbook_log_likelihoods: dict[Recipe, Array] = {}  # uncalibrated, as (classes, rows)
        self._data = data
        self._options = data.options
        self._folds = folds
        self._progress = progress
        self._sizes = np.bincount(data.rows.label, minlength=len(data.rows.classes))
        self._tried: dict[Recipe, dict[int, list[Trial]]] = {}  # by the position of the pooling
        weighted_to = partial(WeightedLabels.of, data.rows.label[folds.scored], data.rows.weights[folds.scored])
        self.at_file_shares = weighted_to(data.counts / data.counts.sum())
        self._at_stakes = weighted_to(_priors_by_stakes(rule))

    def run(self) -> Trial:
        self._climb(None)
        if self._is_worth_screening():
            self._climb("screen")
        return winner(*self.ladders)

    def _is_worth_screening(self) -> bool:
        if not self._options.screens or self._sizes.sum() < tuning.ROWS_FOR_A_SEARCH:
            return False
        features = len(self._data.rows.schema.features)
        failing = features - len(selected_features(self._data, "screen"))
        return failing >= max(tuning.FEWEST_WORTH_SCREENING, tuning.SHARE_WORTH_SCREENING * features)

    def _climb(self, selected: Selection) -> None:
        options = self._options
        self._contests = []
        blend = named_blend(options) or Blend(1.0, tuning.SELECTION_SHRINKAGE, mle=options.mle)
        recipe = Recipe(blend, selected=selected)
        if options.select == "auto":
            recipe = self._try_selections(recipe)
        elif options.select:
            recipe = replace(recipe, selected=options.select)
        self._try_blends(replace(recipe, components=1 if options.components == "auto" else options.components))
        if self._sizes.sum() >= tuning.ROWS_FOR_A_SEARCH:
            if options.transform == "auto":
                self._try_transforms()
            if options.components == "auto":
                self._try_components()
        self.ladders.append(self._contests)

    def _try_selections(self, recipe: Recipe) -> Recipe:
        self._progress("Choosing how many features to select")
        most = min(self._features(recipe), max(1, int(self._sizes.sum()) // tuning.ROWS_PER_SELECTED_FEATURE))
        best = replace(recipe, selected=1)
        with suppress(SingularError):  # so is every larger selection
            for count in sorted({min(count, most) for count in tuning.SELECTION_SIZES}):
                trials = self._exact_trial(replace(recipe, selected=count))
                self._contests.append(Contest("selection", trials, tuning.SELECTION_Z))
                best = winner(self._contests).recipe
                if count >= tuning.SELECTION_PATIENCE * (self._features(best) + 1):
                    break
        return best

    def _try_blends(self, recipe: Recipe) -> None:
        """This contest replaces those of the selection, as it starts from their winner."""
        self._progress("Trying covariances")
        if self._options.is_auto:
            trials = self._walk(recipe, start=1.0, tries_textbook=recipe.components == 1)
            blends = [trial for trial in trials if not trial.recipe.blend.is_textbook]
            textbook = [trial for trial in reversed(trials) if trial.recipe.blend.is_textbook]
            believable = [trial for trial in textbook if not self._needs_calibration(trial)]
            self._contests = [Contest("blend", blends, z=0, simpler=believable)]
        elif recipe.components > 1 or not self._contests:
            self._contests = [Contest("blend", self._exact_trial(recipe), z=0)]

    def _try_transforms(self) -> None:
        self._progress("Trying transforms")
        if self._transforms:
            leader = self._leader().recipe
            trials = self._walk(replace(leader, transforms=self._transforms), leader.blend.pooling)
            self._challenge("transforms", trials, tuning.TRANSFORM_Z)

    @cached_property
    def _transforms(self) -> ChosenTransforms:
        return frozenset(choose_transforms(self._data.design, fixed=self._data.transforms).items())

    def _try_components(self) -> None:
        """Probe a few ways to divide the classes under one pooling, and refine only the best of them."""
        leader = self._leader()
        most = self._sizes.max() // tuning.ROWS_PER_COMPONENT
        if leader.score < tuning.BRIER_WORTH_COMPONENTS or self._is_wide(leader.recipe) or most < 2:
            return
        if self._sizes.sum() < tuning.ROWS_PER_MIXTURE_FEATURE * self._features(leader.recipe):
            return
        probes: dict[Recipe, list[Trial]] = {}

        def probe(count: int, by_tree: bool = False) -> float:
            recipe = replace(leader.recipe, components=count, by_tree=by_tree)
            if recipe not in probes:
                self._progress(f"Trying up to {count} components a class")
                probes[recipe] = self._walk(recipe, self._probe_pooling(recipe), stays=True)
            return _best_score(probes[recipe])

        promising = tuning.PROMISING_PROBE * leader.score
        counts = [count for fewer, count in pairwise((1, *tuning.COMPONENT_COUNTS)) if fewer < most]
        _probe_counts(probe, counts, promising)
        if min(map(_best_score, probes.values())) > tuning.DECISIVE_PROBE * leader.score:
            probe(tuning.TREE_LEAVES, by_tree=True)
        best = min(probes, key=lambda recipe: _best_score(probes[recipe]))
        if _best_score(probes[best]) < promising:
            probes[best] = self._walk(best, self._probe_pooling(best))
        self._challenge("components", [trial for trials in probes.values() for trial in trials], tuning.COMPONENT_Z)

    def _challenge(self, step: str, trials: Sequence[Trial], z: float) -> None:
        if trials:
            self._contests.append(Contest(step, trials, z, tuning.LEAST_GAIN))

    def _leader(self) -> Trial:
        """Return the best trial so far, before any simpler stand-in takes its place."""
        return winner([replace(contest, simpler=()) for contest in self._contests])

    def _walk(self, recipe: Recipe, start: float, tries_textbook: bool = False, stays: bool = False) -> list[Trial]:
        """Try one pooling with every shrinkage, and then its neighbours for as long as they are better."""
        if not self._options.is_auto:
            with suppress(SingularError):
                return self._exact_trial(recipe)
            return []
        poolings = self._poolings(recipe)
        unshrunk = self._textbook_poolings(recipe) if tries_textbook else ()
        tried = self._tried.setdefault(recipe, {})

        def score_at(i: int) -> float:
            if i not in tried:
                shrinkages = tuning.SHRINKAGES if recipe.components == 1 else tuning.COMPONENT_SHRINKAGES
                textbook = Blend(poolings[i], mle=self._options.mle)
                blend = replace(textbook, factored=self._is_wide(recipe), rounded=True)
                form = blend.form if len(poolings) == 1 else "full"  # which then serves the other poolings too
                found = self._grid(replace(recipe, blend=blend), shrinkages, form)
                if poolings[i] in unshrunk:
                    unblended = self._grid(replace(recipe, blend=textbook), [0.0], form)
                    self.textbook_log_likelihoods |= unblended
                    found |= unblended
                tried[i] = self._trials(found)
            return _best_score(tried[i])

        first = int(abs(np.array(poolings) - start).argmin())
        score_at(first)
        if not stays:
            _descend(score_at, first, len(poolings))
        if 0 in unshrunk:
            score_at(len(poolings) - 1)
        return [trial for i in sorted(tried) for trial in tried[i]]

    def _features(self, recipe: Recipe) -> int:
        if isinstance(recipe.selected, int):
            return recipe.selected
        return len(selected_features(self._data, recipe.selected))

    def _is_wide(self, recipe: Recipe) -> bool:
        return self._features(recipe) > tuning.WIDE_FEATURES

    def _gaussians(self, recipe: Recipe) -> int:
        return int(np.clip(self._sizes // tuning.ROWS_PER_COMPONENT, 1, recipe.components).sum())

    def _probe_pooling(self, recipe: Recipe) -> float:
        is_too_slow = self._gaussians(recipe) * self._features(recipe) ** 3 > tuning.PROBE_WORK
        return 1.0 if is_too_slow else tuning.PROBE_POOLING

    def _poolings(self, recipe: Recipe) -> Sequence[float]:
        """Return the poolings worth trying. Separate covariances may be too large, or have too few rows."""
        d = self._features(recipe)
        most_cells = tuning.CLASS_MATRIX_CELLS if recipe.components == 1 else tuning.MIXTURE_CELLS
        is_too_large = self._is_wide(recipe) or self._gaussians(recipe) * d**2 > most_cells
        if is_too_large or self._data.sizes.mean() < d / tuning.FEATURES_PER_ROW:
            return (1.0,)
        return tuning.POOLINGS if recipe.components == 1 else tuning.COMPONENT_POOLINGS

    def _textbook_poolings(self, recipe: Recipe) -> Sequence[float]:
        """Return the poolings of `shared` and `full`, as far as those can be trusted."""
        if self._is_wide(recipe):
            return ()
        if self._sizes.min() < tuning.ROWS_PER_FULL_FEATURE * (self._features(recipe) + 1):
            return (1,)
        # Under `full`, a feature that hardly varies in one class would decide a row by itself.
        moments = components(self._data, recipe, "diagonal").moments
        variances = moments.class_diagonals / moments.weight[:, None]
        return (1,) if (variances < Blend(rounded=True).rounding(moments)).any() else (1, 0)

    def _exact_trial(self, recipe: Recipe) -> list[Trial]:
        log_f = held_out(partial(fit, recipe), self._folds)
        return self._trials({recipe: np.maximum(log_f.T, IMPOSSIBLE_IN_SINGLES)})

    def _grid(self, recipe: Recipe, shrinkages: Sequence[float], form: Form) -> dict[Recipe, Array]:
        """Return rough (classes, rows) log likelihoods for each shrinkage that leaves the covariances regular."""
        blend = recipe.blend
        filled = filled_without_labels(self._data.under(recipe.transforms))

        def grid_of(fold: Fold) -> Array:
            training = fold.training.under(recipe.transforms)
            x = filled[fold.scored]
            training.rescore(x, fold.scored)
            if recipe.selected:
                x = x[:, selected_features(training, recipe.selected)]
            log_f = np.full((len(shrinkages), len(self._sizes), len(x)), IMPOSSIBLE_IN_SINGLES, np.float32)
            log_f[:, training.present] = grid_log_likelihoods(components(training, recipe, form), blend, shrinkages, x)
            return log_f

        log_f = np.concatenate(list(self._folds.map(grid_of)), axis=2)
        regular = np.flatnonzero(~np.isnan(log_f).any(axis=(1, 2)))
        return {replace(recipe, blend=replace(blend, shrinkage=shrinkages[g])): log_f[g] for g in regular.tolist()}

    def _trials(self, log_likelihoods: Mapping[Recipe, Array]) -> list[Trial]:
        calibrator = Calibrator(np.array(list(log_likelihoods.values())), self._at_stakes)
        if self._options.calibrate:
            calibrator.fit(tuning.SEARCH_CALIBRATION_STEPS)
        brier = [sums_by(self._folds.units, by_row).astype(np.float32) for by_row in calibrator.brier_scores()]
        return list(map(Trial, log_likelihoods, brier, calibrator.log_likelihoods(), strict=True))

    def _needs_calibration(self, trial: Trial) -> bool:
        if self._options.calibrate != "auto":
            return False
        log_f = self.textbook_log_likelihoods[trial.recipe].T
        _, pays = calibrate(log_f, self.at_file_shares, None, imagines_a_mistake=False)
        return pays


def _probe_counts(probe: Callable[[int], float], counts: Sequence[int], promising: float) -> None:
    """Try 3 and 24 components, since many may pay where a few do not, and climb from the better."""
    few = 0
    many = min(2, len(counts) - 1)
    start = min(few, many, key=lambda i: probe(counts[i]))
    if probe(counts[start]) < promising:
        _descend(lambda i: probe(counts[i]), start, len(counts), tuning.LEAST_GAIN)


def _descend(score_at: Callable[[int], float], start: int, size: int, least_gain: float = 0.0) -> None:
    """Step through the positions, upwards or else downwards, for as long as the score falls."""
    at = start
    for step in (1, -1):
        while 0 <= at + step < size and score_at(at + step) < (1 - least_gain) * score_at(at):
            at += step
        if at != start:
            return


def _best_score(trials: Sequence[Trial]) -> float:
    return min((trial.score for trial in trials), default=np.inf)


def _priors_by_stakes(rule: Rule) -> Array:
    """Return each prior times what mistaking its class costs, so that a rare but costly class counts in the choice."""
    if rule.costs is None:
        return rule.priors
    regrets = rule.costs - rule.costs.min(axis=1, keepdims=True)
    stakes = rule.priors * regrets.sum(axis=1, where=off_diagonal(len(regrets)))
    return np.asarray(stakes / stakes.sum()) if np.count_nonzero(stakes) > 1 else rule.priors
