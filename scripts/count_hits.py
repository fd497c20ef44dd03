from hopepp.api.hit_counts import count_hits
from hopepp.runtime.atomic import write_json
from hopepp.study.job import run_job
from hopepp.study.stage_files import load_splits

with run_job(snakemake):
    params = snakemake.params
    rows = [
        {"dataset": params.dataset, "method": name, "repeat": repeat} | row
        for repeat, split in enumerate(load_splits(*snakemake.input), 1)
        for index, (name, spec) in enumerate(params.methods)
        for row in count_hits(split, spec, params.seed, snakemake.threads, not index)
    ]
    write_json(snakemake.output[0], rows)
