# Memory, runtime, GPUs and cluster groups of jobs. Memory and runtime double on each retry.
#
# A rule's resources must not read an input that is created in the same cluster job. Snakemake
# cannot evaluate them when it submits that job, and omits them from the request.

from pathlib import Path

from hopepp.study.stage_files import read_graph_size


def list_file_sizes(sources):
    """Return the size in bytes of each file in `sources` that already exists."""
    files = (Path(get_source_path(source)) for source in sources)
    return [file.stat().st_size for file in files if file.exists()]


def get_dataset_mb(wildcards):
    return sum(list_file_sizes(get_dataset(wildcards).sources)) / 1e6


def get_largest_file_mb(wildcards):
    return max(list_file_sizes(get_study(wildcards).sources), default=0) / 1e6


def scale_by_attempt(amount, attempt):
    return int(amount * 2 ** (attempt - 1))


def estimate_memory(per_mb=0, get_input_mb=lambda wildcards: 0):
    """Return a `mem_mb` function: 900 for the imports, plus `per_mb` for each MB of input."""
    return lambda wildcards, attempt: scale_by_attempt(
        900 + per_mb * get_input_mb(wildcards), attempt
    )


def estimate_runtime(per_mb=0, get_input_mb=lambda wildcards: 0):
    """Return a `runtime` function: 5 minutes, plus `per_mb` for each MB of input."""
    return lambda wildcards, attempt: scale_by_attempt(
        5 + per_mb * get_input_mb(wildcards), attempt
    )


def estimate_fit_memory(wildcards, input, attempt):
    """Return `mem_mb` for the solver's vectors, the sparse matrices and the node features."""
    n_nodes, n_edges = read_graph_size(str(input.graph))
    dim = max(get_study(wildcards).dims)
    feature_bytes = len(get_dataset(wildcards).features) * (400e6 + n_nodes * 3000)
    total_mb = 1000 + (n_nodes * dim * 30 + n_edges * 200 + feature_bytes) / 1e6
    return scale_by_attempt(total_mb, attempt)


def estimate_fit_runtime(wildcards, input, attempt):
    """Return the minutes to fit a method and score every protocol's pairs, for the job's repeats."""
    study, evaluation = get_study(wildcards), get_evaluation_config(wildcards)
    n_nodes, n_edges = read_graph_size(str(input.graph))
    repeats = 1 if wildcards.get("part") else max(evaluation.repeats, study.repeats)
    fit_cost = (n_edges + 10 * n_nodes) * max(*study.dims, 128) / 128 * repeats
    protocols = evaluation.protocols
    n_pairs = sum(min(n_nodes**2, protocol.max_pairs) for protocol in protocols)
    minutes = 15 + fit_cost / 1e6 * len(protocols) + n_pairs / 5e6 * repeats
    return scale_by_attempt(minutes, attempt)


def estimate_shard_runtime(wildcards, input, attempt):
    """Return the minutes to load a model, and to list 100,000 links per minute."""
    n_nodes, n_edges = read_graph_size(str(input.graph))
    link_count = n_nodes * get_study(wildcards).predictions.top_per_node
    minutes = 15 + n_edges / 1e6 + link_count / int(wildcards.shards) / 1e5
    return scale_by_attempt(minutes, attempt)


def count_gpus(spec):
    return int(spec.get("device") == "cuda")


def count_method_gpus(wildcards):
    return count_gpus(get_method(wildcards).spec)


def count_evaluation_gpus(wildcards):
    return 0 if get_stored_embeddings(wildcards) else count_method_gpus(wildcards)


def count_predictor_gpus(wildcards):
    return count_gpus(get_study(wildcards).predictor_settings["method"])


def get_fit_group(wildcards):
    """Return the job's group. The profiles batch three `fit` jobs, but not `repeat` jobs."""
    return "repeat" if wildcards.part else "fit"
