"""The keys of the moments file, how they must fit together, and how those of version 1 become those of today."""

from collections import Counter
from operator import itemgetter
from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, StrictFloat, model_validator

from bayescli.model.roles import Roles
from bayescli.storage.json_file import MAX_COUNT, Document, KeyFault, Matrix, Vector, check_shape, checked, distinct

Rows = Annotated[int, Field(ge=0, le=MAX_COUNT)]
SomeRows = Annotated[int, Field(gt=0, le=MAX_COUNT)]
Weight = Annotated[StrictFloat, Field(ge=0, le=1e300)]
# In both, −1 is a missing cell, and the upper bound is within the type of the array that holds them.
LevelCode = Annotated[int, Field(ge=-1, lt=1 << 31)]
GroupCode = Annotated[int, Field(ge=-1, lt=1 << 62)]


class ClassMoments(Document):
    """The moments of a class's complete rows."""

    rows: Rows
    weight: Weight
    mean: Vector
    scatter: Matrix | Vector


class CountedClass(Document):
    """A class, with its counts over all rows."""

    name: str
    rows: SomeRows  # all that have its label
    population: SomeRows  # those that the sample is drawn from
    weight: Weight
    moments: ClassMoments | None = None


class SampleEntry(Document):
    """The sample. Each list has an entry for each row."""

    size: PositiveInt
    label: list[NonNegativeInt]
    values: list[list[StrictFloat | None]]
    codes: list[list[LevelCode]] | None = None
    weight: list[Annotated[StrictFloat, Field(gt=0)]] | None = None
    group: list[GroupCode] | None = None
    stands_for: list[Annotated[StrictFloat, Field(gt=0)]] | None = None
    identifiers: dict[str, list[GroupCode]] | None = None


class MomentsDocument(Document):
    """A moments file. Version 2 differs only in lacking some optional keys."""

    format: str
    version: Literal[2, 3]
    columns: Roles
    levels: dict[str, dict[str, SomeRows]]
    holes: dict[str, Rows]
    ranges: dict[str, tuple[StrictFloat, StrictFloat]] = Field(default_factory=dict)
    unlabelled: Rows
    classes: list[CountedClass]
    pooled_scatter: Matrix | Vector | None = None
    sample: SampleEntry

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        """Tidy the classes' names, and check all that takes no matrix algebra."""
        distinct(self.columns.columns, "columns")
        if set(self.levels) != set(self.columns.coded):
            raise KeyFault("levels", "must have the categorical columns and the text columns")
        if not set(self.columns.scored) <= set(self.levels):
            raise KeyFault("columns.scored", "must name categorical or text columns")
        names = distinct((entry.name for entry in self.classes), "classes[{}].name")
        for entry, name in zip(self.classes, names, strict=True):
            entry.name = name
        self._check_sample_sizes()
        self._check_sample_rows()
        self._check_moments()
        if not set(self.columns.logged) <= set(self.columns.numeric):
            raise KeyFault("columns.logged", "must name numeric columns")
        return self

    @property
    def _population(self) -> int:
        return sum(entry.population for entry in self.classes)

    def _check_sample_sizes(self) -> None:
        sizes = Counter(self.sample.label)
        all_fit = all(0 < sizes[k] <= entry.population for k, entry in enumerate(self.classes))
        if not all_fit or len(sizes) > len(self.classes):
            raise KeyFault("sample.label", "must have rows of every class, and no more than the class has")
        if len(self.sample.label) < self._population <= self.sample.size:
            raise KeyFault("sample.size", "is greater than the sample")

    def _check_sample_rows(self) -> None:
        sample = self.sample
        rows = len(sample.label)
        if sample.codes or self.levels:
            codes = sample.codes or []
            check_shape(codes, "sample.codes", (rows, len(self.levels)))
            for j, levels in enumerate(self.levels.values()):
                if codes and max(map(itemgetter(j), codes)) >= len(levels):
                    raise KeyFault("sample.codes", "has a level that its column lacks")
        check_shape(sample.values, "sample.values", (rows, len(self.columns.numeric)))
        if sample.weight is not None:
            check_shape(sample.weight, "sample.weight", (rows,))
        if sample.stands_for is not None:
            check_shape(sample.stands_for, "sample.stands_for", (rows,))
        for hashes in (sample.identifiers or {}).values():
            check_shape(hashes, "sample.identifiers", (rows,))
        if sample.group is not None:
            check_shape(sample.group, "sample.group", (rows,))
            if not self.columns.groups:
                raise KeyFault("columns.groups", "is missing")
        elif rows and self.columns.groups:
            raise KeyFault("sample.group", "is missing")

    def _check_moments(self) -> None:
        if self.pooled_scatter is None:
            if self._population > self.sample.size:
                raise KeyFault("pooled_scatter", "is missing")
            return
        moments = [entry.moments for entry in self.classes if entry.moments]
        if len(moments) < len(self.classes):
            raise KeyFault("moments", "is missing in some class")
        indicators = sum(len(levels) for column, levels in self.levels.items() if column not in self.columns.scored)
        d = len(self.columns.numeric) + indicators
        shape = check_shape(self.pooled_scatter, "pooled_scatter", (d,), (d, d))
        if moments:  # the classes may keep less than the pooled scatter does, but all keep the same
            shape = check_shape(moments[0].scatter, "scatter", (d,), shape)
        for entry in moments:
            check_shape(entry.mean, "mean", (d,))
            check_shape(entry.scatter, "scatter", shape)


