"""User-defined studies."""

import json
import re

import pandas as pd
import pytest
from browsers import open_browser, show_page
from matplotlib.image import imread
from processes import (
    get_planned_job_counts,
    require_program,
    run_process,
    run_snakemake,
    write_study,
)
from selenium.webdriver.common.by import By

from hopepp import LinkPredictor, evaluate
from hopepp.io.write.tsv import format_table, read_table

pytestmark = pytest.mark.studies

DATASET = "../=$(touch pwned) <b>'x_1\" {y} 50%"
METHOD = "=1+1 $\\bad{$ </script><img src=x onerror=alert(1)> `touch pwned` #&"


@pytest.fixture(scope="module")
def special_character_study(tmp_path_factory):
    directory = tmp_path_factory.mktemp("special_characters") / "my directory"
    datasets = [{"name": DATASET, "example": "les_miserables"}]
    write_study(
        directory,
        study="a study",
        datasets=datasets,
        methods=[{"name": METHOD, "method": "rwr"}, "katz"],
        dims=[4, 8],
    )
    run_snakemake(directory)
    (results,) = (directory / "results").iterdir()
    return directory, results


@pytest.mark.xdist_group("special_characters")
def test_workflow_escapes_names_in_paths_commands_and_tables(special_character_study):
    directory, results = special_character_study
    assert list(directory.parent.iterdir()) == [directory] and not list(directory.rglob("pwned"))
    assert read_table(results / "metrics.tsv").loc[0, ["dataset", "method"]].tolist() == [
        DATASET,
        METHOD,
    ]
    assert "\t'=1+1" in (results / "metrics.tsv").read_text()
    assert not re.search(r"(?<!\\)<", (results / "summary.md").read_text())
    record = json.loads((results / "provenance.json").read_text())
    assert record["config"]["methods"][0]["alpha"] == 0.85 and len(record["seeds"]["split"]) == 2


@pytest.mark.xdist_group("special_characters")
def test_latex_tables_escape_names(special_character_study, tmp_path):
    tables = "".join(path.read_text() for path in special_character_study[1].glob("*.tex"))
    (tmp_path / "t.tex").write_text(
        rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{tables}\end{{document}}"
    )
    run_process(
        require_program("pdflatex"),
        "-halt-on-error",
        "-interaction=batchmode",
        "t.tex",
        cwd=tmp_path,
    )
    text = run_process(require_program("pdftotext"), "t.pdf", "-", cwd=tmp_path).stdout
    assert "<img src=x onerror=alert(1)>" in text and "{y} 50%" in text


@pytest.mark.xdist_group("special_characters")
def test_report_shows_findings_and_figures_in_browser(special_character_study):
    directory, results = special_character_study
    run_snakemake(directory, "--report", "report.html")
    page = (directory / "report.html").read_text()
    assert not re.search(r"<(script|link|img)[^>]+(src|href)=.https?:", page)
    assert "<img src=x" not in page
    with open_browser("chromium") as browser:
        show_page(browser, directory / "report.html", 1280)
        entries = browser.execute_script("return Object.values(results)")
        by_label = {next(iter(entry["labels"].values())): entry for entry in entries}
        assert {"curves.tsv", "summary.tsv", "metrics.tsv", "provenance.json"} <= by_label.keys()
        for label in ("provenance.json", "Provenance"):
            assert len(by_label[label]["job_properties"]["params"]) < 50
        figures = [entry for entry in entries if entry["mime_type"] == "image/png"]
        assert len(figures) == 2 and all("held" in entry["caption"] for entry in figures)

        open_result(browser, "Figures", "standard protocol, curves")
        width = browser.find_element(By.CSS_SELECTOR, ".grow > div > img").get_property(
            "naturalWidth"
        )
        assert width == imread(next(results.glob("curves/*.png"))).shape[1]
        for label, texts in {
            "$(touch pwned)": [
                DATASET,
                METHOD,
                "77 nodes",
                "random pairs that are not linked",
                "AUC",
                "±",
            ],
            "All datasets": ["has the highest mean at"],
            "Provenance": ["Built in, and so without a file or checksum", "numpy"],
        }.items():
            open_result(browser, "Findings", label)
            browser.switch_to.frame(browser.find_element(By.TAG_NAME, "iframe"))
            shown = browser.find_element(By.TAG_NAME, "body").text
            assert [text for text in texts if text not in shown] == []
            assert not browser.find_elements(By.CSS_SELECTOR, "img, b")
            browser.switch_to.default_content()
        for path in results.glob("report/pages/*.html"):
            show_page(browser, path, 390)
            assert browser.execute_script("return document.documentElement.scrollWidth") <= 390


