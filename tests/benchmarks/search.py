"""Print the table of docs/performance.md on the search's recall of the exhaustive top 1,000.

HOPEPP_TEST_DATA=<directory> uv run python tests/benchmarks/search.py
"""

import os
from pathlib import Path
from time import perf_counter

import pandas as pd

from hopepp import LinkPredictor, read_graph
from hopepp.graph.non_edges import NonEdges
from hopepp.prediction.exhaustive import search_exhaustively
from hopepp.report.markup import format_markdown_table
from hopepp.runtime.threads import use_threads

DATA_DIRECTORY = Path(os.environ["HOPEPP_TEST_DATA"])
K = 1000

# None of these was used to design the search.
NETWORKS = {
    "HuRI": (DATA_DIRECTORY / "benchmarks/interactomes/HuRI.csv", {}),
    "Arabidopsis": (DATA_DIRECTORY / "benchmarks/interactomes/Arabidopsis.csv", {}),
    "Autonomous systems": (DATA_DIRECTORY / "formats/as20graph.txt", {}),
    "Bitcoin OTC, directed": (
        DATA_DIRECTORY / "graphs/soc-sign-bitcoinotc.csv",
        {"directed": True},
    ),
    "HI-III, weighted": (DATA_DIRECTORY / "formats/hi-iii.txt", {"weight": 3}),
    "Drug targets, bipartite": (
        DATA_DIRECTORY / "benchmarks/hogcn/DTI/fold1/train.csv",
        {"bipartite": True},
    ),
}

rows = []
for name, (path, options) in NETWORKS.items():
    model = LinkPredictor().fit(read_graph(path, **options))
    non_edges, start_time = NonEdges(model.graph_), perf_counter()
    scores, seconds = model.top_k(k=K)["score"], perf_counter() - start_time
    with use_threads(None):
        _, top_scores = search_exhaustively(model.scorer_, non_edges, K)
    recalled_count = (scores >= top_scores[-1] - 1e-6).sum()
    rows.append(
        {"Network": name, "Possible links": f"{len(non_edges):,}", "Found": f"{recalled_count:,}"}
        | {"Seconds": f"{seconds:.1f}"}
    )
print(format_markdown_table(pd.DataFrame(rows)))
