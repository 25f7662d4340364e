import base64
import re
import subprocess
import time
import xml.etree.ElementTree as ET

import pytest
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select

pytestmark = pytest.mark.browser


class Page:
    def __init__(self, browser, results, name):
        self.browser, self.links = browser, lambda *file: results.table(name, *file)
        browser.get("about:blank")
        browser.get((results[name] / "report.html").as_uri())

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def each(self, selector, what="e.textContent"):
        return self.browser.execute_script(
            f"return [...document.querySelectorAll(arguments[0])].map(e => {what})", selector
        )

    def type(self, selector, text):
        self[selector].send_keys(Keys.CONTROL, "a")
        self[selector].send_keys(Keys.DELETE, text)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def rows(self, section="links"):
        return self.each(f"#{section} .listing tbody tr", "e.cells[0].textContent + '>' + e.cells[1].textContent")

    def arrows(self, section="network"):
        return len(self.each(f"#{section} .links path:not([display])"))

    def counts(self):
        """What every part of the page says passes."""
        said = [self["#passing"].text, *self.each("#network [data-live=count], #matrix [data-live=count]")]
        dots = "".join(self.each("#matrix .dots path", "e.getAttribute('d')")).count("M")
        listed = re.search(r"of (\d+) pair", self["#links output"].text)
        return {*(int(text.split()[0]) for text in said), self.arrows(), dots, int(listed[1]) if listed else 0}

    def points(self, slot):
        """In the units of the axes."""
        [(path, unit)] = self.each(f"[data-slot={slot}]", "[e.getAttribute('d'), JSON.parse(e.dataset.unit)]")
        placed = re.findall(r"[ML](\S+) ([\d.]+)", path)
        return [[(float(at) - zero) / (one - zero) for at, zero, one in zip(xy, *unit, strict=True)] for xy in placed]


@pytest.fixture
def read(browser, results):
    return lambda name: Page(browser, results, name)


def passing(links, column, bar):
    return [link for link in links if (float(link[column]) >= bar if column == "score" else float(link[column]) <= bar)]


def test_figures_and_counts_follow_the_threshold_also_after_back(read):
    page = read("cells")
    assert page["h1"].text == "6 links are significant among these 12 nodes." and page.counts() == {6}
    page.type("#threshold", "1e-8")
    strict = len(passing(page.links(), "q", 1e-8))
    assert 0 < strict < 6
    page.browser.get("about:blank")
    for come_back in (page.browser.back, page.browser.refresh):
        come_back()
        assert page["#threshold"].get_property("value") == "1e-8" and page.counts() == {strict}
        assert page["h1"].text == f"Your threshold q ≤ 1e-8 is met by {strict} of 132 pairs."
        assert set(page.each("[data-live=rule]")) == {"q ≤ 1e-8"}
        assert page.points("roc")[0] == pytest.approx([0, strict / 6], abs=0.001)
    page["#reset"].click()
    assert page.counts() == {6} and page["h1"].text.startswith("6 links")


def test_thresholds_agree_with_the_file_at_the_boundary(read):
    page = read("cells")
    for column, inwards in [("q", 1 - 1e-15), ("p", 1 - 1e-15), ("score", 1 + 1e-15)]:
        Select(page["#criterion"]).select_by_value(column)
        value = float(page.links()[4][column])
        for bar in (value, value * inwards):
            page.type("#threshold", repr(bar))
            assert page.counts() == {len(passing(page.links(), column, bar))}
        assert len(passing(page.links(), column, value * inwards)) < len(passing(page.links(), column, value))


def test_the_box_shows_small_numbers_and_steps_along_them(read):
    page = read("cells")
    page.type("#threshold", "1.19e-8")
    steps = []
    for key in (Keys.UP, Keys.UP, Keys.DOWN, Keys.DOWN, Keys.DOWN):
        page.press(key)
        steps.append(page["#threshold"].get_property("value"))
    assert steps == ["2e-8", "5e-8", "2e-8", "1e-8", "5e-9"]
    for key in (Keys.HOME, Keys.PAGE_UP, Keys.END):
        page["#slider"].send_keys(key)
        assert page.counts() == {len(passing(page.links(), "q", float(page["#threshold"].get_property("value"))))}
    assert page.counts() == {132}


