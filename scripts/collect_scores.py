from hopepp.evaluation.measurements import build_score_table
from hopepp.io.write.tsv import write_scores
from hopepp.study.collect import read_rows
from hopepp.study.job import run_job

with run_job(snakemake):
    write_scores(snakemake.output[0], build_score_table(read_rows(snakemake.input)))
