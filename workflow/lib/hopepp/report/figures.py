"""The figures of a study or an evaluation. Each takes rows of a summary table."""

from math import ceil
from string import ascii_lowercase

import pandas as pd
from matplotlib.axes import Axes

from hopepp.methods.registry import get_method_title
from hopepp.report.formatting import get_metric_title, has_sampled_metrics
from hopepp.report.plotting import (
    FigurePaths,
    Style,
    add_legend,
    assign_styles,
    clip_intervals,
    create_figure,
    draw_band,
    draw_points,
    set_dimension_axis,
)


def draw_metrics(paths: FigurePaths, summary: pd.DataFrame, title: str) -> None:
    """Draw one panel per metric for the `summary` rows of one dataset and protocol.

    The panels are line plots against the training fraction or the dimension if that has more than
    two positive values, and ranked dot plots otherwise.
    """
    metrics = list(summary["metric"].unique())
    styles = assign_styles(summary["method"])
    x_column = "fraction" if "fraction" in summary else "dim"
    is_line_plot = summary.loc[summary[x_column] > 0, x_column].nunique() > 2
    dot_count = len(summary) // len(metrics)
    row_count = ceil(len(metrics) / 2)
    height = 0.8 + row_count * (2.3 if is_line_plot else 0.6 + 0.17 * dot_count)
    with create_figure(paths, title, row_count, 2, height, sharey=not is_line_plot) as (
        figure,
        panels,
    ):
        for panel, metric, letter in zip(panels, metrics, ascii_lowercase, strict=False):
            values = summary[summary["metric"] == metric]
            sampled_suffix = ", sampled" if has_sampled_metrics(values) else ""
            panel.set_title(f"({letter}) {get_metric_title(metric)}{sampled_suffix}")
            if is_line_plot:
                _draw_line_plot(panel, values, x_column, styles)
                panel.set_ylabel(get_metric_title(metric))
            else:
                ranked = summary.loc[summary["metric"] == metrics[0]].sort_values("mean")
                _draw_dot_plot(panel, ranked[["method", x_column]].merge(values), x_column, styles)
        for unused_panel in panels[len(metrics) :]:
            unused_panel.remove()
        if is_line_plot:
            baselines = set(summary.loc[summary[x_column] == 0, "method"])
            add_legend(
                figure, styles | {name: _make_dashed_style(styles[name]) for name in baselines}
            )


def draw_cost(paths: FigurePaths, summary: pd.DataFrame, timings: pd.DataFrame, title: str) -> None:
    """Plot each protocol's first metric against the first protocol's median fit and score time."""
    keys = ["dataset", "method", "dim"]
    timings = timings[timings["protocol"] == timings["protocol"].iloc[0]]
    first_metrics = summary[
        summary["metric"] == summary.groupby("protocol")["metric"].transform("first")
    ]
    points = first_metrics.join(timings.groupby(keys)["seconds"].median(), on=keys)
    styles = assign_styles(points["method"])
    shape = points["dataset"].nunique(), points["protocol"].nunique()
    with create_figure(paths, title, *shape, 1.4 + 2.1 * shape[0]) as (figure, panels):
        groups = points.groupby(["dataset", "protocol"], sort=False)
        for panel, ((dataset, protocol), rows) in zip(panels, groups, strict=True):
            for method, method_rows in rows.groupby("method", sort=False):
                draw_points(panel, method_rows["seconds"], method_rows, styles[method])
            panel.set(
                title=f"{dataset}, {protocol}", ylabel=get_metric_title(rows["metric"].iloc[0])
            )
            panel.set(xscale="log", xlabel="Seconds to fit and score")
            panel.xaxis.set_major_formatter("{x:g}")
            panel.minorticks_off()
        add_legend(figure, styles, linestyle="")


def _draw_line_plot(
    panel: Axes, values: pd.DataFrame, x_column: str, styles: dict[str, Style]
) -> None:
    x_range = values.loc[values[x_column] > 0, x_column].agg(["min", "max"])
    for method, rows in values.groupby("method", sort=False):
        if (rows[x_column] == 0).all():
            draw_band(panel, x_range, rows.iloc[[0, 0]], _make_dashed_style(styles[method]))
        else:
            draw_band(panel, rows[x_column], rows, styles[method])
    if x_column == "dim":
        set_dimension_axis(panel, values.loc[values["dim"] > 0, "dim"])
    else:
        panel.set_xlabel("Fraction of labelled nodes in training")


def _draw_dot_plot(
    panel: Axes, values: pd.DataFrame, x_column: str, styles: dict[str, Style]
) -> None:
    labels, has_several_settings = [], values.loc[values[x_column] > 0, x_column].nunique() > 1
    for index, (_, row) in enumerate(values.iterrows()):
        style = styles[row["method"]]
        panel.plot(clip_intervals(row), [index, index], color=style["color"])
        panel.plot(row["mean"], index, markersize=5, **style)
        setting = (
            f", d = {row[x_column]}" if x_column == "dim" else f", {row[x_column]:.0%} in training"
        )
        labels.append(
            get_method_title(row["method"])
            + (setting if has_several_settings and row[x_column] else "")
        )
    panel.set_yticks(range(len(values)), labels=labels)
    panel.locator_params("x", nbins=5)
    panel.set_ylim(-0.6, len(values) - 0.4)


def _make_dashed_style(style: Style) -> Style:
    """Return the style of a horizontal line, for a method that has no embedding dimension."""
    return {"color": style["color"], "linestyle": "--"}
