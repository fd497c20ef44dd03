from pathlib import Path

from hopepp.errors import HopeppError
from hopepp.graph.targets import merge_relations
from hopepp.io.write.training_graphs import write_edges
from hopepp.study.job import run_job
from hopepp.study.stage_files import load_splits

with run_job(snakemake):
    for split in load_splits(snakemake.input.graph, snakemake.input.splits):
        if (path := Path(snakemake.output[0], f"repeat-{split.repeat}.tsv")).exists():
            raise HopeppError("each target relation has its own training graphs; name only one")
        write_edges(path, merge_relations(split.train))
