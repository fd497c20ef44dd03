"""Output and error messages of each subcommand."""

import io
import json
import re
import sys
from collections import Counter
from importlib.metadata import version

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from matplotlib.image import imread
from processes import HOPEPP, run_process

from hopepp import HOPE, LinkPredictor, evaluate, read_graph
from hopepp.cli import main
from hopepp.methods.registry import METHODS
from hopepp.runtime.formulas import unescape_formula

SPECIAL_NAMES = [
    "NA",
    "007",
    "1e3",
    "two words",
    "a,b",
    'say "hi"',
    "Zoë",
    "=1+1",
    "$x_1$",
    "<b>",
    "../up",
    "_lead",
]


def invoke_cli(*arguments, exit_code=0):
    result = CliRunner().invoke(
        main, [str(argument) for argument in arguments], catch_exceptions=False
    )
    assert result.exit_code == exit_code, result.output
    return result


def parse_stdout_table(result):
    return pd.read_csv(io.StringIO(result.stdout), sep="\t")


@pytest.fixture
def special_names_file(tmp_path):
    graph = nx.relabel_nodes(
        nx.circulant_graph(len(SPECIAL_NAMES), [1, 2]), dict(enumerate(SPECIAL_NAMES))
    )
    nx.to_pandas_edgelist(graph).to_csv(tmp_path / "$odd_^ <names>.csv", index=False)
    return tmp_path / "$odd_^ <names>.csv"


def test_help_imports_no_numerical_library():
    code = (
        "import sys, hopepp.cli; print(*{'numpy', 'pandas', 'scipy', 'numba'} & set(sys.modules))"
    )
    assert run_process(sys.executable, "-c", code).stdout.strip() == ""
    assert version("hopepp") in invoke_cli("--version").stdout
    for command in set(main.commands) - {"methods"}:
        assert f"hopepp {command} " in invoke_cli(command, "--help").stdout.split("Example")[1]


def test_methods_command_lists_all_methods():
    assert set(METHODS) <= {token.split(":")[0] for token in invoke_cli("methods").stdout.split()}


def test_info_writes_data_to_stdout_and_messages_to_stderr(edge_file):
    result = run_process(*HOPEPP, "info", "-", "--json", input=edge_file.read_text())
    assert json.loads(result.stdout).items() >= {"nodes": 77, "edges": 254, "components": 1}.items()
    assert "unused: 3 'weight'" in result.stderr


@pytest.mark.parametrize("suffix", [".tsv", ".csv", ".parquet", ".npz", ".emb"])
def test_embed_writes_portable_vectors_with_node_names(special_names_file, tmp_path, suffix):
    path = tmp_path / f"vectors{suffix}"
    invoke_cli("embed", special_names_file, "-o", path, "--method", "katz", "--dim", 6)
    model = HOPE(6, proximity="katz").fit(special_names_file)
    expected = list(model.names_)
    if suffix == ".npz":
        saved = np.load(path)
        names, vectors = saved["names"], saved["embedding"]
        assert (saved["format_version"], saved["method"]) == (1, "katz")
        assert json.loads(saved["parameters"].item())["beta"] == pytest.approx(0.5 / 4)
    elif suffix == ".emb":
        # word2vec text: a line with the shape, then fields separated by single spaces.
        shape, *rows = (line.split(" ") for line in path.read_text("utf-8").splitlines())
        names, vectors = [row[0] for row in rows], np.array([row[1:] for row in rows], float)
        assert tuple(map(int, shape)) == vectors.shape
        expected = [name.replace(" ", "_") for name in expected]
    elif suffix == ".parquet":
        table = pd.read_parquet(path).set_index("node")
        names, vectors = table.index, table.to_numpy()
    else:
        table = pd.read_csv(
            path, sep="\t" if suffix == ".tsv" else ",", index_col=0, na_filter=False
        )
        names, vectors = map(unescape_formula, table.index), table.to_numpy()
        assert "'=1+1" in table.index
    assert list(names) == expected and set(model.names_) == set(SPECIAL_NAMES)
    np.testing.assert_allclose(vectors, model.embedding_, atol=1e-7)


