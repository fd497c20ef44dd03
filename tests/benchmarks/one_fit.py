"""Fit the default predictor on 90% of a network's edges, and print its times and quality as JSON.

It uses only the public API, so that ensemble.py can also run it on an earlier release.

python tests/benchmarks/one_fit.py NETWORK SEED
"""

import json
import sys
from time import perf_counter

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.metrics import roc_auc_score

from hopepp import LinkPredictor, read_graph

path, seed = sys.argv[1], int(sys.argv[2])
LinkPredictor(n_jobs=1).fit(nx.barabasi_albert_graph(400, 1, 0)).top_k(0)  # Load the kernels.

graph, rng = read_graph(path), np.random.default_rng(seed)
edges = np.column_stack(sparse.triu(graph.adjacency, 1).coords)
held_out, train_edges = np.split(rng.permutation(edges), [graph.n_edges // 10])
upper_triangle = sparse.csr_array(
    (np.ones(len(train_edges)), tuple(train_edges.T)), shape=graph.adjacency.shape
)
pairs = rng.integers(graph.n_nodes, size=(100_000, 2))
negatives = pairs[(graph.adjacency[*pairs.T] == 0) & (pairs[:, 0] != pairs[:, 1])]

start_time = perf_counter()
model = LinkPredictor(random_state=seed).fit(upper_triangle + upper_triangle.T)
fit_end_time = perf_counter()
model.top_k(rng.choice(np.unique(train_edges), 100, replace=False))
rank_end_time = perf_counter()

test_pairs = np.concatenate([held_out, negatives])
scores, is_edge = model.score_pairs(test_pairs), np.arange(len(test_pairs)) < len(held_out)
has_train_edges = np.isin(test_pairs, train_edges).all(
    axis=1
)  # An isolated node would reveal its test edge.
top_links = model.top_k(k=500)[["source", "target"]].to_numpy(int)
result = {"fit": fit_end_time - start_time, "rank": rank_end_time - fit_end_time}
result["auc"] = roc_auc_score(is_edge[has_train_edges], scores[has_train_edges])
result["precision"] = (graph.adjacency[*top_links.T] > 0).mean()
print(json.dumps(result))
