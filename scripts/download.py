from hopepp.study.download import create_rule_output, fetch_file
from hopepp.study.job import run_job

with run_job(snakemake):
    arguments = snakemake.params.fetch_arguments
    fetch_file(**arguments)
    create_rule_output(arguments["cache_path"], arguments["sha256"], snakemake.output[0])
