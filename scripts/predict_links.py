import json

from hopepp.api.predictor import LinkPredictor
from hopepp.prediction.requests import read_request
from hopepp.study.datasets import get_input_files
from hopepp.study.job import run_job

with run_job(snakemake):
    settings, files = (
        snakemake.params.settings,
        get_input_files(snakemake.input, snakemake.params.selectors),
    )
    model = LinkPredictor.load(*files["model"], n_jobs=snakemake.threads)
    request_paths = {role: path for role in ("nodes", "pairs", "exclude") for path in files[role]}
    limits = {"k": settings["top"], "per_node": settings["per_node"]}
    request = read_request(model.graph_, **request_paths)
    links = model.top_k(**request, **limits, probability=model.has_probabilities(), reasons=True)
    model.write_links(links, snakemake.output.links)
    model.write_report(links, snakemake.output.page, json.loads(snakemake.params.title))
