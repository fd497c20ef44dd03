import json

from hopepp.io.write.tsv import write_table
from hopepp.report.markup import format_latex_table
from hopepp.runtime.atomic import write_text
from hopepp.study.collect import build_dataset_table
from hopepp.study.job import run_job

with run_job(snakemake):
    table = build_dataset_table(
        snakemake.input, json.loads(snakemake.params.titles), snakemake.params.printed
    )
    write_table(snakemake.output.table, table)
    write_text(snakemake.output.latex, format_latex_table(table, "The networks, as measured."))
