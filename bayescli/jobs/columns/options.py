"""What the user says about the columns, and what that does to a summary that is already made."""

from __future__ import annotations

from dataclasses import replace

from bayescli.errors import DataError
from bayescli.fit.summary import Summary
from bayescli.model.roles import Reason
from bayescli.names import NameIndex, Names, listed
from bayescli.options import ColumnOptions, FitOptions


def narrowed(summary: Summary, options: ColumnOptions, fit: FitOptions, source: str) -> Summary:
    """A moments file under the options, which can leave features out of it but add nothing."""
    roles, held = summary.roles, NameIndex(summary.roles.columns)
    again = "Run accumulate again with the same options."
    stored = {"label": roles.label, "weights": roles.weights, "groups": roles.groups}
    for (use, name), given in zip(stored.items(), (options.label, options.weights, fit.groups), strict=True):
        if given and not NameIndex([name or ""]).matches(given):
            raise DataError(f"{source} was not accumulated with '{given}' as the {use}.", again)
    absent = [name for name in (*options.features, *fit.log) if not held.matches(name)]
    absent += [name for name in options.named_categorical if not NameIndex([*summary.schema.categories]).matches(name)]
    absent += [name for name in options.ignore if not held.matches(name) + NameIndex([*roles.left_out]).matches(name)]
    if absent:
        raise DataError(f"{source} has no such feature as {listed(absent)}; it has {listed(roles.columns, 30)}.", again)

    def found(names: Names) -> list[str]:
        return list(dict.fromkeys(roles.columns[j] for name in names for j in held.matches(name)))

    if fit.log and set(found(fit.log)) != set(roles.logged):
        raise DataError(f"{source} was not accumulated with logarithms of {listed(fit.log)}.", again)
    named = found((*options.features, *options.named_categorical))
    reasons: dict[str, str] = {
        name: Reason.NOT_NAMED for name in roles.columns if options.features and name not in named
    }
    reasons |= {name: Reason.TEXT for name in roles.text if name not in named and not options.uses_text(fit)}
    reasons |= dict.fromkeys(found(options.ignore), Reason.IGNORED)
    with_holes = [name for name in reasons if summary.census.missing[name] and name not in roles.text]
    if with_holes and summary.sample.rows.values.shape[0] < summary.census.rows.total():
        raise DataError(f"The moments in {source} lack the rows that had holes in {listed(with_holes)}.", again)

    summary = summary.without(reasons)
    roles = replace(
        summary.roles,
        numeric=tuple(name for name in named if name in roles.numeric) if options.features else summary.roles.numeric,
        label_guessed=roles.label_guessed and not options.label,
        features_named=roles.features_named or bool(options.features),
    )
    if not any(summary.census.missing[name] for name in roles.text if name in named) or summary.sample.is_whole:
        promoted = tuple(name for name in roles.text if name in named)
        roles = replace(
            roles, categorical=roles.categorical + promoted, text=tuple(n for n in roles.text if n not in named)
        )
    return replace(summary, roles=roles)