def test_plots_and_predictions_escape_special_names(special_names_file, tmp_path):
    invoke_cli(
        "embed", special_names_file, "-o", tmp_path / "v.tsv", "--plot", tmp_path / "map.svg"
    )
    assert "<b>" not in (tmp_path / "map.svg").read_text().replace("<!-- <b> -->", "")
    invoke_cli(
        "evaluate",
        special_names_file,
        "-o",
        tmp_path / "out",
        "--methods",
        "rwr:name=$\\bad{$",
        "--dims",
        "2,4",
    )
    assert imread(tmp_path / "out" / "standard.png").std() > 0
    predictions = parse_stdout_table(
        invoke_cli("predict", special_names_file, "--node", "=1+1", "--method", "katz")
    )
    assert set(predictions["source"]) == {"'=1+1"} and len(predictions) == len(SPECIAL_NAMES) - 5


def test_embedding_plot_colours_nodes_by_label(edge_file, tmp_path):
    names = list(nx.les_miserables_graph())
    prefix = "a long name that starts as another one does"
    lines = [f"{name},person,{prefix} <{i < 20}>\n" for i, name in enumerate(names[:70])]
    (tmp_path / "labels.csv").write_text("".join(lines))
    arguments = "--plot", tmp_path / "map.svg", "--labels", tmp_path / "labels.csv"
    invoke_cli("embed", edge_file, "-o", tmp_path / "v.tsv", *arguments)
    svg = (tmp_path / "map.svg").read_text()
    markers = re.search(r'id="PathCollection_1">.*?id="(text|legend)_', svg, re.S)[0]
    assert sorted(Counter(re.findall(r"fill: (#\w+)", markers)).values()) == [7, 20, 50]
    assert all(text in svg for text in ("other or none", "True", "False"))
    assert "person" not in svg and "Degree" not in svg


def test_evaluate_ranks_methods_and_matches_api_metrics(edge_file, tmp_path):
    result = invoke_cli(
        "evaluate",
        edge_file,
        "-o",
        tmp_path / "out",
        "--repeats",
        3,
        "--seed",
        4,
        "--weight",
        "weight",
    )
    expected = evaluate(
        read_graph(edge_file, weight="weight"), repeats=3, random_state=4, name="edges"
    )
    saved = pd.read_csv(tmp_path / "out" / "metrics.tsv", sep="\t")
    pd.testing.assert_frame_equal(saved, expected, atol=1e-6, check_dtype=False)
    means = [float(line.split()[2]) for line in result.stdout.splitlines()[2:]]
    assert means == sorted(saved.groupby(["method", "dim"])["auc"].mean().round(4), reverse=True)


def test_evaluate_removes_only_outdated_figures(edge_file, tmp_path):
    (tmp_path / "paper.png").write_text("the user's own")
    for protocol in ("degree", "standard"):
        invoke_cli(
            "evaluate",
            edge_file,
            "-o",
            tmp_path,
            "--methods",
            "adamic_adar",
            "--protocol",
            protocol,
        )
    figures = sorted(path.name for path in tmp_path.glob("*.png"))
    assert figures == ["paper.png", "standard.curves.png", "standard.png"]


def test_names_option_renames_nodes(edge_file, tmp_path):
    table = "".join(f"{name},{name.upper()}\n" for name in nx.les_miserables_graph())
    (tmp_path / "names.csv").write_text(table)
    arguments = "--names", tmp_path / "names.csv", "--node", "MYRIEL", "--method", "adamic_adar"
    assert (
        parse_stdout_table(invoke_cli("predict", edge_file, *arguments))["target"]
        .str.isupper()
        .all()
    )


