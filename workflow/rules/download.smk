rule download:
    """Snakemake deletes an output before it reruns a job, so the output is a copy of the cached
    file in resources/, or a symlink to it."""
    output:
        "results/.downloads/{key}",
    log:
        "results/.downloads/logs/{key}.log",
    wildcard_constraints:
        key=r"[0-9a-f]{12}/[\w.-]+",
    localrule: True  # Compute nodes are often offline.
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
    params:
        fetch_arguments=lambda wildcards: catalog.downloads[
            wildcards.key
        ].fetch_arguments,
        code_hash=compute_code_hash("download"),
    script:
        "../../scripts/download.py"


rule load_graph:
    input:
        check_config,
        unpack(select_paths("graph_sources")),
    output:
        f"{WORK}/graph.npz",
    log:
        f"{LOGS}/load_graph/{{dataset}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(30, get_dataset_mb),
        runtime=estimate_runtime(0.02, get_dataset_mb),
        turn=1,
    params:
        example=lambda wildcards: get_dataset(wildcards).example,
        checksums=select_checksums("graph_sources"),
        selectors=get_selectors("graph_sources"),
        options=lambda wildcards: get_dataset(wildcards).read_options,
        choice=lambda wildcards: encode_json(
            get_dataset(wildcards).relation_settings
            | {"test_key": get_dataset(wildcards).test_key}
        ),
        code_hash=compute_code_hash("load_graph"),
    script:
        "../../scripts/load_graph.py"
