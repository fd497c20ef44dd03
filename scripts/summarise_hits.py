import pandas as pd

from hopepp.io.write.tsv import write_table
from hopepp.report.hit_counts import draw_expected_hits, format_hit_page
from hopepp.runtime.atomic import write_text
from hopepp.study.collect import read_rows
from hopepp.study.job import run_job

with run_job(snakemake):
    table = pd.DataFrame(read_rows(snakemake.input))
    write_table(snakemake.output.table, table)
    write_text(snakemake.output.page, format_hit_page(table))
    draw_expected_hits([snakemake.output.figure], table)
