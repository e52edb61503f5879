"""The keys of the model file. They check a file as it is loaded, and the JSON Schema is made from them."""

from typing import Annotated, Literal

from pydantic import Field, StrictFloat

from bayescli.model.training import Training
from bayescli.storage.json_file import Document, Matrix, Vector

Positive = Annotated[StrictFloat, Field(gt=0)]

KEYS_OF_VERSION_2 = ("components", "transforms", "missing_flags", "calibration")


class Factors(Document):
    """The covariance diag(diagonal) + F′F, where F has a row for each factor."""

    diagonal: Vector
    factors: Matrix


CovarianceForm = Matrix | Vector | Factors


class Component(Document):
    """One Gaussian of a mixture."""

    weight: Positive
    mean: Vector
    covariance: CovarianceForm | None = None


class ClassEntry(Document):
    """A class has a mean, or else components."""

    name: Annotated[str, Field(min_length=1)]
    prior: Annotated[StrictFloat, Field(ge=0)]
    count: Positive | None = None
    mean: Vector | None = None
    covariance: CovarianceForm | None = None
    components: Annotated[list[Component], Field(min_length=1)] | None = None


class TransformEntry(Document):
    """log(x), or asinh((x − centre)/scale)."""

    kind: Literal["log", "asinh"]
    centre: StrictFloat = 0.0
    scale: Positive = 1.0


class CalibrationEntry(Document):
    """The temperature, and an offset for each class."""

    temperature: Annotated[StrictFloat, Field(ge=1e-6, le=1e12)] = 1.0
    offsets: Vector | None = None


class ModelDocument(Document):
    """A bayescli model, of version 1 or 2."""

    format: Literal["bayescli-model"]
    version: Literal[1, 2]
    label: str | None = None
    features: Annotated[list[str], Field(min_length=1)]
    categories: dict[str, Annotated[list[str], Field(min_length=2)]] | None = None
    transforms: dict[str, TransformEntry] | None = None
    missing_flags: list[str] | None = None
    calibration: CalibrationEntry | None = None
    classes: Annotated[list[ClassEntry], Field(min_length=2)]
    covariance: CovarianceForm | None = None
    costs: Matrix | None = None
    training: Training | None = None
