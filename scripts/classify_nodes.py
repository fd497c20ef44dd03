from hopepp.api.node_classification import classify
from hopepp.runtime.atomic import write_json
from hopepp.study.datasets import get_input_files
from hopepp.study.job import run_job
from hopepp.study.stage_files import load_graph

with run_job(snakemake):
    params, files = snakemake.params, get_input_files(snakemake.input, snakemake.params.selectors)
    table = classify(
        load_graph(*files["graph"]),
        files["labels"][0],
        [params.method],
        params.dim,
        params.settings["repeats"],
        fractions=params.settings["label_fractions"],
        random_state=params.settings["seed"],
        n_jobs=snakemake.threads,
        name=params.dataset,
    )
    write_json(snakemake.output[0], table.to_dict("records"))
