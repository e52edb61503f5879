"""`classify`: the model under the given priors and costs, ready to score tables."""

import os
from collections.abc import Sequence
from dataclasses import replace

from bayescli.arrays import Array
from bayescli.errors import Notice, OptionError
from bayescli.fit.sample import ThinnedRows
from bayescli.measure.class_mix import ClassMix
from bayescli.model.model import Model
from bayescli.model.preferences import RuleOptions
from bayescli.model.rule import Rule
from bayescli.names import counted
from bayescli.options import ClassifyOptions
from bayescli.paths import STANDARD_STREAM
from bayescli.rows.blocks import map_blocks
from bayescli.rows.context import Context
from bayescli.rows.model_roles import reader_for, tables_for
from bayescli.rows.scoring import Scorer
from bayescli.rows.sources import Source, warn_of_repeated_inputs

PRIOR_ROWS = 500_000  # more rows would hardly improve the estimate of the priors
PRIOR_CELLS = 8_000_000  # so that their sample stays within 64 MB


def classify(
    model: Model, sources: Sequence[Source], options: ClassifyOptions, rule: RuleOptions, context: Context
) -> Scorer:
    warn_of_repeated_inputs(sources, context.listener)
    if rule.priors != "estimate":
        return Scorer(model.with_rule(rule), options)
    costs = model.with_rule(replace(rule, priors=None)).rule.costs
    return Scorer(replace(model, rule=Rule(_estimated_priors(model, sources, context), costs)), options)


def _estimated_priors(model: Model, sources: Sequence[Source], context: Context) -> Array:
    """This takes a pass of its own over the input."""
    if any(map(_is_pipe, sources)):
        raise OptionError("Estimating the priors reads the input twice, which a pipe does not allow.", "Name a file.")
    silenced = context.silenced()
    sample = ThinnedRows(min(PRIOR_ROWS, PRIOR_CELLS // (len(model.features) + len(model.classes))))
    readers = (reader_for(model, table, "count") for table in tables_for(model, sources, silenced))
    for piece, _ in map_blocks(lambda _: None, readers, silenced):
        sample.add(piece.rows.take(piece.rows.weights > 0))
    rows = sample.rows
    if not len(rows):
        return model.rule.priors
    mix = ClassMix.of(model, rows)
    by_class = zip(model.classes, mix.shares, mix.standard_errors, strict=True)
    shares = ", ".join(f"'{name}' {share:.4f} ± {error:.4f}" for name, share, error in by_class)
    basis = counted(len(rows), "row" if rows.weight is None else "weighted row")
    fact = f"The priors, as estimated from {basis}, with their standard errors: {shares}."
    context.listener.notify(Notice(fact))
    return mix.shares


def _is_pipe(source: Source) -> bool:
    if not isinstance(source, str):
        return False
    return source == STANDARD_STREAM or (os.path.exists(source) and not os.path.isfile(source))
