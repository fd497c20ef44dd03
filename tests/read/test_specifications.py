"""Details of each network format, and the steps that its errors suggest."""

import bz2
import io
import json
import zipfile
from pathlib import Path

import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest

from hopepp.errors import DroppedRowsWarning, HopeppError
from hopepp.io.read.graphs import read_graph

BIOGRID_HEADER = "\t".join(
    f"{field} Interactor {end}" for field in ("Official Symbol", "Organism ID") for end in "AB"
)
GRAPHML_GRAPH = (
    '<graph id="{0}"><node id="{0}"/><node id="z"/><edge source="{0}" target="z"/></graph>'
)


def build_gexf(body):
    return f'<gexf xmlns="http://gexf.net/1.3" version="1.3"><graph>{body}</graph></gexf>'


def build_mitab_row(source, target, negative):
    cells = [source, target, *"----", 'psi-mi:"MI:0018"(two hybrid)', *"-" * 28, negative]
    return "\t".join(cells) + "\n"


def build_workbook(rows, hidden_rows=()):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    hidden = workbook.create_sheet("old")
    hidden.sheet_state = "hidden"
    for sheet, sheet_rows in ((workbook.active, rows), (hidden, hidden_rows)):
        for row in sheet_rows:
            sheet.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


CASES = {
    "KONECT whitespace": ("% asym positive\n1\t2 1 10\n2 3 1\t20\n", {}, ["1 2", "2 3"]),
    "KONECT without banner": ("1 2 1\t10\n2 3 1\t20\n", {}, ["1 2", "2 3"]),
    "KONECT events": (
        "% sym dynamic\n1 2 +1 30\n2 1 -1 20\n2 3 +1 1\n2 3 +1 2\n3 2 -1 3\n",
        {},
        ["1 2"],
    ),
    "GEXF nesting": (
        build_gexf(
            '<nodes><node id="p"><nodes><node id="a"/><node id="b"/></nodes><edges>'
            '<edge source="a" target="b"/></edges></node><node id="c"/></nodes>'
            '<edges><edge source="b" target="c"/></edges>'
        ),
        {},
        ["a b", "b c"],
    ),
    "GEXF mutual edge": (
        build_gexf('<edges><edge source="a" target="b" type="mutual"/></edges>'),
        {"directed": True},
        ["a b", "b a"],
    ),
    "BioGRID organisms": (
        f"#{BIOGRID_HEADER}\nA\tB\t9606\t9606\nA\tC\t7227\t7227\nA\tA\t9606\t7227\n"
        "B\tD\t9606\t9606\n",
        {},
        ["A A:7227", "A B", "A:7227 C", "B D"],
    ),
    "bzip2 level 1": (bz2.compress(b"a b\nb c\n", 1), {}, ["a b", "b c"]),
    "JSON data attribute": (
        json.dumps(
            {
                "nodes": [{"data": {"label": f"x{i}"}, "id": i} for i in (2, 0, 1)],
                "edges": [{"source": 2, "target": 0}, {"source": 0, "target": 1}],
            }
        ),
        {},
        ["0 1", "2 0"],
    ),
    "JSON repeated names": (
        json.dumps(
            {
                "nodes": [{"name": name} for name in "abac"],
                "links": [{"source": 0, "target": 1}, {"source": 2, "target": 3}],
            }
        ),
        {},
        ["0 1", "2 3"],
    ),
    "GMT": ("S\t\ta\tb\nT\tabout T\tb\t\n", {"format": "gmt"}, ["S a", "S b", "b T"]),
    "UTF-16 GML": (
        'graph [ node [ id 1 label "é" ] node [ id 2 label "b" ] '
        "edge [ source 1 target 2 ] ]".encode("utf-16"),
        {},
        ["é b"],
    ),
    "declared XML encoding": (
        (
            '<?xml version="1.0" encoding="ISO-8859-2"?>'
            f"<graphml>{GRAPHML_GRAPH.format('ł')}</graphml>"
        ).encode("iso-8859-2"),
        {},
        ["ł z"],
    ),
    "UTF-8 symbols": ("★ ±\n± €\n", {}, ["± €", "★ ±"]),
    "cp1251": ("я ж\n".encode("cp1251"), {"encoding": "cp1251"}, ["я ж"]),
    "unescaped formula": ("'=a =a\n", {}, ["'=a =a"]),
}


@pytest.mark.parametrize("case", CASES)
def test_reader_returns_expected_edges(read_content, get_named_edges, case):
    content, options, expected = CASES[case]
    assert sorted(map(" ".join, get_named_edges(read_content(content, **options)))) == expected


