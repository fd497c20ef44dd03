from hopepp.evaluation.protocols import Protocol
from hopepp.evaluation.runner import SplitEvaluator
from hopepp.methods.registry import make_method
from hopepp.runtime.atomic import write_json
from hopepp.runtime.threads import use_threads
from hopepp.study.job import run_job
from hopepp.study.stage_files import load_embeddings, load_splits

with run_job(snakemake), use_threads(snakemake.threads):
    params, directory = snakemake.params, snakemake.input.embeddings
    method, rows = make_method(params.method), []
    protocols = [Protocol.validate_values(protocol) for protocol in params.protocols]
    for split in load_splits(snakemake.input.graph, snakemake.input.splits, params.repeat):
        stored = load_embeddings(directory, split.repeat) if directory else None
        evaluator = SplitEvaluator(params.dataset, split, protocols, params.keeps_scores)
        rows += evaluator.evaluate_method(method, params.dims, stored)
    write_json(snakemake.output[0], rows)
