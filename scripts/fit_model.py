import json

from hopepp.api.predictor import LinkPredictor
from hopepp.study.job import run_job
from hopepp.study.stage_files import load_graph

with run_job(snakemake):
    settings = snakemake.params.settings | {"trust_features": snakemake.params.trust_features}
    settings |= json.loads(snakemake.params.relations)
    model = LinkPredictor(**settings, n_jobs=snakemake.threads)
    model.fit(load_graph(snakemake.input.graph)).save(snakemake.output[0])
