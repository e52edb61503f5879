"""From moments and a tuning sample to a model."""

from collections.abc import Mapping

from bayescli.arrays import Mapper
from bayescli.fit.blend import Estimate
from bayescli.fit.moments import Moments, Rows
from bayescli.fit.search import Tuner
from bayescli.model.model import Model, Training
from bayescli.model.rule import Rule
from bayescli.names import Names
from bayescli.theory.significance import box_m, wilks_lambda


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
    moments.check_range()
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
