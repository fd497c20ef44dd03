import json

from hopepp.io.write.tsv import read_table
from hopepp.report.figures import draw_cost
from hopepp.study.job import run_job

with run_job(snakemake):
    titles = {"dataset": json.loads(snakemake.params.titles)}
    summary = read_table(snakemake.input.summary).replace(titles)
    timings = read_table(snakemake.input.timings).replace(titles)
    draw_cost(snakemake.output, summary, timings, "Quality against time")
