rule write_report_pages:
    """Write the findings as HTML, which is the only text that the report shows in place."""
    input:
        provenance=rules.record_provenance.output.record,
        sizes=rules.describe_datasets.output.table,
        results=list_reported_results,
    output:
        report(
            directory(f"{STUDY}/report/pages"),
            patterns=["{page}.html"],
            caption="../report/findings.rst",
            category="{study}",
            subcategory="Findings",
            labels=label_report_page,
        ),
        report(
            f"{STUDY}/report/provenance.json",
            caption="../report/provenance.rst",
            category="{study}",
            subcategory="Files to download",
            labels={"file": "provenance.json"},
        ),
    log:
        f"{LOGS}/write_report_pages.log",
    conda:
        ENV
    threads: 1
    resources:
        mem_mb=estimate_memory(),
        runtime=estimate_runtime(),
        turn=1,
    params:
        code_hash=compute_code_hash("write_report_pages"),
    script:
        "../../scripts/write_report_pages.py"
