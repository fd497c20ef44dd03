"""Run the manual's commands and examples verbatim, and check its links and signatures."""

import inspect
import os
import re
import shlex
import shutil
import sys
from operator import attrgetter
from pathlib import Path

import pytest
import yaml
from processes import ROOT, SNAKEMAKE, run_process

import hopepp
from hopepp.study.config import Study

PAGES = [ROOT / directory / "README.md" for directory in ("", "config", "results")]
PAGES += sorted((ROOT / "docs").glob("*.md"))
ENV = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
STUDENT_CIRCLE = {"Gavroche", "Marius", "Bossuet", "Bahorel", "Joly", "Feuilly"}


def read_code_blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", Path(ROOT, page).read_text(), re.M | re.S)


@pytest.mark.studies
def test_tutorial_runs_documented_commands(tmp_path):
    process = run_process(
        "bash",
        "-e",
        "-c",
        "".join(read_code_blocks("docs/tutorial.md", "sh")),
        cwd=tmp_path,
        env=ENV,
    )
    assert "\nCosette\t" in process.stdout and "# Summary of novel" in process.stdout
    assert len((tmp_path / "candidates.tsv").read_text().splitlines()) == 101
    assert (tmp_path / "students.tsv").read_text().splitlines()[1].split()[0] in STUDENT_CIRCLE
    assert (tmp_path / "sides.tsv").read_text().startswith("node\tlabel\tscore\n")
    assert (tmp_path / "candidates.html").read_text().count("<svg") == 100
    assert (
        "Cosette"
        in run_process(
            sys.executable, "-c", *read_code_blocks("docs/tutorial.md", "python"), cwd=tmp_path
        ).stdout
    )


@pytest.mark.studies
def test_typed_page_writes_named_shortlist(tmp_path):
    shutil.copytree(ROOT / "docs/examples", tmp_path, dirs_exist_ok=True)
    (commands,) = read_code_blocks("docs/typed.md", "sh")
    run_process("bash", "-e", "-c", commands, cwd=tmp_path, env=ENV)
    shortlist = (tmp_path / "shortlist.tsv").read_text()
    quoted_reason = re.search(r"^> (.*)", (ROOT / "docs/typed.md").read_text(), re.M)[1]
    assert len(re.findall(r"\nD\d+\t[a-z]+\tI\d+\t\w+ disease\t", shortlist)) == 5
    assert quoted_reason.replace("\\", "") in shortlist
    run_process(sys.executable, "-c", *read_code_blocks("docs/typed.md", "python"), cwd=tmp_path)


@pytest.mark.studies
@pytest.mark.extended
def test_custom_scorer_example_writes_curves(edge_file):
    scorer, script = read_code_blocks("docs/evaluation.md", "python")
    assert len(scorer.splitlines()) <= 10
    (edge_file.parent / "mine.py").write_text(scorer)
    process = run_process(
        "bash",
        "-e",
        "-c",
        read_code_blocks("docs/evaluation.md", "sh")[0],
        cwd=edge_file.parent,
        env=ENV,
    )
    assert "mine.py:score" in process.stdout and "Precision@100" in process.stdout
    run_process(sys.executable, "-c", script, cwd=edge_file.parent)
    for directory in ("comparison", "again"):
        assert (edge_file.parent / directory / "all_pairs.curves.png").stat().st_size > 20_000


@pytest.mark.studies
@pytest.mark.extended
def test_readme_demo_command_writes_summary(tmp_path):
    arguments = shlex.split(
        read_code_blocks("README.md", "console")[0].splitlines()[0], comments=True
    )
    assert arguments[:4] == ["$", "uv", "run", "snakemake"]
    run_process(*SNAKEMAKE, *arguments[4:], "--directory", tmp_path)
    assert "(generated)" in (tmp_path / "results/demo/summary.md").read_text()


def test_documented_targets_pass_dry_run(tmp_path):
    text = "".join(page.read_text() for page in PAGES)
    targets = set(re.findall(r"snakemake --cores \d+ (\w+)", text))
    assert targets >= {"demo", "claims", "verify", "record", "leaderboard", "verify_claims"}
    targets -= {"benchmark", "corpus"}  # They need a data directory and have separate tests.
    run_process(*SNAKEMAKE, *targets, "--directory", tmp_path, "--dry-run", "--quiet", "all")


@pytest.mark.studies
def test_readme_cli_commands_write_predictions(edge_file):
    (commands,) = read_code_blocks("README.md", "sh")
    (edge_file.parent / "genes.txt").write_text("Myriel\nNapoleon\n")
    process = run_process(
        "bash", "-e", "-c", commands.replace("TP53", "Marius"), cwd=edge_file.parent, env=ENV
    )
    assert len(re.findall(r"\nMarius\t[A-Z]", process.stdout)) == 20
    assert "\tMyriel; Napoleon\n" in process.stdout and (edge_file.parent / "links.html").exists()


