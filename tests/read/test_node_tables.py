"""Key columns, id spaces, column types and containers of the files about nodes."""

import json
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from hopepp import HopeppError, LinkPredictor, read_graph
from hopepp.cli import main
from hopepp.io.read.nodes.additions import read_additions, update_features
from hopepp.io.read.nodes.labels import read_labels
from hopepp.io.read.nodes.pairs import read_exclusions, read_nodes, read_pairs

LETTERS = read_graph(nx.cycle_graph("abcd"))
NUMBERS = read_graph(nx.cycle_graph(range(4)))
RATINGS = "userId,movieId\n" + "".join(
    f"{user},{movie}\n" for user in range(1, 13) for movie in range(1, 9) if (user * movie) % 5 < 3
)


def get_rows(graph):
    (source,) = graph.features
    return dict(zip(source.names, source.values.toarray().tolist(), strict=True))


def write_column(write_input, cells):
    rows = "".join(f"{node}\t{cell}\n" for node, cell in zip("abcd", cells, strict=True))
    return write_input(f"id\tx\n{rows}", "x.tsv")


@pytest.fixture
def ratings(write_input):
    return read_graph(write_input(RATINGS, "ratings.csv"), bipartite=True)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,1,0", "0,0,1", "1,0,0", "0,1,1"], [1, 1, 0]),
        (["[-0.5, 2]", "[1.5, 3]", "[0, 1]", "[2, 2]"], [-0.5, 2]),
        (["array([-0.5,  2. ])", "array([1.5, 3.])", "", "array([2., 2.])"], [-0.5, 2]),
        (["[0.5 2.  ]", "[1.5 3.]", "[0. 1.]", "[2. 2.]"], [0.5, 2]),
        (["1,200.5", "1,517.75", "980", "12,000"], [1200.5]),
        (["1,3,7", "1,25", "3", "25,7"], [1, 0, 1, 1]),
        (["['p', 'q']", "['q']", "[]", "['r', 'p', 'r']"], [1, 1, 0]),
        (["1,5", "2,25", "3", "0,5"], [1.5]),
    ],
)
def test_column_type_follows_all_cells(write_input, cells, expected):
    assert get_rows(read_graph(LETTERS, features=write_column(write_input, cells)))["a"] == expected


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["<10", "12", "15", "<10"], {"numbers": [10]}),
        (["1,2,3", "1,2,4", "2,3,4", "1,3,4"], {"vector": [1, 2, 3], "terms": [1, 1, 1, 0]}),
        (["0.5", "1.5", "2.5", "failed"], {"numbers": [0.5]}),
    ],
)
def test_ambiguous_column_type_accepts_suggested_selector(write_input, cells, expected):
    path = write_column(write_input, cells)
    with pytest.raises(HopeppError) as error:
        read_graph(LETTERS, features=path)
    for type_name, row in expected.items():
        (selector,) = re.findall(rf"FILE(:\d={type_name})", str(error.value))
        assert get_rows(read_graph(LETTERS, features=f"{path}{selector}"))["a"] == row


def test_term_containers_give_identical_features(write_input, tmp_path):
    terms = {"a": ["p", "q"], "b": ["q"], "c": ["p", "r"], "d": ["r", "q"]}
    frame = pd.DataFrame({"gene": terms.keys(), "terms": terms.values()})
    frame.to_parquet(tmp_path / "t.parquet")
    frame.explode("terms").to_csv(tmp_path / "long.csv", index=False)
    gmt = write_input("p\tx\ta\tc\nq\tx\ta\tb\td\nr\tx\tc\td\n", "sets.gmt")
    for source in (
        terms,
        frame,
        gmt,
        write_input(json.dumps(terms), "t.json"),
        *tmp_path.iterdir(),
    ):
        rows = get_rows(read_graph(LETTERS, features=source))
        assert rows == {"a": [1, 1, 0], "b": [0, 1, 0], "c": [1, 0, 1], "d": [0, 1, 1]}, source


def test_long_table_keeps_term_ids_apart_from_nodes(write_input):
    text = "node_id,feature_id,value\n0,1,2\n0,9,3\n1,1,4\n1,8,1\n2,8,5\n2,9,1\n"
    rows = get_rows(read_graph(NUMBERS, features=write_input(text, "long.csv")))
    assert rows == {"0": [2, 0, 3], "1": [4, 1, 0], "2": [0, 5, 1]}


def test_graph_attributes_are_features(tmp_path):
    network = nx.cycle_graph("abcd")
    nx.set_node_attributes(network, dict(zip("abcd", [1.5, 2, 3, 4], strict=True)), "size")
    nx.write_graphml(network, path := tmp_path / "g.graphml")
    for source in (network, path):
        assert get_rows(read_graph(source, features=source))["a"] == [1.5]
    assert read_graph(nx.complete_graph("abcd"), features=path).features[0].kind == "network"


def test_placeholder_values_are_missing(caplog):
    rows = get_rows(read_graph(NUMBERS, features=np.array([[-(2.0**63)], [1], [2], [3]])))
    assert np.isnan(rows["0"]).all() and "-9.22337e+18" in caplog.text


