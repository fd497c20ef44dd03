import json

from hopepp.io.write.tsv import read_table
from hopepp.report.curves import draw_curves
from hopepp.report.figures import draw_metrics
from hopepp.study.job import run_job

with run_job(snakemake):
    params, figures = snakemake.params, list(snakemake.output)
    dataset, protocol, titles = map(json.loads, (params.dataset, params.protocol, params.titles))
    summary, curves = (
        table[(table["dataset"] == dataset) & (table["protocol"] == protocol)]
        for table in map(read_table, snakemake.input)
    )
    title = f"{titles[dataset]}, {protocol} protocol"
    draw_metrics(figures[:2], summary, title)
    draw_curves(figures[2:], curves, summary, title)
