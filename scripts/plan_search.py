from hopepp.api.predictor import LinkPredictor
from hopepp.prediction.requests import read_request
from hopepp.runtime.atomic import write_json
from hopepp.study.datasets import get_input_files
from hopepp.study.job import run_job

with run_job(snakemake):
    files = get_input_files(snakemake.input, snakemake.params.selectors)
    model = LinkPredictor.load(*files["model"], n_jobs=snakemake.threads)
    request = read_request(model.graph_, exclude=next(iter(files["exclude"]), None))
    plan = model.plan_node_lists(snakemake.params.k, **request)
    write_json(snakemake.output[0], plan.model_dump())
