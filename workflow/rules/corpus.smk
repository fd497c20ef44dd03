rule count_hits:
    """Count each method's hits in a whole-graph list. Only the first method is calibrated."""
    input:
        graph=rules.load_graph.output[0],
        splits=rules.split_edges.output[0],
    output:
        f"{WORK}/hits.json",
    log:
        f"{LOGS}/count_hits/{{dataset}}.log",
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        turn=1,
    params:
        dataset=lambda wildcards: get_dataset(wildcards).name,
        methods=lambda wildcards: [
            (named.name, named.spec) for named in get_study(wildcards).named_methods
        ],
        seed=lambda wildcards: get_study(wildcards).seed,
        code_hash=compute_code_hash("count_hits"),
    script:
        "../../scripts/count_hits.py"


rule summarise_hits:
    input:
        lambda wildcards: expand_datasets(rules.count_hits.output, get_study(wildcards)),
    output:
        table=f"{STUDY}/hits.tsv",
        page=f"{STUDY}/hits.md",
        figure=f"{STUDY}/hits.png",
    log:
        f"{LOGS}/summarise_hits.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        code_hash=compute_code_hash("summarise_hits"),
    script:
        "../../scripts/summarise_hits.py"
