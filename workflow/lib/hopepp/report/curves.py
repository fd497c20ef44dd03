"""ROC and precision curves, averaged over the repeats. Intervals would obscure the lines."""

from string import ascii_lowercase

import pandas as pd

from hopepp.report.formatting import has_sampled_metrics
from hopepp.report.plotting import FigurePaths, add_legend, assign_styles, create_figure

# Each curve's title, and the labels of its axes.
CURVE_LABELS = {
    "hits_at_k": ("Hits against k", "k", "Share of edges in the top k"),
    "roc": ("ROC", "False positive rate", "True positive rate"),
    "precision_recall": ("Precision–recall", "Recall", "Precision"),
    "precision_at_k": ("Precision against k", "k", "Precision of the top k"),
}
LINE_STYLE = {"linewidth": 1.2, "markersize": 4, "markevery": 0.25}


def draw_curves(
    paths: FigurePaths, curves: pd.DataFrame, summary: pd.DataFrame, title: str
) -> None:
    """Draw one panel per curve for one dataset and protocol, at the largest dimension.

    Args:
        paths: Output files.
        curves: One row per point, with the columns `curve`, `method`, `dim`, `x` and `mean`.
        summary: The matching rows of the summary table, which mark sampled metrics.
        title: Figure title, to which the dimension is appended.
    """
    dim = curves["dim"].max()
    curves, styles = curves[curves["dim"].isin([0, dim])], assign_styles(curves["method"])
    title += f", d = {dim}" if dim else ""
    if has_sampled_metrics(summary):
        title += " (sampled below the top of the list)"
    curve_count = curves["curve"].nunique()
    row_count, column_count = (2, 2) if curve_count == 4 else (1, curve_count)
    with create_figure(paths, title, row_count, column_count, 1.1 + 2.2 * row_count) as (
        figure,
        panels,
    ):
        groups = curves.groupby("curve", sort=False)
        for panel, (name, points), letter in zip(panels, groups, ascii_lowercase, strict=False):
            for method, method_points in points.groupby("method", sort=False):
                panel.plot(
                    method_points["x"], method_points["mean"], **styles[method], **LINE_STYLE
                )
            panel_title, xlabel, ylabel = CURVE_LABELS[name]
            panel.set(title=f"({letter}) {panel_title}", xlabel=xlabel, ylabel=ylabel)
            if xlabel == "k":
                panel.set_xscale("log")
                panel.xaxis.set_major_formatter("{x:,.0f}")
                panel.minorticks_off()
            elif name == "roc":
                panel.plot([0, 1], [0, 1], color="0.7", linewidth=0.8, linestyle=":", zorder=0)
        add_legend(figure, styles)
