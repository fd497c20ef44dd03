rule split_edges:
    input:
        unpack(select_paths("split_sources")),
        graph=rules.load_graph.output,
    output:
        f"{WORK}/splits.npz",
    log:
        f"{LOGS}/split_edges/{{dataset}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(30, get_dataset_mb),
        runtime=estimate_runtime(0.05, get_dataset_mb),
        turn=1,
    params:
        settings=lambda wildcards: get_evaluation_config(wildcards).split_settings,
        choice=lambda wildcards: encode_json(get_dataset(wildcards).split_config),
        example=lambda wildcards: get_dataset(wildcards).example,
        options=lambda wildcards: get_dataset(wildcards).read_options,
        trust_features=lambda wildcards: get_study(wildcards).skips_leak_test(
            get_dataset(wildcards)
        ),
        checksums=select_checksums("split_sources"),
        selectors=get_selectors("split_sources"),
        code_hash=compute_code_hash("split_edges"),
    script:
        "../../scripts/split_edges.py"


rule export_training_graphs:
    input:
        graph=rules.load_graph.output[0],
        splits=rules.split_edges.output[0],
    output:
        directory(f"{STUDY}/training_graphs/{{dataset}}"),
    log:
        f"{LOGS}/export_training_graphs/{{dataset}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(30, get_dataset_mb),
        runtime=estimate_runtime(0.2, get_dataset_mb),
    params:
        code_hash=compute_code_hash("export_training_graphs"),
    script:
        "../../scripts/export_training_graphs.py"
