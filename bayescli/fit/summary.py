"""All that training keeps of its input: moments of every complete row, a sample of all rows, and some counts."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from bayescli.arrays import Mask, any_in_row, slices
from bayescli.errors import Place
from bayescli.fit.moments import Moments
from bayescli.fit.sample import Sample
from bayescli.fit.settings import moments_form, sample_size
from bayescli.model.dataset import Dataset
from bayescli.model.schema import Schema
from bayescli.model.transforms import Log
from bayescli.names import Key, Names, in_class_order
from bayescli.options import FitOptions

MOST_TEXT_LEVELS = 50
Ranges = Mapping[str, tuple[float, float]]
MANY_LEVELS = "text with too many different values"
NOT_EVERYWHERE = "not in every input"


@dataclass(frozen=True)
class Roles:
    """What each column is for."""

    label: str
    numeric: Names
    categorical: Names = ()  # as the user named them
    text: Names = ()  # categorical too, if they turn out to have few enough levels
    weights: str | None = None
    groups: str | None = None
    logged: Names = ()
    label_guessed: bool = False
    features_named: bool = False
    headerless_columns: int | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)  # and why

    @property
    def columns(self) -> Names:
        """Those that features are made of."""
        return (*self.numeric, *self.categorical, *self.text)

    def without(self, reasons: Mapping[str, str]) -> Roles:
        kept = (self.numeric, self.categorical, self.text, self.logged)
        numeric, categorical, text, logged = (tuple(n for n in names if n not in reasons) for names in kept)
        left_out = {**self.left_out, **reasons}
        return replace(self, numeric=numeric, categorical=categorical, text=text, logged=logged, left_out=left_out)


@dataclass(frozen=True)
class Census:
    """Counts over every row."""

    weight: Counter[str] = field(default_factory=Counter)  # by class
    rows: Counter[str] = field(default_factory=Counter)  # by class
    holes: Counter[str] = field(default_factory=Counter)  # by column
    levels: Counter[tuple[str, str]] = field(default_factory=Counter)  # by column and level
    unlabelled: int = 0  # rows that lack a label or a weight

    def __add__(self, other: Census) -> Census:
        return Census(*(mine + theirs for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True)))


@dataclass(frozen=True, eq=False)
class Summary:
    roles: Roles
    sample: Sample
    census: Census
    first_seen: Mapping[str, Place]  # of each class
    stored_moments: Moments | None  # may be None while the sample has every row
    ranges: Ranges = field(default_factory=dict)  # of the numeric columns, wherever there are moments

    @classmethod
    def of(cls, rows: Dataset, roles: Roles, options: FitOptions, unlabelled: int, is_all: bool) -> Summary:
        """Of a block of labelled rows, which may be all that there are."""
        schema, has_holes = rows.schema, rows.missing.any()
        complete = in_moments(rows, roles) if has_holes else np.ones(len(rows), bool)
        levels = Counter[tuple[str, str]]()
        for (column, names), codes in zip(schema.categories.items(), rows.codes.T, strict=True):
            levels.update(_counted([(column, name) for name in names], np.bincount(codes + 1)[1:]))
        census = Census(
            _counted(rows.classes, np.bincount(rows.label, rows.weight)),
            _counted(rows.classes, np.bincount(rows.label)),
            _counted(schema.columns, np.count_nonzero(rows.missing, axis=0) if has_holes else ()),
            levels,
            unlabelled,
        )
        sample = Sample.of(rows, sample_size(options, len(schema.columns)))
        moments_form(options, len(rows.classes), len(schema.features))  # refuses a size past the limits
        can_wait = sample.is_whole and (is_all or len(rows) < len(schema.numeric))
        moments = None if can_wait else _moments(rows.take(complete), roles, options)
        return cls(roles, sample, census, {}, moments, {} if can_wait else _ranges(rows))

    def moments(self, options: FitOptions) -> Moments:
        """With an indicator for every level, and with logarithms in place of the logged columns."""
        if self.stored_moments:
            return self.stored_moments
        rows = self.sample.rows
        return _moments(rows.take(in_moments(rows, self.roles)), self.roles, options)

    def merged(self, other: Summary, options: FitOptions) -> Summary:
        """With the rows of another, which come after these. A text column stays only if both have it."""
        census, sample = self.census + other.census, self.sample + other.sample
        levels = Counter(column for column, _ in census.levels)
        reasons = {name: MANY_LEVELS for name in self.roles.text if levels[name] > MOST_TEXT_LEVELS}
        for having, lacking in ((self.roles, other.roles), (other.roles, self.roles)):
            reasons |= {n: lacking.left_out.get(n, NOT_EVERYWHERE) for n in having.text if n not in lacking.text}
        moments, ranges = None, dict[str, tuple[float, float]]()
        if self.stored_moments or other.stored_moments or not sample.is_whole:
            mine, theirs = (_without(summary.moments(options), reasons) for summary in (self, other))
            form = moments_form(options, len({*mine.classes, *theirs.classes}), len({*mine.features, *theirs.features}))
            moments = mine.reduced(form) + theirs
            for part in (self, other):
                for name, (low, high) in (part.ranges or _ranges(part.sample.rows)).items():
                    lowest, highest = ranges.get(name, (low, high))
                    ranges[name] = min(low, lowest), max(high, highest)
        first_seen = {**other.first_seen, **self.first_seen}
        merged = Summary(self.roles, sample, census, first_seen, moments, ranges)
        return merged.without(reasons)

    def without(self, reasons: Mapping[str, str]) -> Summary:
        """Without some columns. Rows that were incomplete in them stay out of the moments."""
        if not reasons:
            return self
        roles = self.roles.without(reasons)
        parts = tuple((rows.aligned(rows.schema.only(roles.columns)), keys) for rows, keys in self.sample.parts)
        levels = Counter({key: count for key, count in self.census.levels.items() if key[0] not in reasons})
        return replace(
            self,
            roles=roles,
            sample=replace(self.sample, parts=parts),
            census=replace(self.census, levels=levels),
            stored_moments=self.stored_moments and _without(self.stored_moments, reasons),
        )

    def relabelled(self, names: Mapping[str, str]) -> Summary:
        """With some classes under other names, which are new to it."""

        def renamed(by_class: Mapping[str, Any]) -> dict[str, Any]:
            return {names.get(name, name): value for name, value in by_class.items()}

        def spelt(classes: Names) -> Names:
            return tuple(names.get(name, name) for name in classes)

        sample, census, moments = self.sample, self.census, self.stored_moments
        parts = tuple((replace(rows, classes=spelt(rows.classes)), keys) for rows, keys in sample.parts)
        return Summary(
            self.roles,
            Sample(sample.size, Counter(renamed(sample.population)), parts, renamed(sample.ceilings)),
            replace(census, weight=Counter(renamed(census.weight)), rows=Counter(renamed(census.rows))),
            renamed(self.first_seen),
            moments and replace(moments, classes=spelt(moments.classes)),
            self.ranges,
        )

    def with_levels(self, column: str, names: Mapping[str, str]) -> Summary:
        """With some levels of a column under other names, which are new to it."""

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
        sample = replace(self.sample, parts=tuple((respelt(rows), keys) for rows, keys in self.sample.parts))
        return replace(self, sample=sample, census=replace(self.census, levels=levels), stored_moments=moments)

    @cached_property
    def classes(self) -> Names:
        return in_class_order(self.sample.population)

    @cached_property
    def schema(self) -> Schema:
        levels: dict[str, list[str]] = {column: [] for column in (*self.roles.categorical, *self.roles.text)}
        for column, level in self.census.levels:
            levels[column].append(level)
        return Schema(self.roles.numeric, {column: in_class_order(names) for column, names in levels.items()})

    @cached_property
    def rows(self) -> Dataset:
        """The sample, with its classes and levels in their order."""
        return self.sample.rows.aligned(self.schema).with_classes(self.classes)


def in_moments(rows: Dataset, roles: Roles) -> Mask:
    """The complete rows. A text column that the user did not name may yet be dropped, so its holes do not count."""
    required = np.array([name not in roles.text for name in rows.schema.categories], bool)
    return ~(any_in_row(np.isnan(rows.values)) | any_in_row(rows.codes[:, required] < 0))


def _moments(rows: Dataset, roles: Roles, options: FitOptions) -> Moments:
    schema = rows.schema.with_base_levels()
    form = moments_form(options, len(rows.classes), len(schema.features))

    def of_run(run: slice) -> Moments:
        design = replace(rows.take(run), schema=schema).design(dict.fromkeys(roles.logged, Log()))
        if roles.text:
            np.nan_to_num(design.x, copy=False)
        return Moments.of(design, form)

    # Indicators can be many times the size of their block, so they are made for a run of rows at a time.
    runs = list(slices(len(rows), len(schema.features), cells=1 << 21)) if schema.categories else []
    return reduce(Moments.__add__, map(of_run, runs or [slice(None)]))


def _ranges(rows: Dataset) -> Ranges:
    lowest, highest = np.fmin.reduce(rows.values, initial=np.inf), np.fmax.reduce(rows.values, initial=-np.inf)
    ranges = zip(rows.schema.numeric, lowest.tolist(), highest.tolist(), strict=True)
    return {name: (low, high) for name, low, high in ranges if low <= high}


def _without(moments: Moments, columns: Mapping[str, str]) -> Moments:
    if not columns:
        return moments
    return moments.aligned(moments.classes, tuple(f for f in moments.features if f.column not in columns))


def _counted(names: Iterable[Key], counts: Iterable[float]) -> Counter[Key]:
    pairs = zip(names, np.asarray(counts).tolist(), strict=False)
    return Counter({name: count for name, count in pairs if count})
