"""One figure per question. Each function takes the `table` of that question's `Answer`."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
lazy import pandas as pd

from hopepp.evaluation.statistics import summarise_measurements
from hopepp.paper.diagnosis import ALPHAS, DIM
from hopepp.paper.evidence import Evidence, compute_mean_auc
from hopepp.report.figures import draw_metrics
from hopepp.report.plotting import (
    FigurePaths,
    add_legend,
    assign_styles,
    create_figure,
    draw_band,
    draw_points,
    set_dimension_axis,
)

STYLES = assign_styles(["hopepp", "rwr", "katz"])
WALK_STYLES = assign_styles(["hopepp", "rwr"])


def draw_novelty(paths: FigurePaths, title: str, table: pd.DataFrame, evidence: Evidence) -> None:
    dims = sorted(table["dim"].unique())
    with create_figure(paths, title, len(dims), len(evidence.titles), 4.8) as (figure, panels):
        for panel, (dim, dataset) in zip(panels, product(dims, evidence.titles), strict=True):
            rows = table[(table["dim"] == dim) & (table["dataset"] == dataset)]
            for kind, draw in (("rwr", draw_band), ("hopepp", draw_points)):
                selected = rows[rows["kind"] == kind]
                draw(panel, selected["effective_alpha"], selected, STYLES[kind])
            name = f"{evidence.titles[dataset]}, d = {dim}"
            panel.set(title=name, xlabel="α / (1 + σ)", ylabel="AUC")
        add_legend(figure, WALK_STYLES)


def draw_conditioning(
    paths: FigurePaths, title: str, table: pd.DataFrame, evidence: Evidence
) -> None:
    for panel, method, rows in _iter_dataset_panels(paths, title, table, evidence, sharey=True):
        draw_band(panel, rows["alpha"], rows, STYLES[method])
        panel.set(xlabel="α", ylabel="Condition number", yscale="log")
        panel.yaxis.set_major_formatter("{x:,.0f}")
        panel.label_outer()


def draw_components(
    paths: FigurePaths, title: str, table: pd.DataFrame, evidence: Evidence
) -> None:
    names = {
        "whole": "AUC, whole graph",
        "largest": "AUC, largest component",
        "outside": "Share of vectors outside it",
    }
    with create_figure(paths, f"{title}\nα = {ALPHAS[-1]}, d = {DIM}", 1, 3, 3.1) as (
        figure,
        panels,
    ):
        panels[1].sharey(panels[0])
        for panel, (quantity, name) in zip(panels, names.items(), strict=True):
            for offset, method in zip((-0.12, 0.12), WALK_STYLES, strict=True):
                rows = table[(table["quantity"] == quantity) & (table["method"] == method)]
                draw_points(panel, np.arange(len(rows)) + offset, rows, STYLES[method])
            panel.set_xticks(range(len(rows)), labels=rows["dataset"].map(evidence.titles))
            panel.set(title=name, xlim=(-0.5, len(rows) - 0.5))
        add_legend(figure, WALK_STYLES, linestyle="")


def draw_katz(paths: FigurePaths, title: str, table: pd.DataFrame, evidence: Evidence) -> None:
    name = evidence.titles[table["dataset"].iloc[0]]
    draw_metrics(paths, summarise_measurements(evidence.katz), f"{title}\n{name}")


def draw_auc_curves(
    paths: FigurePaths, title: str, table: pd.DataFrame, evidence: Evidence
) -> None:
    runs = evidence.curves.pivot(index=["dataset", "method", "dim"], columns="repeat", values="auc")
    for panel, method, rows in _iter_dataset_panels(
        paths, title, compute_mean_auc(evidence.curves), evidence
    ):
        selected = runs.loc[rows["dataset"].iloc[0], method]
        panel.plot(selected, color=STYLES[method]["color"], linewidth=0.3, alpha=0.4)
        draw_band(panel, rows["dim"], rows, STYLES[method])
        set_dimension_axis(panel, selected.index[::2])
        panel.set_ylabel("AUC")


def draw_protocol(paths: FigurePaths, title: str, table: pd.DataFrame, evidence: Evidence) -> None:
    for panel, method, rows in _iter_dataset_panels(paths, title, table, evidence, sharey=True):
        positions = np.arange(len(rows)) + (list(STYLES).index(method) - 1) / 5
        margins = rows["high"] - rows["mean"]
        panel.errorbar(rows["mean"], positions, xerr=margins, ls="", markersize=4, **STYLES[method])
        panel.set_yticks(range(len(rows)), labels=rows["protocol"])
        panel.set(xlabel=f"AUC at d = {table['dim'].max()}", ylim=(len(rows) - 0.5, -0.5))


def _iter_dataset_panels(
    paths: FigurePaths, title: str, table: pd.DataFrame, evidence: Evidence, **axis_options: Any
) -> Iterator[tuple[Any, str, pd.DataFrame]]:
    """Yield (axes, method, rows) for each dataset and method, then save the figure to `paths`."""
    with create_figure(paths, title, 1, len(evidence.titles), 3.3, **axis_options) as (
        figure,
        panels,
    ):
        for panel, (dataset, name) in zip(panels, evidence.titles.items(), strict=True):
            panel.set_title(name)
            for method, rows in table[table["dataset"] == dataset].groupby("method"):
                yield panel, method, rows
        add_legend(
            figure,
            {method: style for method, style in STYLES.items() if method in set(table["method"])},
        )
