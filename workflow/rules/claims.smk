CLAIM_STUDIES = {
    name: catalog.studies[f"claims-{name}"]
    for name in ("alpha", "katz", "curves", "protocol")
}
QUESTIONS = ["novelty", "conditioning", "components", "katz", "curves", "protocol"]


rule diagnose_walks:
    """Compute condition numbers and singular vector localisation on each training graph."""
    input:
        graph=rules.load_graph.output[0],
        splits=rules.split_edges.output[0],
    output:
        f"{WORK}/walks.json",
    log:
        f"{LOGS}/diagnose_walks/{{dataset}}.log",
    conda:
        ENV
    threads: lambda wildcards: get_study(wildcards).threads
    resources:
        mem_mb=estimate_fit_memory,
        runtime=estimate_fit_runtime,
        turn=1,
    params:
        dataset=lambda wildcards: get_dataset(wildcards).name,
        code_hash=compute_code_hash("diagnose_walks"),
    script:
        "../../scripts/diagnose_walks.py"


rule judge_claims:
    input:
        **{
            name: expand(rules.collect_metrics.output.metrics, study=study.study)[0]
            for name, study in CLAIM_STUDIES.items()
        },
        walks=expand_datasets(rules.diagnose_walks.output, CLAIM_STUDIES["alpha"]),
    output:
        page="results/claims/verdicts.md",
        html=report(
            "results/claims/verdicts.html",
            caption="../report/verdicts.rst",
            category="claims",
            subcategory="Findings",
            labels={"page": "verdicts"},
        ),
        tables=[
            report(
                f"results/claims/{question}.tsv",
                caption=f"../report/claim_{question}.rst",
                category="claims",
                subcategory="Files to download",
                labels={"table": question},
            )
            for question in QUESTIONS
        ],
        figures=[
            report(
                f"results/claims/figures/{question}.png",
                caption=f"../report/claim_{question}.rst",
                category="claims",
                subcategory="Figures",
                labels={"figure": question},
            )
            for question in QUESTIONS
        ],
        publication_files=expand(
            ["results/claims/figures/{question}.pdf", "results/claims/{question}.tex"],
            question=QUESTIONS,
        ),
    log:
        "results/claims/logs/judge_claims.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
    params:
        titles=CLAIM_STUDIES["alpha"].titles,
        methods=lambda wildcards: [
            named.spec for named in CLAIM_STUDIES["alpha"].named_methods
        ],
        code_hash=compute_code_hash("judge_claims"),
    script:
        "../../scripts/judge_claims.py"
