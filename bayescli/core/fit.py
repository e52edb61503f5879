"""From moments and a tuning sample to a model."""

from collections.abc import Mapping

import numpy as np

from bayescli.core.arrays import Mapper
from bayescli.core.estimate import Estimate
from bayescli.core.model import Model, Training
from bayescli.core.moments import Moments, Rows
from bayescli.core.names import Names, listed
from bayescli.core.rule import Rule
from bayescli.core.significance import box_m, wilks_lambda
from bayescli.core.tuning import Tuner
from bayescli.errors import DataError


def fit(
    moments: Moments,
    sample: Rows,
    rule: Rule,
    estimate: Estimate,
    label: str | None = None,
    weights: str | None = None,
    categories: Mapping[str, Names] | None = None,
    mapper: Mapper = map,
) -> Model:
    check_range(moments)
    tuner = Tuner(moments, sample, rule, estimate.mle)
    if blend := estimate.blend:
        densities = blend.densities(moments)
        choice = tuner.measure(blend)
    else:
        choice = tuner.choose(indicators=bool(categories), mapper=mapper)
        densities = choice.blend.densities(moments)
    training = Training(
        estimate, choice.blend, weights, choice.held_out, choice.compared, wilks_lambda(moments), box_m(moments)
    )
    return Model(moments.classes, moments.features, densities, rule, label, moments.weight, categories or {}, training)


@np.errstate(over="ignore", invalid="ignore")
def check_range(moments: Moments) -> None:
    """Refuse features whose variances a double cannot hold."""
    scatter = moments.total_scatter
    extreme = ~((scatter < 1e290) & ((scatter > 1e-280) | moments.constant))
    if extreme.any():
        names = listed(np.array(moments.features, object)[extreme])
        raise DataError(f"The values in {names} are too large or too small to be squared.", "Change their unit.")
