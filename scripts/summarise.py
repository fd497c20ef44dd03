import json

from hopepp.evaluation.statistics import compare_methods, summarise_measurements
from hopepp.io.write.tsv import read_table, write_table
from hopepp.report.summary import format_summary_latex, format_summary_page
from hopepp.runtime.atomic import write_text
from hopepp.study.job import run_job

with run_job(snakemake):
    output, titles = snakemake.output, json.loads(snakemake.params.titles)
    measurements = read_table(snakemake.input[0])
    summary = summarise_measurements(measurements)
    comparisons = compare_methods(measurements, measurements["method"].iloc[0])
    write_table(output.summary, summary)
    write_table(output.comparisons, comparisons)
    study = json.loads(snakemake.params.study)
    write_text(output.page, format_summary_page(study, summary, comparisons, measurements, titles))
    write_text(output.latex, format_summary_latex(summary, titles))
