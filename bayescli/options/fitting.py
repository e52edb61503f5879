"""The options of `train`: which columns to use, and what kind of model to fit."""

from dataclasses import dataclass, fields
from typing import Annotated, Any, Literal

from bayescli.errors import OptionError
from bayescli.names import Names, split_list
from bayescli.options.group import Flag, Options, Panel, WrongValue, one_name, share, word_or_count

Kind = Literal["auto", "full", "shared", "diagonal"]
Count = int | Literal["auto"]

NO_GROUPS = "none"  # as the groups: every row is independent, however alike some are
LEAST_SAMPLE = 20  # rows, below which no step of a fit can be chosen
_AUTOMATIC_STEPS = {"incomplete": "use", "transform": "auto", "components": "auto", "calibrate": "auto"}
_count = word_or_count("auto", least=1, refusal="'{}' is not a count.")


def _selection(value: object) -> str | int:
    return "none" if str(value).lower() == "none" else _count(value)


def _sample_size(rows: int) -> int:
    if rows < LEAST_SAMPLE:
        raise WrongValue(f"A sample of {rows} rows is too small.", f"at least {LEAST_SAMPLE}")
    return rows


def _column(panel: Panel, help: str, short: str = "") -> Flag:
    return Flag(panel, help, "COL", one_name, short, may_be_empty=False)


@dataclass(frozen=True)
class Steps(Options):
    """The options beyond the covariance, as they were asked for. The defaults are the textbook fit."""

    incomplete: Annotated[
        Literal["use", "skip"], Flag(Panel.SHAPE, "Learn from rows with missing cells, or leave them out.", "use|skip")
    ] = "skip"
    transform: Annotated[
        Literal["auto", "none"],
        Flag(Panel.SHAPE, "Whether to straighten skewed columns where that helps.", "auto|none"),
    ] = "none"
    log: Annotated[Names, Flag(Panel.SHAPE, "Take the logarithms of these columns.", "A,B", split_list)] = ()
    components: Annotated[Count, Flag(Panel.SHAPE, "How many Gaussians each class may have.", "N|auto", _count)] = 1
    calibrate: Annotated[
        bool | Literal["auto"],
        Flag(Panel.SHAPE, "Always, or never, adjust the posteriors on held-out rows.", has_negative=True),
    ] = False
    select: Annotated[
        Count | None,
        Flag(
            Panel.SHAPE,
            "Keep N features, chosen stepwise; auto chooses N, and none keeps all.",
            "N|auto|none",
            _selection,
        ),
    ] = None
    sample: Annotated[
        int | None, Flag(Panel.SCALE, "Keep up to this many rows for the steps that need rows.", "N", _sample_size)
    ] = None
    groups: Annotated[
        str | None,
        _column(Panel.COLUMNS, "The column of subjects, whose rows share a fold; none takes all rows as independent."),
    ] = None
    screens: bool = False  # whether columns with no sign of the class may be left out
    named: Names = ()  # the columns that the user named, which always stay

    @property
    def groups_column(self) -> str | None:
        return None if self.groups == NO_GROUPS else self.groups


@dataclass(frozen=True)
class FitOptions(Steps):
    """A covariance, and the steps beyond it. Under `auto`, `of` turns on every step that is not turned off."""

    covariance: Annotated[
        Kind,
        Flag(
            Panel.COMMON,
            "auto (the default), or a textbook model: full (QDA), shared (LDA) or diagonal (naive Bayes).",
            "KIND",
        ),
    ] = "auto"
    pooling: Annotated[
        float | None, Flag(Panel.SHAPE, "From 0 to 1: draw each class's covariance towards the pooled one.", "L", share)
    ] = None
    shrinkage: Annotated[
        float | None, Flag(Panel.SHAPE, "From 0 to 1: draw the covariances towards the pooled variances.", "G", share)
    ] = None
    mle: Annotated[bool, Flag(Panel.SHAPE, "Divide by n, as scikit-learn does, and not by n - 1.")] = False

    @classmethod
    def with_defaults(cls, values: dict[str, Any]) -> dict[str, Any]:
        if "pooling" in values or "shrinkage" in values:
            values = {"covariance": "full"} | values
        if values.get("covariance", "auto") == "auto":
            values = _AUTOMATIC_STEPS | {"screens": "select" not in values} | values
        return values | {"select": None} if values.get("select") == "none" else values

    def __post_init__(self) -> None:
        if self.is_auto and (self.pooling is not None or self.shrinkage is not None):
            raise OptionError("The default chooses its own blend.", "Drop `covariance`, or `pooling` and `shrinkage`.")
        if self.covariance == "shared" and self.pooling is not None:
            raise OptionError("A shared covariance is wholly pooled already.", "Drop `covariance` or `pooling`.")

    @property
    def is_auto(self) -> bool:
        return self.covariance == "auto"

    @property
    def needs_only_moments(self) -> bool:
        """Whether the fit has nothing to choose, so that the moments of complete rows are enough for it."""
        return not (self.is_auto or self.transform == "auto" or self.components != 1 or self.calibrate or self.select)

    @property
    def steps(self) -> Steps:
        return Steps(**{field.name: getattr(self, field.name) for field in fields(Steps)})


@dataclass(frozen=True)
class ColumnOptions(Options):
    """The uses that the user gives to columns."""

    label: Annotated[str | None, _column(Panel.COMMON, "The column of classes. By default the last.", "-l")] = None
    features: Annotated[
        Names, Flag(Panel.COMMON, "Use only these columns.", "A,B", split_list, may_be_empty=False)
    ] = ()
    ignore: Annotated[Names, Flag(Panel.COMMON, "Leave these columns out.", "A,B", split_list)] = ()
    categorical: Annotated[
        Names,
        Flag(Panel.COLUMNS, "Treat these columns as categories too; none uses no text column.", "A,B", split_list),
    ] = ()
    weights: Annotated[
        str | None, _column(Panel.COLUMNS, "The column that says how many rows each row stands for.")
    ] = None
    guesses: bool = True  # whether a column may be left out for looking like an identifier, or like the label

    @property
    def named_categorical(self) -> Names:
        return () if self.categorical == ("none",) else self.categorical

    def uses_text(self, fit: FitOptions) -> bool:
        """Whether text columns become features without being named."""
        return fit.is_auto and self.categorical != ("none",)

    def named_columns(self, fit: FitOptions) -> Names:
        """Return every column that an option names, and refuse one that is named for two uses."""
        by_use = {
            "label": [self.label],
            "weights": [self.weights],
            "groups": [fit.groups_column],
            "ignore": self.ignore,
            "features": [*self.features, *self.named_categorical, *fit.log],
        }
        uses: dict[str, str] = {}
        for use, names in by_use.items():
            for name in filter(None, names):
                if uses.setdefault(name, use) != use:
                    raise OptionError(f"The column '{name}' is named for two uses: {uses[name]} and {use}.")
        return tuple(uses)
