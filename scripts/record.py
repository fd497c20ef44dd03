from pathlib import Path

from hopepp.runtime.atomic import write_text
from hopepp.study.job import run_job

with run_job(snakemake):
    for table in map(Path, snakemake.input):
        write_text(
            Path(snakemake.params.output_directory, table.name), table.read_text(encoding="utf-8")
        )
