"""`--cv`: all the rows of the input, each with log likelihoods from a model that has not seen it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayescli.arrays import Array, Mask
from bayescli.errors import DataError
from bayescli.fit.settings import options_of
from bayescli.jobs.data.reader import labelled
from bayescli.jobs.data.training_rows import skipped_in_words, warn_of_repeats, warn_of_unlabelled
from bayescli.jobs.run.context import Context
from bayescli.measure.cross_validation import CrossValidation
from bayescli.model.dataset import Dataset
from bayescli.model.model import Model
from bayescli.options.scoring import FoldCount


@dataclass(frozen=True, eq=False)
class HeldOutRows:
    rows: Dataset  # those that training would use
    used: Mask  # among all rows
    log_likelihoods: Array
    method: str


def held_out(model: Model, blocks: Sequence[Dataset], folds: FoldCount, source: str, context: Context) -> HeldOutRows:
    rows = Dataset.joined(blocks)
    used, unlabelled = labelled(rows)
    warn_of_unlabelled(unlabelled, context.listener)
    options = options_of(model)
    if options.incomplete == "skip" and (skipped := used & rows.missing.any(axis=1)).any():
        by_class = zip(rows.classes, np.bincount(rows.label[skipped]).tolist(), strict=False)
        holes = zip(rows.schema.columns, rows.missing[used].sum(axis=0).tolist(), strict=True)
        words = skipped_in_words(+Counter(dict(by_class)), +Counter(dict(holes)))
        context.listener.warn(f"Cross-validation uses the rows that training would. {words}")
        used &= ~skipped
    if not used.any():
        raise DataError(f"There is no labelled row to learn from in {source}.")
    context.listener.progress("Cross-validating")
    rows = replace(rows.take(used), number=np.arange(np.count_nonzero(used)))
    validation = CrossValidation(model, rows, context.workers.map, context.listener)
    warn_of_repeats(rows, options, context.listener)
    return HeldOutRows(rows, used, *validation.log_likelihoods(folds))
