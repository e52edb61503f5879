"""Labels and levels that look like slips of the hand. `exact_labels` takes them as they are."""

from __future__ import annotations

from bayescli.errors import DataError, Listener
from bayescli.fit.summary import Summary
from bayescli.jobs.data.stray_rows import DELETE, SUMMARY
from bayescli.names import alike_spellings, counted, listed, without_point_zero


def check_labels(summary: Summary, listener: Listener) -> None:
    rows, first_seen = {name: summary.census.rows[name] for name in summary.classes}, summary.first_seen
    for rare, common in alike_spellings(rows):
        fact = f"'{rare}' ({counted(rows[rare], 'row')}) looks like a slip for '{common}' ({rows[common]:,})."
        if 5 * rows[rare] < rows[common] or without_point_zero(rare) == without_point_zero(common):
            raise DataError(fact, "Correct it, or keep it as a class with `exact_labels`.", place=first_seen[rare])
        listener.warn(f"'{rare}' and '{common}' were kept as two classes ({first_seen[rare]}).")
    lone = [name for name, count in rows.items() if count == 1]
    for name in lone:
        if SUMMARY.fullmatch(name) or name == summary.roles.label:
            fact = f"The only row labelled '{name}' looks like a header or a summary of other rows."
            raise DataError(fact, DELETE, place=first_seen[name])
    if lone and summary.roles.weights is None:
        listener.warn(f"Only one row is labelled {listed(lone)} ({first_seen[lone[0]]}). Check the spelling.")


def check_levels(summary: Summary, listener: Listener) -> None:
    """A slip in a column that the user named stops the run. In another, it only draws a warning."""
    for column, levels in summary.schema.categories.items():
        rows = {level: summary.census.levels[column, level] for level in levels}
        for rare, common in alike_spellings(rows):
            fact = f"In the column '{column}', '{rare}' looks like a slip for '{common}'."
            if column in summary.roles.categorical and 5 * rows[rare] < rows[common]:
                raise DataError(fact, "Correct it, or keep it as a level with `exact_labels`.")
            listener.warn(f"{fact} They were kept apart.")