REFUSALS = {
    "several GraphML graphs": (
        f"<graphml>{GRAPHML_GRAPH.format('a')}{GRAPHML_GRAPH.format('b')}</graphml>",
        {},
        "--key from: a, b",
        {"key": "b"},
        ["b z"],
    ),
    "mixed encodings": (
        "a,é\n".encode("cp1252") + "a,é\n".encode(),
        {},
        "line 2 .*--encoding cp1252",
        {"encoding": "cp1252"},
        ["a Ã©", "a é"],
    ),
    "UTF-16 without BOM": (
        "a,b\n".encode("utf-16-le"),
        {},
        "--encoding",
        {"encoding": "utf-16-le"},
        ["a b"],
    ),
    "wrong encoding": (
        "a,é\n",
        {"encoding": "ascii"},
        "--encoding",
        {"encoding": "utf-8"},
        ["a é"],
    ),
    "blank endpoint": (
        "from,to\na,NA\nc,\n,d\n",
        {},
        "line 3.*--drop-incomplete",
        {"drop_incomplete": True},
        ["a NA"],
    ),
    "error cell": (
        build_workbook([["from", "to", "x"], ["a", "b", "#REF!"], ["b", "#N/A", 1]]),
        {},
        "line 3, column 2 'to': '#N/A'.*--drop-incomplete",
        {"drop_incomplete": True},
        ["a b"],
    ),
    "missing weight attribute": (
        '[{"source": "a", "target": "b", "w": 2}, {"source": "b", "target": "c"}]',
        {"weight": "w"},
        "--drop-incomplete",
        {"drop_incomplete": True},
        ["a b"],
    ),
    "blank column": (
        "sourceId,sourceName,targetId,targetName\n,a,,b\n,b,,c\n",
        {},
        "'sourceId' is blank.*--source and --target",
        {"source": 2, "target": 4},
        ["a b", "b c"],
    ),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_suggested_option_reads_file(read_content, get_named_edges, case):
    content, options, message, correction, expected = REFUSALS[case]
    with pytest.raises(HopeppError, match=message):
        read_content(content, **options)
    graph = read_content(content, **options | correction)
    assert sorted(map(" ".join, get_named_edges(graph))) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ((Path(__file__).parent / "data/corrupt.mat").read_bytes(), {}, "corrupt"),
        (
            build_workbook([[None, "a", "b"], ["a", 0, "#REF!"], ["b", 1, 0]]),
            {},
            "line 2, column 3 'b': '#REF!'",
        ),
        ('{"nodes": [{"id": "a"}, {"id": "a"}], "links": []}', {}, "several nodes have the ID 'a'"),
        ("a,b,1/13/65\n", {"time": 3, "date_format": "%m/%d/%y"}, "four-digit years"),
        ("S a b\n", {"format": "gmt"}, "line 1 .*tabs"),
        ("a b\n", {"encoding": "utf-9"}, "unknown encoding"),
    ],
    ids=["mat", "xlsx", "json", "century", "gmt", "encoding"],
)
def test_error_names_cause(read_content, content, options, message):
    with pytest.raises(HopeppError, match=message):
        read_content(content, **options)


def test_gexf_reads_attributes_defaults_and_spells(read_content, get_named_edges):
    text = build_gexf(
        '<attributes class="edge"><attribute id="0" title="weight"><default>9</default></attribute>'
        '</attributes><edges><edge source="a" target="b" start="1"><attvalues>'
        '<attvalue for="0" value="5"/></attvalues></edge><edge source="b" target="c"><spells>'
        '<spell start="2"/><spell start="3"/></spells></edge><edge source="c" target="d">'
        '<attvalues><attvalue for="0" value="7" start="4"/><attvalue for="0" value="6" start="5"/>'
        "</attvalues></edge></edges>"
    )
    graph = read_content(text, weight="weight", time="start")
    assert get_named_edges(graph) == {("a", "b"): 5, ("b", "c"): 9, ("c", "d"): 7}
    assert sorted(graph.edge_table.times) == [1, 2, 3, 4, 5]


def test_mitab_negative_row_is_known_non_edge(read_content):
    rows = [("P1", "P2", "false"), ("P2", "P3", "-"), ("P1", "P3", "true")]
    graph = read_content("".join(build_mitab_row(*row) for row in rows))
    assert graph.edges.tolist() == [[0, 1], [1, 2]]
    assert graph.known_non_edges.tolist() == [[0, 2]]


