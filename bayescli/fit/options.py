"""What the user asks of a fit."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Literal, get_args

from bayescli.errors import OptionError
from bayescli.fit.blend import Blend
from bayescli.fit.moments import Form
from bayescli.limits import MAX_FULL_FEATURES, check_size
from bayescli.model.covariance import Diagonal, Factored
from bayescli.model.model import Model
from bayescli.model.training import Count, Kind, Steps
from bayescli.names import Names, listed

WIDE = 500  # features, above which `auto` shares one covariance
SAMPLE_ROWS, SAMPLE_CELLS, LEAST_SAMPLE_ROWS = 20_000, 2_000_000, 1000
SCORED_ROWS = 2000


@dataclass(frozen=True)
class FitOptions:
    covariance: Kind = "auto"
    blend: Blend | None = None  # None under `auto`
    mle: bool = False
    steps: Steps = field(default_factory=Steps)

    @classmethod
    def parse(
        cls,
        covariance: Kind | None = None,
        *,
        pooling: float | None = None,
        shrinkage: float | None = None,
        mle: bool = False,
        incomplete: Literal["use", "skip"] | None = None,
        transform: Literal["auto", "none"] | None = None,
        log: Names = (),
        components: int | str | None = None,
        calibrate: bool | None = None,
        select: int | str | None = None,
        sample: int | None = None,
        groups: str | None = None,
    ) -> FitOptions:
        """An option that is None takes its step under `auto`, and not under a named estimate."""
        covariance = covariance or ("auto" if pooling is None and shrinkage is None else "full")
        _check_choice("covariance", covariance, get_args(Kind))
        _check_choice("incomplete", incomplete, ("use", "skip"))
        _check_choice("transform", transform, ("auto", "none"))
        if sample is not None and sample < 20:
            raise OptionError(f"A sample of {sample} rows is too small.", "Give `sample` at least 20.")
        blend, auto = _named_blend(covariance, pooling, shrinkage, mle), covariance == "auto"
        steps = Steps(
            incomplete or ("use" if auto else "skip"),
            transform or ("auto" if auto else "none"),
            log,
            _count("components", components) or ("auto" if auto else 1),
            bool(calibrate) if calibrate is not None or not auto else "auto",
            _count("select", select),
            sample,
            groups,
        )
        return cls(covariance, blend, mle, steps)

    @classmethod
    def of_model(cls, model: Model) -> FitOptions:
        """Those that trained it or, for a hand-written model, the textbook estimate of its form."""
        if training := model.training:
            named = None if training.covariance == "auto" else blend_of(model)
            return cls(training.covariance, named, training.mle, training.steps or Steps())
        steps = Steps(
            incomplete="use" if model.schema.flagged else "skip",
            transform="auto" if len(model.transforms) > len(model.logged) else "none",
            log=model.logged,
            components=max(len(model.densities.of_class(k)) for k in range(len(model.classes))),
            calibrate=model.calibration is not None,
        )
        return cls("full", blend_of(model), False, steps)

    @property
    def needs_only_moments(self) -> bool:
        """Of complete rows, with no choice to make."""
        steps = replace(self.steps, log=(), sample=None, groups=None, incomplete="skip")
        return self.blend is not None and steps == Steps()

    def sample_size(self, columns: int) -> int:
        if self.needs_only_moments and self.steps.incomplete == "skip":
            return self.steps.sample or SCORED_ROWS
        return self.steps.sample or min(SAMPLE_ROWS, max(LEAST_SAMPLE_ROWS, SAMPLE_CELLS // max(columns, 1)))

    def form(self, classes: int, features: int) -> Form:
        """What to keep of the correlations while reading. Refuses a size past the limits."""
        if self.blend is None or self.steps.select:
            check_size(classes, features)
            if features <= WIDE and classes * features**2 <= 1 << 25:
                return "full"
            return "pooled" if features <= MAX_FULL_FEATURES else "diagonal"
        if self.blend.diagonal:
            check_size(classes, features)
            return "diagonal"
        if self.blend.pooling == 1:
            check_size(classes, features, matrices=1)
            # Only Box's M needs each class's matrix, so keep them while they are small.
            return "full" if classes * features**2 <= 1 << 22 else "pooled"
        check_size(classes, features, matrices=max(classes, 1))
        return "full"


def blend_of(model: Model) -> Blend:
    gaussians = model.densities.components
    factored = isinstance(gaussians[0].covariance, Factored)
    if training := model.training:
        return Blend(training.pooling, training.shrinkage, training.diagonal, training.mle, factored)
    shared = all(f.covariance.same_as(gaussians[0].covariance) for f in gaussians)
    return Blend(float(shared), diagonal=isinstance(gaussians[0].covariance, Diagonal))


def _named_blend(covariance: Kind, pooling: float | None, shrinkage: float | None, mle: bool) -> Blend | None:
    given = [value for value in (pooling, shrinkage) if value is not None]
    if not all(0 <= value <= 1 for value in given):
        raise OptionError("A blend is out of range.", "Give `pooling` and `shrinkage` values from 0 to 1.")
    if covariance == "auto" and given:
        raise OptionError("The default chooses its own blend.", "Drop `covariance`, or `pooling` and `shrinkage`.")
    if covariance == "shared" and pooling is not None:
        raise OptionError("A shared covariance is wholly pooled already.", "Drop `covariance` or `pooling`.")
    if covariance == "auto":
        return None
    return Blend(1.0 if covariance == "shared" else pooling or 0.0, shrinkage or 0.0, covariance == "diagonal", mle)


def _check_choice(option: str, value: str | None, choices: Names) -> None:
    if value is not None and value not in choices:
        raise OptionError(f"There is no choice '{value}'.", f"Give `{option}` one of {listed(choices)}.")


def _count(option: str, value: int | str | None) -> Count | None:
    if value is None or str(value).lower() == "auto":
        return None if value is None else "auto"
    if not str(value).isdecimal() or int(value) < 1:
        raise OptionError(f"'{value}' is not a count.", f"Give `{option}` auto, or a whole number from 1 up.")
    return int(value)
