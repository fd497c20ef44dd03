from pathlib import Path

from hopepp.evaluation.split_source import SplitConfig, SplitSource
from hopepp.runtime.manifest import remove_outdated_outputs
from hopepp.study.datasets import build_read_arguments, get_input_files
from hopepp.study.job import get_study_directory, run_job
from hopepp.study.stage_files import load_graph, save_splits

with run_job(snakemake):
    params, files = snakemake.params, get_input_files(snakemake.input, snakemake.params.selectors)
    parts = (
        files["splits"],
        files["tests"],
        files["negatives"],
        SplitConfig.model_validate_json(params.choice),
        params.trust_features,
        files["validations"],
    )
    source = SplitSource(*build_read_arguments(files, params.example, params.options), *parts)
    graph = load_graph(*files["graph"])
    save_splits(snakemake.output[0], graph, source.iter_splits(graph, **params.settings))
    directory = get_study_directory(snakemake)
    exported = directory / "training_graphs" / snakemake.wildcards.dataset
    remove_outdated_outputs(directory, lambda output: Path(output) == exported)