def test_a_search_names_one_node_and_takes_the_pages_arrow(read):
    page = read("cells")
    for query, wanted in [
        ("> cell1", ["cell0>cell1"]),
        ("→ cell1*", ["cell0>cell1", "cell10>cell11"]),
        ("cell10 -> ", ["cell10>cell11"]),
        ("cell1 → cell3", ["cell1>cell3"]),
        ("nothing", []),
        ("CELL1", ["cell0>cell1", "cell1>cell2", "cell1>cell3", "cell1>cell4", "cell1>cell5"]),
    ]:
        page.type("#search", query)
        assert sorted(page.rows()) == wanted and page.arrows() == len(wanted), query
    assert page["#isolated"].text.startswith("At q ≤ 0.05, cell1 is driven by cell0. It drives cell")


def test_a_click_isolates_a_node_and_the_figure_zooms_and_saves(read):
    page = read("cells")
    radius = lambda node: float(page[f"#network [data-node='{node}'] circle"].get_attribute("r"))  # noqa: E731
    assert radius(1) > radius(0) > radius(7)
    page["#network [data-node='10'] circle"].click()
    assert page["#search"].get_property("value") == "cell10" and page.rows() == ["cell10>cell11"]
    assert sorted(page.each("#network [data-node] g:not([display]) text")) == ["cell10", "cell11"]
    before = page["#network svg"].size["height"]
    page["#network [data-zoom]"].click()
    assert page["#network svg"].size["height"] == pytest.approx(1.5 * before, rel=0.03)
    page["#network .save"].click()
    saved, deadline = page.browser.downloads / "network.svg", time.monotonic() + 30
    while not (saved.exists() and saved.read_bytes().endswith(b"</svg>")) and time.monotonic() < deadline:
        time.sleep(0.05)
    root = ET.parse(saved).getroot()
    assert root.get("width") and "q ≤ 0.05 is met by 6 of 132 pairs. A search leaves 1." in "".join(root.itertext())
    assert len(root.findall(".//*[@marker-end]")) == 1


def test_a_click_on_the_matrix_explains_the_link_and_plots_its_data(read):
    page = read("cells")
    grid, [order] = page["[data-order]"], page.each("[data-order]", "JSON.parse(e.dataset.order)")
    page.browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", grid)
    x, y = (round(((order.index(node) + 0.5) / 12 - 0.5) * grid.size["width"]) for node in (5, 1))
    ActionChains(page.browser).move_to_element_with_offset(grid, x, y).click().perform()
    assert page.each("#explanation h2", "[e.textContent, e.getBoundingClientRect().top > 0]") == [
        ["cell1 → cell5", True]
    ]
    assert page[".outline"].get_attribute("d").startswith(f"M{order.index(5)} {order.index(1)}h1")
    [link] = [link for link in page.links() if (link["source"], link["target"]) == ("cell1", "cell5")]
    strength, low, high = (f"{float(link[name]):.3g}" for name in ("strength", "low", "high"))
    for words in [
        "When cell1 rises, cell5 tends to fall 12 ms later (3 rows).",
        f"The strength is {strength} (95% interval {low} to {high})",
        "to be false",
        "survived all seven rival explanations",
        "Take care: cell5 is missing in 40 of 2000 rows.",
    ]:
        assert words in page["#explanation"].text
    # The source has a variance of 1.36, which its gain of -0.5 sets against a noise of 1.
    x, y = zip(*page.points("means")[:12], strict=True)
    slope = sum(a * b for a, b in zip(x, y, strict=True)) / sum(a * a for a in x)
    assert slope == pytest.approx(-((0.34 / 1.34) ** 0.5), abs=0.06)
    assert len(page.points("source")) == 300 > len(page.points("target")) > 290


def test_the_table_works_by_keyboard_and_next_returns_to_the_top(read):
    page = read("cells")
    page["#all"].send_keys(Keys.SPACE)
    page["#links th button"].send_keys(Keys.ENTER)
    assert page["#links th"].get_attribute("aria-sort") == "ascending"
    sources = [row.split(">")[0] for row in page.rows()]
    assert sources == sorted(sources, key=lambda name: int(name[4:])) and len(sources) == 50
    page.press(*[Keys.TAB] * len(page.each("#links th")), Keys.DOWN, Keys.DOWN, Keys.ENTER)
    assert page["#explanation h2"].text == page.rows()[2].replace(">", " → ")
    page.press(Keys.END)
    assert page["#links .scroll"].get_property("scrollTop") > 0
    page["#links .next"].send_keys(Keys.ENTER)
    assert page["#links .scroll"].get_property("scrollTop") == 0 and page["#links output"].text.startswith("51 to 100")


