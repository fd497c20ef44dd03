"""Invalidation of results when a data file's content or the study's datasets change."""

import hashlib
import json
import os

import pandas as pd
import pytest
from processes import get_planned_job_counts, run_snakemake, write_study

pytestmark = pytest.mark.studies


def write_with_old_mtime(path, text):
    path.write_text(text)
    os.utime(path, (10**9, 10**9))


@pytest.mark.extended
def test_changed_data_file_triggers_rerun_despite_older_mtime(tmp_path, edge_file):
    names = sorted(set(pd.read_csv(edge_file)[["source", "target"]].to_numpy().ravel()))
    files = {
        "names.csv": "".join(f"{name},{name}\n" for name in names),
        "labels.csv": "".join(f"{name},class{len(name) % 2}\n" for name in names),
        "split.csv": "Cosette,Marius\nCosette,Valjean\n",
        "vectors-1.csv": "".join(f"{name},{len(name)},1\n" for name in names),
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    dataset = {"name": "g", "path": "edges.csv", "node_names": "names.csv", "labels": "labels.csv"}
    write_study(
        tmp_path,
        datasets=[dataset | {"splits": ["split.csv"]}],
        methods=[
            "katz",
            {"name": "precomputed", "method": "external", "vectors": "vectors-{repeat}.csv"},
        ],
        tasks=["links", "nodes"],
        dims=[2],
    )
    target = "results/mine/provenance.json"
    run_snakemake(tmp_path, target)
    assert get_planned_job_counts(tmp_path, target) == {}
    readers = ["load_graph", "classify_nodes", "split_edges", "embed"]
    for (name, text), rule in zip(files.items(), readers, strict=True):
        write_with_old_mtime(tmp_path / name, text + "\n")
        assert rule in get_planned_job_counts(tmp_path, target)
        write_with_old_mtime(tmp_path / name, text)

    write_with_old_mtime(edge_file, edge_file.read_text() + "Myriel,Javert,1\n")
    run_snakemake(tmp_path, target, "results/mine/table1.tsv")
    assert pd.read_csv(tmp_path / "results/mine/table1.tsv", sep="\t")["edges"].item() == 255
    checksums = json.loads((tmp_path / target).read_text())["data_sha256"]
    assert checksums["edges.csv"] == hashlib.sha256(edge_file.read_bytes()).hexdigest()


def test_replaced_download_triggers_rerun_without_checksum(tmp_path, edge_file):
    write_study(tmp_path, datasets=[{"name": "g", "url": "https://example.org/edges.csv"}])
    table = "results/mine/table1.tsv"
    run_snakemake(tmp_path, table, env=os.environ | {"HOPEPP_DATA_MIRROR": str(tmp_path)})
    assert get_planned_job_counts(tmp_path, table) == {}
    (cached_file,) = (tmp_path / "resources").rglob("edges.csv")
    write_with_old_mtime(cached_file, cached_file.read_text() + "Myriel,Javert,1\n")
    run_snakemake(tmp_path, table, env=os.environ | {"HOPEPP_DATA_MIRROR": str(tmp_path)})
    assert pd.read_csv(tmp_path / table, sep="\t")["edges"].item() == 255


def test_study_removes_outdated_outputs_and_keeps_user_files(tmp_path):
    write_study(tmp_path, datasets=["les_miserables", "synthetic"])
    run_snakemake(tmp_path, "all", "export")
    results = tmp_path / "results/mine"
    user_files = ["figures/mine.standard.png", "figures/synthetic.standard.pdf"]
    for name in [*user_files, "training_graphs/synthetic/repeat-1.emb"]:
        (results / name).write_text("user content")
    write_study(tmp_path, datasets=["les_miserables"], protocols=["paper"])
    run_snakemake(tmp_path)
    remaining = [*results.glob("figures/*"), *results.glob("training_graphs/*/repeat-1.*")]
    assert {str(path.relative_to(results)) for path in remaining} == {
        *user_files,
        *("figures/les_miserables.paper.png", "figures/les_miserables.paper.pdf"),
        *("training_graphs/les_miserables/repeat-1.tsv", "training_graphs/synthetic/repeat-1.emb"),
    }
    assert (results / "work/synthetic/embeddings/katz").is_dir()
    run_snakemake(tmp_path, "results/mine/work/les_miserables/splits.npz", "--config", "seed=1")
    assert not (results / "training_graphs/les_miserables").exists()
