"""Tables that resemble another layout are read exactly or rejected."""

import csv
import json

import numpy as np
import pandas as pd
import pytest

from hopepp import HopeppError

RNG = np.random.default_rng(0)
COUNTS = RNG.integers(1, 9, (20, 12)) * (RNG.random((20, 12)) < 0.4)
PLANTS, INSECTS = [f"Plant sp{i}" for i in range(20)], [f"Bee sp{i}" for i in range(12)]
VISITS = pd.DataFrame(COUNTS, PLANTS, INSECTS)
EDGES = [(i, (i + step) % 20) for i in range(20) for step in (1, 3)]
LINES = "".join(f"{u} {v}\n" for u, v in EDGES)


@pytest.mark.parametrize(
    "table",
    [
        VISITS.set_axis(list("ABCDEFGHIJKL"), axis=1),
        VISITS.set_axis([f"Drug{i}" for i in (1, 2, *range(4, 14))], axis=1),
        VISITS.iloc[:, :3],
        VISITS.rename_axis("plant").reset_index(),
    ],
    ids=["columns I and J", "columns Drug1 and Drug2", "three columns", "an index and names"],
)
def test_reader_detects_matrix_resembling_edge_list(read_content, table):
    counts = table.select_dtypes("number").to_numpy()
    graph = read_content(table.to_csv(), weight="value")
    assert np.array_equal(graph.adjacency.toarray()[:20, 20:], counts)


def test_symmetric_matrix_tolerates_renamed_columns(read_content):
    square = np.triu(COUNTS[:12], 1) + np.triu(COUNTS[:12], 1).T
    graph = read_content(
        pd.DataFrame(square, INSECTS, [n.replace(" ", "_") for n in INSECTS]).to_csv()
    )
    assert list(graph.names) == INSECTS and not graph.bipartite


@pytest.mark.parametrize(
    "text",
    [
        pd.DataFrame([(f"g{u}", f"g{v}") for u, v in EDGES]).to_csv(index=False),
        pd.DataFrame(EDGES, range(1, 41), ["V1", "V2"]).to_csv(
            sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC
        ),
        "20 40\n" + LINES,
        "40\n" + LINES,
        json.dumps(
            {
                "nodes": [{"name": f"g{i}"} for i in range(20)],
                "links": [{"source": u, "target": v} for u, v in EDGES],
            }
        ),
        json.dumps([{"data": {"source": u, "target": v}} for u, v in EDGES]),
    ],
    ids=["pandas' 0,1", "R's write.table", "nodes and edges", "edges", "D3", "Cytoscape's list"],
)
def test_reader_skips_headers_and_metadata(read_content, text):
    graph = read_content(text)
    assert (graph.n_nodes, graph.n_edges) == (20, 40)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VISITS.assign(Total=VISITS.sum(axis=1)).to_csv(), "contains the matrix totals"),
        (VISITS.to_csv() + "Source: a survey" + "," * 12 + "\n", "a footnote of the matrix"),
        (
            VISITS.set_index([["Rosaceae", "Fabaceae"] * 10, PLANTS]).to_csv(
                index_label=["Family", "Species"]
            ),
            "several text columns",
        ),
        ("drug,target\n" + LINES.replace(" ", ","), "two kinds of node"),
        (
            "ChemicalName,ChemicalID,DiseaseName,DiseaseID\n"
            + "".join(f"c{u},C{u},d{v},D{v}\n" for u, v in EDGES),
            "endpoint columns are ambiguous",
        ),
        ("source,target,label\na,b,1\nb,c,\nc,d,0\n", "is not a label"),
        ("40 20\n" + LINES, "could be column names or data"),
        ("20 55\n" + LINES, "does not match the row count"),
    ],
    ids=lambda value: value[-30:],
)
def test_reader_rejects_ambiguous_tables(read_content, text, message):
    with pytest.raises(HopeppError, match=message):
        read_content(text)
