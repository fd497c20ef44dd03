"""The page of predictions, in Chromium and in Firefox."""

import re

import networkx as nx
import pandas as pd
import pytest
from browsers import open_browser, show_page
from processes import ROOT
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from hopepp import LinkPredictor, read_graph

pytestmark = pytest.mark.xdist_group("browsers")

NAMES = {
    "Valjean": '<b>&"',
    "Marius": "</script><img src=x>",
    "Gavroche": "WWW_MMM_" * 6,
    "Javert": "cyclin-dependent kinase inhibitor 2A, transcript variant 4",
    "Enjolras": "细胞周期蛋白依赖性激酶抑制因子的转录变体",
}
# Expands every row, and returns the problems of its picture.
LIST_PICTURE_FAULTS = """
const faults = [], strip = (text) => text.replace(/\\s/g, "");
for (const pair of document.querySelectorAll("#links tbody")) {
  pair.rows[1].hidden = false;
  const frame = pair.querySelector("svg").getBoundingClientRect();
  const labels = [...pair.querySelectorAll("svg text")];
  const boxes = labels.map((label) => label.getBoundingClientRect());
  boxes.forEach((box, i) => {
    const text = labels[i].textContent;
    if (box.left < frame.left || box.right > frame.right || box.top < frame.top - 1
        || box.bottom > frame.bottom + 1) faults.push(`clipped: ${text}`);
    if (box.height < 12) faults.push(`small: ${text}`);
    if (boxes.slice(0, i).some((other) => box.left < other.right - 1 && other.left < box.right - 1
        && box.top < other.bottom - 4 && other.top < box.bottom - 4)) faults.push(`over: ${text}`);
  });
  const drawn = labels.map((label) => strip(label.textContent));
  const words = pair.querySelector("ol").textContent.replace(/[(),;]/g, " ").replace(/\\s+/g, " ");
  for (const name of arguments[0])
    if (words.includes(` ${name.replace(/,/g, "")} `) && !drawn.includes(strip(name)))
      faults.push(`not drawn: ${name}`);
}
for (const card of document.querySelectorAll(".cards section"))
  if (card.scrollWidth > card.clientWidth) faults.push(`overflow: ${card.id}`);
return faults;
"""


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request):
    with open_browser(request.param) as driver:
        yield driver


@pytest.fixture(scope="module")
def pages(tmp_path_factory):
    """Each kind of network's page, and its nodes' captions."""
    novel = nx.relabel_nodes(nx.les_miserables_graph(), NAMES)
    events = pd.DataFrame(nx.davis_southern_women_graph().edges, columns=["person", "event"])
    nodes, options = ROOT / "docs/examples/nodes.tsv", {"directed": True}
    typed = read_graph(
        nodes.with_name("triples.tsv"), node_types=nodes, display_names=nodes, **options
    )
    models = {
        "directed": LinkPredictor().fit(nx.DiGraph(list(novel.edges))),
        "bipartite": LinkPredictor().fit(events),
        "typed": LinkPredictor(target_relation="treats").fit(typed),
        "two_targets": LinkPredictor("l3", target_relation=["treats", "binds"]).fit(typed),
    }
    directory, results = tmp_path_factory.mktemp("pages"), {}
    for kind, model in models.items():
        model.write_report(model.top_k(k=60), directory / f"{kind}.html", title="<b>Title")
        graph = typed if model.target_relation else model.graph_
        results[kind] = directory / f"{kind}.html", graph.captions.tolist()
    return results


def list_cells(browser, selector):
    """Return the text of the visible rows' cells."""
    script = (
        "return [...document.querySelectorAll(arguments[0])].filter((x) => x.offsetHeight)"
        ".map((x) => x.dataset.value ?? x.textContent)"
    )
    return browser.execute_script(script, selector)


