import csv

import pandas as pd
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hopepp.io.read.graphs import read_graph
from hopepp.io.write.tsv import read_table, write_table


@given(st.text("=+-@'\" \tNA01e.(", min_size=1))
@example("NA")
@example("007")
@example("'=1")
def test_tsv_preserves_names_and_escapes_formulas(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("tables") / "t.tsv"
    write_table(path, pd.DataFrame({"method": [name], "auc": [-0.5]}))
    assert read_table(path).to_numpy().tolist() == [[name, -0.5]]
    _, (cell, _) = csv.reader(path.read_text().splitlines(), delimiter="\t")
    assert cell[0] not in "=+-@\t" or cell[1:].replace(".", "", 1).isdecimal()


NAMES = st.text("=+-@'\"#%,;| \taé", min_size=1, max_size=4).filter(lambda x: x == x.strip())


@settings(max_examples=30)
@given(st.lists(NAMES, min_size=3, max_size=4, unique=True))
@example(["#a", "%b", "=c", "'=c"])
@example(['"a', 'b"', "-c", "NA"])
def test_written_edges_read_back_with_same_names(tmp_path_factory, names):
    path = tmp_path_factory.getbasetemp() / "edges.tsv"
    write_table(path, pd.DataFrame({"source": names[:-1], "target": names[1:]}))
    assert list(read_graph(path, layout="edges").names) == names
