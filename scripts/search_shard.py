from pathlib import Path

from hopepp.api.predictor import LinkPredictor
from hopepp.prediction.requests import read_request
from hopepp.prediction.search_plan import SearchPlan
from hopepp.study.datasets import get_input_files
from hopepp.study.job import run_job

with run_job(snakemake):
    files = get_input_files(snakemake.input, snakemake.params.selectors)
    model = LinkPredictor.load(*files["model"], n_jobs=snakemake.threads)
    plan = SearchPlan.model_validate_json(Path(*files["plan"]).read_bytes())
    parts = model.iter_node_lists(
        plan.k,
        **read_request(model.graph_, exclude=next(iter(files["exclude"]), None)),
        plan=plan,
        shard=(int(snakemake.wildcards.shard) - 1, int(snakemake.wildcards.shards)),
        probability=model.has_probabilities(),
    )
    model.write_links(parts, snakemake.output[0])
