import pandas as pd

from hopepp.api.node_ranking import rank_nodes
from hopepp.io.write.tsv import write_table
from hopepp.study.datasets import get_input_files
from hopepp.study.job import run_job
from hopepp.study.stage_files import load_graph

with run_job(snakemake):
    params, files = snakemake.params, get_input_files(snakemake.input, snakemake.params.selectors)
    settings = params.settings | {"random_state": params.seed, "n_jobs": snakemake.threads}
    table = rank_nodes(
        load_graph(*files["graph"]), *files["seeds"], settings.pop("top"), **settings
    )
    write_table(snakemake.output.nodes, table)
    write_table(snakemake.output.sets, pd.DataFrame(table.attrs["sets"]))
