"""Save models and a study with the installed hopepp, as fixtures for all later versions.

    python tests/released/record_release.py OUTPUT_DIRECTORY

Run it once per release that changes a format, in that release's own environment. It uses only
the public API and the CLI. All inputs are generated.
"""

import json
import shutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

from hopepp import LinkPredictor, read_graph

NODE_COUNT, GROUP_COUNT = 60, 4

STUDY_CONFIG = """\
study: released
datasets:
  - {name: arcs, path: arcs.csv, directed: true, weight: weight}
  - {name: dated, path: dated.csv, time: date}
  - {name: targets, path: targets.csv, bipartite: true, features: drugs.csv}
  - {name: published, path: train.csv, test: test.csv}
methods: [hopepp, eigenmaps]
dims: [2, 4]
repeats: 2
"""

# Each model's method, edge list and reader options.
MODELS = {
    "plain": ("ensemble", "plain.csv", {}),
    "directed_weighted": ("ensemble", "arcs.csv", {"directed": True, "weight": "weight"}),
    "bipartite_features": ("ensemble", "targets.csv", {"bipartite": True, "features": "drugs.csv"}),
    "dated": ("ensemble", "dated.csv", {"time": "date"}),
    "embedding": ("hopepp:alpha=0.7", "plain.csv", {}),
    "heuristic": ("l3", "plain.csv", {}),
}


def sample_edges(rng, density, columns=("source", "target"), prefixes=("n", "n")):
    """Arcs of a planted partition in random order. Node i is in group i mod GROUP_COUNT."""
    groups = np.arange(NODE_COUNT) % GROUP_COUNT
    probabilities = np.where(groups[:, None] == groups, density, density / 30)
    np.fill_diagonal(probabilities, 0)
    pairs = rng.permutation(np.argwhere(rng.random(probabilities.shape) < probabilities))
    return pd.DataFrame(np.char.add(prefixes, pairs.astype(str)), columns=columns)


def write_inputs(directory):
    rng = np.random.default_rng(0)
    plain, arcs, dated = (sample_edges(rng, density) for density in (0.45, 0.3, 0.35))
    plain = plain[plain["source"] < plain["target"]]
    drug_indices = np.arange(NODE_COUNT + 4)  # The last four have no edge.
    tables = {
        "plain": plain,
        "train": plain[30:],
        "test": plain[:30],
        "arcs": arcs.assign(weight=rng.integers(1, 9, len(arcs))),
        "dated": dated.assign(date=pd.date_range("2020-01-01", periods=len(dated))),
        "targets": sample_edges(rng, 0.3, ("drug", "protein"), ("d", "p")),
        "drugs": pd.DataFrame(
            {
                "drug": [f"d{index}" for index in drug_indices],
                "family": [f"family {index % GROUP_COUNT}" for index in drug_indices],
                "mass": rng.normal(300 + 100 * (drug_indices % GROUP_COUNT), 20).round(1),
            }
        ),
    }
    for name, table in tables.items():
        table.to_csv(directory / f"{name}.csv", index=False)


def write_models(output_directory):
    output_directory.mkdir()
    for name, (method, edge_list, options) in MODELS.items():
        model = LinkPredictor(method, missing=0.2).fit(read_graph(edge_list, **options))
        model.save(output_directory / f"{name}.hopepp")
        names = model.graph_.names
        pairs = np.random.default_rng(0).choice(names, (100, 2))
        pairs = pairs[pairs[:, 0] != pairs[:, 1]]
        ranking = model.top_k(k=10_000, probability=True)[::20]
        columns = {"probability": True, "reasons": True}
        links = model.top_k(k=15, **columns)
        node_links = model.top_k([names[0], names[-1]], k=5, **columns)
        expected = {
            "pairs": pairs.tolist(),
            "scores": model.score_pairs(pairs).tolist(),
            "ranking": ranking.to_dict("list"),
            "links": links.to_dict("list"),
            "node_links": node_links.to_dict("list"),
            "expected_hits": model.expected_hits(links).expected,
        }
        lines = (f"{json.dumps(key)}: {json.dumps(value)}" for key, value in expected.items())
        (output_directory / f"{name}.json").write_text("{\n" + ",\n".join(lines) + "\n}\n")


def write_study(directory):
    (directory / "config").mkdir()
    (directory / "config/config.yaml").write_text(STUDY_CONFIG)
    target = "results/released/provenance.json"
    command = [sys.executable, "-m", "hopepp", "run", target, "--cores", "2"]
    subprocess.run(command, cwd=directory, check=True)
    for pattern in (".snakemake", "results/released/logs", "results/released/work/*/links"):
        for path in directory.glob(pattern):
            shutil.rmtree(path)
    for path in (*directory.rglob(".snakemake_timestamp"), *directory.rglob("curves.tsv")):
        path.unlink()


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir()
    with chdir(sys.argv[1]):  # Saved files record input paths, so those must be relative.
        write_inputs(Path())
        write_models(Path("models"))
        write_study(Path())