def click_heading(browser, title):
    browser.find_element(By.XPATH, f"//th/button[.='{title}']").click()


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("kind", ["directed", "bipartite", "typed", "two_targets"])
def test_pictures_are_whole_and_page_fits(browser, pages, kind, width):
    path, names = pages[kind]
    show_page(browser, path, width)
    assert browser.execute_script(LIST_PICTURE_FAULTS, names) == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width
    assert not browser.find_elements(By.CSS_SELECTOR, "b, img")
    assert not re.search(r"https?:|\bsrc=\"", path.read_text())


@pytest.mark.parametrize(
    ("kind", "titles", "legend"),
    [
        ("directed", ["Source", "Target"], "with an arrow"),
        ("bipartite", ["person", "event"], "a square one of “event”"),
        ("typed", ["drug", "disease"], "log-odds"),
    ],
)
def test_columns_and_legend_name_node_types(browser, pages, kind, titles, legend):
    show_page(browser, pages[kind][0], 1280)
    assert list_cells(browser, "#links th")[1:3] == titles
    assert legend in browser.find_element(By.ID, "legend").text
    text = browser.find_element(By.ID, "links").get_property("textContent")
    assert not re.search(r"\b(\d+) of the \1 partners|\b0%[,)]", text)
    for count, chance in re.findall(r"share (?:all )?(\d+) [^;(]*? chance gives ([\d.]+)", text):
        assert int(count) > 1.2 * float(chance)


def test_first_sort_by_probability_puts_best_first(browser, pages):
    show_page(browser, pages["typed"][0], 1280)
    for is_descending in (True, False):
        click_heading(browser, "Probability")
        values = list(map(float, list_cells(browser, "[data-title=Probability]")))
        assert values == sorted(values, reverse=is_descending) and values[0] != values[-1]
    click_heading(browser, "drug")
    names = [name.split()[0] for name in list_cells(browser, ".name")[::2]]
    assert names == sorted(names)


def test_search_takes_both_names_and_survives_back(browser, pages):
    show_page(browser, pages["bipartite"][0], 1280)
    source, target = list_cells(browser, ".name")[:2]
    browser.find_element(By.ID, "search").send_keys(f"{target} -> {source.upper()}")
    expected = [source, target]
    assert list_cells(browser, ".name") == expected
    browser.get(pages["typed"][0].as_uri())
    browser.back()
    WebDriverWait(browser, 10).until(lambda _: list_cells(browser, ".name") == expected)


@pytest.mark.parametrize("width", [390, 1280])
def test_focus_stays_below_sticky_heading(browser, pages, width):
    show_page(browser, pages["typed"][0], width, 500)
    browser.execute_script("document.querySelectorAll('.pair button')[40].focus()")
    for _ in range(8):
        ActionChains(browser, 0).key_down(Keys.SHIFT).send_keys(Keys.TAB).key_up(
            Keys.SHIFT
        ).perform()
        assert browser.execute_script(
            "return document.activeElement.getBoundingClientRect().top"
            " >= document.querySelector('#links thead').getBoundingClientRect().bottom"
        )


def test_selecting_name_leaves_row_closed(browser, pages):
    show_page(browser, pages["typed"][0], 1280, 1200)
    name, detail = (browser.find_element(By.CSS_SELECTOR, x) for x in (".name", ".detail"))
    start = 14 - name.size["width"] // 2, 14 - name.size["height"] // 2
    drag = ActionChains(browser, 50).move_to_element_with_offset(name, *start).click_and_hold()
    drag.move_by_offset(45, 0).release().perform()
    assert browser.execute_script("return String(getSelection())") and not detail.is_displayed()
    browser.execute_script("getSelection().removeAllRanges()")
    ActionChains(browser, 0).move_to_element_with_offset(name, *start).double_click().perform()
    assert browser.execute_script("return String(getSelection())") and not detail.is_displayed()
    browser.find_element(By.CSS_SELECTOR, ".pair button").click()
    assert detail.is_displayed()
