# The catalog of studies, the path scheme, and the functions that map wildcards to config and paths.

import json
import re
import sys
from itertools import chain
from pathlib import Path

from hopepp.errors import HopeppError
from hopepp.paper.catalog import PaperCatalog
from hopepp.runtime.manifest import is_recorded_output
from hopepp.runtime.paths import check_inputs_not_overwritten
from hopepp.runtime.slugs import make_slug
from hopepp.study.cache_keys import compute_checksums, compute_code_hash
from hopepp.study.paths import ROOT

IS_MODULE = not workflow.modifier.is_main_snakefile()

try:
    cli_config = workflow.config_settings
    if cli_config.replace_workflow_config and not IS_MODULE:
        raise HopeppError(
            "--replace-workflow-config has no effect on this workflow; remove it"
        )
    if IS_MODULE:
        # --config and --configfile belong to the parent workflow. A module config without
        # `datasets` overrides the shipped studies, as --config does.
        flag_keys = [] if "datasets" in config else list(config)
        catalog = PaperCatalog(config, [], flag_keys, is_module=True)
        if "datasets" in config:
            catalog.check_overrides(["all"])
    else:
        catalog = PaperCatalog(config, cli_config.configfiles, cli_config.config)
except HopeppError as error:
    raise WorkflowError(str(error)) from None

ENV = str(ROOT / "envs" / "hopepp.yaml")

# Wildcards hold slugs, so user-defined names never reach a path or a shell command.
STUDY = "results/{study}"
WORK = f"{STUDY}/work/{{dataset}}"
LOGS = f"{STUDY}/logs"


wildcard_constraints:
    study="|".join(map(re.escape, catalog.studies)),
    dataset=r"[\w-]+",
    method=r"[\w-]+",
    protocol=r"[\w-]+",
    part=r"(\.\d+)?",


# Config objects by wildcard.


def get_study(wildcards):
    return catalog.studies[wildcards.study]


def find_by_slug(items, slug):
    return {make_slug(item.name): item for item in items}[slug]


def get_dataset(wildcards):
    return find_by_slug(get_study(wildcards).datasets, wildcards.dataset)


def get_evaluation_config(wildcards):
    return get_study(wildcards).get_evaluation_config(get_dataset(wildcards))


def get_method(wildcards):
    return find_by_slug(get_study(wildcards).named_methods, wildcards.method)


def get_dims(wildcards):
    return list(get_study(wildcards).dims) if get_method(wildcards).has_vectors else []


def get_repeat(wildcards):
    """Return the job's repeat number, or None if the job runs all repeats."""
    return int(wildcards.part[1:]) if wildcards.part else None


def encode_json(value):
    """Encode a parameter that contains user-defined text as JSON, with "<" escaped.

    Snakemake copies parameters into the scripts of its HTML report without escaping them.
    """
    return json.dumps(value).replace("<", r"\u003c")


def encode_titles(wildcards):
    return encode_json(get_study(wildcards).titles)


# Data files. Their checksums are rule parameters, because Snakemake misses a changed file whose
# modification time is older than the outputs'.


def resolve_user_path(path):
    """Make `path` absolute in a module, so that Snakemake does not prepend the `prefix`."""
    path = Path(path).expanduser()
    return str(path.absolute() if IS_MODULE else path)


def get_source_path(source):
    if source.url:
        return expand(rules.download.output[0], key=source.download_key)[0]
    return resolve_user_path(source.local_file)


def get_checksums(sources):
    return [
        source.sha256 or compute_checksums([source.local_file])[0] for source in sources
    ]


def select_paths(attribute):
    """Return an input function for the files in this `Dataset` attribute, keyed by role."""
    return lambda wildcards: {
        role: list(map(get_source_path, sources))
        for role, sources in getattr(get_dataset(wildcards), attribute).items()
    }


def select_checksums(attribute):
    """Return a params function for the checksums of the files in this `Dataset` attribute."""
    return lambda wildcards: get_checksums(
        chain(*getattr(get_dataset(wildcards), attribute).values())
    )


def get_selectors(attribute):
    """Return a params function for the selectors of the files in this `Dataset` attribute."""
    return lambda wildcards: get_dataset(wildcards).get_selectors(attribute)


def list_data_files(wildcards):
    return list(dict.fromkeys(map(get_source_path, get_study(wildcards).sources)))


def list_method_files(wildcards):
    """Return the user's files that a method reads: precomputed vectors, or a scorer's code."""
    dataset, method = get_dataset(wildcards), get_method(wildcards).method
    repeat, count = get_repeat(wildcards), get_evaluation_config(wildcards).repeats
    repeats = [repeat] if repeat else range(1, count + 1)
    methods = [method.resolve_for_split(dataset.name, repeat) for repeat in repeats]
    files = chain(*(item.list_files(get_study(wildcards).dims) for item in methods))
    paths = list(dict.fromkeys(map(resolve_user_path, files)))
    if dataset.time is not None and not dataset.has_fixed_test_edges:
        # A temporal split can have fewer windows than `repeats`.
        return [path for path in paths if Path(path).exists()]
    return paths


# Outputs of rules.


def list_reported_results(wildcards):
    """Return the tables and Markdown pages that the report's pages are made from."""
    study, paths = get_study(wildcards), []
    if "links" in study.tasks:
        outputs = rules.summarise.output
        paths += outputs.page, outputs.summary, outputs.comparisons
        paths.append(rules.collect_metrics.output.metrics)
    if "links" in study.tasks and study.references:
        paths.append(rules.compare_references.output.page)
    if "nodes" in study.tasks:
        paths.append(rules.collect_classes.output.summary)
    return paths


