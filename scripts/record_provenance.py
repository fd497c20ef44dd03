import json
from pathlib import Path

from hopepp.runtime.atomic import write_json
from hopepp.runtime.manifest import remove_outdated_outputs
from hopepp.study.job import run_job
from hopepp.study.provenance import build_provenance_record

with run_job(snakemake):
    record = build_provenance_record(
        json.loads(snakemake.params.config),
        json.loads(snakemake.params.config_file),
        snakemake.input.data,
    )
    write_json(snakemake.output.record, record)
    directory, current_outputs = Path(snakemake.output.record).parent, set(snakemake.params.outputs)
    remove_outdated_outputs(directory, lambda output: output not in current_outputs)
