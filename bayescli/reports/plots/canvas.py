"""What all plots share: their style, and their bytes."""

from __future__ import annotations

import io
import textwrap
import warnings
from collections.abc import Callable, Sequence

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from bayescli.names import shortened
from bayescli.reports.escaping import shown

INK = "#222222"


def label(name: str, most: int = 48) -> str:
    return shortened(shown(name), most)


def add_legend(axes: Axes, entries: Sequence[tuple[Artist, str]]) -> None:
    """Beside the axes, where it hides nothing."""
    handles, names = zip(*entries, strict=True)
    axes.legend(handles, names, loc="upper left", bbox_to_anchor=(1.02, 1), borderaxespad=0, ncols=1 + len(names) // 23)


def add_caption(axes: Axes, text: str) -> None:
    place = {"xycoords": ("axes fraction", axes.xaxis.label), "textcoords": "offset points"}
    axes.annotate(textwrap.fill(text, 84), (0, 0), (0, -8), va="top", size=8, color="#555555", **place)  # type: ignore[arg-type]


def plotted(draw: Callable[[Axes], None], file_format: str, title: str | None) -> tuple[bytes, bool]:
    """The file, the same for the same input, and whether the font lacked some letter."""
    with matplotlib.rc_context(), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", ".*missing from font")
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(
            {
                "text.parse_math": False,  # names are text, whatever dollar signs they hold
                "font.size": 10,
                "axes.titlesize": 11,
                "axes.titlelocation": "left",
                "axes.titlepad": 10,
                "legend.frameon": False,
                "legend.fontsize": 9,
                "pdf.fonttype": 42,
                "svg.fonttype": "none",
                "svg.hashsalt": "bayescli",
            }
        )
        figure = Figure(figsize=(6.2, 5))
        draw(axes := figure.add_subplot())
        if title is not None:
            axes.set_title(shown(title))
        content = io.BytesIO()
        undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(file_format)
        figure.savefig(content, format=file_format, dpi=200, bbox_inches="tight", metadata=undated)
    return content.getvalue(), file_format != "svg" and any("missing from font" in str(w.message) for w in caught)