def test_gmt_is_bipartite(read_content):
    assert read_content("S\tna\ta\tb\n", "sets.gmt").sides.tolist() == [False, True, True]


def test_whole_floats_match_integer_ids(read_content):
    frame = pd.DataFrame({"source": [1, 2, 3], "target": [2.0, 3.0, np.nan]}) + 12345678900
    graph = read_content(frame.to_parquet(), drop_incomplete=True)
    assert list(graph.names) == ["12345678901", "12345678902", "12345678903"]
    assert list(read_graph(frame[:2]).names) == [12345678901, 12345678902, 12345678903]


def test_archive_table_is_not_metadata(read_content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name in ("citations.csv", "authors.csv", "CITATION.cff", "README"):
            archive.writestr(name, "a,b\n")
    with pytest.raises(HopeppError, match=r"--key from: citations\.csv, authors\.csv$"):
        read_content(buffer.getvalue())
    assert read_content(buffer.getvalue(), key="citations.csv").n_edges == 1


def test_repeated_matrix_market_entry_keeps_largest_weight(read_content, get_named_edges):
    text = "%%MatrixMarket matrix coordinate real general\n3 3 3\n1 2 2\n1 2 3\n2 3 1\n"
    with pytest.warns(DroppedRowsWarning, match="1 duplicates"):
        graph = read_content(text, weight="value")
    assert get_named_edges(graph) == {("1", "2"): 3, ("2", "3"): 1}


def test_hidden_sheet_requires_key(read_content):
    workbook = build_workbook([["a", "b"]], [["x", "y"], ["y", "z"]])
    assert list(read_content(workbook).names) == ["a", "b"]
    assert list(read_content(workbook, key="old").names) == ["x", "y", "z"]


def test_two_digit_year_requires_date_format(read_content):
    text = "a,b,19-01-02\nb,c,20-01-02\n"
    with pytest.raises(HopeppError, match="--date-format, such as %y-%m-%d"):
        read_content(text, time=3)
    graph = read_content(text, time=3, date_format="%y-%m-%d")
    assert graph.edge_table.times.tolist() == [1546387200, 1577923200]


def test_leading_weight_column_is_not_endpoint(read_content):
    edges = np.array(nx.gnm_random_graph(100, 600, seed=0).edges)
    rng = np.random.default_rng(0)
    rows = np.c_[rng.integers(1, 75, 600), rng.permutation(edges)]
    with pytest.raises(HopeppError, match="--source 2 --target 3"):
        read_content(text := pd.DataFrame(rows).to_csv(header=False, index=False))
    assert read_content(text, source=2, target=3).n_edges == 600
    assert (
        read_content(pd.DataFrame(rows)[[1, 2, 0]].to_csv(header=False, index=False)).n_edges == 600
    )


@pytest.mark.parametrize("options", [{}, {"layout": "adjacency"}])
def test_adjacency_list_padded_by_pandas(read_content, options):
    rows = [pd.Series(list(neighbours)) for neighbours in nx.karate_club_graph().adj.values()]
    graph = read_content(pd.DataFrame(rows).to_csv(), **options)
    assert (graph.n_nodes, graph.n_edges) == (34, 78)


def test_threshold_on_round_off_keeps_matrix_undirected():
    matrix = np.array([[0, 0.5, 0], [0.5, 0, 0.7], [0.2, 0.7, 0]])
    assert read_graph(matrix).directed
    matrix[0, 1] = np.nextafter(0.5, 1)
    graph = read_graph(matrix)
    assert (graph.directed, graph.n_edges) == (False, 3)


def test_drop_incomplete_counts_rows_and_keeps_line_numbers(read_content):
    text = "from,to,w\na,b,1\nb,c,NA\nc,d,\nd,e,2\n"
    with pytest.raises(HopeppError, match=r"line 3.*--drop-incomplete"):
        read_content(text, weight="w")
    with pytest.warns(DroppedRowsWarning, match="skipped 2 rows"):
        assert read_content(text, weight="w", drop_incomplete=True).n_edges == 2
    with pytest.raises(HopeppError, match=r"line 6.*negative"):
        read_content(text + "e,f,-1\n", weight="w", drop_incomplete=True)


def test_reader_reports_names_that_differ_in_case(read_content, caplog):
    with caplog.at_level("INFO", "hopepp"):
        assert read_content("from,to\nCy,b\nb,CY\n").n_nodes == 3
    assert "'Cy' and 'CY' are two nodes" in caplog.text
