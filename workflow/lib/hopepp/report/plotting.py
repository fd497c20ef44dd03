"""Styles and Matplotlib utilities that all figures share."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from math import ceil
from pathlib import Path
from textwrap import fill
from typing import Any

import matplotlib
import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from hopepp.methods.registry import get_method_title
from hopepp.report.fonts import DEFAULT_FAMILY, fix_missing_glyphs
from hopepp.runtime.atomic import open_atomic_path
from hopepp.runtime.paths import FilePath

FigurePaths = Iterable[FilePath]
Style = dict[str, Any]

FIGURE_WIDTH = 7.2  # Inches: two columns of a journal page.
TITLE_LINE_LENGTH = 84  # Characters per line. CJK characters are twice as wide.

# The paper's colours. Markers differ too, for greyscale printing and for colour-blind readers.
FIXED_STYLES: dict[str, Style] = {
    "hopepp": {"color": "#d7191c", "marker": "o"},
    "rwr": {"color": "#1746d1", "marker": "s"},
    "katz": {"color": "#d619d6", "marker": "^"},
    "ensemble": {"color": "#111111", "marker": "*"},
}
COLOURS = ["#009e73", "#e69f00", "#56b4e9", "#8c564b", "#6a3d9a", "#9a9a00", "#005f60", "#f4a6c0"]

RC_PARAMS = {
    **sns.axes_style("ticks"),
    **sns.plotting_context("paper", font_scale=0.95),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.color": "0.92",
    "axes.titlelocation": "left",
    "axes.formatter.useoffset": False,
    "font.sans-serif": [DEFAULT_FAMILY],
    "legend.frameon": False,
    "pdf.fonttype": 42,  # TrueType, because journals reject Type 3 fonts.
    "text.parse_math": False,  # Render dollar signs in names literally.
}


@contextmanager
def create_figure(
    paths: FigurePaths,
    title: str,
    rows: int = 1,
    columns: int = 1,
    height: float = 3.2,
    **subplot_options: Any,
) -> Iterator[tuple[Figure, np.ndarray]]:
    """Yield a figure and its flattened array of axes, and save the figure on exit.

    Args:
        paths: Output files. Each suffix selects the format.
        title: Figure title, wrapped to the figure's width.
        rows: Row count of the subplot grid.
        columns: Column count of the subplot grid.
        height: Figure height in inches.
        subplot_options: Passed to `Figure.subplots`, such as `sharey`.
    """
    with matplotlib.rc_context(RC_PARAMS):
        figure = Figure(figsize=(FIGURE_WIDTH, height), layout="constrained")
        suptitle = figure.suptitle(title, fontweight="bold", fontsize=10)
        yield figure, figure.subplots(rows, columns, squeeze=False, **subplot_options).ravel()
        fix_missing_glyphs(figure)
        # Matplotlib's `wrap=True` parses text between dollar signs, despite `text.parse_math`.
        suptitle.set_text(
            fill(
                suptitle.get_text(),
                TITLE_LINE_LENGTH if title.isascii() else TITLE_LINE_LENGTH // 2,
            )
        )
        for path in paths:
            # Omit the creation date, so that a PDF is reproducible.
            metadata = {"CreationDate": None} if Path(path).suffix == ".pdf" else None
            with open_atomic_path(path) as temporary_path:
                figure.savefig(temporary_path, dpi=200, metadata=metadata)


def assign_styles(methods: Iterable[str]) -> dict[str, Style]:
    """Return each method's colour and marker: its `FIXED_STYLES` entry, or the next default."""
    default_styles = ({"color": c, "marker": m} for c, m in zip(cycle(COLOURS), cycle("DvPX<>hpd")))
    return {name: FIXED_STYLES.get(name) or next(default_styles) for name in dict.fromkeys(methods)}


def draw_band(panel: Axes, x: ArrayLike, rows: Any, style: Style) -> None:
    """Plot `rows["mean"]` against `x` as a line, with a band from `low` to `high`."""
    panel.plot(x, rows["mean"], markersize=4, linewidth=1.2, **style)
    panel.fill_between(x, *clip_intervals(rows), color=style["color"], alpha=0.18, linewidth=0)


def clip_intervals(rows: Any) -> tuple[np.ndarray, np.ndarray]:
    """Return the `low` and `high` columns of `rows`, clipped to the metrics' range of [0, 1]."""
    return np.clip(rows["low"], 0, 1), np.clip(rows["high"], 0, 1)


def draw_points(panel: Axes, x: ArrayLike, rows: Any, style: Style) -> None:
    """Plot `rows["mean"]` against `x` as markers, with symmetric error bars up to `high`."""
    margins = (rows["high"] - rows["mean"]).fillna(0)
    panel.errorbar(x, rows["mean"], margins, linestyle="", markersize=5, zorder=3, **style)


def add_legend(figure: Figure, styles: Mapping[str, Style], **style_overrides: Any) -> None:
    """Add a legend of method titles below `figure`, in as few rows as its width allows."""
    handles = [Line2D([], [], markersize=5, **style | style_overrides) for style in styles.values()]
    titles = list(map(get_method_title, styles))
    max_title_length = max(len(line) for title in titles for line in title.split("\n"))
    row_count = ceil(len(styles) / max(1, 100 // (max_title_length + 6)))
    figure.legend(handles, titles, loc="outside lower center", ncols=ceil(len(styles) / row_count))


def set_dimension_axis(panel: Axes, dims: Iterable[int]) -> None:
    """Give `panel` a base-2 logarithmic x axis with one tick per value in `dims`."""
    dims = sorted(set(dims))
    panel.set_xscale("log", base=2)
    panel.set_xticks(dims, labels=map(str, dims))
    panel.minorticks_off()
    panel.set_xlabel("Embedding dimension")
