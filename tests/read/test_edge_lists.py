import csv
import gzip
import io
import logging
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hopepp.errors import HopeppError
from hopepp.io.read.graphs import read_graph

CANONICAL_CSV = "source,target,weight\nZoë,NA,1.5\nNA,007,2\n007,a#1,3\n"
EDGES = {("Zoë", "NA"): 1.5, ("NA", "007"): 2, ("007", "a#1"): 3}
DIALECTS = {
    "tabs": CANONICAL_CSV.replace(",", "\t"),
    "spaces": CANONICAL_CSV.replace(",", " "),
    "aligned": CANONICAL_CSV.replace(",", "   ").replace("\n", " \n  "),
    "padded": CANONICAL_CSV.replace(",", " , "),
    "decimal comma": CANONICAL_CSV.replace(",", ";").replace(".", ","),
    "decimal comma and spaces": CANONICAL_CSV.replace(",", " ").replace(".", ","),
    "separator hint": "sep=;\n" + CANONICAL_CSV.replace(",", ";"),
    "CRLF": CANONICAL_CSV.replace("\n", "\r\n"),
    "CR": CANONICAL_CSV.replace("\n", "\r"),
    "BOM": CANONICAL_CSV.encode("utf-8-sig"),
    "UTF-16": CANONICAL_CSV.encode("utf-16"),
    "cp1252": CANONICAL_CSV.encode("cp1252"),
    "gzip": gzip.compress(CANONICAL_CSV.encode()),
    "title": "Our network\nExported,2024-01-02\n\n" + CANONICAL_CSV,
    "comments": "# a, b, c\n" + CANONICAL_CSV.replace("2\n", "2\n# x,y,1\n") + "% end",
    "commented header": "#" + CANONICAL_CSV,
    "empty rows": CANONICAL_CSV.replace("\n", "\n,,\n\n"),
    "trailing separators": CANONICAL_CSV.replace("\n", ",\n"),
    "one trailing separator": CANONICAL_CSV.replace("3\n", "3,\n"),
    "capitals": CANONICAL_CSV.replace("source,target,weight", "SOURCE,Target,Weight"),
    "column order": "weight,to,from\n1.5,NA,Zoë\n2,007,NA\n3,a#1,007\n",
    "pandas index": ",x,y,weight\n0,Zoë,NA,1.5\n1,NA,007,2\n2,007,a#1,3\n",
    "R table": '"from" "to" "weight"\n"1" "Zoë" "NA" 1.5\n"2" "NA" "007" 2\n"3" "007" "a#1" 3',
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_yield_identical_graph(read_content, get_named_edges, dialect):
    assert get_named_edges(read_content(DIALECTS[dialect], weight="weight")) == EDGES


@pytest.mark.parametrize(
    "header",
    [
        "gene_a,gene_b",
        "protein1,protein2",
        "drug,disease",
        "from,to",
        "Gene A,Gene B",
        "#node1,node2",
    ],
)
@pytest.mark.parametrize("rows", ["TP53,MDM2\nKRAS,BRAF\n", "ann,bob\ncy,di\n", "1,2\n3,4\n"])
@pytest.mark.parametrize("separator", ",\t")
def test_reader_skips_header(read_content, header, rows, separator):
    graph = read_content(f"{header}\n{rows}".replace(",", separator))
    assert list(graph.names) == rows.replace(",", " ").split()


@pytest.mark.parametrize(
    "text",
    [
        "a b\nc d\n",
        "node1 node2\nnode3 node4\n",
        "user1,item1\nuser2,item2\n",
        "source,target\ntarget,sink\n",
        "Protein kinase C,Protein Z inhibitor\nInsulin,Trypsin\n",
        "a b NA\nc d 1\n",
        "a b {'weight': 1, 'x': 2}\nc d {'weight': 1, 'x': 3}\n",
        "#python,#java\n#java,#go\n",
        "Ann Lee,Bob Ray\nCy Fox,Di Orr,\n",
    ],
)
def test_reader_keeps_first_edge(read_content, text):
    assert read_content(text).n_edges == 2


@pytest.mark.parametrize(
    "text",
    [
        "left,right\nTP53,MDM2\nKRAS,BRAF\n",
        "Network 2024\n1 2\n2 3\n",
        "Kunde,Ware\n" + "".join(f"Ann,Tea{'a' * i}\n" for i in range(25)),
    ],
)
def test_ambiguous_first_row_requires_header_option(read_content, text):
    with pytest.raises(HopeppError, match=r"line 1 .* --header or --no-header"):
        read_content(text)
    assert read_content(text, header=False).n_edges == read_content(text, header=True).n_edges + 1


@pytest.mark.parametrize(
    "text",
    ["a pp b\nb pp c\n", "0,a,b\n1,b,c\n", "name,type,friend\nann,Rome,bob\nbob,Oslo,cy\n"],
)
def test_ambiguous_columns_require_source_and_target(read_content, text):
    with pytest.raises(HopeppError, match="pass --source and --target from 1"):
        read_content(text)
    assert read_content(text, source=1, target="3").n_edges == 2


def test_biogrid_reader_selects_symbol_columns(read_content):
    columns = [
        f"{kind} Interactor {x}" for kind in ("Entrez Gene", "Official Symbol") for x in "AB"
    ]
    text = "#ID\t" + "\t".join(columns) + "\n103\t6416\t2318\tMAP2K4\tFLNC\n"
    assert list(read_content(text).names) == ["MAP2K4", "FLNC"]


special_names = st.sampled_from(
    ["NA", "007", "1e3", "7", "7.0", "null", "a, b", "#x", "%", 'a "b"', "é;|"]
)
printable = st.text(st.characters(categories=["L", "N", "P", "S"], include_characters=" "))
names = special_names | printable.map(str.strip).filter(bool)


@given(st.lists(st.tuples(names, names), max_size=6), st.sampled_from(",\t; "), st.booleans())
def test_reader_preserves_names_and_order(read_content, pairs, separator, is_irregular):
    pairs = [("p", "q"), *pairs]
    text = io.StringIO()
    rows = [("source", "target"), *pairs]
    csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL).writerows(rows)
    graph = read_content(text.getvalue() + "# end\n" * is_irregular, directed=True, layout="edges")
    assert list(graph.names) == list(dict.fromkeys(name for pair in pairs for name in pair))
    assert set(map(tuple, graph.names[graph.edges])) == {(u, v) for u, v in pairs if u != v}


