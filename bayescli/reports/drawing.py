"""What the plots and the terminal's map share: the classes' colours and markers, and the caption."""

from __future__ import annotations

from bayescli.model.model import Model
from bayescli.theory.view import View

COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#777777", "#DDCC77", "#117733"),
)
MARKERS = "os^Dv<>"  # a number prime to that of the colours, so that a pair of them is long in coming again


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def marker(k: int) -> str:
    return MARKERS[k % len(MARKERS)]


def view_caption(view: View, whole: Model) -> str:
    sentences = []
    if view.loses_features:
        axes = "this axis" if len(view.titles) == 1 else "these two axes"
        sentences.append(
            f"The regions use {axes} alone. With all {len(whole.features)} features, a row may go elsewhere."
        )
    if len(view.model.classes) < len(whole.classes):
        sentences.append(f"Only {len(view.model.classes)} of the {len(whole.classes)} classes compete here.")
    return " ".join(sentences)
