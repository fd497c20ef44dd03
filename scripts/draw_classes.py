import json

from hopepp.io.write.tsv import read_table
from hopepp.report.figures import draw_metrics
from hopepp.study.job import run_job

with run_job(snakemake):
    summary = read_table(snakemake.input[0])
    dataset, titles = map(json.loads, (snakemake.params.dataset, snakemake.params.titles))
    rows = summary[summary["dataset"] == dataset]
    draw_metrics(snakemake.output, rows, f"{titles[dataset]}, node classification")
