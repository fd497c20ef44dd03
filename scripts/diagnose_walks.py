from hopepp.paper.diagnosis import diagnose_walks
from hopepp.runtime.atomic import write_json
from hopepp.runtime.threads import use_threads
from hopepp.study.job import run_job
from hopepp.study.stage_files import load_splits

with run_job(snakemake), use_threads(snakemake.threads):
    splits = load_splits(snakemake.input.graph, snakemake.input.splits)
    rows = [row for split in splits for row in diagnose_walks(snakemake.params.dataset, split)]
    write_json(snakemake.output[0], rows)
