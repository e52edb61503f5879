"""What each column of a table is for, in training and in scoring alike."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from bayescli.names import Names


class Reason:
    """Why a column is no feature."""

    IGNORED = "ignored"
    NOT_NAMED = "not among the features given"
    NOT_EVERYWHERE = "not in every input"
    UNNAMED = "unnamed, like an index"
    IDENTIFIER = "named like an identifier"
    ROW_NUMBERS = "whole numbers that number the rows"
    TEXT = "text"
    NOTES = "notes"
    DATES = "dates or times"
    MANY_LEVELS = "text with too many different values"
    RARE_LEVELS = "text with under five rows for each value"
    THIN_SAMPLE = "text with too many different values for the sample"
    IDLE_LEVELS = "text whose many values tell nothing of the class"
    SUBJECT = "seems to name the subject of each row"
    SAME_NAME = "text under a name that another column has too"
    EMPTY = "empty"
    NEARLY_EMPTY = "nearly empty"
    CONSTANT = "constant"
    NO_SIGNAL = "no sign of the class"
    LABEL_IN_DISGUISE = "gives the label away"


@dataclass(frozen=True)
class Roles:
    """What each column is for."""

    label: str  # empty if the rows are read without labels
    numeric: Names
    categorical: Names = ()  # as the user or a model names them
    text: Names = ()  # categorical too, if their levels turn out to repeat enough
    weights: str | None = None
    groups: str | None = None
    logged: Names = ()
    label_guessed: bool = False
    features_named: bool = False
    headerless_columns: int | None = None
    left_out: Mapping[str, str] = field(default_factory=dict)  # the reason for each
    missing_codes: Names = ()  # what else stands for a missing cell, such as -999
    scored: Names = ()  # the categorical and text columns that have too many levels for indicators
    identifiers: Names = ()  # columns that are no features, but may turn out to name each row's subject

    @property
    def coded(self) -> Names:
        """The columns that are read as levels."""
        return (*self.categorical, *self.text)

    @property
    def columns(self) -> Names:
        """The columns that features are made of."""
        return (*self.numeric, *self.coded)

    def without(self, reasons: Mapping[str, str]) -> Roles:
        def kept(names: Names) -> Names:
            return tuple(name for name in names if name not in reasons)

        return replace(
            self,
            numeric=kept(self.numeric),
            categorical=kept(self.categorical),
            text=kept(self.text),
            logged=kept(self.logged),
            scored=kept(self.scored),
            left_out={**self.left_out, **reasons},
        )
