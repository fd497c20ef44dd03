import gzip
import io

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hopepp.errors import HopeppError
from hopepp.io.read.graphs import read_graph
from hopepp.runtime import limits

BANNER = "%%MatrixMarket matrix coordinate real general\n"
HTML_PAGE = "<!DOCTYPE html>\n<html><body>404 Not Found</body></html>"
ENTITIES = '<?xml version="1.0"?><!DOCTYPE g [<!ENTITY a "aa">]><graphml><graph/></graphml>'


def build_npz(**overrides):
    arrays = {"data": [1, 1], "indices": [1, 0], "indptr": [0, 1, 2], "shape": [2, 2]} | overrides
    buffer = io.BytesIO()
    np.savez(buffer, **{f"adj_{key}": array for key, array in arrays.items()})
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("g.txt", "", {}, "is empty"),
        ("g.txt", "# nothing\n", {}, "only comments"),
        ("g.csv", "source,target\n", {}, "header and no rows"),
        ("g.csv", HTML_PAGE, {}, "web page"),
        ("g.mat", HTML_PAGE, {}, "web page"),
        ("g.txt", bytes(range(256)), {}, "neither text nor a known format"),
        ("g.json", '{"nodes": [1, 2], "links": []}', {}, "JSON"),
        ("g.gz", gzip.compress(b"a b\n" * 99)[:-9], {}, "truncated"),
        ("g.csv", "a,b\n\nb,c,d\nc,d\n", {}, "line 3 has 3 cells"),
        ("g.csv", "a,b\nc\nd,e\n", {}, "line 2 has 1 cells"),
        ("g.csv", "a,\nb,c\nd,e\n", {}, "line 1, column 2: '' is blank"),
        ("g.csv", "# note\na,b\n,c\n", {}, "line 3, column 1: '' is blank"),
        ("g.csv", 'a,b,x\nb,c,"y\nc,d,z\n', {}, "line 2: a quotation mark"),
        ("g.csv", "from,to\na,b\nfrom,to\nb,c\n", {}, "line 3.*repeats the header"),
        ("g.csv", ",a,b\na,0,x\nb,x,0\n", {}, "line 3, column 2 'a': 'x' is not a number"),
        ("g.csv", ",a,b,c\na,0,1,0\nd,1,0,1\n", {}, "such as 'a', are on both"),
        ("g.csv", ",x,y,z\na,0,1,0\na,1,0,1\n", {}, "2 rows named 'a'"),
        (
            "g.csv",
            ",x,y,z\na,0,1,0\nb,1,0,1\nTotal,1,1,1\n",
            {},
            "'Total' contains the matrix totals",
        ),
        ("g.csv", ",a,b\na,0,inf\nb,1,0\n", {}, "'inf' is not a finite number"),
        ("g.txt", "8 99\n1 2 5\n2 3 5\n", {}, "does not match the row count"),
        ("g.txt", "a a\nb b\n", {}, "no edge between two different nodes"),
        ("g.txt", "a b 1\nb c -2\n", {"weight": 3}, "line 2.*negative"),
        ("g.txt", "a b 1\nb c nan\n", {"weight": 3}, "line 2.*not a finite number"),
        ("g.txt", "a b 1\nb c high\n", {"weight": 3}, "line 2.*'high' is not a number"),
        ("g.txt", "a;b;1\nb;c;1,234\n", {"weight": 3}, "line 2.*thousands separator"),
        ("g.txt", "a,b,01/02/2020\nb,c,03/04/2020\n", {"time": 3}, "line 1.*--date-format"),
        ("g.txt", "a,b,2020-01-02\nb,c,May\n", {"time": 3}, "line 2.*not a date"),
        ("g.csv", "from,to,w\na,b,1\n", {"weight": "x"}, "1 'from', 2 'to', 3 'w'"),
        ("g.txt", "a b\n", {"source": 1, "target": 1}, "both column 1"),
        ("g.txt", "a b\nb c\nc a\n", {"bipartite": True}, "cycle of odd length"),
        ("g.txt", "a b\n", {"format": "dot"}, "choose from text, parquet"),
        ("g.sif", "a b\n", {}, "line 1 is not `source relation"),
        ("g.sif", "#", {"bipartite": True}, "only comments"),
        ("g.graphml", ENTITIES, {}, "XML entities"),
        ("g.net", "*Vertices 99999999999\n", {}, "past the limit"),
        ("g.net", "*Vertices 2\n*Edges\n1 3\n", {}, "undeclared node 3"),
        ("g.net", "*Vertices 2\n*Edges\n1 x\n", {}, "line 3 is not a Pajek"),
        ("g.mtx", BANNER + "9999999999 9999999999 1\n1 2 1\n", {}, "past the limit"),
        ("g.mtx", BANNER + "3 3 99999999999\n1 2 1\n", {}, "past the limit"),
        ("g.mtx", BANNER + "3 3 999999\n1 2 1\n", {}, "truncated"),
        ("g.mtx", BANNER + "3 3 1\n1 2 1,5\n", {}, "line 3 has a comma"),
        ("g.mtx", BANNER + "3 3 1\n1 2 1\n", {"time": 3}, "--time does not apply"),
        ("g.mat", b"MATLAB 7.3 MAT-file".ljust(200), {}, "-v7"),
        ("g.npz", build_npz(data=np.array([None, None])), {}, "'adj_data' is a pickle"),
        ("g.npz", build_npz(shape=[10**10, 10**10]), {}, "past the limit"),
        ("g.npz", build_npz(indices=[1, 99]), {}, "malformed"),
        ("g.npz", build_npz(indices=[1, -1]), {}, "malformed"),
        ("g.npz", build_npz(indptr=[0, 99, 0]), {}, "malformed"),
        ("g.npz", build_npz(indices=[1.5, 0]), {}, "'adj_indices' must hold integers"),
        ("g.npz", build_npz(data=[np.nan, 1]), {}, "NaN"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_error_reports_file_and_cause(read_content, name, content, options, message):
    with pytest.raises(HopeppError, match=f"{name}: .*{message}"):
        read_content(content, name, **options)


def test_read_graph_rejects_missing_file_and_directory(tmp_path):
    with pytest.raises(HopeppError, match=r"absent\.csv: No such file"):
        read_graph(tmp_path / "absent.csv")
    with pytest.raises(HopeppError, match="Is a directory"):
        read_graph(tmp_path)


def test_read_graph_suggests_option_name(read_content):
    with pytest.raises(HopeppError, match=r"'wieght'.*did you mean 'weight'"):
        read_content("a b\n", wieght=3)


def test_decompression_respects_memory_limit(read_content, monkeypatch):
    compressed = gzip.compress(b"a b\n" * 250_000) * 10_000  # 10 GB decompressed.
    monkeypatch.setattr(limits, "get_memory_limit", lambda: 8 * len(compressed))
    with pytest.raises(HopeppError, match="GB of memory"):
        read_content(compressed)


TOKENS = [*',;\t \n\n"#%ab12', "from", "to", "1,5", "é", "01/02/20", "*Vertices 2\n", "*Edges\n"]


@settings(max_examples=300)
@given(
    st.lists(st.sampled_from(TOKENS), max_size=20).map("".join),
    st.sampled_from(["text", "text", "sif", "pajek"]),
    st.sampled_from([{}, {"weight": 3}, {"time": 3}, {"bipartite": True}]),
)
def test_arbitrary_text_yields_graph_or_specific_error(read_content, text, format, options):
    try:
        graph = read_content(text, format=format, **options)
    except HopeppError as error:
        assert "parsing failed" not in str(error)  # The fallback for unexpected exceptions.
    else:
        assert graph.n_edges >= 1
        assert len(set(graph.names)) == graph.n_nodes
