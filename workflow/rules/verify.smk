TABLE_NAMES = ["table1.tsv", "metrics.tsv", "summary.tsv", "comparisons.tsv"]
PAPER_TABLES = expand(
    f"{STUDY}/{{table}}", study=make_slug(catalog.paper_study.study), table=TABLE_NAMES
)
EXPECTED_DIRECTORY = ROOT / "resources" / "expected"


rule verify:
    """Compare the paper study with the recorded results. It has no output, so it always runs."""
    input:
        actual=PAPER_TABLES,
        expected=[EXPECTED_DIRECTORY / table for table in TABLE_NAMES],
        study=list_target_outputs(catalog.paper_study),
    log:
        "results/verify.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
    params:
        code_hash=compute_code_hash("verify"),
    script:
        "../../scripts/verify.py"


use rule verify as verify_claims with:
    input:
        actual=[rules.judge_claims.output.page],
        expected=[EXPECTED_DIRECTORY / "verdicts.md"],
    log:
        "results/verify_claims.log",


rule record:
    """Copy the paper study's tables to resources/expected, for `verify` to compare with."""
    input:
        PAPER_TABLES,
    log:
        "results/record.log",
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
    params:
        output_directory=str(EXPECTED_DIRECTORY),
        code_hash=compute_code_hash("record"),
    script:
        "../../scripts/record.py"
