"""Exclusions, caps, reasons, output formats, and the HTML report."""

import re
from collections import Counter

import networkx as nx
import openpyxl
import pandas as pd
import pytest
from processes import HOPEPP, run_process

from hopepp import HopeppError, LinkPredictor
from hopepp.prediction.explanation import explain_links
from hopepp.prediction.requests import read_request

SPECIAL_NAMES = {
    "Valjean": '<b>&"',
    "Gavroche": "=1+1",
    "Marius": "</script><img src=x>",
    "Javert": "#N/A",
}
NETWORK = nx.relabel_nodes(nx.les_miserables_graph(), SPECIAL_NAMES)


@pytest.fixture(scope="module")
def model():
    return LinkPredictor().fit(NETWORK)


def list_unordered_pairs(links):
    return [frozenset(pair) for pair in links[["source", "target"]].to_numpy().tolist()]


def test_excluded_pairs_are_replaced_by_next_ranked(model):
    for request in ({}, {"node": "Cosette"}, {"pairs": list(nx.non_edges(NETWORK))}):
        links = model.top_k(**request, k=10)
        reversed_pairs = links[["target", "source"]][:4].to_numpy()
        assert list_unordered_pairs(
            model.top_k(**request, k=6, exclude=reversed_pairs)
        ) == list_unordered_pairs(links[4:])


def test_requests_accept_empty_input_and_reject_misspelled_names(model, tmp_path):
    assert model.top_k([]).empty
    file = tmp_path / "list.csv"
    for text in ("", "source,target\n"):
        file.write_text(text)
        assert not len(read_request(model.graph_, exclude=file)["exclude"])
    file.write_text("COSETTE\nFantine\n")
    with pytest.raises(HopeppError, match="nearest: 'Cosette'"):
        read_request(model.graph_, nodes=file)


def test_per_node_cap_matches_greedy_selection(model):
    node_counts, expected = Counter(), []
    for pair in list_unordered_pairs(model.top_k(k=3000)):
        if all(node_counts[node] < 2 for node in pair):
            node_counts.update(pair)
            expected.append(pair)
    assert list_unordered_pairs(model.top_k(k=60, per_node=2)) == expected[:60]
    node_links = model.top_k(["Cosette", "Fantine", "Myriel"], k=5, per_node=1)
    assert (
        node_links["target"].is_unique and node_links["source"].value_counts().tolist() == [5] * 3
    )


def test_reasons_report_existing_edges_and_exact_counts(model):
    links, names = model.top_k(k=200), model.graph_.names
    pairs = model.graph_.get_pair_indices(links)
    explanations = [row.reasons for row in explain_links(model.scorer_, pairs)]
    for source, target, reasons in zip(links["source"], links["target"], explanations, strict=True):
        assert 1 <= len(reasons) <= 3
        for reason in reasons:
            if match := re.match(r"they share (\d+)", reason.text):
                assert int(match[1]) == len(nx.common_neighbors(NETWORK, source, target))
            for path in reason.paths:
                steps = nx.utils.pairwise([source, *names[list(path.inner)], target])
                assert all(
                    NETWORK.has_edge(*x) for i, x in enumerate(steps) if i != path.similarity_step
                )
    assert len({reasons[0].text for reasons in explanations[:50]}) > 40


def test_reverse_arc_puts_no_endpoint_among_evidence():
    model = LinkPredictor().fit(nx.DiGraph(list(NETWORK.edges)))
    pairs = model.graph_.edges[:100, ::-1]
    for pair, (reasons, _) in zip(pairs, explain_links(model.scorer_, pairs), strict=True):
        assert not {node for x in reasons for path in x.paths for node in path.inner} & {*pair}


def test_output_formats_preserve_names_as_text(model, tmp_path):
    links = model.top_k(list(SPECIAL_NAMES.values()), k=2, probability=True)
    for suffix in ("csv", "xlsx", "parquet", "graphml"):
        model.write_links(links, tmp_path / f"links.{suffix}")
    assert pd.read_parquet(tmp_path / "links.parquet").equals(links)
    assert "\n'=1+1," in (tmp_path / "links.csv").read_text()
    workbook = openpyxl.load_workbook(tmp_path / "links.xlsx")
    cells = workbook["links"]["A"][1:]
    assert [(x.value, x.data_type) for x in cells] == [(name, "s") for name in links["source"]]
    assert "10% of all true links" in workbook["note"]["A1"].value
    network = nx.read_graphml(tmp_path / "links.graphml")
    by_status = {
        status: {frozenset(e) for *e, x in network.edges(data="status") if x == status}
        for status in ("known", "predicted")
    }
    assert by_status == {
        "known": set(map(frozenset, NETWORK.edges)),
        "predicted": set(list_unordered_pairs(links)),
    }


def test_predict_command_applies_options_to_saved_model(edge_file):
    def run_hopepp(*arguments, expected_status=0):
        return run_process(
            *HOPEPP, *arguments, cwd=edge_file.parent, expected_status=expected_status
        )

    (edge_file.parent / "genes.txt").write_text("name\nNew\nCosette\n")
    (edge_file.parent / "more.csv").write_text("from,to\nNew,Myriel\n")
    (edge_file.parent / "tested.csv").write_text("Napoleon,New\n")
    run_hopepp("fit", edge_file, "-o", "model", "--method", "resource_allocation")
    arguments = (
        "--add",
        "more.csv",
        "--nodes",
        "genes.txt",
        "--exclude",
        "tested.csv",
        "--probability",
    )
    process = run_hopepp("predict", "model", *arguments, "--missing", 0.25)
    assert (
        process.stdout.startswith("source\ttarget\tscore\tprobability\n")
        and "25% " in process.stderr
    )
    assert process.stdout.count("\nNew\t") == 9 and "New\tNapoleon" not in process.stdout
    assert (
        "--seed has no effect"
        in run_hopepp("predict", "model", "--seed", 1, expected_status=2).stderr
    )