class _ClassOfVersion1(ClassMoments):
    name: str
    tuning_rows: Matrix
    tuning_weights: Vector | None = None


class _SkippedInVersion1(Document):
    by_class: dict[str, int]
    by_column: dict[str, int]
    unlabelled: int


class _Version1(Document):
    """A moments file that kept only complete rows, class by class, with an indicator for every level."""

    label: str
    label_guessed: bool
    weights: str | None
    numeric: list[str]
    categories: dict[str, list[str]]
    features_named: bool
    left_out: dict[str, str]
    skipped: _SkippedInVersion1
    classes: list[_ClassOfVersion1]
    pooled_scatter: Matrix | Vector

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        d = len(self.numeric) + sum(map(len, self.categories.values()))
        for k, entry in enumerate(self.classes):
            check_shape(entry.mean, f"classes[{k}].mean", (d,))
            check_shape(entry.tuning_rows, f"classes[{k}].tuning_rows", (len(entry.tuning_rows), d))
        has_rows = any(entry.tuning_rows for entry in self.classes)
        if has_rows and not all(self.categories.values()):
            raise KeyFault("categories", "has a column with no level")
        return self

    def indicators(self) -> dict[str, slice]:
        """Return where each categorical column's indicators stand in a row."""
        places = {}
        start = len(self.numeric)
        for column, levels in self.categories.items():
            places[column] = slice(start, start + len(levels))
            start += len(levels)
        return places


def from_version_1(root: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON object of version 2 that says the same."""
    old = checked(root, _Version1)
    roles = old.model_dump(include={"label", "label_guessed", "numeric", "weights", "features_named", "left_out"})
    classes = [
        {
            "name": entry.name,
            "rows": entry.rows + old.skipped.by_class.get(entry.name, 0),
            "population": entry.rows,
            "weight": entry.weight,
            "moments": {key: getattr(entry, key) for key in ClassMoments.model_fields},
        }
        for entry in old.classes
    ]
    return {
        "format": root["format"],
        "version": 2,
        "columns": roles | {"categorical": list(old.categories)},
        "levels": _levels_of_version_1(old),
        "holes": old.skipped.by_column,
        "unlabelled": old.skipped.unlabelled,
        "classes": classes,
        "pooled_scatter": old.pooled_scatter,
        "sample": _sample_of_version_1(old),
    }


def _levels_of_version_1(old: _Version1) -> dict[str, dict[str, int]]:
    """Return the rows of each level, which follow from the means of its indicator."""
    counts: dict[str, dict[str, int]] = {}
    for column, place in old.indicators().items():
        counts[column] = {}
        for j, level in enumerate(old.categories[column], start=place.start):
            rows = sum(entry.rows * min(max(entry.mean[j], 0), 1) for entry in old.classes)
            counts[column][level] = max(1, round(rows))
    return counts


def _sample_of_version_1(old: _Version1) -> dict[str, Any]:
    rows: Matrix = []
    labels: list[int] = []
    weights: Vector = []
    for k, entry in enumerate(old.classes):
        rows += entry.tuning_rows
        labels += [k] * len(entry.tuning_rows)
        weights += entry.tuning_weights or [1.0] * len(entry.tuning_rows)
    places = old.indicators().values()
    return {
        "size": max(len(rows), 1),
        "label": labels,
        "values": [row[: len(old.numeric)] for row in rows],
        "codes": [[_level_code(row[place]) for place in places] for row in rows],
        "weight": weights if old.weights else None,
    }


def _level_code(indicators: Vector) -> int:
    return indicators.index(max(indicators))
