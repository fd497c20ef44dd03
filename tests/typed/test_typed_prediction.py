"""Lists, reasons, additions and model files of a target relation."""

import re

import numpy as np
import pandas as pd
import pytest

from hopepp import HopeppError, LinkPredictor, read_graph


@pytest.fixture(scope="module")
def triples(example_paths):
    return pd.read_csv(example_paths[0], sep="\t")


def list_planted_pairs(triples):
    binds, genes = (triples[triples["relation"] == x] for x in ("binds", "is_associated_with"))
    joined = binds.merge(genes, left_on="target", right_on="source")
    return set(zip(joined["source_x"], joined["target_y"], strict=True))


def test_top_list_holds_planted_pairs_with_true_reasons(predictor, triples):
    links = predictor.top_k(k=8, reasons=True, probability=True)
    assert set(zip(links["source"], links["target"], strict=True)) <= list_planted_pairs(triples)
    facts = set(triples.itertuples(index=False, name=None))
    for row in links.itertuples():
        pattern = r"\[(D\d+)\] binds \w+ \[(G\d+)\], which is associated with [\w ]+ \[(I\d+)\]"
        drug, gene, disease = re.search(pattern, row.reasons).groups()
        assert (drug, disease) == (row.source, row.target) and "binds +" in row.contributions
        assert {(drug, "binds", gene), (gene, "is_associated_with", disease)} <= facts
    shares = predictor.list_contributions().set_index("evidence")["share"]
    assert shares.sum() == pytest.approx(1) and shares["binds"] > 5 * shares.get("causes", 0)


@pytest.mark.parametrize("method", ["ensemble", "l3", "katz", "ensemble:evidence=merged"])
def test_disease_query_lists_only_drugs_after_reload(typed_graph, tmp_path, method):
    predictor = LinkPredictor(method, target_relation="treats").fit(typed_graph)
    links = predictor.top_k("I1", k=10, reasons=True)
    assert len(links) == 10 and links["target"].str.startswith("D").all()
    predictor.save(tmp_path / "model")
    assert LinkPredictor.load(tmp_path / "model").top_k("I1", k=10, reasons=True).equals(links)
    with pytest.raises(HopeppError, match="'G1' has the type 'gene'"):
        predictor.top_k("G1")


def test_added_drug_is_ranked_from_its_genes(predictor, triples, tmp_path):
    predictor.save(tmp_path / "model")
    loaded, genes = LinkPredictor.load(tmp_path / "model"), triples.query("target == 'I3'")
    genes = genes[genes["relation"] == "is_associated_with"]["source"]
    loaded.add(pd.DataFrame({"source": "new", "relation": "binds", "target": genes}))
    assert loaded.top_k("new", k=1, probability=True)["target"].item() == "I3"
    assert "I3" not in set(loaded.add([("new", "I3")]).top_k("new")["target"])
    with pytest.raises(HopeppError, match="not fit 'treats', which leads from 'drug' to 'disease'"):
        loaded.add([("G1", "I3")])


def test_several_targets_equal_separate_fits(typed_graph, predictor, tmp_path):
    LinkPredictor(target_relation=["binds", "treats"]).fit(typed_graph).save(tmp_path / "model")
    both = LinkPredictor.load(tmp_path / "model")
    links = both.top_k("D1", k=4, probability=True)
    assert links["relation"].tolist() == ["binds"] * 4 + ["treats"] * 4
    expected = predictor.top_k("D1", k=4, probability=True)
    assert links[4:].drop(columns="relation").reset_index(drop=True).equals(expected)
    assert np.allclose(both.score_pairs(links), links["score"])
    assert both.expected_hits(links).expected == pytest.approx(links["probability"].sum())
    assert set(both.top_k("I1", exclude=[("D1", "G1")])["relation"]) == {"treats"}
    both.write_report(links, tmp_path / "page.html")
    assert (tmp_path / "page.html").read_text().count("rely on?") == 2


def test_merged_relations_equal_plain_graph(triples):
    typed = LinkPredictor(merge_relations=True).fit(triples)
    plain = LinkPredictor().fit(read_graph(triples[["source", "target"]]))
    assert typed.top_k().equals(plain.top_k())


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_drug_without_edges_is_ranked_from_features(triples, typed_graph):
    types = {name: name[0] for name in [*typed_graph.names, "Dnew"]}
    genes = triples[triples["relation"] == "binds"]
    features = pd.crosstab(genes["source"], genes["target"])
    features.loc["Dnew"] = features.loc["D1"]
    graph = read_graph(triples, node_types=types, features=features)
    predictor = LinkPredictor(target_relation="treats", trust_features=True).fit(graph)
    links = predictor.top_k("Dnew", k=1, probability=True)
    assert ("D1", links["target"].item()) in list_planted_pairs(triples)
    assert 0.2 < links["probability"].item() < 1
