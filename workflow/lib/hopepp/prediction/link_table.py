"""The table of predicted links."""

import numpy as np
lazy import pandas as pd

from hopepp.graph.graph import Graph
from hopepp.prediction.calibrator import Calibrator
from hopepp.prediction.evidence import build_evidence_table
from hopepp.prediction.explanation import explain_links
from hopepp.prediction.probabilities import QUERIED_ENDPOINTS, predict_probabilities, split_list
from hopepp.runtime.messages import capture_logs
from hopepp.scoring.links import Links


def tabulate_links(
    calibrator: Calibrator,
    links: Links,
    request: str | None,
    missing: float,
    evidence: bool,
    probability: bool,
    reasons: bool,
) -> pd.DataFrame:
    """Return the table of `LinkPredictor.top_k`. `request` is a key of `QUERIED_ENDPOINTS`."""
    (pairs, scores), graph = links, calibrator.graph
    columns: dict[str, object] = {"score": scores}
    if probability:
        with capture_logs():
            parts = split_list(calibrator, pairs, scores, QUERIED_ENDPOINTS[request])
        columns["probability"] = predict_probabilities(parts, missing)
    if evidence:
        columns |= dict(build_evidence_table(graph, pairs))
    if reasons:
        explanations = explain_links(calibrator.scorer, pairs)
        columns["reasons"] = ["; ".join(x.text for x in row.reasons) for row in explanations]
        if graph.target:
            columns["contributions"] = [row.format_contributions() for row in explanations]
    table = build_link_table(graph, pairs, columns)
    table.attrs |= {"request": request} if request else {}
    return table


def build_link_table(graph: Graph, pairs: np.ndarray, columns: dict[str, object]) -> pd.DataFrame:
    """Return `source`, `target` and `columns`, with any display names and original ids.

    Display names follow their ids. If the sides have separate ids, those come last, in one column
    per side that is named after the input's header.
    """
    table = build_name_columns(graph, "source", pairs[:, 0])
    table |= build_name_columns(graph, "target", pairs[:, 1]) | columns
    if graph.has_separate_ids and graph.sides is not None:
        id_by_name = {new: old for old, new in (graph.original_ids or {}).items()}
        by_side = np.where(graph.sides[pairs[:, :1]], pairs[:, ::-1], pairs)
        headers = graph.column_names or ("source", "target")
        for header, names in zip(headers, graph.names[by_side.T], strict=True):
            ids = [id_by_name.get(name, name).split(":", 1)[-1] for name in map(str, names)]
            table[f"{header}_id" if header in table else header] = ids
    return pd.DataFrame(table).infer_objects()


def build_name_columns(graph: Graph, title: str, nodes: np.ndarray) -> dict[str, object]:
    """Return the column `title` and, if the graph has display names, `title`_name."""
    names, display = graph.names[nodes], graph.display_names
    if not display:
        return {title: names}
    return {title: names, f"{title}_name": [display.get(str(name), "") for name in names]}
