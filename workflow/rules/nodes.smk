rule rank_nodes:
    input:
        unpack(select_paths("seed_sources")),
        graph=rules.load_graph.output,
    output:
        nodes=f"{STUDY}/rankings/{{dataset}}.tsv",
        sets=f"{STUDY}/rankings/{{dataset}}.recall.tsv",
    log:
        f"{LOGS}/rank_nodes/{{dataset}}.log",
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        turn=1,
    params:
        settings=lambda wildcards: get_study(wildcards).ranking.model_dump(),
        seed=lambda wildcards: get_study(wildcards).seed,
        checksums=select_checksums("seed_sources"),
        selectors=get_selectors("seed_sources"),
        code_hash=compute_code_hash("rank_nodes"),
    script:
        "../../scripts/rank_nodes.py"


rule predict_labels:
    input:
        unpack(select_paths("label_sources")),
        graph=rules.load_graph.output,
    output:
        f"{STUDY}/labels/{{dataset}}.tsv",
    log:
        f"{LOGS}/predict_labels/{{dataset}}.log",
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        turn=1,
    params:
        seed=lambda wildcards: get_study(wildcards).seed,
        checksums=select_checksums("label_sources"),
        selectors=get_selectors("label_sources"),
        code_hash=compute_code_hash("predict_labels"),
    script:
        "../../scripts/predict_labels.py"


use rule classify_nodes as classify_by_propagation with:
    output:
        f"{WORK}/label_propagation.json",
    log:
        f"{LOGS}/classify_by_propagation/{{dataset}}.log",
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        gpu=0,
        turn=1,
    params:
        method="label_propagation",
        dim=None,
