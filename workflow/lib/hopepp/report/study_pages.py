"""The HTML pages of a study's report: its findings, each dataset's results, and its provenance."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from markdown_it import MarkdownIt

from hopepp.evaluation.protocols import Protocol
from hopepp.report.formatting import build_ranked_table, describe_cells
from hopepp.report.markup import escape_markdown, format_markdown_table, render_template
from hopepp.report.summary import format_summary_page
from hopepp.runtime.atomic import write_text
from hopepp.runtime.paths import FilePath

NEGATIVES = {
    "uniform": "are compared with random pairs that are not linked",
    "degree": "are compared with unlinked pairs whose nodes have the same degrees",
    "all": "are each ranked against all other candidates of one of their nodes",
    "all_pairs": "are ranked among all unlinked pairs",
    "pool": "are each ranked within a pool of unlinked pairs",
}
PAIR_FEATURES = {
    "own": "the method's own score",
    "dot": "the dot product of its nodes' vectors",
    "hadamard": "the elementwise product of its nodes' vectors",
    "concatenate": "its nodes' vectors side by side",
}
CLASSIFIERS = {
    "none": "",
    "test": " A logistic regression learns from 80% of the test pairs, and scores the rest.",
    "train": " A logistic regression on that is fitted on training edges.",
}
METRICS = (
    "Every metric runs from 0 to 1, and higher is better. AUC is the chance that a held-out edge "
    "outscores an unlinked pair, so guessing gives 0.5. AUPR is the average precision, and MRR the "
    "mean of 1/rank. Accuracy and macro-F1 judge a yes-or-no decision on each pair. `dim` is an "
    "embedding's dimension. With few repeats, an interval can reach beyond that range."
)


def write_markdown_page(path: FilePath, markdown: str) -> None:
    """Write `markdown` as a page that needs no network. Raw HTML in it stays text."""
    parser = MarkdownIt("js-default").disable(["image"])
    title = parser.renderInline(markdown.partition("\n")[0].lstrip("# "))
    write_text(path, render_template("study_pages.html", title=title, body=parser.render(markdown)))


def describe_protocol(protocol: Protocol) -> str:
    hidden = "All edges of some nodes" if protocol.is_cold_start else "Some edges"
    text = "This is the protocol of Coşkun's paper. " * (
        protocol == Protocol.validate_values("paper")
    )
    return (
        f"{text}{hidden} are held out, and each method is fitted on the others. The held-out edges "
        f"{NEGATIVES[protocol.negatives]}. A pair is represented by "
        f"{PAIR_FEATURES[protocol.features]}.{CLASSIFIERS[protocol.classifier]}"
    )


def format_dataset_page(
    dataset: Mapping[str, Any],
    sizes: Mapping[str, Any],
    config: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
) -> str:
    """Return Markdown for an entry of a provenance record's `config`.

    `sizes` is its row of table1.tsv, and
    `tables` has those of `summary`, `comparisons`, `metrics` and `node_summary` that exist.
    """
    name, title = dataset["name"], dataset["title"] or dataset["name"]
    own = {key: table[table["dataset"] == name] for key, table in tables.items()}
    parts = [f"# {escape_markdown(title)}\n", _describe_network(dataset, sizes)]
    if "summary" in own:
        parts.append(
            f"Link prediction: how well each method finds edges that it was not shown. {METRICS}\n"
        )
        for protocol in map(Protocol.validate_values, dataset["protocols"] or config["protocols"]):
            rows = own["summary"][own["summary"]["protocol"] == protocol.name]
            parts += [
                f"## Protocol: {escape_markdown(protocol.name)}\n",
                describe_protocol(protocol),
            ]
            parts.append(_format_results(rows))
        arguments = own["summary"], own["comparisons"], own["metrics"], {name: title}
        findings = format_summary_page("", *arguments).partition("\n")[2]
        parts += ["## Findings", findings.replace("\n## ", "\n### ")]
    if len(own.get("node_summary", ())):
        parts += [
            "## Node classification\n",
            "Each method learns from a `fraction` of the labelled nodes, and labels the others.",
            _format_results(own["node_summary"]),
        ]
    return "\n".join(parts)


def format_provenance_page(record: Mapping[str, Any]) -> str:
    config, checksums = record["config"], record["data_sha256"]
    versions = record["versions"] | {
        "platform": record["platform"],
        "commit": record["commit"] or "–",
    }
    parts = [f"# Provenance of {escape_markdown(config['study'])}\n", "## Data\n"]
    if checksums:
        parts.append(_format_mapping(checksums, "file", "SHA-256"))
    if examples := [
        escape_markdown(x["title"] or x["name"]) for x in config["datasets"] if x["example"]
    ]:
        parts.append(f"Built in, and so without a file or checksum: {', '.join(examples)}.\n")
    settings = {key: config[key] for key in ("seed", "repeats", "test_fraction")}
    settings |= {key: ", ".join(map(str, config[key])) for key in ("dims", "tasks")}
    methods = {
        method["name"]: ", ".join(
            f"{key} = {x}" for key, x in method.items() if key != "name" and x is not None
        )
        for method in config["methods"]
    }
    parts += ["## Settings\n", "provenance.json has the whole config, and each repeat's seeds.\n"]
    parts += _format_mapping(settings, "key", "value"), _format_mapping(methods, "name", "settings")
    return "\n".join([*parts, "## Software\n", _format_mapping(versions, "name", "version")])


def _describe_network(dataset: Mapping[str, Any], sizes: Mapping[str, Any]) -> str:
    kinds = {"directed": "directed", "weight": "weighted", "time": "dated"}
    kind = "".join(f"{word} " for key, word in kinds.items() if dataset[key])
    text = f"The {kind}network has {sizes['nodes']:,} nodes and {sizes['edges']:,} linked pairs."
    if relations := dataset["target_relation"]:
        text += f" Target relations: {escape_markdown(', '.join(relations))}."
        text += (
            " Each is predicted from all the others, and several are averaged by their test edges."
        )
    return f"{text}\n"


def _format_results(summary: pd.DataFrame) -> str:
    table = format_markdown_table(build_ranked_table(summary)).replace("± ", "±\N{NO-BREAK SPACE}")
    return f"\nEach cell: {describe_cells(summary)}.\n\n{table}"


def _format_mapping(values: Mapping[str, Any], *titles: str) -> str:
    return format_markdown_table(pd.DataFrame(values.items(), columns=titles, dtype=object))