def test_conflicting_key_columns_require_selector(write_input):
    path = write_input("index,id,x\n0,3,0.5\n1,2,1.5\n2,1,2.5\n3,0,3.5\n", "x.csv")
    with pytest.raises(HopeppError, match="pass FILE:1 or FILE:2"):
        read_graph(NUMBERS, features=path)
    assert get_rows(read_graph(NUMBERS, features=f"{path}:2,index=unused"))["3"] == [0.5]
    frame = pd.read_csv(path)
    with pytest.raises(HopeppError, match=r'attrs\["selectors"\] = "2"'):
        read_graph(NUMBERS, features=frame)
    frame.attrs["selectors"] = "2"
    assert get_rows(read_graph(NUMBERS, features=frame))["3"] == [0, 3.5]


def test_other_spelling_is_never_a_new_node(write_input):
    with pytest.raises(HopeppError, match="'B' is the node 'b' in another letter case"):
        read_graph(LETTERS, features=write_input("id,x\na,1.5\nB,2\nc,3\n"))
    with pytest.raises(HopeppError, match="'B' is the node 'b'"):
        read_additions(write_input("a,c\nB,d\n"), LETTERS)
    additions = read_additions(write_input("source,target\n0,2.0\n1,7.0\n"), NUMBERS)
    assert list(additions.names) == ["0", "2", "1", "7"]


def test_additions_detect_header_from_known_names(write_input):
    graph = read_graph(nx.path_graph(["n1", "n2", "n3"]))
    additions = read_additions(write_input("kinase,substrate\nn1,n3\nn2,n9\n"), graph)
    assert list(additions.names) == ["n1", "n3", "n2", "n9"]
    with pytest.raises(HopeppError, match="could be column names or data"):
        read_additions(write_input("kinase,substrate\na,c\nb,d\n"), LETTERS)


def test_exclusions_count_unknown_names(write_input, caplog):
    assert read_exclusions(write_input("A,c\nb,d\nb,z\n"), LETTERS).tolist() == [[1, 3]]
    assert "2 of the 3 pairs" in caplog.text and "'A', 'z'" in caplog.text
    links = LinkPredictor("jaccard").fit(LETTERS).top_k(exclude=[("a", "c"), ("a", "z")])
    assert links[["source", "target"]].to_numpy().tolist() == [["b", "d"]]


def test_labels_need_an_evident_column(write_input):
    path = write_input("0\t1\t1\tred\n1\t0\t0\tblue\n2\t0\t1\tred\n3\t1\t0\tNA\n", "x.content")
    with pytest.raises(HopeppError, match="such as FILE:4"):
        read_labels(path, NUMBERS)
    labels = read_labels(f"{path}:4", NUMBERS)
    assert labels.classes == ["blue", "red"] and labels.indicator.argmax(1).tolist() == [1, 0, 1]
    commented = write_input("# index, name, group\n0,p,x\n1,q,y\n2,r,x\n", "y.csv")
    assert read_labels(commented, NUMBERS).classes == ["x", "y"]


def test_header_or_selector_picks_side(write_input, ratings):
    def read_names(text, selector=""):
        return ratings.names[read_nodes(f"{write_input(text)}{selector}", ratings)].tolist()

    assert read_names("movie_id\n2\n") == read_names("2\n", ":target") == ["target:2"]
    with pytest.raises(HopeppError, match="FILE:source for userId, or FILE:target for movieId"):
        read_names("12\n")
    pairs = read_pairs(write_input("movieId,userId\n4,1\n"), ratings)
    assert ratings.names[pairs].tolist() == [["source:1", "target:4"]]
    additions = read_additions(write_input("movieId,userId\n4,99\n"), ratings)
    assert set(additions.names) == {"source:99", "target:4"}


def test_links_show_original_ids_and_display_names(write_input, ratings, tmp_path):
    titles = write_input("movieId,title,genres\n" + "".join(f"{i},=Film {i},x\n" for i in range(9)))
    LinkPredictor("l3").fit(ratings).save(tmp_path / "model")
    arguments = f"predict {tmp_path}/model --display-names {titles} --reasons --node source:1"
    result = CliRunner().invoke(main, [*arguments.split(), "--report", tmp_path / "page.html"])
    header, first, *_ = (line.split("\t") for line in result.stdout.splitlines())
    row = dict(zip(header, first, strict=True))
    assert row["userId"] == "1" and row["target"] == f"target:{row['movieId']}"
    assert row["target_name"] == f"'=Film {row['movieId']}" and "=Film " in row["reasons"]
    assert f"=Film {row['movieId']} [{row['target']}]" in (tmp_path / "page.html").read_text()
    LinkPredictor("l3").fit(read_graph(ratings, display_names=titles)).save(tmp_path / "model")
    model = LinkPredictor.load(tmp_path / "model")
    assert model.top_k("source:1")["target_name"][0] == f"=Film {row['movieId']}"
    assert model.score_pairs([(1, row["movieId"])]) == pytest.approx(float(row["score"]), 1e-5)