def open_result(browser, subcategory, label):
    """Click a result's view button."""
    view = {"navbarMode": "subcategory", "subcategory": subcategory}
    browser.execute_script("app.setView({navbarMode: 'menu'})")
    view["category"] = browser.execute_script("return Object.keys(categories)[0]")
    browser.execute_script("app.setView(arguments[0])", view)
    browser.find_element(By.XPATH, f'//tr[td[contains(., "{label}")]]//a').click()


def test_two_studies_share_working_directory(tmp_path):
    for name, seed in (("one", 1), ("two", 2)):
        file = write_study(tmp_path, f"{name}.yaml", study=None, seed=seed)
        run_snakemake(tmp_path, f"results/{name}/metrics.tsv", "--configfile", file)
    first, second = (
        (tmp_path / "results" / name / "metrics.tsv").read_text() for name in ("one", "two")
    )
    assert first != second


def test_workflow_prints_errors_without_traceback(tmp_path):
    write_study(tmp_path, repeets=3)
    process = run_snakemake(tmp_path, expected_status=1)
    assert "unknown key 'repeets'" in process.stderr and "Traceback" not in process.stderr
    assert not (tmp_path / "results").exists()

    (tmp_path / "g.txt").write_text("a b\nb c\nc\nc d\n")
    write_study(tmp_path, datasets=[{"name": "g", "path": "g.txt"}])
    process = run_snakemake(tmp_path, expected_status=1)
    assert "g.txt: line 3" in process.stderr and "Traceback" not in process.stderr


def test_external_method_reads_vectors_of_exported_graphs(tmp_path, edge_file):
    method = {"name": "degree", "method": "external", "vectors": "{dataset}-{repeat}.tsv"}
    write_study(tmp_path, datasets=[{"name": "g", "path": "edges.csv"}], methods=[method], dims=[1])
    run_snakemake(tmp_path, "export")
    for repeat in (1, 2):
        train = pd.read_csv(
            tmp_path / f"results/mine/training_graphs/g/repeat-{repeat}.tsv", sep="\t"
        )
        train.stack().value_counts().to_csv(tmp_path / f"g-{repeat}.tsv", sep="\t", header=False)
    run_snakemake(tmp_path, "results/mine/metrics.tsv")
    expected = evaluate(edge_file, ["preferential_attachment"], repeats=2)["auc"]
    assert read_table(tmp_path / "results/mine/metrics.tsv")["auc"].tolist() == pytest.approx(
        expected.tolist(), abs=1e-6
    )


def test_study_reads_labels_timestamps_and_split_files(tmp_path, data_directory):
    ppi = data_directory / "graphs" / "node2vec_PPI"
    splits = [str(data_directory / "splits" / f"USAir_split_{i}.mat") for i in (1, 2, 3)]
    temporal_graph = data_directory / "graphs" / "lit_bm_17_with_date.tsv"
    datasets = [
        {"name": "ppi", "path": f"{ppi}.edgelist", "labels": f"{ppi}_labels.txt"},
        {"name": "usair", "path": splits[0], "splits": splits},
        {"name": "dated", "path": str(temporal_graph), "time": "date"},
    ]
    write_study(
        tmp_path, datasets=datasets, tasks=["links", "nodes"], label_fractions=[0.2, 0.8], dims=[16]
    )
    run_snakemake(tmp_path, "results/mine/metrics.tsv", "results/mine/figures/nodes/ppi.png")
    actual = read_table(tmp_path / "results/mine/metrics.tsv").query("dataset == 'usair'")["auc"]
    assert actual.tolist() == pytest.approx(
        evaluate(splits[0], ["katz"], [16], splits=splits)["auc"].tolist(), abs=1e-6
    )
    classes = read_table(tmp_path / "results/mine/node_metrics.tsv")
    assert classes["method"].tolist() == ["katz"] * 4 + ["label_propagation"] * 4
    assert classes["micro_f1"].between(0.08, 0.3).all()


