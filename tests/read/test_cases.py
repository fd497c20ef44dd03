"""Small files modelled on published ones, checked against reference counts."""

import json
import logging
import re

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

from hopepp import read_graph
from hopepp.cli import main

# Expected fragment of the error message for each rejected file.
EXPECTED_ERRORS = {
    "ratings_overlap.csv": "two kinds of node",
    "nearest_neighbours.txt": "a node and its neighbours",
    "gephi_padded_adjlist.csv": "a node and its neighbours",
    "neighbours_in_one_cell.tsv": "list several nodes",
    "multiline.adjlist": "multiline adjacency list",
    "edge_index_two_rows.txt": "each column is an edge",
    "two-columns.csv": "are both column 2",
    **dict.fromkeys(["float_ids_one_column.csv", "trailing_semicolon.csv"], "two spellings"),
    **dict.fromkeys(["tuple_lines.txt", "tuple_lines_names.txt", "tuple_nodes.edgelist"], "tuple"),
    **dict.fromkeys(
        ["layer_first.txt", "time_first.txt", "index_column_bare.tsv"], "column 1 looks"
    ),
    **dict.fromkeys(
        ["triples_numeric.tsv", "triples_numeric_ends.tsv", "arrows.txt"], "column 2 looks"
    ),
    **dict.fromkeys(["fullmatrix.dl", "edgelist.dl"], "UCINET DL"),
    **{f"small.{name.lower()}": name for name in ("GDF", "TGF", "LGL", "XGMML", "DOT")},
    "dimacs.gr": "DIMACS",
}


def transpose_text(text):
    return "".join(f"{u} {v}\n" for u, v in zip(*map(str.split, text.splitlines()), strict=True))


def remove_brackets(text):
    return re.sub(
        r"[()']", "", text.replace(") (", "\t") if ") (" in text else text.replace(", ", "\t")
    )


# File edits that the error messages request.
EDITS = {
    "neighbours_in_one_cell.tsv": lambda text: text.replace(",", "\t"),
    "multiline.adjlist": lambda text: "\n".join(
        nx.generate_edgelist(nx.parse_multiline_adjlist(iter(text.splitlines())))
    ),
    "edge_index_two_rows.txt": transpose_text,
    "float_ids_one_column.csv": lambda text: text.replace(".0", ""),
    "trailing_semicolon.csv": lambda text: text.replace(";", ""),
    **dict.fromkeys(
        ["tuple_lines.txt", "tuple_lines_names.txt", "tuple_nodes.edgelist"], remove_brackets
    ),
}


def run_info(path, *flags):
    result = CliRunner().invoke(main, ["info", str(path), "--json", *flags], catch_exceptions=False)
    if result.exit_code:
        return result.stderr.splitlines()[-1]
    return [str(json.loads(result.stdout)[count]) for count in ("nodes", "edges")]


def test_info_reads_each_case_or_suggests_valid_remedy(data_directory, tmp_path):
    index = pd.read_csv(
        data_directory / "reading/INDEX.tsv", sep="\t", dtype=str, keep_default_na=False
    )
    assert len(index) >= 80
    for case in index.itertuples():
        path = data_directory / "reading" / case.file
        output = run_info(path, *case.flags.split())
        if case.file in EXPECTED_ERRORS:
            assert case.must != "read" and EXPECTED_ERRORS[case.file] in output, case.file
            flags = re.search(
                r"(?:give|pass) (--source \d --target \d|--layout adjacency|--bipartite)", output
            )
            if case.file in EDITS:
                (tmp_path / "edited").write_text(EDITS[case.file](path.read_text()))
                path = tmp_path / "edited"
            elif not flags:
                continue
            output = run_info(path, *(flags[1].split() if flags else ()))
        assert output == [case.nodes, case.edges], case.file


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        ("igraph_written.gml", {"weight": "weight"}, [3e-08, 1e-05, 0.5]),
        ("fortran.mtx", {"weight": "value"}, [0.2, 150]),
        ("biadjacency_named.csv", {"weight": "value"}, [2, 3, 4, 5, 6, 7, 8, 9]),
    ],
)
def test_read_graph_parses_weights(data_directory, file, options, expected):
    assert (
        sorted(set(read_graph(data_directory / "reading" / file, **options).adjacency.data))
        == expected
    )


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("names_in_attribute.graphml", "Arlo"),
        ("igraph_written.graphml", "TP53"),
        ("perm.paj", "a"),
        ("adjacency_r_dotted_names.csv", "Arlo V"),
    ],
)
def test_read_graph_selects_node_names(data_directory, file, name):
    assert read_graph(data_directory / "reading" / file).names[0] == name


def test_log_reports_extra_networks_and_truncates_unused_columns(data_directory, caplog):
    with caplog.at_level(logging.INFO, "hopepp"):
        assert read_graph(data_directory / "reading/twonets.paj").n_nodes == 3
        read_graph(data_directory / "formats/string_interactions.tsv")
    assert "the first of the networks ['n', 'm']" in caplog.text and "and 6 more" in caplog.text
    assert read_graph(data_directory / "reading/twonets.paj", key="m").n_nodes == 2
