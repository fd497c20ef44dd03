import json

from hopepp.io.write.tsv import read_table, write_table
from hopepp.report.references import build_reference_table, format_reference_page
from hopepp.runtime.atomic import write_text
from hopepp.study.job import run_job

with run_job(snakemake):
    params = snakemake.params
    study, references, titles = map(json.loads, (params.study, params.references, params.titles))
    table = build_reference_table(references, *map(read_table, snakemake.input))
    write_table(snakemake.output.table, table)
    write_text(snakemake.output.page, format_reference_page(study, table, titles))
