import json

import pandas as pd

from hopepp.evaluation.statistics import summarise_measurements
from hopepp.io.write.tsv import write_table
from hopepp.report.summary import format_summary_latex
from hopepp.runtime.atomic import write_text
from hopepp.study.collect import read_rows
from hopepp.study.job import run_job

with run_job(snakemake):
    measurements = pd.DataFrame(read_rows(snakemake.input))
    summary = summarise_measurements(measurements)
    write_table(snakemake.output.metrics, measurements)
    write_table(snakemake.output.summary, summary)
    labelled = summary.assign(protocol="node classification")
    write_text(
        snakemake.output.latex, format_summary_latex(labelled, json.loads(snakemake.params.titles))
    )