def test_print_has_the_threshold_and_every_row(read):
    page = read("cells")
    Select(page["#criterion"]).select_by_value("score")
    page.type("#threshold", "-7")
    pdf = base64.b64decode(page.browser.print_page())
    text = subprocess.run(
        ["pdftotext", "-layout", "-", "-"], input=pdf, capture_output=True, check=True
    ).stdout.decode()
    assert "score ≥ -7" in text and len(re.findall(r"cell\d+ +cell\d+ +-?\d", text)) == 132
    assert len(page.rows()) == 50


def test_an_empty_result_says_so_and_draws_no_arrow(read):
    page = read("noise")
    assert page["h1"].text == "No link is significant among these 7 nodes." and page.counts() == {0}
    assert page["#criterion"].get_property("value") == "q" and page["#explanation h2"].text == "No pair is chosen"


def test_long_and_hostile_names_stay_whole_text(read):
    page = read("hostile")
    names = sorted({link["source"] for link in page.links()})
    assert sorted(page.each("#network [data-node] text")) == names and page.counts() == {4}
    for name in names:
        page.type("#search", name)
        assert page["#isolated"].text.startswith(f"At q ≤ 0.05, {name} is driven by")
    page.type("#search", f"{names[0]} → a > b & \"c\" 'd'")
    assert page["#explanation h2"].text == page["#panels text[font-weight]:not([font-size^='14'])"].text
    assert page.each("img") == [] and "49" not in page.each("#matrix text")


@pytest.mark.parametrize("name", ["hostile", "study", "sweep"])
def test_the_page_fits_a_phone(browser, results, name):
    # No desktop window is so narrow.
    frame = results[name].with_suffix(".html")
    frame.write_text(f'<iframe src="{name}/report.html#pair=0-1" width="360" height="700"></iframe>')
    browser.get(frame.as_uri())
    browser.switch_to.frame(0)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 360
    for chosen in browser.find_elements("id", "chosen"):
        assert chosen.is_displayed() and chosen.size["width"] > 300
        browser.find_element("id", "close").click()
        assert not chosen.is_displayed()


def test_each_question_has_its_view(read):
    page = read("study")
    assert page.rows("same_step") == ["c>d"] and page.rows("contrast") == page.rows("windows") == ["a>b"]
    assert page.arrows("same_step") == page.arrows("contrast") == 1
    assert "more positive in awake" in page.each("#contrast text") and "a>b" in page.rows("spectra")
    assert {"time (ms)", "a → b"} <= set(page.each("#windows text")) and "frequency (Hz)" in page.each("#spectra text")
    page["#contrast tbody td"].click()
    assert page.each("#panels figure", "e.dataset.name") == ["windows", "spectra"]
    assert "Between the conditions its strength differs by 0." in page["#explanation"].text
    page.type("#threshold", "1")
    assert len(page.rows("contrast")) == page.arrows("contrast") == len(page.links("contrast.csv"))

    page = read("group")
    assert page.each("#subjects tbody td:nth-child(2)") == [f"rat{subject}" for subject in range(7)]
    assert (
        page.rows() == ["a>b"] and "Of 7 subjects with both nodes, it is significant in 7" in page["#explanation"].text
    )
    assert page.each("#panels figure", "e.dataset.name") == ["spectra", "subjects"]


def test_weights_and_sweeps_have_pages(read):
    page = read("weights")
    found = passing(page.links("weights.csv"), "q", 0.05)
    assert page["h1"].text.startswith(f"{len(found)} weights are") and page.counts() == {len(found)}
    assert f"has a weight of {float(found[0]['weight']):.3g} (95% interval" in page["#explanation"].text

    page = read("sweep")
    assert page[".varied"].text.startswith("This study varied rows (200, 600). Each case was simulated 3 times")
    assert page[".results li"].text.startswith("AUROC: higher is better. Among the methods, “reservoir” wins")
    means = [f"{float(row['mean']):.3g}" for row in page.links("means.csv") if row["metric"] == "auroc"]
    assert [cell.split()[0] for cell in page.each("tbody td:nth-child(3)")] == means


def test_a_thousand_nodes_have_true_counts_and_named_hubs(read):
    page = read("large")
    links = page.links()
    assert page.counts() == {len(passing(links, "q", 0.05))}
    assert page.each("#network [data-node] g:not([display]) text[font-weight]")
    page.type("#threshold", "1")
    assert page["#passing"].text.startswith("at least ") and "The figure holds" in page["#network .remark"].text
