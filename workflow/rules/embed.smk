rule embed:
    """Compute one factorisation per repeat, at the largest dimension."""
    input:
        graph=rules.load_graph.output[0],
        splits=rules.split_edges.output[0],
        method_files=list_method_files,
    output:
        directory(f"{WORK}/embeddings/{{method}}{{part}}"),
    log:
        f"{LOGS}/embed/{{dataset}}/{{method}}{{part}}.log",
    group:
        get_fit_group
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
        dims=get_dims,
        repeat=get_repeat,
        checksums=lambda wildcards: compute_checksums(list_method_files(wildcards)),
        code_hash=compute_code_hash("embed"),
    script:
        "../../scripts/embed.py"
