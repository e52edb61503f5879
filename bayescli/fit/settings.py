"""What the options mean for a fit: its blend, the size of its sample, and the moments that it needs."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, replace

from bayescli.errors import LimitError
from bayescli.fit import tuning
from bayescli.fit.blend import Blend
from bayescli.fit.moments import Form
from bayescli.limits import MAX_FULL_FEATURES, MAX_LEVELS, check_size
from bayescli.model.covariance import Diagonal, Factored
from bayescli.model.model import Model
from bayescli.model.roles import Roles
from bayescli.names import Names
from bayescli.options import FitOptions, Steps


def named_blend(options: FitOptions) -> Blend | None:
    """Return the blend that the options ask for, or None if the search is to choose one."""
    if options.is_auto:
        return None
    pooling = 1.0 if options.covariance == "shared" else options.pooling or 0.0
    return Blend(pooling, options.shrinkage or 0.0, options.covariance == "diagonal", options.mle)


def sample_size(options: FitOptions, columns: int) -> int:
    if options.sample:
        return options.sample
    if options.needs_only_moments and options.incomplete == "skip":
        return tuning.SCORED_ROWS
    return min(tuning.SAMPLE_ROWS, max(tuning.LEAST_SAMPLE_ROWS, tuning.SAMPLE_CELLS // max(columns, 1)))


def columns_to_score(sizes: Mapping[str, int], roles: Roles, options: FitOptions) -> Names:
    """Return the columns whose indicators are not worth keeping while reading, given the numbers of their levels.

    A column that the user named keeps them while they are few enough, since the moments may serve a named estimate.
    """
    scored = list(roles.scored)
    unscored = Counter({column: size for column, size in sizes.items() if column not in scored})
    indicators = unscored.total() - len(unscored)
    for column, size in unscored.most_common():
        is_large_text = column in roles.text and size > tuning.MOST_INDICATED_LEVELS
        crowds = indicators > tuning.MOST_INDICATORS and size - 1 > tuning.FEW_SCORES
        if options.is_auto and (is_large_text or crowds):
            scored.append(column)
            indicators -= size - 1
        elif size > MAX_LEVELS:
            fact = f"The column '{column}' has at least {size:,} levels; the limit is {MAX_LEVELS:,}."
            raise LimitError(fact, "Leave it out of `categorical`, or use `covariance=auto`.")
    return tuple(scored)


def moments_form(options: FitOptions, classes: int, features: int) -> Form:
    """Return what to keep of the correlations while reading, and refuse a size past the limits."""
    blend = named_blend(options)
    if blend is None or options.select:
        check_size(classes, features)
        if features <= tuning.WIDE_FEATURES and classes * features**2 <= tuning.CLASS_MATRIX_CELLS:
            return "full"
        return "pooled" if features <= MAX_FULL_FEATURES else "diagonal"
    if blend.diagonal:
        check_size(classes, features)
        return "diagonal"
    if blend.pooling == 1:
        check_size(classes, features, matrices=1)
        return "full" if classes * features**2 <= tuning.BOX_TEST_CELLS else "pooled"
    check_size(classes, features, matrices=max(classes, 1))
    return "full"


def blend_of(model: Model) -> Blend:
    """Return the blend that a model was fitted with or, for a hand-written one, the textbook estimate of its form."""
    gaussians = model.densities.components
    covariance = gaussians[0].covariance
    if training := model.training:
        factored = isinstance(covariance, Factored)
        return Blend(
            training.pooling, training.shrinkage, training.diagonal, training.mle, factored, bool(training.rounding)
        )
    return Blend(float(gaussians.shared), diagonal=isinstance(covariance, Diagonal))


def options_of(model: Model) -> FitOptions:
    """Return the options that fit a model again."""
    training = model.training
    steps = _steps_that_show(model) if training is None else training.steps or Steps()
    blend = blend_of(model)
    options = FitOptions(**asdict(steps), mle=blend.mle)
    if training and training.covariance == "auto":
        return options
    return replace(
        options, covariance="diagonal" if blend.diagonal else "full", pooling=blend.pooling, shrinkage=blend.shrinkage
    )


def _steps_that_show(model: Model) -> Steps:
    return Steps(
        incomplete="use" if model.schema.flagged else "skip",
        transform="auto" if len(model.transforms) > len(model.logged) else "none",
        log=model.logged,
        components=int(model.densities.sizes.max()),
        calibrate=model.calibration is not None,
    )
