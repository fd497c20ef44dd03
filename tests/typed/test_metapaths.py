"""Typed features and candidates, against dense matrix products and enumeration."""

from functools import reduce
from itertools import product

import numpy as np
import pandas as pd
import pytest

from hopepp import read_graph
from hopepp.backends.cpu.metapaths import MetapathCounter, list_paths
from hopepp.features.base import GraphContext
from hopepp.graph.non_edges import NonEdges, build_all_pairs
from hopepp.graph.targets import select_target

N_NODES = 14


def generate_triples(seed, count=70):
    rng = np.random.default_rng(seed)
    sources, targets = rng.integers(N_NODES, size=(2, count))
    frame = pd.DataFrame(
        {"source": sources, "relation": rng.choice([*"pqr"], count), "target": targets}
    )
    return frame[sources != targets]


@pytest.mark.filterwarnings("ignore::hopepp.DroppedRowsWarning")
@pytest.mark.parametrize("directed", [False, True])
def test_path_sums_equal_dense_products(directed):
    frame = generate_triples(0)
    graph, matrices = read_graph(frame, directed=directed), {}
    for code, name in enumerate("pqr"):
        matrix = np.zeros((N_NODES, N_NODES))
        matrix[*graph.get_pair_indices(frame[frame["relation"] == name]).T] = 1
        matrix = matrix if directed else np.maximum(matrix, matrix.T)
        matrix *= np.maximum(np.outer(matrix.sum(axis=1), matrix.sum(axis=0)), 1) ** -0.4
        matrices |= {2 * code: matrix} | ({2 * code + 1: matrix.T} if directed else {})
    metapaths = [steps for length in (1, 2, 3) for steps in product(matrices, repeat=length)]
    expected = np.array([reduce(np.matmul, map(matrices.get, x)).ravel() for x in metapaths]).T
    arcs = GraphContext(select_target(graph, "q")).arcs
    pairs = build_all_pairs(np.arange(N_NODES), np.arange(N_NODES))
    assert np.allclose(MetapathCounter(arcs, metapaths).count_paths(pairs), expected, atol=1e-6)
    for pair, row in zip(pairs[::11], expected[::11], strict=True):
        listed = dict.fromkeys(metapaths, 0)
        for steps, _, weight in zip(*list_paths(arcs, *pair), strict=True):
            listed[tuple(steps[steps >= 0])] += weight
        assert np.allclose(list(listed.values()), row)


@pytest.mark.filterwarnings("ignore::hopepp.DroppedRowsWarning")
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_candidates_have_types_of_target_edges(seed, directed):
    frame, types = generate_triples(seed, 12), {str(x): f"t{x % 5}" for x in range(N_NODES)}
    name = frame["relation"].iloc[0]
    view = select_target(read_graph(frame, directed=directed, node_types=types), name)
    edges = {(u, v) for u, v in frame[frame["relation"] == name][["source", "target"]].to_numpy()}
    edges |= set() if view.directed else {(v, u) for u, v in edges}
    signatures = {(u % 5, v % 5) for u, v in edges}
    expected = {
        (u, v)
        for u, v in product(range(N_NODES), repeat=2)
        if u != v and (u, v) not in edges and (u % 5, v % 5) in signatures
    }
    non_edges, nodes, names = NonEdges(view), np.arange(view.n_nodes), view.names.astype(int)
    pairs = build_all_pairs(nodes, nodes)
    assert set(map(tuple, names[pairs[non_edges.contains(pairs)]])) == expected
    assert (non_edges.build_row_masks(nodes).ravel() == non_edges.contains(pairs)).all()
    sample = non_edges.sample_uniform_pairs(len(non_edges), np.random.default_rng(0))
    assert (
        set(map(tuple, names[sample if view.directed else np.r_[sample, sample[:, ::-1]]]))
        == expected
    )
    assert len(sample) == len(expected) // (2 - view.directed)
