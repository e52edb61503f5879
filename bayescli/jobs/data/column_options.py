"""What the user says about the columns, and what that does to moments that are already made."""

from __future__ import annotations

from dataclasses import dataclass, replace

from bayescli.errors import DataError, OptionError
from bayescli.fit.summary import Summary
from bayescli.names import Directory, Names, listed


@dataclass(frozen=True)
class ColumnOptions:
    label: str | None = None
    features: Names = ()
    ignore: Names = ()
    categorical: Names = ()
    weights: str | None = None

    def __post_init__(self) -> None:
        uses: dict[str, str] = {}
        claims = {"label": [self.label], "weights": [self.weights], "ignore": self.ignore}
        for use, names in (claims | {"features": [*self.features, *self.categorical]}).items():
            for name in filter(None, names):
                if uses.setdefault(name, use) != use:
                    raise OptionError(f"The column '{name}' is named for two uses: {uses[name]} and {use}.")

    @property
    def names(self) -> Names:
        return tuple(filter(None, (self.label, self.weights, *self.features, *self.ignore, *self.categorical)))


def narrowed(summary: Summary, options: ColumnOptions, source: str) -> Summary:
    """Moments under the column options, which can leave features out of them but add nothing."""
    roles = summary.roles
    columns = (*roles.numeric, *roles.categorical)
    held = Directory(columns)
    again = "Run accumulate again with the same options."
    for use, given, stored in (("label", options.label, roles.label), ("weights", options.weights, roles.weights)):
        if given and not Directory([stored or ""]).matches(given):
            raise DataError(f"{source} was not accumulated with '{given}' as the {use}.", again)
    absent = [name for name in options.features if not held.matches(name)]
    absent += [name for name in options.categorical if not Directory(roles.categorical).matches(name)]
    absent += [name for name in options.ignore if not held.matches(name) + Directory([*roles.left_out]).matches(name)]
    if absent:
        raise DataError(f"{source} has no such feature as {listed(absent)}; it has {listed(columns, 30)}.", again)

    named = [columns[held.matches(name)[0]] for name in (*options.features, *options.categorical)]
    ignored = {columns[j] for name in options.ignore for j in held.matches(name)}
    kept = [name for name in dict.fromkeys(named if options.features else columns) if name not in ignored]
    dropped = set(columns).difference(kept)
    if with_holes := sorted(dropped.intersection(summary.skipped.by_column)):
        raise DataError(f"{source} lacks the rows that had holes in {listed(with_holes)}.", again)
    return summary.arranged(
        replace(
            roles,
            numeric=tuple(name for name in kept if name not in roles.categorical),
            categorical=tuple(name for name in kept if name in roles.categorical),
            label_guessed=roles.label_guessed and not options.label,
            features_named=roles.features_named or bool(options.features),
            left_out={**roles.left_out, **{name: "ignored" for name in columns if name in dropped}},
        )
    )