def test_predictions_task_writes_model_links_and_page(tmp_path, edge_file):
    (tmp_path / "tested.csv").write_text("Napoleon,OldMan\n")
    dataset = {"name": "<b>", "path": "edges.csv", "exclude": "tested.csv"}
    study = {
        "datasets": [dataset],
        "tasks": ["predictions"],
        "methods": None,
        "dims": None,
        "repeats": None,
    }
    write_study(tmp_path, **study, predictions={"method": "l3", "top": 7, "missing": 0.3})
    run_snakemake(tmp_path)
    (model,) = (tmp_path / "results/mine/predictions").glob("*.hopepp")
    assert LinkPredictor.load(model).missing == 0.3
    expected = LinkPredictor.load(model).top_k(k=7, probability=True, reasons=True)
    assert model.with_suffix(".tsv").read_text() == format_table(expected)
    assert "<h1>&lt;b&gt;: predicted links" in model.with_suffix(".html").read_text()
    assert "tested.csv" in (tmp_path / "results/mine/provenance.json").read_text()
    write_study(tmp_path, **study, predictions={"method": "l3", "top": 9, "missing": 0.3})
    assert get_planned_job_counts(tmp_path) == {
        "predict_links": 1,
        "record_provenance": 1,
        "write_report_pages": 1,
    }

    for path in (model.with_suffix(".tsv"), model.with_suffix(".tsv").relative_to(tmp_path)):
        dataset["exclude"] = str(path)
        write_study(tmp_path, **study)
        assert "is a result of this study" in run_snakemake(tmp_path, expected_status=1).stderr

    # Without the task, the file is an outdated output that the next run would delete.
    write_study(tmp_path, datasets=[dataset])
    assert "is a result of this study" in run_snakemake(tmp_path, expected_status=1).stderr


def test_all_nodes_task_keeps_finished_shards(tmp_path, edge_file):
    study = dict.fromkeys(["methods", "dims", "repeats"]) | {"tasks": ["predictions"]}
    settings = {"method": "l3", "top": 2, "all_nodes": True, "shards": 2}
    write_study(
        tmp_path, **study, datasets=[{"name": "g", "path": "edges.csv"}], predictions=settings
    )
    run_snakemake(tmp_path, "results/mine/work/g/shards/2-of-2.tsv")
    assert get_planned_job_counts(tmp_path)["search_shard"] == 1
    run_snakemake(tmp_path)
    model = LinkPredictor.load(tmp_path / "results/mine/predictions/g.hopepp")
    expected = format_table(model.top_k(k=2, all_nodes=True, probability=True))
    assert (tmp_path / "results/mine/predictions/g.all_nodes.tsv").read_text() == expected


def test_predictions_task_omits_probabilities_for_small_dataset(tmp_path, edge_file):
    pd.read_csv(edge_file)[:30].to_csv(edge_file, index=False)
    study = dict.fromkeys(["methods", "dims", "repeats"]) | {"tasks": ["predictions"]}
    write_study(
        tmp_path,
        datasets=[{"name": "g", "path": "edges.csv"}],
        predictions={"method": "l3"},
        **study,
    )
    run_snakemake(tmp_path, "results/mine/predictions/g.html")
    links = read_table(tmp_path / "results/mine/predictions/g.tsv")
    assert list(links) == ["source", "target", "score", "reasons"] and len(links) > 0
    assert "There is no estimate" in (tmp_path / "results/mine/predictions/g.html").read_text()
