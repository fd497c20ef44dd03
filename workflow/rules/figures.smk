rule draw_metrics:
    input:
        rules.summarise.output.summary,
        rules.collect_metrics.output.curves,
    output:
        report(
            f"{STUDY}/figures/{{dataset}}.{{protocol}}.png",
            caption="../report/figure.rst",
            category="{study}",
            subcategory="Figures",
            labels=label_by_dataset("{protocol} protocol"),
        ),
        f"{STUDY}/figures/{{dataset}}.{{protocol}}.pdf",
        report(
            f"{STUDY}/curves/{{dataset}}.{{protocol}}.png",
            caption="../report/curves.rst",
            category="{study}",
            subcategory="Figures",
            labels=label_by_dataset("{protocol} protocol, curves"),
        ),
        f"{STUDY}/curves/{{dataset}}.{{protocol}}.pdf",
    log:
        f"{LOGS}/draw_metrics/{{dataset}}.{{protocol}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        dataset=lambda wildcards: encode_json(get_dataset(wildcards).name),
        titles=encode_titles,
        protocol=lambda wildcards: encode_json(
            find_by_slug(
                get_evaluation_config(wildcards).protocols, wildcards.protocol
            ).name
        ),
        code_hash=compute_code_hash("draw_metrics"),
    script:
        "../../scripts/draw_metrics.py"


rule draw_classes:
    input:
        rules.collect_classes.output.summary,
    output:
        report(
            f"{STUDY}/figures/nodes/{{dataset}}.png",
            caption="../report/classes.rst",
            category="{study}",
            subcategory="Figures",
            labels=label_by_dataset("node classification"),
        ),
        f"{STUDY}/figures/nodes/{{dataset}}.pdf",
    log:
        f"{LOGS}/draw_classes/{{dataset}}.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        dataset=lambda wildcards: encode_json(get_dataset(wildcards).name),
        titles=encode_titles,
        code_hash=compute_code_hash("draw_classes"),
    script:
        "../../scripts/draw_classes.py"


rule draw_cost:
    input:
        summary=rules.summarise.output.summary,
        timings=rules.collect_metrics.output.timings,
    output:
        report(
            f"{STUDY}/figures/quality_against_time.png",
            caption="../report/cost.rst",
            category="{study}",
            subcategory="Figures",
            labels={"figure": "quality against time"},
        ),
        f"{STUDY}/figures/quality_against_time.pdf",
    log:
        f"{LOGS}/draw_cost.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        titles=encode_titles,
        code_hash=compute_code_hash("draw_cost"),
    script:
        "../../scripts/draw_cost.py"
