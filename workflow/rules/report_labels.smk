# The names of results in Snakemake's report.

from hopepp.runtime.slugs import make_slug

STUDY_PAGES = {
    "study.summary": "All datasets: findings",
    "study.references": "All datasets: beside published results",
    "study.provenance": "Provenance",
}
# Snakemake expands braces in a label, and copies it into a script without escaping it.
LOOKALIKES = str.maketrans("<>{}", "‹›()")


def get_report_title(dataset):
    return (dataset.title or dataset.name).translate(LOOKALIKES)


def label_by_dataset(suffix):
    """Return a `labels` function for a result of one dataset."""
    return lambda wildcards: {
        "result": f"{get_report_title(get_dataset(wildcards))}: {suffix}"
    }


def label_report_page(wildcards):
    datasets = get_study(wildcards).datasets
    titles = {make_slug(x.name): get_report_title(x) for x in datasets} | STUDY_PAGES
    return {"page": titles[wildcards.page]}
