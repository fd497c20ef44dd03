rule evaluate:
    """Score the test pairs. A method without stored embeddings is also fitted here."""
    input:
        graph=rules.load_graph.output[0],
        splits=rules.split_edges.output[0],
        embeddings=get_stored_embeddings,
        method_files=list_method_files,
    output:
        f"{WORK}/links/{{method}}{{part}}.json",
    log:
        f"{LOGS}/evaluate/{{dataset}}/{{method}}{{part}}.log",
    group:
        get_fit_group
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        gpu=count_evaluation_gpus,
        turn=1,
    params:
        dataset=lambda wildcards: get_dataset(wildcards).name,
        method=lambda wildcards: get_method(wildcards).spec,
        dims=get_dims,
        repeat=get_repeat,
        checksums=lambda wildcards: compute_checksums(list_method_files(wildcards)),
        protocols=lambda wildcards: list(
            map(dict, get_evaluation_config(wildcards).protocols)
        ),
        keeps_scores=lambda wildcards: get_study(wildcards).scores,
        code_hash=compute_code_hash("evaluate"),
    script:
        "../../scripts/evaluate.py"


rule classify_nodes:
    input:
        unpack(select_paths("label_sources")),
        graph=rules.load_graph.output,
    output:
        f"{WORK}/nodes/{{method}}.json",
    log:
        f"{LOGS}/classify_nodes/{{dataset}}/{{method}}.log",
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        gpu=count_method_gpus,
        turn=1,
    params:
        dataset=lambda wildcards: get_dataset(wildcards).name,
        method=lambda wildcards: get_method(wildcards).spec,
        dim=lambda wildcards: max(get_dims(wildcards)),
        settings=lambda wildcards: get_study(wildcards).model_dump(
            mode="json", include={"label_fractions", "repeats", "seed"}
        ),
        checksums=select_checksums("label_sources"),
        selectors=get_selectors("label_sources"),
        code_hash=compute_code_hash("classify_nodes"),
    script:
        "../../scripts/classify_nodes.py"
