"""Node features from each supported source type."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat

from hopepp import HopeppError, read_graph
from hopepp.study.stage_files import load_graph, save_graph

EDGES = pd.DataFrame({"source": list("abcd"), "target": list("bcda")})
TABLE = "name,mass,kind,terms,bits,note\n" + "".join(
    f"{name},{mass},{kind},{terms},{bits * 8},about {name}\n"
    for name, mass, kind, terms, bits in [
        ("c", 1.5, "x", "p;q", "01"),
        ("a", "", "Y", "q", "11"),
        ("new", 3, "y", "", "00"),
        ("b", -2, "", "p|q", "10"),
    ]
)
SIMILARITY = pd.DataFrame(
    1 - abs(np.subtract.outer(*[np.arange(4) / 4] * 2)), list("abcd"), list("abcd")
)


def read_feature_rows(features, source=EDGES, **options):
    graph = read_graph(source, features=features, **options)
    (parsed,) = graph.features
    return parsed, dict(zip(map(str, parsed.names), parsed.values.toarray().tolist(), strict=True))


def test_feature_table_supports_all_column_kinds(write_input, caplog):
    caplog.set_level("INFO")
    parsed, rows = read_feature_rows(write_input(TABLE, "table.csv"))
    np.testing.assert_equal(rows["c"], [1.5, rows["c"][1], 1, 1, *[0, 1] * 8])
    np.testing.assert_equal(rows["a"], [np.nan, rows["new"][1], 0, 1, *[1, 1] * 8])
    assert 0 < rows["c"][1] != rows["a"][1]
    np.testing.assert_equal(rows["b"][:4], [-2, np.nan, 1, 1])
    assert parsed.kind == "table" and parsed.categories.tolist() == [1]
    assert "for 3 of the 4 nodes; 1 more" in caplog.text and "unused: 6 'note'" in caplog.text


def test_table_formats_yield_identical_features(write_input, tmp_path):
    expected = read_feature_rows(file := write_input(TABLE, "table.csv"))[1]
    frame = pd.read_csv(file, dtype={"bits": str})
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    frame.set_index("name").to_parquet(tmp_path / "t.parquet")
    frame.to_csv(tmp_path / "t.tsv", sep="\t")
    reordered = frame[[*frame.columns[1:], "name"]]
    for source in (frame, frame.set_index("name"), reordered, *tmp_path.glob("t.*")):
        np.testing.assert_equal(read_feature_rows(source)[1], expected)


def test_name_detection_prefers_id_to_index_and_rank(tmp_path):
    network = nx.cycle_graph(range(1, 9))
    frame = pd.DataFrame({"rank": range(8, 0, -1), "id": range(1, 9), "x": np.arange(8) + 1.5})
    frame = frame.sort_values("rank")[1:]
    frame.to_csv(tmp_path / "a.csv")
    frame.astype(float).to_csv(tmp_path / "b.csv", index=False)
    frame.rename(columns={"id": "code"}).to_csv(tmp_path / "c.csv", index=False)
    for source in (frame, tmp_path / "a.csv", tmp_path / "b.csv", f"{tmp_path}/c.csv:code"):
        assert read_feature_rows(source, network)[1]["5"] == [4, 5.5]
    with pytest.raises(HopeppError, match="in column 1 or in column 2"):
        read_feature_rows(frame[["id", "x"]].rename(columns={"id": "code"}), network)


def test_feature_table_parses_percentages_and_missing_values(write_input):
    rows = [f"{i},{i % 3 + 1},{i}.5%,{i / 4}" for i in range(28)] + ["28,X,n.d.,#N/A", "29,,,"]
    parsed, parsed_rows = read_feature_rows(
        write_input("\n".join(["id,chr,share,dose", *rows]), "t.csv"), nx.path_graph(30)
    )
    assert (
        parsed.categories.tolist() == [0]
        and parsed_rows["2"] == [parsed_rows["5"][0], 2.5, 0.5]
        and "29" not in parsed_rows
    )
    assert (
        len({row[0] for row in parsed_rows.values()}) == 4 and np.isnan(parsed_rows["28"][1:]).all()
    )


def test_unlabelled_matrix_follows_node_ids_or_order(tmp_path):
    matrix = np.arange(1.0, 21).reshape(4, 5)
    np.savetxt(tmp_path / "m.txt", matrix + 0.5)
    assert read_feature_rows(tmp_path / "m.txt")[1]["b"] == (matrix[1] + 0.5).tolist()
    np.save(tmp_path / "m.npy", matrix)
    sparse.save_npz(tmp_path / "m.npz", sparse.csr_array(matrix))
    for source in (matrix, sparse.coo_array(matrix), tmp_path / "m.npy", tmp_path / "m.npz"):
        assert read_feature_rows(source)[1]["b"] == matrix[1].tolist()
        assert read_feature_rows(source, nx.Graph([(3, 0), (0, 2)]))[1]["3"] == matrix[3].tolist()
        assert read_feature_rows(source, nx.Graph([(4, 1), (1, 2)]))[1]["4"] == matrix[3].tolist()
    assert (
        read_feature_rows(matrix, nx.Graph([(3, 0)]), names={0: "x", 3: "y"})[1]["y"]
        == matrix[3].tolist()
    )


def test_graph_file_provides_feature_matrix(tmp_path):
    file, matrix = tmp_path / "g.mat", np.arange(1.0, 13).reshape(4, 3)
    savemat(
        file, {"Network": nx.to_numpy_array(nx.cycle_graph(4)), "Attributes": matrix, "Z": -matrix}
    )
    assert read_feature_rows(file, file)[1]["2"] == matrix[2].tolist()
    assert read_feature_rows(f"{file}:Z", file)[1]["2"] == (-matrix[2]).tolist()


def test_similarity_matrix_accepts_permuted_columns(tmp_path):
    SIMILARITY[list("dbca")].to_csv(tmp_path / "s.csv")
    (1 - SIMILARITY).to_csv(tmp_path / "d.csv")
    for source in (SIMILARITY, SIMILARITY.to_numpy(), tmp_path / "s.csv"):
        parsed, rows = read_feature_rows(source)
        assert parsed.kind == "similarity" and rows["a"] == [1, 0.75, 0.5, 0.25]
    with pytest.raises(HopeppError, match="may hold distances"):
        read_feature_rows(tmp_path / "d.csv")
    assert np.argsort(read_feature_rows(f"{tmp_path}/d.csv:distance")[1]["a"]).tolist() == [
        3,
        2,
        1,
        0,
    ]


def test_second_network_provides_features(write_input):
    pairs = [("a", "c"), ("a", "z"), ("c", "z")]
    for source in (
        nx.Graph(pairs),
        pd.DataFrame(pairs),
        write_input("drug1,drug2\na,c\na,z\nc,z\n", "n.csv"),
    ):
        parsed, rows = read_feature_rows(source)
        assert parsed.kind == "network" and rows == {"a": [0, 1, 1], "c": [1, 0, 1], "z": [1, 1, 0]}
    _, rows = read_feature_rows(write_input("drug,disease\na,flu\na,gout\nb,flu\n", "uses.csv"))
    assert rows == {"a": [1], "b": [1]}
    terms = "gene,term\n" + "".join(f"{gene},GO:{i}\n" for gene in "ab" for i in range(15))
    assert read_feature_rows(write_input(terms, "terms.csv"))[0].values.shape == (2, 15)


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (SIMILARITY.rename(index=str.upper).iloc[:, :2], "another letter case"),
        (SIMILARITY.rename(index="x{}".format).iloc[:, :2], "matches no node"),
        (np.ones((3, 2)), "3 rows without names"),
        (np.full((4, 2), np.inf), "infinity"),
        (pd.DataFrame(np.eye(4)[:, :3] + 0.5, list("abca")), "is a duplicate"),
        (pd.DataFrame({"bits": [10**16, 10**16 + 1]}, list("ab")), "fingerprint as a number"),
        (pd.Series([1.5, 2.5, 4.0], ["a", "b", "Total"]), "row of totals"),
    ],
)
def test_read_graph_rejects_invalid_features(features, message):
    with pytest.raises(HopeppError, match=message):
        read_feature_rows(features)


def test_stage_file_preserves_features_and_events(write_input, tmp_path):
    features = [write_input(TABLE, "table.csv"), SIMILARITY]
    graph = read_graph(EDGES.assign(day=[3, 1, 2, 2]), time="day", features=features)
    save_graph(tmp_path / "graph.npz", graph)
    loaded = load_graph(tmp_path / "graph.npz")
    np.testing.assert_equal(loaded.events, graph.events)
    for actual, original in zip(loaded.features, graph.features, strict=True):
        np.testing.assert_equal(
            *({**vars(x), "values": x.values.toarray()} for x in (actual, original))
        )


@pytest.mark.parametrize(
    ("file", "shape"),
    [
        ("formats/cora.npz", (2708, 1433)),
        ("datasets/Flickr.mat", (7575, 12047)),
        ("graphs/JohnsHopkins55.mat", (5180, 7)),
    ],
)
def test_published_files_provide_features(data_directory, file, shape):
    (parsed,) = read_graph(data_directory / file, features=data_directory / file).features
    assert (parsed.kind, parsed.values.shape) == ("table", shape)