def expand_datasets(pattern, study, datasets=None, **named_items):
    """Expand `pattern` with the slugs of `datasets` (default: all) and of `named_items`."""
    items_by_wildcard = {"dataset": datasets or study.datasets, **named_items}
    slugs = {
        wildcard: [make_slug(item.name) for item in items]
        for wildcard, items in items_by_wildcard.items()
    }
    return expand(pattern, study=make_slug(study.study), **slugs)


def get_stored_embeddings(wildcards):
    # With several target relations, one repeat has several training graphs.
    is_stored = not get_dataset(wildcards).has_several_targets
    is_stored &= get_study(wildcards).keep_embeddings
    if is_stored and get_method(wildcards).has_vectors:
        return expand(rules.embed.output[0], **wildcards)[0]
    return []


def list_measurement_files(wildcards):
    study, files = get_study(wildcards), []
    for dataset in study.datasets:
        repeats = range(1, study.get_evaluation_config(dataset).repeats + 1)
        files += expand(
            rules.evaluate.output,
            study=wildcards.study,
            dataset=make_slug(dataset.name),
            method=[make_slug(method.name) for method in study.named_methods],
            part=[f".{n}" for n in repeats] if dataset.has_separate_repeats else [""],
        )
    return files


def list_shards(wildcards):
    count = get_study(wildcards).predictions.shards
    shards = range(1, count + 1)
    return expand(rules.search_shard.output, shard=shards, shards=count, **wildcards)


def list_prediction_outputs(study):
    if study.predictions.all_nodes:
        return [*rules.plan_search.output, *rules.merge_shards.output]
    return list(rules.predict_links.output)


def list_node_tables(study):
    """Return the outputs of the tasks that are named after the dataset key that they need."""
    patterns = {"seeds": rules.rank_nodes.output, "labels": rules.predict_labels.output}
    return {
        task: expand_datasets(
            patterns[task], study, [x for x in study.datasets if getattr(x, task)]
        )
        for task in study.tasks
        if task in patterns
    }


def list_result_tables(wildcards):
    study = get_study(wildcards)
    tables = {
        "links": [rules.collect_metrics.output.metrics],
        "nodes": [rules.collect_classes.output.metrics],
        "predictions": expand_datasets(list_prediction_outputs(study), study),
    } | list_node_tables(study)
    return [path for task in study.tasks for path in tables[task]]


def list_target_outputs(study):
    """Return the files that the target rule of `study` requests."""
    patterns = [*rules.record_provenance.output, *rules.describe_datasets.output]
    patterns += rules.write_report_pages.output
    paths = list(chain(*list_node_tables(study).values()))
    if "links" in study.tasks:
        patterns += rules.summarise.output
        patterns += rules.compare_references.output if study.references else []
        patterns += rules.collect_scores.output if study.scores else []
        for dataset in study.datasets:
            protocols = study.get_evaluation_config(dataset).protocols
            paths += expand_datasets(
                rules.draw_metrics.output, study, [dataset], protocol=protocols
            )
    if "nodes" in study.tasks:
        paths += expand_datasets(
            rules.draw_classes.output, study, study.labelled_datasets
        )
    if "predictions" in study.tasks:
        predictions = [*rules.fit_model.output, *list_prediction_outputs(study)]
        paths += expand_datasets(predictions, study)
    return [*expand(patterns, study=make_slug(study.study)), *paths]


def list_possible_outputs(wildcards):
    """Return every result that the config can produce. Other recorded outputs are outdated."""
    study = get_study(wildcards)
    outputs = list_target_outputs(study)
    outputs += expand_datasets(rules.export_training_graphs.output, study)
    if "links" in study.tasks:
        patterns = [*rules.collect_metrics.output, *rules.draw_cost.output]
        outputs += expand(patterns, study=wildcards.study)
    if "nodes" in study.tasks:
        outputs += expand(rules.collect_classes.output, study=wildcards.study)
    return [str(path) for path in outputs]


# Checks that need the targets or the rules, which are unknown while this file is parsed.


def check_config(wildcards):
    """Validate the overrides and data paths. This is an input function that adds no input."""
    try:
        # The targets of a cluster job or of a parent workflow are not those that the user set.
        if workflow.is_main_process and not IS_MODULE:
            catalog.check_overrides(sorted(workflow.dag_settings.targets))
        if workflow.is_main_process:
            check_data_locations(wildcards)
    except HopeppError as error:
        sys.exit(f"Error: {error}")  # Snakemake would wrap an exception in a traceback.
    return []


def check_data_locations(wildcards):
    """Raise `HopeppError` if a job of this study could overwrite or delete a data file."""
    # Unlike STUDY, a rule's output includes the module's `prefix`.
    (record,) = expand(rules.record_provenance.output, study=wildcards.study)
    directory, files = Path(record).parent, list_data_files(wildcards)
    for file in files:
        if is_recorded_output(directory.resolve(), Path(file).resolve()):
            raise HopeppError(
                f"{file} is a result of this study, which may overwrite or delete it; "
                f"use a copy outside {directory}"
            )
    outputs = [
        *list_possible_outputs(wildcards),
        directory / "work",
        directory / "logs",
    ]
    check_inputs_not_overwritten(outputs, files)
