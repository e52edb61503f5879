"""Writing a plot to its file."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from bayescli.errors import Listener, OptionError
from bayescli.paths import PLOT_FORMATS, extension
from bayescli.storage.output import write_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class PlotFile:
    path: str
    title: str | None = None  # in place of the plot's own

    @classmethod
    def asked(cls, path: str | None, title: str | None) -> PlotFile | None:
        if path is None and title is not None:
            raise OptionError("There is no plot to give a title to.", "Use `title` with `plot`.")
        if path is not None and not path.lower().endswith(PLOT_FORMATS):
            raise OptionError(
                f"Cannot tell a picture format from the name {path}.", "End `plot` in .png, .svg or .pdf."
            )
        return None if path is None else cls(path, title)

    def write(self, draw: Callable[[Axes], None], listener: Listener) -> None:
        from bayescli.reports.plots.canvas import plotted

        content, lacks_letters = plotted(draw, extension(self.path)[1:], self.title)
        write_file(self.path, content)
        if lacks_letters:
            listener.warn(f"The font lacks some letters in {self.path}. An SVG plot leaves them to the viewer's fonts.")
