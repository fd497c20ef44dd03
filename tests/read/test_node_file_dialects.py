"""Each kind of node file, as pandas, R and Excel write it, is read exactly or rejected."""

import csv
from itertools import product

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from hopepp import HopeppError, read_graph
from hopepp.io.read.nodes.additions import read_additions
from hopepp.io.read.nodes.labels import read_labels
from hopepp.io.read.nodes.pairs import read_exclusions, read_nodes, read_pairs, read_splits

NODE_COUNT = 40
ID_STYLES = {"from 0": str, "from 1": lambda i: str(i + 1), "text": "n{}".format}


def write_r_table(frame, path, index, header, separator, has_corner):
    """Write as `write.csv` and `write.table` do: quoted text, and row names from 1."""
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter=separator, quoting=csv.QUOTE_STRINGS)
        if header:
            writer.writerow([""] * (index and has_corner) + list(frame.columns))
        for number, row in enumerate(frame.astype(object).to_numpy().tolist(), 1):
            writer.writerow([str(number)] * index + row)


WRITERS = {
    "pandas.csv": lambda frame, path, **options: frame.to_csv(path, **options),
    "pandas.tsv": lambda frame, path, **options: frame.to_csv(path, sep="\t", **options),
    "r.csv": lambda *args, **options: write_r_table(*args, **options, separator=",", has_corner=1),
    "r.txt": lambda *args, **options: write_r_table(*args, **options, separator=" ", has_corner=0),
    "excel.xlsx": lambda frame, path, **options: frame.to_excel(path, **options),
    "excel.csv": lambda frame, path, **options: frame.to_csv(
        path, sep=";", decimal=",", encoding="utf-8-sig", lineterminator="\r\n", **options
    ),
}


def name_pairs(graph, pairs):
    return graph.names[pairs].tolist()


def build_case(kind, graph, rng):
    """Return a table of this kind, the function that reads it, and the expected result."""
    row_count = rng.choice([4, 25, NODE_COUNT])
    nodes = graph.names[rng.permutation(NODE_COUNT)[: NODE_COUNT if kind == "names" else row_count]]
    pairs = graph.names[rng.permutation(graph.edges)[:row_count]]
    pair_table = pd.DataFrame(pairs, columns=["source", "target"])
    texts = [f"Item {i}" for i in range(len(nodes))]
    if kind == "nodes":
        return (
            pd.DataFrame({"gene": nodes}),
            lambda path: name_pairs(graph, read_nodes(path, graph)),
            list(nodes),
        )
    if kind in ("pairs", "exclusions"):
        read = read_pairs if kind == "pairs" else read_exclusions
        return pair_table, lambda path: name_pairs(graph, read(path, graph)), pairs.tolist()
    if kind in ("splits", "additions"):

        def read_edge_set(path):
            if kind == "splits":
                return set(map(frozenset, name_pairs(graph, read_splits([path], graph)[0][0])))
            additions = read_additions(path, graph)
            return set(map(frozenset, name_pairs(additions, additions.edges)))

        return pair_table, read_edge_set, set(map(frozenset, pairs))
    if kind == "labels":
        labels = rng.choice(rng.choice([["1", "2", "3"], ["red", "green", "blue"]]), len(nodes))

        def read_label_mapping(path):
            result = read_labels(path, graph)
            rows, classes = np.nonzero(result.indicator)
            names = graph.names[result.rows[rows]]
            return sorted(zip(names, np.array(result.classes)[classes], strict=True))

        table = pd.DataFrame({"node": nodes, "label": labels})
        return table, read_label_mapping, sorted(zip(nodes, labels, strict=True))
    if kind == "features":
        values = rng.integers(1, 30, (len(nodes), 2)) + np.array([0, 0.25])

        def read_feature_mapping(path):
            (source,) = read_graph(graph, features=path).features
            return dict(zip(source.names, source.values.toarray().tolist(), strict=True))

        table = pd.DataFrame({"id": nodes, "age": values[:, 0].astype(int), "mass": values[:, 1]})
        return table, read_feature_mapping, dict(zip(nodes, values.tolist(), strict=True))

    def read_name_mapping(path):
        result = read_graph(graph, **{kind: path})
        return result.display_names or result.original_ids

    table = pd.DataFrame({"id": nodes, "name": texts})
    return table, read_name_mapping, dict(zip(nodes, texts, strict=True))


def convert_numbers(column):
    is_text_of_digits = not pd.api.types.is_numeric_dtype(column) and column.str.isdecimal().all()
    return column.astype(int) if is_text_of_digits else column


@pytest.mark.parametrize("style", ID_STYLES)
@pytest.mark.parametrize(
    "kind",
    [
        "nodes",
        "pairs",
        "exclusions",
        "splits",
        "additions",
        "labels",
        "features",
        "names",
        "display_names",
    ],
)
def test_node_file_is_read_exactly_or_rejected(kind, style, tmp_path):
    network = nx.gnm_random_graph(NODE_COUNT, 150, seed=0)
    graph = read_graph(nx.relabel_nodes(network, ID_STYLES[style]))
    rng, failures = np.random.default_rng(0), []
    for name, index, header in product(WRITERS, (False, True), (False, True)):
        table, read, expected = build_case(kind, graph, rng)
        WRITERS[name](table.apply(convert_numbers), tmp_path / name, index=index, header=header)
        try:
            outcome = "exact" if read(tmp_path / name) == expected else "misread"
        except HopeppError as error:
            # Only an index without a header is ambiguous.
            is_ambiguous = index and not header and "parsing failed" not in str(error)
            outcome = "exact" if is_ambiguous else str(error)
        if outcome != "exact":
            failures.append((name, index, header, len(table), outcome))
    assert not failures
