"""The look that all figures share, and their rendering."""

import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import matplotlib
import matplotlib.figure
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import fontManager

from lexgraft.reporting.blocks import Figure

DPI = 150
ROW_HEIGHT = 0.24
# Okabe and Ito's colours, which stay apart under colour blindness. Their yellow is too pale.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GREY = "#767676"
MARKERS = "os^DvPX"
OTHER_SCRIPTS = ["Noto Sans CJK JP", "Hiragino Sans", "Arial Unicode MS"]
STYLE: dict[Any, Any] = {
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 4.5,
    # A user's `$` is text.
    "text.parse_math": False,
    # Many venues refuse the default Type 3 fonts.
    "pdf.fonttype": 42,
}


@contextmanager
def house_style() -> Iterator[None]:
    """Ours, whatever the user's matplotlibrc says."""
    installed = {font.name for font in fontManager.ttflist}
    fonts = ["DejaVu Sans", *(name for name in OTHER_SCRIPTS if name in installed)]
    with matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(STYLE | {"font.family": fonts})
        yield


def new_axes(width: float, height: float) -> Axes:
    """Axes of this size in inches. The figure grows around them to hold the labels."""
    figure = matplotlib.figure.Figure(figsize=(width, height), dpi=DPI)
    FigureCanvasAgg(figure)
    return figure.add_axes((0, 0, 1, 1))


def render(axes: Axes, name: str, caption: str) -> Figure:
    figure: Any = axes.figure
    # Measured once: "tight" would draw each format twice.
    box = figure.get_tightbbox().padded(0.08)
    png, pdf = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", bbox_inches=box)
    figure.savefig(pdf, format="pdf", bbox_inches=box, metadata={"CreationDate": None})
    return Figure(name, caption, png.getvalue(), pdf.getvalue())


def wrapped(label: str, width: int = 60) -> str:
    lines = label.split("\n")
    return "\n".join(textwrap.fill(line, width, break_on_hyphens=False) for line in lines)


def rows_height(labels: list[str]) -> float:
    lines = max(label.count("\n") for label in labels)
    return (ROW_HEIGHT + 0.13 * lines) * max(len(labels), 2)
