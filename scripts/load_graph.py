from hopepp.evaluation.split_source import SplitConfig
from hopepp.study.datasets import get_input_files, load_dataset
from hopepp.study.job import run_job
from hopepp.study.stage_files import save_graph

with run_job(snakemake):
    params, files = snakemake.params, get_input_files(snakemake.input, snakemake.params.selectors)
    graph = load_dataset(
        files, params.example, params.options, SplitConfig.model_validate_json(params.choice)
    )
    save_graph(snakemake.output[0], graph)