def test_predict_ranks_links_for_nodes_pairs_and_whole_graph(edge_file, tmp_path):
    model = LinkPredictor("rwr", alpha=0.6).fit(edge_file)
    options = "--method", "rwr", "--alpha", 0.6, "--top", 4
    for arguments, expected in [
        ([], model.top_k(k=4)),
        (["--node", "Myriel", "--node", "Javert"], model.top_k(["Myriel", "Javert"], k=4)),
    ]:
        pd.testing.assert_frame_equal(
            parse_stdout_table(invoke_cli("predict", edge_file, *arguments, *options)), expected
        )
    (tmp_path / "pairs.txt").write_text(
        "Myriel Gavroche\nValjean Cosette\nMarius Marius\nMyriel Javert\nJavert Myriel\n"
    )
    result = invoke_cli("predict", edge_file, "--pairs", tmp_path / "pairs.txt", *options)
    assert sorted(parse_stdout_table(result)["target"]) == ["Gavroche", "Javert"]
    assert "left out 2 pairs" in result.stderr


def test_classify_writes_metrics_per_method_fraction_and_repeat(edge_file, tmp_path):
    groups = nx.community.louvain_communities(nx.les_miserables_graph(), seed=0)
    lines = [f"{name}\tgroup{i}\n" for i, group in enumerate(groups) for name in sorted(group)]
    (tmp_path / "labels.tsv").write_text("".join(lines))
    invoke_cli(
        "classify",
        edge_file,
        "--labels",
        tmp_path / "labels.tsv",
        "-o",
        tmp_path,
        "--dim",
        16,
        "--repeats",
        2,
    )
    table = pd.read_csv(tmp_path / "metrics.tsv", sep="\t")
    assert len(table) == 5 * 5 * 2 and table.query("fraction == 0.7")["micro_f1"].mean() > 0.7


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("embed {edges} -o {edges}", "is an input, and would be overwritten"),
        ("embed {edges} -o {directory}/link.csv", "is an input, and would be overwritten"),
        ("embed {edges} -o {edges}/v.tsv", "is not a writable directory"),
        ("embed {edges} -o {directory}/v.doc", "the ending names the format"),
        ("embed {edges} -o {directory}/v.tsv --dim 7", "must be even"),
        ("embed {edges} -o {directory}/v.tsv --dim 1000", "use at most 154"),
        ("embed {edges} -o {directory}/v.tsv --alpha 1.5", "alpha: input should be less than 1"),
        ("embed {edges} -o {directory}/v.tsv --alpha nan", "alpha: input should be a finite"),
        ("embed {edges} -o {directory}/v.tsv --method katz --beta 0.5", "Katz diverges"),
        ("embed {edges} -o {directory}/v.tsv --method ensemble", "gives no vectors"),
        ("embed {edges} -o {directory}/v.tsv --labels {edges}", "give --plot"),
        ("embed {directory}/none.csv -o {directory}/v.tsv", "none.csv: No such file"),
        ("predict {edges} --dim 4", "no effect on ensemble"),
        (
            "evaluate {edges} -o {directory} --split {edges} --repeats 5",
            "split files fix the repeats",
        ),
        ("predict {edges} --node valjean", "nearest: 'Valjean'"),
        ("evaluate {edges} -o {directory} --protocol papre", "did you mean 'paper'"),
        ("evaluate {edges} -o {directory} --test-fraction 0.001", "too few edges to split"),
    ],
)
def test_invalid_arguments_print_error_and_preserve_files(edge_file, tmp_path, arguments, message):
    (tmp_path / "link.csv").symlink_to(edge_file)
    (tmp_path / "v.tsv").write_text("earlier")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    result = invoke_cli(*arguments.format(edges=edge_file, directory=tmp_path).split(), exit_code=1)
    assert message in result.stderr.splitlines()[-1] and not result.stdout
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_init_rejects_existing_study(tmp_path):
    invoke_cli("init", tmp_path / "first: try")
    assert 'study: "first: try"' in (tmp_path / "first: try/config/config.yaml").read_text()
    assert "exists already" in invoke_cli("init", tmp_path / "first: try", exit_code=1).stderr
