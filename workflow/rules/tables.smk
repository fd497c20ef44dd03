rule describe_datasets:
    input:
        lambda wildcards: expand_datasets(rules.load_graph.output, get_study(wildcards)),
    output:
        table=report(
            f"{STUDY}/table1.tsv",
            caption="../report/datasets.rst",
            category="{study}",
            subcategory="Files to download",
            labels={"file": "table1.tsv"},
        ),
        latex=f"{STUDY}/table1.tex",
    log:
        f"{LOGS}/describe_datasets.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(10, get_largest_file_mb),
        runtime=estimate_runtime(),
        turn=1,
    params:
        titles=encode_titles,
        printed=lambda wildcards: [
            dataset.printed for dataset in get_study(wildcards).datasets
        ],
        code_hash=compute_code_hash("describe_datasets"),
    script:
        "../../scripts/describe_datasets.py"


rule collect_metrics:
    input:
        list_measurement_files,
    output:
        metrics=report(
            f"{STUDY}/metrics.tsv",
            caption="../report/metrics.rst",
            category="{study}",
            subcategory="Files to download",
            labels={"file": "metrics.tsv"},
        ),
        timings=report(
            f"{STUDY}/timings.tsv",
            caption="../report/timings.rst",
            category="{study}",
            subcategory="Files to download",
            labels={"file": "timings.tsv"},
        ),
        curves=report(
            f"{STUDY}/curves.tsv",
            caption="../report/curve_points.rst",
            category="{study}",
            subcategory="Files to download",
            labels={"file": "curves.tsv"},
        ),
    log:
        f"{LOGS}/collect_metrics.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        order=lambda wildcards: encode_json(get_study(wildcards).row_order),
        code_hash=compute_code_hash("collect_metrics"),
    script:
        "../../scripts/collect_metrics.py"


rule collect_scores:
    input:
        list_measurement_files,
    output:
        f"{STUDY}/scores.tsv",
    log:
        f"{LOGS}/collect_scores.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(1000, get_largest_file_mb),
        runtime=estimate_runtime(1, get_largest_file_mb),
        turn=1,
    params:
        order=lambda wildcards: encode_json(get_study(wildcards).row_order),
        code_hash=compute_code_hash("collect_scores"),
    script:
        "../../scripts/collect_scores.py"


rule summarise:
    input:
        rules.collect_metrics.output.metrics,
    output:
        summary=report(
            f"{STUDY}/summary.tsv",
            caption="../report/summary.rst",
            category="{study}",
            subcategory="Files to download",
            labels={"file": "summary.tsv"},
        ),
        comparisons=report(
            f"{STUDY}/comparisons.tsv",
            caption="../report/comparisons.rst",
            category="{study}",
            subcategory="Files to download",
            labels={"file": "comparisons.tsv"},
        ),
        page=f"{STUDY}/summary.md",
        latex=f"{STUDY}/summary.tex",
    log:
        f"{LOGS}/summarise.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        study=lambda wildcards: encode_json(get_study(wildcards).study),
        titles=encode_titles,
        code_hash=compute_code_hash("summarise"),
    script:
        "../../scripts/summarise.py"


rule compare_references:
    input:
        rules.summarise.output.summary,
        rules.collect_metrics.output.timings,
    output:
        table=f"{STUDY}/references.tsv",
        page=f"{STUDY}/references.md",
    log:
        f"{LOGS}/compare_references.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        study=lambda wildcards: encode_json(get_study(wildcards).study),
        references=lambda wildcards: encode_json(get_study(wildcards).references),
        titles=encode_titles,
        code_hash=compute_code_hash("compare_references"),
    script:
        "../../scripts/compare_references.py"


rule collect_classes:
    input:
        lambda wildcards: expand_datasets(
            rules.classify_nodes.output,
            get_study(wildcards),
            get_study(wildcards).labelled_datasets,
            method=get_study(wildcards).node_embedding_methods,
        ),
        lambda wildcards: expand_datasets(
            rules.classify_by_propagation.output,
            get_study(wildcards),
            get_study(wildcards).labelled_datasets,
        ),
    output:
        metrics=f"{STUDY}/node_metrics.tsv",
        summary=report(
            f"{STUDY}/node_summary.tsv",
            caption="../report/classes.rst",
            category="{study}",
            subcategory="Files to download",
            labels={"file": "node_summary.tsv"},
        ),
        latex=f"{STUDY}/node_summary.tex",
    log:
        f"{LOGS}/collect_classes.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        titles=encode_titles,
        code_hash=compute_code_hash("collect_classes"),
    script:
        "../../scripts/collect_classes.py"


rule record_provenance:
    input:
        data=list_data_files,
        results=list_result_tables,
    output:
        record=f"{STUDY}/provenance.json",
    log:
        f"{LOGS}/record_provenance.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        config=lambda wildcards: encode_json(
            get_study(wildcards).dump_resolved_config()
        ),
        config_file=lambda wildcards: encode_json(
            catalog.get_config_path(get_study(wildcards))
        ),
        checksums=lambda wildcards: get_checksums(get_study(wildcards).sources),
        outputs=list_possible_outputs,
        code_hash=compute_code_hash("record_provenance"),
    script:
        "../../scripts/record_provenance.py"
