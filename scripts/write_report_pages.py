import json
import shutil
from pathlib import Path

from hopepp.io.write.tsv import read_table
from hopepp.report.study_pages import (
    format_dataset_page,
    format_provenance_page,
    write_markdown_page,
)
from hopepp.runtime.slugs import make_slug
from hopepp.study.job import run_job

with run_job(snakemake):
    directory, paths = Path(snakemake.output[0]), list(map(Path, snakemake.input.results))
    record = json.loads(Path(snakemake.input.provenance).read_bytes())
    pages = {"study.provenance": format_provenance_page(record)}
    pages |= {f"study.{x.stem}": x.read_text("utf-8") for x in paths if x.suffix == ".md"}
    tables = {path.stem: read_table(path) for path in paths if path.suffix == ".tsv"}
    size_rows = read_table(snakemake.input.sizes).to_dict("records")
    for dataset, sizes in zip(record["config"]["datasets"], size_rows, strict=True):
        if any((table["dataset"] == dataset["name"]).any() for table in tables.values()):
            page = format_dataset_page(dataset, sizes, record["config"], tables)
            pages[make_slug(dataset["name"])] = page
    for name, markdown in pages.items():
        write_markdown_page(directory / f"{name}.html", markdown)
    # The report shows the parameters of a file's job, and those of the original are a long config.
    shutil.copyfile(snakemake.input.provenance, snakemake.output[1])
