PREDICTIONS = f"{STUDY}/predictions/{{dataset}}"


rule fit_model:
    input:
        graph=rules.load_graph.output[0],
    output:
        f"{PREDICTIONS}.hopepp",
    log:
        f"{LOGS}/fit_model/{{dataset}}.log",
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        gpu=count_predictor_gpus,
        turn=1,
    params:
        settings=lambda wildcards: get_study(wildcards).predictor_settings,
        relations=lambda wildcards: encode_json(
            get_dataset(wildcards).relation_settings
        ),
        trust_features=lambda wildcards: get_dataset(wildcards).trust_features,
        code_hash=compute_code_hash("fit_model"),
    script:
        "../../scripts/fit_model.py"


rule predict_links:
    input:
        unpack(select_paths("request_sources")),
        graph=rules.load_graph.output,
        model=rules.fit_model.output,
    output:
        links=f"{PREDICTIONS}.tsv",
        page=report(
            f"{PREDICTIONS}.html",
            caption="../report/predictions.rst",
            category="{study}",
            subcategory="Predictions",
            labels=label_by_dataset("predicted links"),
        ),
    log:
        f"{LOGS}/predict_links/{{dataset}}.log",
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        turn=1,
    params:
        title=lambda wildcards: encode_json(
            get_dataset(wildcards).title or get_dataset(wildcards).name
        ),
        settings=lambda wildcards: get_study(wildcards).predictions.model_dump(
            include={"top", "per_node"}
        ),
        checksums=select_checksums("request_sources"),
        selectors=get_selectors("request_sources"),
        code_hash=compute_code_hash("predict_links"),
    script:
        "../../scripts/predict_links.py"
