"""A list of predictions as one HTML page that needs no network."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hopepp import __version__
from hopepp.errors import CalibrationError, HopeppError
from hopepp.graph.graph import Graph
from hopepp.graph.targets import restore_relations
from hopepp.io.read.tables.column_names import classify_column_kinds
from hopepp.prediction.explanation import compute_source_shares, explain_links
from hopepp.prediction.link_lists import LinkLists
from hopepp.prediction.probabilities import predict_probabilities
from hopepp.report.diagram import build_diagram
from hopepp.report.markup import render_template
from hopepp.runtime.atomic import write_text
from hopepp.runtime.limits import MAX_PAGE_PAIRS
from hopepp.runtime.paths import FilePath, is_stream
from hopepp.runtime.progress import show_elapsed_time


def check_page(path: FilePath, pair_count: int) -> None:
    """Raise `HopeppError` unless `path` names an HTML file that can hold `pair_count` pairs."""
    if Path(path).suffix.casefold() not in (".html", ".htm") and not is_stream(path):
        raise HopeppError(f"{path}: a report is an HTML page; give a name that ends in .html")
    if pair_count > MAX_PAGE_PAIRS:
        raise HopeppError(f"a page holds {MAX_PAGE_PAIRS:,} pairs, got {pair_count:,}; lower --top")


def write_page(
    path: FilePath, lists: LinkLists, links: pd.DataFrame, title: str, method: str
) -> None:
    """Write `links` with their reasons and, unless the graph is too small, their probabilities."""
    values: dict[str, Any] = {"title": title, "method": method, "hits": None, "check": None}
    if error := lists.try_calibration():
        values["limitation"] = str(error)
    else:
        probabilities = predict_probabilities(lists.split_by_calibration(links), lists.missing)
        links = links.assign(probability=probabilities)
        values |= {"hits": lists.estimate_hits(links)} | _describe_check(lists)
    rows = links.to_dict("records")
    for model, mask in lists.group_rows(links):
        graph, pairs = model.graph, model.graph.get_pair_indices(links[mask])
        with show_elapsed_time("explaining"):
            explanations = explain_links(model.scorer, pairs)
        ranks = mask.cumsum()
        if target := graph.target:
            graph, pairs = restore_relations(graph), target.nodes[pairs]
        for index, pair, explanation in zip(np.flatnonzero(mask), pairs, explanations, strict=True):
            rows[index] |= {
                "rank": ranks[index],
                "captions": graph.captions[pair],
                "explanation": explanation,
                "diagram": build_diagram(graph, pair, explanation.reasons, model.graph.directed),
            }
    shares = {model.relation: compute_source_shares(model.scorer) for model in lists.models}
    values |= {"graph": lists.graph, "rows": rows, "shares": shares}
    values["columns"] = _name_columns(lists.graph, lists.graph.get_pair_indices(links))
    values["side_names"] = _list_side_names(lists.graph)
    write_text(path, render_template("page.html", **values, version=__version__))


def _describe_check(lists: LinkLists) -> dict[str, Any]:
    try:
        table = lists.join_tables([model.check_calibration() for model in lists.models])
    except CalibrationError:
        return {"limitation": "the check hides a further tenth of the edges, and too few remain"}
    which = "the newest" if lists.models[0].calibrator.calibration.is_dated else "a random"
    return {"check": table.to_dict("records"), "held_out": f"{which} tenth of the known edges"}


def _name_columns(graph: Graph, pairs: np.ndarray) -> list[str]:
    """Return the title of each endpoint's column: its nodes' type, if they have one known type."""
    relations = graph.target.relations if graph.target else graph.relations
    if relations and not relations.types_are_inferred:
        types = graph.target.node_types if graph.target else relations.node_types
        names = np.array(relations.type_names)[types[pairs]]
    elif side_names := _list_side_names(graph):
        names = np.array(side_names)[np.asarray(graph.sides, int)[pairs]]
    else:
        return ["Source", "Target"]
    columns = zip(names.T, ("Source", "Target"), strict=True)
    return [str(x[0]) if len(set(x)) == 1 else default for x, default in columns]


def _list_side_names(graph: Graph) -> tuple[str, ...]:
    """Return the input's header, if it names the two sides' types."""
    names = graph.column_names
    is_named = graph.bipartite and not graph.target and names and classify_column_kinds(*names)
    return names if is_named else ()
