"""Labels that are absent, and labels and levels that look like typing errors."""

import re
from itertools import islice

import numpy as np

from bayescli.arrays import Mask
from bayescli.checks.stray_rows import DELETE, SUMMARY
from bayescli.errors import DataError, Listener
from bayescli.fit.summary import Summary
from bayescli.model.dataset import Dataset
from bayescli.names import alike_spellings, counted, listed, without_point_zero

FILL_DOWN = "If a label stands only on the first row of its group, fill it down."
TYPO_RARITY = 5  # a spelling that is this many times rarer than a like one is taken for an error
NAMED_SLIPS = 5  # for one column, which may have thousands of levels

_DOUBT = re.compile(r"^(?:[\s?*~#(\[]|cf\.? |(?i:probably|possibly) )+|[\s?*!()\[\]]+$")


def labelled(rows: Dataset) -> tuple[Mask, int]:
    """Return which rows have a label and a weight, and how many lack one. A row of weight 0 is neither."""
    if rows.weight is None:
        usable = rows.label >= 0
        return usable, len(rows) - int(np.count_nonzero(usable))
    usable = (rows.label >= 0) & (rows.weight > 0)
    return usable, int(np.count_nonzero(~usable & (rows.weight != 0)))


def warn_of_unlabelled(rows: int, listener: Listener) -> None:
    if rows:
        listener.warn(f"Skipped {counted(rows, 'row')} with no label or no weight.", FILL_DOWN if rows > 1 else "")


def check_classes(summary: Summary, source: str) -> None:
    """Refuse an input that has mostly unlabelled rows, or fewer than two classes."""
    census = summary.census
    label = summary.roles.label
    if census.unlabelled > census.rows.total():
        rows = counted(census.unlabelled + census.rows.total(), "row")
        lacking = " or ".join(listed([name]) for name in (label, summary.roles.weights) if name)
        fact = f"{census.unlabelled:,} of the {rows} in {source} lack {lacking}."
        raise DataError(fact, f"Check `label`. {FILL_DOWN}")
    if not census.rows:
        raise DataError(f"There are no rows to learn from in {source}.")
    if len(summary.classes) == 1:
        fact = f"Every labelled row in {source} has the label '{summary.classes[0]}' in the column '{label}'."
        remedy = "Check `label`."
        if census.unlabelled:
            remedy += " If NA or ? is a class, use `exact_labels`."
        raise DataError(f"{fact} Training needs more than one class.", remedy)


def check_label_typos(summary: Summary, listener: Listener) -> None:
    rows = {name: summary.census.rows[name] for name in summary.classes}
    first_seen = summary.first_seen
    for rare, common in alike_spellings(rows):
        if TYPO_RARITY * rows[rare] < rows[common] or without_point_zero(rare) == without_point_zero(common):
            fact = f"'{rare}' ({counted(rows[rare], 'row')}) looks like a slip for '{common}' ({rows[common]:,})."
            raise DataError(fact, "Correct it, or keep it as a class with `exact_labels`.", place=first_seen[rare])
        listener.warn(f"'{rare}' and '{common}' were kept as two classes ({first_seen[rare]}).")
    for name in rows:
        plain = _DOUBT.sub("", name)
        if plain != name and plain in rows:
            fact = f"'{name}' ({counted(rows[name], 'row')}) may be a doubtful '{plain}', but was kept as a class."
            listener.warn(f"{first_seen[name]}: {fact}", "Correct it, or list it in `na_values` to skip those rows.")
    lone = [name for name, count in rows.items() if count == 1]
    for name in lone:
        if SUMMARY.fullmatch(name) or name == summary.roles.label:
            fact = f"The only row labelled '{name}' looks like a header or a summary of other rows."
            raise DataError(fact, DELETE, place=first_seen[name])
    if lone and summary.roles.weights is None:
        listener.warn(f"Only one row is labelled {listed(lone)} ({first_seen[lone[0]]}). Check the spelling.")


def check_level_typos(summary: Summary, listener: Listener) -> None:
    """A typing error in a column that the user named stops the run. In another, it only draws a warning."""
    for column, levels in summary.schema.categories.items():
        rows = {level: summary.census.levels[column, level] for level in levels}
        for rare, common in islice(alike_spellings(rows), NAMED_SLIPS):
            fact = f"In the column '{column}', '{rare}' looks like a slip for '{common}'."
            if column in summary.roles.categorical and TYPO_RARITY * rows[rare] < rows[common]:
                raise DataError(fact, "Correct it, or keep it as a level with `exact_labels`.")
            listener.warn(f"{fact} They were kept apart.")