def test_renamed_graph_matches_files_by_either_name(write_input):
    names = dict(enumerate("wxyz"))
    for text in ("id,size\n2,0.5\n3,1.5\n", "id,size\ny,0.5\nz,1.5\n"):
        graph = read_graph(NUMBERS, names=names, features=write_input(text))
        assert get_rows(graph) == {"y": [0.5], "z": [1.5]}
    assert graph.get_node_indices([2, "y"]).tolist() == [2, 2]


def test_new_rows_use_stored_types_and_vocabulary(write_input):
    text = "id,code,tags\na,x,p;q\nb,x,q\nc,1,p\nd,1,q;r\n"
    graph = read_graph(LETTERS, features=[write_input(text, "old.csv"), np.eye(4)[:, :2]])
    updated = update_features(graph, write_input("tags,id,code\nq;s,e,1\n", "new.csv"))
    rows = get_rows(updated.replace_fields(features=updated.features[:1]))
    assert rows["e"] == [rows["c"][0], 0, 1] and rows["a"][1:] == [1, 1]
    with pytest.raises(HopeppError, match="fits 0 of the model's 2 sources"):
        update_features(graph, write_input("id,other\ne,1\n", "new.csv"))


def test_bare_matrices_take_name_files(write_input):
    drugs, genes = write_input("d1\nd2\n", "drugs.txt"), write_input("g1\ng2\ng3\n", "genes.txt")
    order = write_input("g3\ng1\ng2\n", "order.txt")
    similarity = write_input("0.25 1 0.5\n0.75 0.5 1\n1 0.25 0.75\n", "similarity.txt")
    options = {"row_names": drugs, "column_names": genes, "layout": "matrix"}
    features = f"{similarity}:rows={genes},columns={order}"
    graph = read_graph(path := write_input("1 0 1\n0 1 0\n"), features=features, **options)
    assert graph.names[graph.edges].tolist() == [["d1", "g1"], ["d1", "g3"], ["d2", "g2"]]
    assert get_rows(graph)["g1"] == [1, 0.5, 0.25] and str(order) in graph.input_files
    with pytest.raises(HopeppError, match="the matrix is 2 × 3"):
        read_graph(path, **options | {"row_names": genes})


def test_reader_flags_in_errors_become_selectors(write_input):
    with pytest.raises(HopeppError, match="pass FILE:header=true"):
        read_nodes(
            path := write_input("Cosette2\nMarius\n"),
            graph := read_graph(nx.les_miserables_graph()),
        )
    assert graph.names[read_nodes(f"{path}:header=true", graph)].tolist() == ["Marius"]


def test_node_list_keeps_names_with_separators(write_input):
    graph = read_graph(nx.path_graph(["Ann Lee", "Bo Chen", "Lee, C", "Park, D"]))
    assert read_nodes(write_input("Bo Chen\nAnn Lee\n"), graph).tolist() == [1, 0]
    assert read_nodes(write_input("Park, D\nLee, C\n"), graph).tolist() == [3, 2]


@pytest.mark.parametrize(
    "text", [",degree\n3,1\n0,2\n", '"","degree"\n"3",1\n"0",2\n', "rank,member\n1,3\n2,0\n"]
)
def test_node_list_rejects_two_possible_keys(write_input, text):
    with pytest.raises(HopeppError, match="pass FILE:1 or FILE:2"):
        read_nodes(write_input(text), NUMBERS)


def test_one_recognised_header_determines_both_sides(write_input, ratings):
    path = write_input("item_id,user_id\n4,1\n")
    assert ratings.names[read_pairs(path, ratings)].tolist() == [["source:1", "target:4"]]
    for source in (path, pd.read_csv(path)):
        assert set(read_additions(source, ratings).names) == {"source:1", "target:4"}


def test_bare_matrix_skips_default_pandas_header(tmp_path):
    matrix = np.arange(12).reshape(4, 3) + 0.5
    pd.DataFrame(matrix).to_csv(tmp_path / "m.csv", index=False)
    assert (
        list(get_rows(read_graph(NUMBERS, features=tmp_path / "m.csv")).values()) == matrix.tolist()
    )


@pytest.mark.parametrize(
    "text", ["a,1|2\nb,2|3\n", """a,"['1', '2']"\nb,"['2', '3']"\n""", "a 1 2\nb 2 3\n"]
)
def test_labels_accept_lists(write_input, text):
    labels = read_labels(write_input(text), LETTERS)
    assert labels.classes == ["1", "2", "3"] and labels.indicator.sum(axis=0).tolist() == [1, 2, 1]


def test_long_table_accepts_negative_values(write_input):
    text = "gene,tissue,level\na,x,-1.5\na,y,2\nb,x,3\nb,y,-4\n"
    assert get_rows(read_graph(LETTERS, features=write_input(text)))["b"] == [3, -4]


def test_row_names_reject_several_columns(write_input):
    with pytest.raises(HopeppError, match="several columns"):
        read_graph(1 - np.eye(2), row_names=write_input("0,a\n1,b\n"))
    assert list(read_graph(1 - np.eye(2), row_names=["a", "b"]).names) == ["a", "b"]
