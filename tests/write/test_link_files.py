"""XLSX and GraphML preserve every name, or raise a one-line error."""

import networkx as nx
import pytest
from python_calamine import CalamineWorkbook

from hopepp import HopeppError, LinkPredictor
from hopepp.io.write import link_files


def fit_path_graph(*names):
    """Fit a predictor to the path a - hub - b, whose only prediction is (a, b)."""
    return LinkPredictor("common_neighbours").fit(nx.path_graph([names[0], "hub", names[1]]))


@pytest.mark.parametrize(
    "name",
    ["a\x01b", "a\rb", "_x0041_", "_x005F_x0041_", "_x0041\x02", "x" * 32_767, ("t", 1)],
    ids=lambda name: repr(name)[:20],
)
def test_workbook_preserves_names(name, tmp_path):
    model = fit_path_graph(name, "other")
    model.write_links(model.top_k(), tmp_path / "links.xlsx")
    workbook = CalamineWorkbook.from_path(tmp_path / "links.xlsx")
    assert set(workbook.get_sheet_by_name("links", load_merged_cells=False).to_python()[1][:2]) == {
        str(name),
        "other",
    }


@pytest.mark.parametrize(
    ("name", "suffix", "message"),
    [("a\x01b", "graphml", "control character"), ("x" * 32_768, "xlsx", "32,767 characters")],
    ids=["graphml", "xlsx"],
)
def test_write_links_rejects_unrepresentable_name(name, suffix, message, tmp_path):
    model = fit_path_graph(name, "other")
    with pytest.raises(HopeppError, match=message):
        model.write_links(model.top_k(), tmp_path / f"links.{suffix}")
    assert not list(tmp_path.iterdir())


def test_workbook_writer_enforces_row_limit(tmp_path):
    model = fit_path_graph("a", "b")
    links = model.top_k()
    with pytest.raises(HopeppError, match="a sheet is limited to 1,048,575 pairs"):
        model.write_links(links.loc[[0] * (link_files.MAX_SHEET_ROWS + 1)], tmp_path / "l.xlsx")


def test_graphml_accepts_tuple_names_and_keeps_best_rank(tmp_path):
    model = fit_path_graph((0, 1), (2, 3))
    links = model.top_k([(0, 1), (2, 3)])
    model.write_links(links, tmp_path / "links.graphml")
    assert len(links) == 2
    assert nx.read_graphml(tmp_path / "links.graphml").edges["(0, 1)", "(2, 3)"]["rank"] == 1
