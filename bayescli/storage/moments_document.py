"""The keys of the moments file, and how those of version 1 become those of today."""

from typing import Annotated, Any, Literal

from pydantic import Field, NonNegativeInt, PositiveInt, StrictFloat

from bayescli.model.roles import Roles
from bayescli.storage.json_file import Document, KeyFault, Matrix, Vector, array, checked

Weight = Annotated[StrictFloat, Field(ge=0, le=1e300)]


class ClassMoments(Document):
    """Of the complete rows."""

    rows: NonNegativeInt
    weight: Weight
    mean: Vector
    scatter: Matrix | Vector


class ClassEntry(Document):
    name: str
    rows: PositiveInt  # all that have its label
    population: PositiveInt  # those that the sample is drawn from
    weight: Weight
    moments: ClassMoments | None = None


class SampleEntry(Document):
    """A list has an entry for each row."""

    size: PositiveInt
    label: list[NonNegativeInt]
    values: list[list[StrictFloat | None]]
    codes: list[list[Annotated[int, Field(ge=-1, le=30_000)]]] | None = None
    weight: list[Annotated[StrictFloat, Field(gt=0)]] | None = None
    group: list[Annotated[int, Field(ge=-1, lt=1 << 62)]] | None = None


class MomentsDocument(Document):
    format: str
    version: Literal[2]
    columns: Roles
    levels: dict[str, dict[str, PositiveInt]]
    holes: dict[str, NonNegativeInt]
    ranges: dict[str, tuple[StrictFloat, StrictFloat]] = Field(default_factory=dict)
    unlabelled: NonNegativeInt
    classes: list[ClassEntry]
    pooled_scatter: Matrix | Vector | None = None
    sample: SampleEntry


class _ClassOfVersion1(ClassMoments):
    name: str
    tuning_rows: Matrix
    tuning_weights: Vector | None = None


class _SkippedInVersion1(Document):
    by_class: dict[str, int]
    by_column: dict[str, int]
    unlabelled: int


class _Version1(Document):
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


def from_version_1(root: dict[str, Any]) -> dict[str, Any]:
    """Version 1 kept only complete rows, class by class, with an indicator for every level."""
    old = checked(root, _Version1)
    indicators, end = {}, len(old.numeric)
    for column, levels in old.categories.items():
        indicators[column], end = range(end, end + len(levels)), end + len(levels)
    for k, entry in enumerate(old.classes):
        array(entry.mean, f"classes[{k}].mean", (end,))
        array(entry.tuning_rows, f"classes[{k}].tuning_rows", (len(entry.tuning_rows), end))
    rows = [row for entry in old.classes for row in entry.tuning_rows]
    if rows and not all(indicators.values()):
        raise KeyFault("categories", "has a column with no level")
    roles = {key: root[key] for key in ("label", "label_guessed", "numeric", "features_named", "left_out")}
    weights = [w for entry in old.classes for w in entry.tuning_weights or [1.0] * len(entry.tuning_rows)]
    return {
        "format": root["format"],
        "version": 2,
        "columns": roles | {"weights": old.weights, "categorical": list(old.categories)},
        "levels": {
            column: {
                level: max(1, round(sum(entry.rows * entry.mean[j] for entry in old.classes)))
                for level, j in zip(levels, indicators[column], strict=True)
            }
            for column, levels in old.categories.items()
        },
        "holes": old.skipped.by_column,
        "unlabelled": old.skipped.unlabelled,
        "classes": [
            {
                "name": entry.name,
                "rows": entry.rows + old.skipped.by_class.get(entry.name, 0),
                "population": entry.rows,
                "weight": entry.weight,
                "moments": {key: getattr(entry, key) for key in ClassMoments.model_fields},
            }
            for entry in old.classes
        ],
        "pooled_scatter": old.pooled_scatter,
        "sample": {
            "size": max(len(rows), 1),
            "label": [k for k, entry in enumerate(old.classes) for _ in entry.tuning_rows],
            "values": [row[: len(old.numeric)] for row in rows],
            "codes": [[max(span, key=row.__getitem__) - span.start for span in indicators.values()] for row in rows],
            "weight": weights if old.weights else None,
        },
    }