def test_config_examples_pass_validation(edge_file):
    template = (ROOT / "config" / "template.yaml").read_text()
    uncommented = re.sub(r"^  # (- |  \w)", r"  \1", template, flags=re.M)
    for example in [*read_code_blocks("config/README.md", "yaml"), template, uncommented]:
        values = {"study": "s", "datasets": ["cora"]} | yaml.safe_load(example)
        assert len(Study.validate_values(values).named_methods) == len(values["methods"])


def test_contributing_example_registers_proximity(tmp_path, edge_file):
    shutil.copytree(ROOT / "workflow/lib/hopepp", tmp_path / "hopepp")
    file = tmp_path / "hopepp/methods/embeddings/proximities.py"
    file.write_text(file.read_text() + read_code_blocks("docs/contributing.md", "python")[0])
    registry, line = tmp_path / "hopepp/methods/registry.py", '"cubed": proximities.ThreeSteps,'
    assert line in (ROOT / "docs/contributing.md").read_text()
    registry.write_text(registry.read_text().replace('"ensemble":', f'{line} "ensemble":'))
    check = (
        "import numpy as np; from hopepp import *\n"
        "for directed in (False, True):\n"
        "    graph = read_graph('edges.csv', directed=directed)\n"
        "    truth = np.linalg.svdvals(np.linalg.matrix_power(graph.adjacency.toarray(), 3))\n"
        "    found = HOPE(8, proximity='cubed').fit(graph).singular_values_\n"
        "    assert np.allclose(found, truth[:4])\n"
        "from hopepp.cli import main; main('predict edges.csv --method cubed'.split())"
    )
    assert len(run_process(sys.executable, "-c", check, cwd=tmp_path).stdout.splitlines()) == 21


def test_contributing_examples_register_feature_group_and_splitter(tmp_path, edge_file):
    library = shutil.copytree(ROOT / "workflow/lib/hopepp", tmp_path / "hopepp")
    _, group, splitter = read_code_blocks("docs/contributing.md", "python")
    (library / "features/neighbour_degrees.py").write_text(group)
    (library / "sampling/hub_edges.py").write_text(splitter)
    for package, statement, entry in [
        ("features", "import neighbour_degrees", '"hubs": neighbour_degrees.NeighbourDegrees,'),
        ("sampling.hub_edges", "import HubEdgeSplitter", '"hub_edges": HubEdgeSplitter,'),
    ]:
        assert entry in (ROOT / "docs/contributing.md").read_text()
        registry = library / package.partition(".")[0] / "registry.py"
        source = registry.read_text().replace(",\n}", f", {entry}}}", 1)
        registry.write_text(f"from hopepp.{package} {statement}\n{source}")
    check = (
        "from hopepp import *; from hopepp.features.registry import *\n"
        "graph = read_graph('edges.csv')\n"
        "assert 'hubs/product' in FeatureSet(GraphContext(graph)).compute_columns([[0, 1]])\n"
        "table = evaluate(graph, ['l3'], repeats=2, protocol='hub_edges')\n"
        "assert table['auc'].min() > 0.7"
    )
    run_process(sys.executable, "-c", check, cwd=tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve_to_files_and_headings(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_reproduction_page_quotes_recorded_verdicts():
    page = " ".join((ROOT / "docs" / "reproduction.md").read_text().split())
    verdicts = (ROOT / "resources" / "expected" / "verdicts.md").read_text().splitlines()
    verdict_lines = [line for line in verdicts if line.startswith("**")]
    assert len(verdict_lines) == 6 and [line for line in verdict_lines if line not in page] == []


def format_parameters(function):
    """Return the parameter list as docs/api.md shows it: without `self` or annotations."""
    parameters = inspect.signature(function).parameters.values()
    bare = [item.replace(annotation=item.empty) for item in parameters if item.name != "self"]
    return str(inspect.Signature(bare)).replace("'", '"')[1:-1]


def test_api_page_matches_signatures():
    code = "".join(read_code_blocks("docs/api.md", "python"))
    signatures = dict(re.findall(r"^([\w.]+)\((.*?)\)$", code, re.M | re.S))
    for name, parameters in signatures.items():
        documented = " ".join(parameters.split())
        expected = format_parameters(attrgetter(name)(hopepp))
        if documented.endswith("..."):  # Only the leading parameters are public.
            assert expected.startswith(documented.removesuffix("...")), name
        else:
            assert documented == expected, name
    names_without_signature = {"HopeppError", "ConvergenceError", "DroppedRowsWarning", "SNAKEFILE"}
    assert set(hopepp.__all__) - signatures.keys() == names_without_signature
