"""Print the tables of docs/performance.md on typed networks.

HOPEPP_TEST_DATA=<directory> uv run python tests/benchmarks/typed.py [trials] [umls] [relations]
"""

import os
from pathlib import Path
from time import perf_counter

import pandas as pd
from sklearn.metrics import average_precision_score, roc_auc_score
from timing import print_table, run_sections

from hopepp import LinkPredictor, evaluate, read_graph

DIRECTORY = Path(os.environ["HOPEPP_TEST_DATA"], "typed")
METHODS = {
    "Typed": "ensemble",
    "Merged": "ensemble:evidence=merged",
    "Target alone": "ensemble:evidence=none",
}


def read_hetionet():
    edges, nodes = (DIRECTORY / f"hetionet_{part}.tsv.gz" for part in ("edges", "nodes"))
    return read_graph(edges, node_types=nodes)


def benchmark_trials():
    """Fit on all of the Hetionet subset, and score the clinical trials, with five seeds."""
    graph, trials = read_hetionet(), pd.read_csv(DIRECTORY / "clinical_trials.tsv.gz", sep="\t")
    rows = []
    for seed in range(5):
        start_time = perf_counter()
        model = LinkPredictor(target_relation="CtD", random_state=seed).fit(graph)
        row = {"Seed": seed, "Fit, s": f"{perf_counter() - start_time:.1f}"}
        arguments = trials["label"], model.score_pairs(trials)
        row["AUC"] = f"{roc_auc_score(*arguments):.4f}"
        rows.append(row | {"AUPR": f"{average_precision_score(*arguments):.4f}"})
    print_table(rows)


def benchmark_umls():
    """Filtered ranks on the test triples of UMLS."""
    train, validation, test = (DIRECTORY / f"umls_{x}.tsv" for x in ("train", "valid", "test"))
    options = {"relation": 2, "directed": True, "target_relation": "all", "protocol": "ranking"}
    table = evaluate(
        train, "ensemble", test=test, validation=validation, top_k=[1, 10], timed=True, **options
    )
    print_table(table[["mrr", "hits_at_1", "hits_at_10", "seconds"]].round(4).to_dict("records"))


def benchmark_relations():
    """AUPR among all type-correct pairs, with a fifth of a relation held out once."""
    graph, protocol, rows = read_hetionet(), {"name": "all_pairs", "max_pairs": 5_000_000}, []
    for relation in ("CtD", "CbG", "DaG"):
        table = evaluate(graph, METHODS, repeats=1, protocol=protocol, target_relation=relation)
        means = table.groupby("method", sort=False)["aupr"].mean().round(3)
        rows.append({"Relation": relation, **means})
    print_table(rows)


if __name__ == "__main__":
    run_sections(trials=benchmark_trials, umls=benchmark_umls, relations=benchmark_relations)
