"""Summarise the rows of `count_hits` over many networks, as a page and a figure."""

import pandas as pd

from hopepp.methods.registry import get_method_title
from hopepp.report.markup import format_markdown_table
from hopepp.report.plotting import FigurePaths, create_figure


def format_hit_page(table: pd.DataFrame) -> str:
    """Return Markdown for the columns dataset, method, top, found, expected, low and high."""
    found = table.groupby(["top", "dataset", "method"], sort=False)["found"].sum().unstack()
    first = table["method"].iloc[0]
    margins = found[first] - found.drop(columns=first).max(axis=1)
    table = table.assign(ratio=table["expected"] / table["found"])  # Infinite if none is found.
    rows = [
        {
            "List length": f"{top:,}",
            "Median expected / found": f"{x['ratio'].median():.2f}",
            "Intervals that hold": f"{x['found'].between(x['low'], x['high']).sum()} of {len(x)}",
            "Networks ahead": (margins[top] > 0).sum(),
            "Behind": (margins[top] < 0).sum(),
        }
        for top, x in table[table["method"] == first].groupby("top")
    ]
    totals = found.groupby("top").sum().T.rename(index=get_method_title, columns="Top {:,}".format)
    return (
        "# Hits in whole-graph lists\n\n"
        f"## {get_method_title(first)}\n\n"
        "The last two columns compare its hits with those of each network's best other method.\n\n"
        f"{format_markdown_table(pd.DataFrame(rows))}\n## Hits over all networks and repeats\n\n"
        + format_markdown_table(totals.rename_axis("Method").reset_index())
    )


def draw_expected_hits(paths: FigurePaths, table: pd.DataFrame) -> None:
    groups = table.dropna(subset="expected").groupby("top")
    title = "Expected hits, with 95% intervals, against found hits"
    with create_figure(paths, title, 1, len(groups), 2.8) as (_, axes_list):
        for axes, (top, rows) in zip(axes_list, groups, strict=True):
            limits = -0.3, 1.2 * rows[["found", "high"]].max(axis=None)
            axes.plot(limits, limits, color="0.4", linewidth=0.6)
            axes.vlines(rows["found"], rows["low"], rows["high"], color="#9fb4ec", linewidth=1)
            axes.plot(rows["found"], rows["expected"], "o", color="#1746d1", markersize=2)
            axes.set_xscale("symlog", linthresh=10)
            axes.set_yscale("symlog", linthresh=10)
            for axis in (axes.xaxis, axes.yaxis):
                axis.set_major_formatter("{x:,.0f}")
            axes.set(title=f"Top {top:,}", xlabel="Found", xlim=limits, ylim=limits)
        axes_list[0].set_ylabel("Expected")
