"""User-provided text in figures is neither parsed as math nor drawn with missing glyphs."""

import networkx as nx
import pytest
from matplotlib import font_manager

from hopepp import evaluate, write_results
from hopepp.report import fonts
from hopepp.report.plotting import create_figure

# Matplotlib warns about each missing glyph.
pytestmark = pytest.mark.filterwarnings("error:Glyph .* missing")


def test_figures_render_dollar_signs_and_cjk_names(tmp_path):
    table = evaluate(nx.karate_club_graph(), {"方法 $\\x$": "l3"}, repeats=2, name="网络 $a_$ b")
    write_results(table, tmp_path)
    assert (tmp_path / "standard.png").stat().st_size > 10_000


@pytest.mark.parametrize("is_installed", [True, False])
def test_missing_glyph_uses_fallback_font_or_code_point(is_installed, tmp_path, monkeypatch):
    # Matplotlib ships STIX, which has the position indicator U+2316 that DejaVu Sans lacks.
    entries = [x for x in font_manager.fontManager.ttflist if x.name == "STIXGeneral"]
    monkeypatch.setattr(fonts, "_list_fonts", lambda: entries * is_installed)
    monkeypatch.setattr(fonts, "_find_family", fonts._find_family.__wrapped__)
    with create_figure([tmp_path / "figure.png"], "title") as (_, (panel,)):
        panel.set_yticks([0, 1], labels=["a", "⌖"])
    assert panel.get_yticklabels()[1].get_text() == ("⌖" if is_installed else "[U+2316]")
