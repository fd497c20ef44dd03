from hopepp.api.node_classification import predict_labels
from hopepp.io.write.tsv import write_table
from hopepp.study.datasets import get_input_files
from hopepp.study.job import run_job
from hopepp.study.stage_files import load_graph

with run_job(snakemake):
    files = get_input_files(snakemake.input, snakemake.params.selectors)
    settings = {"random_state": snakemake.params.seed, "n_jobs": snakemake.threads}
    table = predict_labels(load_graph(*files["graph"]), *files["labels"], **settings)
    write_table(snakemake.output[0], table)
