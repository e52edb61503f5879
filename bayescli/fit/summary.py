"""All that training keeps of its input: moments of every complete row, a sample of all rows, and some counts."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np

from bayescli.arrays import Indices, Mask, any_in_row, slices, tallied
from bayescli.errors import Place
from bayescli.fit.counts import as_copies
from bayescli.fit.moments import Moments
from bayescli.fit.sample import Sample
from bayescli.fit.settings import columns_to_score, moments_form, sample_size
from bayescli.memo import remembered
from bayescli.model.dataset import Dataset
from bayescli.model.roles import Reason, Roles
from bayescli.model.schema import Schema
from bayescli.model.transforms import Log
from bayescli.names import Names, in_class_order, union
from bayescli.options import FitOptions

Ranges = Mapping[str, tuple[float, float]]  # the least and the greatest value of each numeric column
INDICATOR_CELLS = 1 << 21  # indicators can be many times the size of their block, so only 16 MB are made at a time


@dataclass(frozen=True)
class Census:
    """Counts over every row."""

    weight: Counter[str] = field(default_factory=Counter)  # by class
    rows: Counter[str] = field(default_factory=Counter)  # by class
    missing: Counter[str] = field(default_factory=Counter)  # cells, by column
    levels: Counter[tuple[str, str]] = field(default_factory=Counter)  # rows, by column and level, unless scored
    unlabelled: int = 0  # rows that lack a label or a weight

    @classmethod
    def of(cls, rows: Dataset, unlabelled: int, scored: Names) -> Census:
        levels = Counter[tuple[str, str]]()
        for (column, names), codes in zip(rows.schema.categories.items(), rows.codes.T, strict=True):
            if column not in scored:
                levels.update(tallied([(column, name) for name in names], np.bincount(codes + 1)[1:]))
        weight = tallied(rows.classes, np.bincount(rows.label, rows.weight))
        return cls(weight, tallied(rows.classes, np.bincount(rows.label)), rows.missing_by_column(), levels, unlabelled)

    def __add__(self, other: Census) -> Census:
        return Census(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True, eq=False)
class Summary:
    roles: Roles
    sample: Sample
    census: Census
    first_seen: Mapping[str, Place]  # of each class
    stored_moments: Moments | None  # may be None while the sample has every row
    ranges: Ranges = field(default_factory=dict)  # known wherever there are moments

    @classmethod
    def of(cls, rows: Dataset, roles: Roles, options: FitOptions, unlabelled: int, is_all: bool) -> Summary:
        """Summarise a block of labelled rows, which may be all that there are."""
        schema = rows.schema
        sizes = {column: len(levels) for column, levels in schema.categories.items()}
        roles = replace(roles, scored=columns_to_score(sizes, roles, options))
        moments_form(options, len(rows.classes), len(_unscored(schema, roles).features))  # refuses a size past a limit
        sample = Sample.of(rows, sample_size(options, len(schema.columns)))
        summary = cls(roles, sample, Census.of(rows, unlabelled, roles.scored), {}, None)
        # The moments can wait if no rows will follow, or if they would be larger than the rows themselves.
        if sample.is_whole and (is_all or len(rows) < len(schema.numeric)):
            return summary
        return replace(summary, stored_moments=_moments(rows, roles, options), ranges=_ranges(rows))

    @property
    @remembered
    def classes(self) -> Names:
        return in_class_order(self.sample.population)

    @property
    @remembered
    def counted_levels(self) -> dict[str, Names]:
        """The levels of the columns that have indicators."""
        levels: dict[str, list[str]] = {column: [] for column in self.roles.coded if column not in self.roles.scored}
        for column, level in self.census.levels:
            levels[column].append(level)
        return {column: in_class_order(names) for column, names in levels.items()}

    @property
    @remembered
    def schema(self) -> Schema:
        """A scored column has the levels of the sample, and no feature until a training set gives it scores."""
        roles = self.roles
        sampled = self.sample.rows.without_unused_levels().schema.categories if roles.scored else {}
        scored = {column: in_class_order(sampled[column]) for column in roles.coded if column in roles.scored}
        no_scores = {column: np.empty((len(levels), 0)) for column, levels in scored.items()}
        return Schema(roles.numeric, self.counted_levels | scored, scores=no_scores)

    @property
    @remembered
    def rows(self) -> Dataset:
        """The sample, with its classes and levels in their order."""
        return self.sample.rows.aligned(self.schema).with_classes(self.classes)

    @property
    def lacks_text_cells(self) -> bool:
        """Whether the moments count some rows that are incomplete, because only a text cell is missing in them."""
        return any(self.census.missing[name] for name in self.roles.text)

    def moments(self, options: FitOptions) -> Moments:
        """Return the moments with an indicator for every level, and with logarithms in place of logged columns."""
        return self.stored_moments or _moments(self.sample.rows, self.roles, options)

    def aligned_moments(self) -> Moments:
        """Return the stored moments in the classes and features of `rows`."""
        assert self.stored_moments is not None
        return self.stored_moments.aligned(self.classes, self.schema.features)

    def merged(self, other: Summary, options: FitOptions) -> Summary:
        """Add the rows of another summary, which come after these."""
        dropped = _text_of_only_one(self.roles, other.roles)
        mine = self.without(dropped)
        theirs = other.without(dropped)
        sizes = Counter(column for column, _ in mine.census.levels | theirs.census.levels)
        roles = replace(mine.roles, scored=union(mine.roles.scored, theirs.roles.scored))
        scored = columns_to_score(sizes, roles, options)
        return mine.scoring(scored)._joined(theirs.scoring(scored), options)

    def _joined(self, other: Summary, options: FitOptions) -> Summary:
        sample = self.sample + other.sample
        roles = replace(self.roles, missing_codes=union(self.roles.missing_codes, other.roles.missing_codes))
        joined = Summary(roles, sample, self.census + other.census, {**other.first_seen, **self.first_seen}, None)
        if sample.is_whole and not (self.stored_moments or other.stored_moments):
            return joined
        mine = self.moments(options)
        theirs = other.moments(options)
        classes = len({*mine.classes, *theirs.classes})
        features = len({*mine.features, *theirs.features})
        moments = mine.reduced(moments_form(options, classes, features)) + theirs
        ranges = _widest(*(part.ranges or _ranges(part.sample.rows) for part in (self, other)))
        return replace(joined, stored_moments=moments, ranges=ranges)

    def as_copies(self) -> Summary:
        """Divide the lines of a table of counts, which must all be in the sample."""
        rows = as_copies(self.sample.rows)
        census = Census.of(rows, self.census.unlabelled, self.roles.scored)
        return replace(
            self, sample=Sample.of(rows, max(len(rows), self.sample.size)), census=census, stored_moments=None
        )

    def grouped_by(self, column: str, codes: Indices) -> Summary:
        """Take a column for the groups, given its codes in the sample. No rows may be added afterwards."""
        sample = self.sample.settled.changed(lambda rows: replace(rows, group=codes))
        return replace(self, roles=replace(self.roles, groups=column), sample=sample)

    def scoring(self, columns: Names) -> Summary:
        """Give those columns scores in place of indicators. The sample is enough for that."""
        if set(columns) <= set(self.roles.scored):
            return self
        roles = replace(self.roles, scored=union(self.roles.scored, columns))
        return replace(self._without_indicators_of(columns), roles=roles)

    def _without_indicators_of(self, columns: Collection[str]) -> Summary:
        levels = Counter({key: count for key, count in self.census.levels.items() if key[0] not in columns})
        moments = self.stored_moments
        if moments:
            moments = moments.aligned(moments.classes, tuple(f for f in moments.features if f.column not in columns))
        return replace(self, census=replace(self.census, levels=levels), stored_moments=moments)

    def without(self, reasons: Mapping[str, str]) -> Summary:
        """Leave some columns out. Rows that were incomplete in them stay out of the moments."""
        if not reasons:
            return self
        roles = self.roles.without(reasons)
        sample = self.sample.changed(lambda rows: rows.aligned(rows.schema.only(roles.columns)))
        return replace(self._without_indicators_of(reasons), roles=roles, sample=sample)

    def with_class_names(self, names: Mapping[str, str]) -> Summary:
        """Rename some classes. The new names must not be in use."""

        def renamed(by_class: Mapping[str, Any]) -> dict[str, Any]:
            return {names.get(name, name): value for name, value in by_class.items()}

        def spelt(classes: Names) -> Names:
            return tuple(names.get(name, name) for name in classes)

        sample = self.sample.changed(lambda rows: replace(rows, classes=spelt(rows.classes)))
        census = self.census
        moments = self.stored_moments
        return replace(
            self,
            sample=replace(sample, population=Counter(renamed(sample.population)), ceilings=renamed(sample.ceilings)),
            census=replace(census, weight=Counter(renamed(census.weight)), rows=Counter(renamed(census.rows))),
            first_seen=renamed(self.first_seen),
            stored_moments=moments and replace(moments, classes=spelt(moments.classes)),
        )

    def with_level_names(self, column: str, names: Mapping[str, str]) -> Summary:
        """Rename some levels of a column. The new names must not be in use."""

        def spelt(of_column: str, level: Any) -> Any:
            return names.get(level, level) if of_column == column else level

        def respelt(rows: Dataset) -> Dataset:
            categories = {c: tuple(spelt(c, level) for level in own) for c, own in rows.schema.categories.items()}
            return replace(rows, schema=replace(rows.schema, categories=categories))

        levels = Counter({(c, spelt(c, level)): count for (c, level), count in self.census.levels.items()})
        moments = self.stored_moments
        if moments:
            features = tuple(f._replace(level=spelt(f.column, f.level)) for f in moments.features)
            moments = replace(moments, features=features)
        census = replace(self.census, levels=levels)
        return replace(self, sample=self.sample.changed(respelt), census=census, stored_moments=moments)


def in_moments(rows: Dataset, roles: Roles) -> Mask:
    """Return which rows are complete. A text column that the user did not name may yet go, so it does not count."""
    if not rows.missing.any():
        return np.ones(len(rows), bool)
    required = np.array([name not in roles.text for name in rows.schema.categories], bool)
    return ~(any_in_row(np.isnan(rows.values)) | any_in_row(rows.codes[:, required] < 0))


def _text_of_only_one(first: Roles, second: Roles) -> dict[str, str]:
    reasons = {}
    for having, lacking in ((first, second), (second, first)):
        for name in having.text:
            if name not in lacking.text:
                reasons[name] = lacking.left_out.get(name, Reason.NOT_EVERYWHERE)
    return reasons


def _moments(rows: Dataset, roles: Roles, options: FitOptions) -> Moments:
    rows = rows.take(in_moments(rows, roles))
    rows = rows.aligned(_unscored(rows.schema, roles))
    schema = rows.schema.with_base_levels()
    form = moments_form(options, len(rows.classes), len(schema.features))

    def of_run(run: slice) -> Moments:
        design = replace(rows.take(run), schema=schema).design(dict.fromkeys(roles.logged, Log()))
        if roles.text:
            np.nan_to_num(design.x, copy=False)
        return Moments.of(design, form)

    runs = list(slices(len(rows), len(schema.features), INDICATOR_CELLS)) if schema.categories else []
    return reduce(Moments.__add__, map(of_run, runs or [slice(None)]))


def _ranges(rows: Dataset) -> Ranges:
    lowest = np.fmin.reduce(rows.values, initial=np.inf).tolist()
    highest = np.fmax.reduce(rows.values, initial=-np.inf).tolist()
    ranges = zip(rows.schema.numeric, lowest, highest, strict=True)
    return {name: (low, high) for name, low, high in ranges if low <= high}


def _widest(first: Ranges, second: Ranges) -> Ranges:
    ranges = dict(first)
    for name, (low, high) in second.items():
        lowest, highest = first.get(name, (low, high))
        ranges[name] = min(low, lowest), max(high, highest)
    return ranges


def _unscored(schema: Schema, roles: Roles) -> Schema:
    return schema.only(set(schema.columns) - set(roles.scored)) if roles.scored else schema
