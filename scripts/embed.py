from pathlib import Path

from hopepp.graph.targets import merge_relations
from hopepp.methods.registry import make_method
from hopepp.runtime.threads import use_threads
from hopepp.study.job import run_job
from hopepp.study.stage_files import load_splits, save_embeddings

with run_job(snakemake), use_threads(snakemake.threads):
    params, directory = snakemake.params, snakemake.output[0]
    Path(directory).mkdir(parents=True, exist_ok=True)  # A dated graph may lack this job's window.
    embedder = make_method(params.method).embedder
    for split in load_splits(snakemake.input.graph, snakemake.input.splits, params.repeat):
        method = embedder.resolve_for_split(params.dataset, split.repeat)
        embeddings = method.embed_for_scoring(merge_relations(split.train), params.dims, split.seed)
        save_embeddings(directory, split.repeat, embeddings)