def test_reader_indexes_names_across_blocks(read_content):
    n = 9000
    graph = read_content("".join(f"{i:0500},{i + 1:0500}\n" for i in range(n)))
    assert [int(name) for name in graph.names] == list(range(n + 1))
    assert np.array_equal(graph.edges, np.c_[:n, 1 : n + 1])


def test_log_reports_columns_and_dropped_rows(read_content, caplog):
    with caplog.at_level(logging.INFO, "hopepp"):
        read_content("% asym posweighted\n1 2 5\n2 1 6\n3 3 1\n#4 5 1\n")
    for fragment in (
        "source 1, target 2; unused: 3",
        "directed but was read as undirected",
        "3 nodes, 1 edges, 2 components",
        "1 duplicates and 1 loops",
        "skipped 1 rows that begin with #",
    ):
        assert fragment in caplog.text


@pytest.mark.parametrize(
    ("timestamps", "options"),
    [
        (["2020-01-02", "2020-01-13"], {}),
        (["02/01/2020", "13/01/2020"], {}),
        (["1/2/20", "1/13/20"], {}),
        (["2020-01-02", "13.01.2020"], {}),
        (["2 Jan 2020", "January 13 2020"], {}),
        (["2020-01-02T01:00:00+01:00", "2020-01-13 00:00"], {}),
        (["20200102", "20200113"], {"date_format": "%Y%m%d"}),
        (["1577923200", "1578873600"], {}),
    ],
)
def test_reader_parses_timestamps(read_content, timestamps, options):
    graph = read_content("a,b,{}\nb,c,{}\nc,d,\n".format(*timestamps), time=3, **options)
    np.testing.assert_array_equal(graph.edge_table.times, [1577923200, 1578873600, np.nan])


def test_bipartite_option_assigns_sides_by_column(read_content):
    graph = read_content("drug,disease\naspirin,pain\ncodeine,pain\n", bipartite=True)
    assert graph.sides.tolist() == [False, True, False]


def test_konect_reader_separates_id_spaces(read_content):
    graph = read_content("% bip unweighted\n1 1\n2 1\n")
    assert list(graph.names) == ["source:1", "target:1", "source:2"]
    assert graph.sides.tolist() == [False, True, False]


def test_read_graph_reads_pipe():
    reader, writer = os.pipe()
    os.write(writer, gzip.compress(b"a b\nb c\n"))
    os.close(writer)
    assert read_graph(f"/dev/fd/{reader}").n_edges == 2
    os.close(reader)


def test_stdin_reader_avoids_pandas_and_networkx_imports():
    code = (
        "import sys; from hopepp.io.read.graphs import read_graph;"
        "print(read_graph('-').n_edges, {'pandas', 'networkx'} & set(sys.modules))"
    )
    result = subprocess.run([sys.executable, "-c", code], input=b"a b\nb c\n", capture_output=True)
    assert result.stdout.split() == [b"2", b"set()"]
