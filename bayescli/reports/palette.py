"""Colours that colour-blind readers can tell apart: Okabe and Ito's, then some of Paul Tol's."""

COLOURS = (
    *("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00"),
    *("#332288", "#999933", "#882255", "#777777", "#DDCC77", "#117733"),
)
MARKERS = "os^Dv<>"  # a number prime to that of the colours, so that a pair of them is long in coming again


def colour(k: int) -> str:
    return COLOURS[k % len(COLOURS)]


def marker(k: int) -> str:
    return MARKERS[k % len(MARKERS)]
