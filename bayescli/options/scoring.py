"""The options of the commands that use a model: `classify`, `error-rate` and `boundary`."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, Literal

from bayescli.errors import OptionError
from bayescli.names import Names, split_list
from bayescli.options.group import Flag, Options, Panel, one_name, share, word_or_count
from bayescli.paths import PLOT_FORMATS

FoldCount = int | Literal["loo"]
Keep = Literal["all", "none", "others"] | Names

_fold_count = word_or_count("loo", least=2, refusal="Cannot make '{}' folds.")


def _kept_columns(keep: str | Iterable[str]) -> str | Names:
    return keep if isinstance(keep, str) and keep in ("all", "none") else split_list(keep)


Label = Annotated[
    str | None, Flag(Panel.MORE, "The column of true classes, if not the model's own.", "COL", one_name, short="-l")
]
Groups = Annotated[
    str | None, Flag(Panel.MORE, "The column of subjects, if not the model's own; or none.", "COL", one_name)
]
Pair = Annotated[Names, Flag(Panel.MORE, "Show only this pair of classes.", "A,B", split_list)]


@dataclass(frozen=True)
class ClassifyOptions(Options):
    keep: Annotated[
        Keep,
        Flag(
            Panel.COMMON,
            "The input columns to copy: all, none or names. By default all but the numeric features.",
            "A,B",
            _kept_columns,
            has_items=True,
        ),
    ] = "others"
    explain: Annotated[int, Flag(Panel.COMMON, "Add the N columns that speak most for each decision.", "N")] = 0
    max_missing: Annotated[
        float | None,
        Flag(Panel.GATES, "From 1,000 rows up, fail if a column is missing in a greater share (0.5).", "F", share),
    ] = None
    max_shift: Annotated[
        float | None, Flag(Panel.GATES, "Fail if a column has drifted by more standard deviations.", "S")
    ] = None
    max_undecided: Annotated[
        float | None, Flag(Panel.GATES, "Fail if a greater share is left undecided.", "F", share)
    ] = None
    min_posterior: Annotated[
        float | None, Flag(Panel.MORE, "Leave a row undecided if the decision's posterior is lower.", "P", share)
    ] = None
    min_typicality: Annotated[
        float | None, Flag(Panel.MORE, "Leave a row undecided if it is less typical of its class.", "P", share)
    ] = None
    details: Annotated[bool, Flag(Panel.MORE, "Add discriminants, risks, distances and typicality.")] = False
    canonical: Annotated[bool, Flag(Panel.MORE, "Add the canonical scores.")] = False
    cv: Annotated[
        FoldCount | None,
        Flag(Panel.MORE, "Score each labelled row with a model fitted without it.", "loo|K", _fold_count),
    ] = None
    groups: Groups = None
    label: Label = None

    def __post_init__(self) -> None:
        if self.max_shift is not None and not self.max_shift >= 0:
            raise OptionError(f"No shift is {self.max_shift:g}.", "Give `max_shift` a distance, such as 0.75.")
        if self.explain < 0:
            raise OptionError(f"Cannot give {self.explain} reasons.", "Give `explain` a number from 1 up.")
        if self.cv is None and (self.groups is not None or self.label is not None):
            raise OptionError("Labels and groups only serve the folds.", "Use `label` and `groups` with `cv`.")
        if self.cv and (self.details or self.explain or self.min_typicality is not None):
            raise OptionError(
                "Held-out rows get only posteriors.", "Use `cv` without `details`, `explain` and `min_typicality`."
            )


@dataclass(frozen=True)
class PlotOptions(Options):
    plot: Annotated[str | None, Flag(Panel.COMMON, "Draw a picture: .png, .svg or .pdf.", "FILE", os.fspath)] = None
    title: Annotated[str | None, Flag(Panel.MORE, "The title of the plot; '' for none.", "TEXT")] = None

    def __post_init__(self) -> None:
        if self.plot is None and self.title is not None:
            raise OptionError("There is no plot to give a title to.", "Use `title` with `plot`.")
        if self.plot is not None and not self.plot.lower().endswith(PLOT_FORMATS):
            fact = f"Cannot tell a picture format from the name {self.plot}."
            raise OptionError(fact, "End `plot` in .png, .svg or .pdf.")


@dataclass(frozen=True)
class ErrorOptions(PlotOptions):
    cv: Annotated[
        FoldCount | None,
        Flag(Panel.COMMON, "Cross-validate on DATA: leave one out, or use K folds.", "loo|K", _fold_count),
    ] = None
    roc: Annotated[bool, Flag(Panel.COMMON, "Show the trade-off between missed cases and false alarms.")] = False
    calibration: Annotated[bool, Flag(Panel.COMMON, "Show how often the posteriors came true.")] = False
    theory: Annotated[bool, Flag(Panel.COMMON, "With DATA, show all the theoretical figures too.")] = False
    max_error: Annotated[float | None, Flag(Panel.GATES, "Fail if the error rate is higher.", "E")] = None
    max_risk: Annotated[float | None, Flag(Panel.GATES, "Fail if the mean cost of a decision is higher.", "R")] = None
    max_log_loss: Annotated[float | None, Flag(Panel.GATES, "Fail if the log loss is higher.", "L")] = None
    min_auc: Annotated[float | None, Flag(Panel.GATES, "Fail if the area under the ROC is lower.", "A", share)] = None
    positive: Annotated[
        str | None, Flag(Panel.MORE, "The class to be detected. By default the rarer.", "CLASS", one_name)
    ] = None
    classes: Pair = ()
    groups: Groups = None
    label: Label = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_error is not None and not 0 <= self.max_error <= 1:
            fact = f"No error rate is {self.max_error:g}."
            raise OptionError(fact, "Give `max_error` a share from 0 to 1, such as 0.05.")
        if self.max_risk is not None and math.isnan(self.max_risk):
            raise OptionError("No risk can be compared with nan.", "Give `max_risk` a number.")
        if self.max_log_loss is not None and not self.max_log_loss >= 0:
            raise OptionError(f"No log loss is {self.max_log_loss:g}.", "Give `max_log_loss` a number from 0 up.")
        if self.plot and self.roc and self.calibration:
            raise OptionError("A plot shows one thing.", "Use `plot` with `roc` or with `calibration`.")


@dataclass(frozen=True)
class BoundaryOptions(PlotOptions):
    classes: Pair = ()
    axes: Annotated[
        Names,
        Flag(
            Panel.MORE, "Use only these one or two features, or canonical variates such as CV1,CV3.", "X,Y", split_list
        ),
    ] = ()
    label: Label = None
