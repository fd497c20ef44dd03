from pathlib import Path

import pandas as pd

from hopepp.io.write.tsv import read_table
from hopepp.paper.evidence import Evidence
from hopepp.paper.verdicts import write_verdicts
from hopepp.report.study_pages import write_markdown_page
from hopepp.study.collect import read_rows
from hopepp.study.job import run_job

with run_job(snakemake):
    studies = {name: read_table(path) for name, path in snakemake.input.items() if name != "walks"}
    walks = pd.DataFrame(read_rows(snakemake.input.walks))
    evidence = Evidence(snakemake.params.titles, snakemake.params.methods, walks, **studies)
    write_verdicts(evidence, Path(snakemake.output.page))
    write_markdown_page(snakemake.output.html, Path(snakemake.output.page).read_text("utf-8"))
