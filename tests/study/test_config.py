import json
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from processes import ROOT, write_study

from hopepp import HopeppError
from hopepp.runtime.slugs import make_slug
from hopepp.study.catalog import Catalog
from hopepp.study.config import Study
from hopepp.study.dataset_config import Dataset
from hopepp.study.sources import load_registry


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"repeets": 3}, "unknown key 'repeets'; did you mean 'repeats'"),
        ({"datasets": ["corra"]}, "unknown dataset 'corra'; did you mean 'cora'"),
        ({"datasets": [{"name": "x", "pth": "a.csv"}]}, "datasets.0: unknown key 'pth'"),
        ({"datasets": [{"name": "x", "path": "none.csv"}]}, "there is no file none.csv"),
        ({"datasets": ["cora", "Cora"]}, "two datasets are named"),
        ({"datasets": []}, "datasets: .*at least 1"),
        ({"methods": [{"method": "rwr", "sigma": 1}]}, "method 'rwr': unknown key 'sigma'"),
        ({"methods": [{"method": "katz", "beta": 1, "allow_divergence": True}]}, "claims study"),
        ({"methods": [3]}, "3 is no method"),
        ({"protocols": [{"name": "paper", "unit_row": True}]}, "did you mean 'unit_rows'"),
        ({"alpha": 0}, "alpha: input should be greater than 0"),
        ({"dims": [8, 9]}, "must be even"),
        ({"tasks": ["nodes"]}, "needs a dataset with labels"),
        ({"study": "demo"}, "the name of a shipped study"),
    ],
)
def test_config_error_names_file_and_key(settings, message):
    write_study(".", **settings)
    with pytest.raises(HopeppError, match=f"config/config.yaml: .*{message}"):
        Catalog({}, [])


def test_user_url_ignores_registry_entry():
    user_dataset, registered_dataset = (
        Dataset.validate_values(entry)
        for entry in ({"name": "cora", "url": "https://example.org/cora.cites"}, "cora")
    )
    assert (
        user_dataset.sha256 is None and user_dataset.printed is None and registered_dataset.sha256
    )
    assert (
        registered_dataset.fetch_arguments["cache_path"]
        == "resources/cora.cites"
        != user_dataset.fetch_arguments["cache_path"]
    )
    assert user_dataset.download_key != registered_dataset.download_key


def test_registry_matches_published_urls_and_checksums(data_directory):
    sources = [
        source
        for name in load_registry()
        for source in Dataset.validate_values(name).sources
        if source.url
    ]
    index = pd.read_csv(data_directory / "datasets" / "INDEX.tsv", sep="\t")
    assert {(source.file_name, source.url, source.sha256) for source in sources} == set(
        index[["file", "url", "sha256"]].itertuples(False)
    )


def test_catalog_rejects_output_directory_of_other_config(tmp_path):
    first, second = (write_study(".", name, study=None) for name in ("a.yaml", "b.yaml"))
    assert Catalog({}, [second]).main.study == "b"
    (tmp_path / "results/taken").mkdir(parents=True)
    (tmp_path / "results/taken/provenance.json").write_text(json.dumps({"config_file": "a.yaml"}))
    assert Catalog({"study": "taken"}, [first]).main.study == "taken"
    with pytest.raises(HopeppError, match=r"contains the results of a\.yaml"):
        Catalog({"study": "taken"}, [second])


@given(st.text(min_size=1), st.text(min_size=1))
def test_slugs_use_safe_characters_and_avoid_collisions(first_name, second_name):
    assert re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}", make_slug(first_name))
    assert (make_slug(first_name) == make_slug(second_name)) == (first_name == second_name)


def test_docs_list_every_config_key():
    page = (ROOT / "config" / "README.md").read_text() + (ROOT / "docs" / "input.md").read_text()
    keys = [*Study.model_fields, *Dataset.model_fields]
    assert [
        key for key in keys if not re.search(f"`(--)?{key.replace('_', '[-_]')}\\b", page)
    ] == []
