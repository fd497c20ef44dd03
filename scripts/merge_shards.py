from hopepp.io.write.tsv import concatenate_table_files
from hopepp.study.job import run_job

with run_job(snakemake):
    concatenate_table_files(snakemake.input, snakemake.output[0])
