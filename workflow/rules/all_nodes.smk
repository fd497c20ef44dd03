rule plan_search:
    """Choose every node's candidates once, and measure their recall."""
    input:
        unpack(select_paths("request_sources")),
        graph=rules.load_graph.output,
        model=rules.fit_model.output,
    output:
        f"{PREDICTIONS}.all_nodes.json",
    log:
        f"{LOGS}/plan_search/{{dataset}}.log",
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        turn=1,
    params:
        k=lambda wildcards: get_study(wildcards).predictions.top_per_node,
        checksums=select_checksums("request_sources"),
        selectors=get_selectors("request_sources"),
        code_hash=compute_code_hash("plan_search"),
    script:
        "../../scripts/plan_search.py"


rule search_shard:
    input:
        unpack(select_paths("request_sources")),
        graph=rules.load_graph.output,
        model=rules.fit_model.output,
        plan=rules.plan_search.output,
    output:
        temp(f"{WORK}/shards/{{shard}}-of-{{shards}}.tsv"),
    log:
        f"{LOGS}/search_shard/{{dataset}}.{{shard}}-of-{{shards}}.log",
    wildcard_constraints:
        shard=r"\d+",
        shards=r"\d+",
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_shard_runtime,
        turn=1,
    params:
        selectors=get_selectors("request_sources"),
        code_hash=compute_code_hash("search_shard"),
    script:
        "../../scripts/search_shard.py"


rule merge_shards:
    input:
        list_shards,
    output:
        f"{PREDICTIONS}.all_nodes.tsv",
    log:
        f"{LOGS}/merge_shards/{{dataset}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        code_hash=compute_code_hash("merge_shards"),
    script:
        "../../scripts/merge_shards.py"
