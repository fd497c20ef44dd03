"""Commands never overwrite an input or another output, and check limits before fitting."""

import io
import os
import stat

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

from hopepp import HopeppError, LinkPredictor, evaluate, read_graph, write_results
from hopepp.cli import main
from hopepp.methods.base import FittedModel, Method
from hopepp.methods.ensemble.model import Ensemble
from hopepp.runtime.atomic import open_atomic_path
from hopepp.runtime.threads import get_thread_count

SCORER = "def score(graph, pairs):\n    return pairs.sum(axis=1) + 1\n"


@pytest.fixture(autouse=True)
def working_directory(edge_file, monkeypatch):
    monkeypatch.chdir(edge_file.parent)


def run_command(command, exit_code=0, **options):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False, **options)
    assert result.exit_code == exit_code, result.output
    return result


def disable_fitting(monkeypatch):
    for method_class in (Method, Ensemble):
        monkeypatch.setattr(method_class, "fit", None)


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("predict edges.csv -o missing/../edges.csv", "is an input"),
        ("predict edges.csv -o link.csv", "is an input"),
        ("predict edges.csv -o hard.csv", "is an input"),
        ("embed edges.csv -o missing/../edges.csv", "is an input"),
        ("fit edges.csv --method mine.py -o mine.py", "is an input"),
        ("predict edges.csv --report other.csv", "ends in .html"),
        ("predict edges.csv -o both.csv --report ./both.csv", "another output"),
        ("predict edges.csv -o page.html/a.csv --report page.html", "another output"),
        ("evaluate out/standard.pdf -o out", "is an input"),
        ("predict edges.csv --top 100 --nodes nodes.txt --report p.html", "a page holds 5,000"),
    ],
)
def test_commands_reject_invalid_outputs_before_fitting(command, message, edge_file, monkeypatch):
    directory, text = edge_file.parent, edge_file.read_text()
    (directory / "out").mkdir()
    nodes = "\n".join(nx.les_miserables_graph())
    files = {"mine.py": SCORER, "other.csv": text, "out/standard.pdf": text, "nodes.txt": nodes}
    for name, content in files.items():
        (directory / name).write_text(content)
    (directory / "link.csv").symlink_to(edge_file)
    (directory / "hard.csv").hardlink_to(edge_file)
    before = {path: path.read_bytes() for path in directory.rglob("*.*")}
    disable_fitting(monkeypatch)
    assert message in run_command(command, 1).stderr
    assert {path: path.read_bytes() for path in directory.rglob("*.*")} == before


@pytest.mark.parametrize(
    ("options", "status", "message"),
    [
        ("path.txt --probability", 1, "9 edges are too few"),
        ("edges.csv --all-nodes --node Marius", 2, "--all-nodes cannot be combined"),
        ("edges.csv --all-nodes --top 76 --report page.html", 1, "5,000"),
    ],
)
def test_predict_checks_request_before_fitting(options, status, message, monkeypatch):
    nx.write_edgelist(nx.path_graph(10), "path.txt", data=False)
    disable_fitting(monkeypatch)
    assert message in run_command(f"predict {options}", status).stderr


@pytest.mark.parametrize("output", ["", "lists.csv", "lists.parquet"])
def test_all_nodes_writes_each_nodes_list(output, edge_file):
    options = f"--method l3 --all-nodes --top 3 --probability {output and '-o'} {output}"
    result, model = run_command(f"predict edges.csv {options}"), LinkPredictor("l3").fit(edge_file)
    expected = model.top_k(model.graph_.names, 3, probability=True)
    read = pd.read_parquet if "parquet" in output else pd.read_csv
    actual = read(output) if output else pd.read_table(io.StringIO(result.stdout))
    pd.testing.assert_frame_equal(actual, expected, rtol=1e-5)
    assert str(model.expected_hits(expected)) in result.stderr


def test_evaluate_preserves_previous_output_used_as_input(edge_file):
    results = evaluate(edge_file, ["l3"], repeats=1, scores=True)
    write_results(results, "out")
    split = edge_file.parent / "out/scores.tsv"
    content = split.read_bytes()
    with pytest.raises(HopeppError, match="is an input"):
        write_results(evaluate(edge_file, ["l3"], splits=[split], scores=True), "out")
    run_command("evaluate edges.csv -o out --methods jaccard --split out/scores.tsv")
    assert split.read_bytes() == content


def test_atomic_write_preserves_mode_and_restricts_temporary_file(tmp_path):
    path = tmp_path / "model"
    path.touch()
    path.chmod(0o640)
    os.utime(path, (0, 0))
    with open_atomic_path(path) as temporary_path:
        temporary_path.write_text("new")
        assert stat.S_IMODE(temporary_path.stat().st_mode) == 0o600
    assert stat.S_IMODE(path.stat().st_mode) == 0o640
    assert path.stat().st_mtime > 0 and path.read_text() == "new"


@pytest.mark.parametrize(
    ("edge_count", "options", "text"),
    [
        (30, "", "There is no estimate"),
        (50, "", "We held out a random tenth"),
        (50, "--time year", "It could not be checked"),
    ],
)
def test_predict_writes_report_for_small_graph(edge_count, options, text, tmp_path):
    edges = nx.to_pandas_edgelist(nx.gnm_random_graph(16, edge_count, seed=0))
    edges = edges.sample(frac=1, random_state=0)
    (edges.assign(year=range(1950, 1950 + edge_count)) if options else edges).to_csv(
        "small.csv", index=False
    )
    run_command(f"predict small.csv {options} --method l3 --top 5 --report page.html")
    page = (tmp_path / "page.html").read_text()
    assert text in page and page.count('class="pair"') == 5
    assert ("<button>Probability" in page) == (edge_count == 50)


def test_row_cross_validation_reads_stdin_once(edge_file):
    options = "--methods l3 --cross-validate rows --repeats 2"
    run_command(f"evaluate - -o piped {options}", input=edge_file.read_bytes())
    run_command(f"evaluate edges.csv -o named {options}")
    from_stdin, from_file = (
        (edge_file.parent / x / "metrics.tsv").read_text() for x in ("piped", "named")
    )
    assert from_stdin.replace("stdin", "edges") == from_file


def test_predict_omits_feature_only_nodes_for_structural_methods(tmp_path):
    rows = "".join(f"{name},{len(name)}\n" for name in [*nx.les_miserables_graph(), "ColdStart"])
    (tmp_path / "features.csv").write_text(f"name,length\n{rows}")
    result = run_command(
        "predict edges.csv --features features.csv --method l3 --node ColdStart", 1
    )
    assert "only ensemble can use" in result.stderr and "added" not in result.stderr


def test_model_loading_respects_thread_count(edge_file, monkeypatch):
    LinkPredictor("l3").fit(edge_file).save("model")
    counts, original = [], FittedModel.bind
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    monkeypatch.setattr(
        FittedModel, "bind", lambda *a: counts.append(get_thread_count()) or original(*a)
    )
    run_command("predict model --threads 1")
    assert counts == [1]


def test_api_rejects_overwriting_graph_file(edge_file):
    content, model = edge_file.read_bytes(), LinkPredictor("l3").fit(read_graph("edges.csv"))
    with pytest.raises(HopeppError, match="is an input"):
        model.write_links(model.top_k(), edge_file)
    with pytest.raises(HopeppError, match="is an input"):
        model.save(edge_file)
    assert edge_file.read_bytes() == content
    model.save("model")
    LinkPredictor.load("model").add([("Marius", "Myriel")]).save("model")
