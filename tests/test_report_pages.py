"""The pages in a real browser, on a phone and on a laptop."""

import pytest
from small_notebooks import cell, prose, scoring_notebook, write_notebook

from facepaper.notebook.sliders import MAX_FRAMES, places
from facepaper.report import make_report

WIDTHS = [390, 1280]
AWKWARD = """
import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import HTML, display
from facepaper.notebook import slider
from facepaper.scoreboard import scoreboard

display(scoreboard("zhao2006"), pd.DataFrame([range(1000, 1018)]).add_prefix("column "))
display(HTML("<script>document.title = 'ran'</script><img src='data:,' onerror='document.title = `ran`'>"))
print("x" * 300)


def draw(a, b):
    if a == 20:
        raise ValueError("a position that cannot be drawn")
    plt.figure(figsize=(2, 1)).suptitle(f"{a} {b}")
    plt.plot([a, b])


slider(draw, a=range(21), b=range(21), start={"a": 3, "b": 4})
"""
PROSE = (
    r"""# Awkward

## One

See notebook 01, and `notebook 01`. ![outside](http://127.0.0.1:9/a.png)

$$"""
    + " + ".join("abcdefghijklmnopqrstuvwxyz")
    + "$$\n\n## Two"
)
# Every cell of every table must be within the window, and within whatever could clip it.
HIDDEN_CELLS = """[...document.querySelectorAll("main td")].filter((cell) => {
    const right = (element) => element.getBoundingClientRect().right;
    return cell.checkVisibility() && right(cell) > Math.min(innerWidth, right(cell.closest("table"))) + 1;
}).length"""


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    home = tmp_path_factory.mktemp("pages")
    first = scoring_notebook(home / "01_first.ipynb")
    awkward = write_notebook(home / "awkward.ipynb", prose(PROSE), cell(AWKWARD))
    (home / "grid.yml").write_text("degree: [1, 3]\nsolver: [newton, printed]")
    make_report([first], out=home / "out" / "grid", grid=home / "grid.yml")
    make_report([first], {"dataset": home, "label": "my_" * 30}, home / "out" / "own")
    return make_report([first, awkward], out=home / "out").parent


@pytest.fixture
def visit(browser, out):
    """Opens a page. No page may ask for anything but the report's files, or have a script error."""
    context, faults = browser.new_context(), []
    context.route(
        lambda url: not url.startswith("file:"), lambda route: (faults.append(route), route.abort())
    )
    context.on("weberror", lambda error: faults.append(error.error))

    def opened(name, width=1280):
        tab = context.new_page()
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto((out / f"{name}.html").as_uri())
        return tab

    yield opened
    context.close()
    assert not faults


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("name", ["index", "01_first", "awkward", "grid/index", "own/index"])
def test_no_page_scrolls_sideways_and_no_table_is_cut(visit, name, width):
    tab = visit(name, width)
    for summary in tab.locator("main summary").all():
        summary.click()
    tab.evaluate("new Promise((done) => setTimeout(done))")  # a fold tells of its opening a moment later
    assert tab.evaluate("document.documentElement.scrollWidth") <= width
    assert tab.locator("main td").count()
    assert tab.evaluate(HIDDEN_CELLS) == 0


def test_the_index_leads_with_the_verdicts_or_with_the_users_results(visit):
    assert visit("index").locator("main table").first.locator(".badge").count() > 3
    assert "86.0 ± 1.5" in visit("own/index").locator("main table").first.inner_text()


def test_a_slider_moves(visit):
    tab, pictures = visit("01_first"), []
    for value in "2012":
        tab.get_by_label("power").first.fill(value)
        assert tab.locator(".slider output").inner_text() == value
        pictures.append(tab.locator(".slider img").screenshot())
    assert len(set(pictures)) == 3
    assert pictures[0] == pictures[3]


def test_sliders_without_every_frame_show_the_values_of_the_frame(visit):
    tab = visit("awkward")
    a, b = tab.locator(".slider input").all()
    a.fill("20")
    assert tab.locator(".slider output").all_inner_texts() == ["18", "4"]
    b.fill("0")
    assert tab.locator(".slider output").all_inner_texts() == ["3", "0"]


@pytest.mark.parametrize("sizes", [[1], [5, 6], [500], [21, 21, 21], [2, 99], [3] * 8])
def test_frames_are_bounded_and_reach_both_ends_of_every_slider(sizes):
    start = tuple(size // 2 for size in sizes)
    found = places(sizes, start)
    assert found[0] == start
    assert len(set(found)) == len(found) <= MAX_FRAMES
    assert all({0, size - 1} <= {place[axis] for place in found} for axis, size in enumerate(sizes))


def test_hide_code_is_remembered_on_the_next_page(visit):
    tab = visit("01_first")
    assert tab.locator("pre.python").first.is_visible()
    tab.get_by_label("Hide code").check()
    tab.locator("a[rel=next]").click()
    tab.wait_for_url("**/awkward.html")
    assert not tab.locator("pre.python").first.is_visible()


def test_the_menu_folds_on_a_phone(visit):
    assert visit("awkward").locator("header").get_by_text("Front page").is_visible()
    tab = visit("awkward", 390)
    assert not tab.locator("header").get_by_text("Front page").is_visible()
    tab.get_by_text("Menu").click()
    assert tab.locator("header").get_by_text("Front page").is_visible()


def test_a_figure_describes_itself_and_enlarges(visit):
    tab = visit("01_first", 390)
    figure = tab.get_by_alt_text("Zhou Fig. 5: power 0 (this run: made up). Across: step. Up: size.")
    width = figure.bounding_box()["width"]
    figure.click()
    assert tab.locator("dialog img").bounding_box()["width"] > 2 * width
    tab.keyboard.press("Escape")
    assert not tab.locator("dialog").is_visible()


def test_contents_and_mentions_are_links_and_outputs_run_no_script(visit):
    tab = visit("awkward")
    assert tab.locator(".contents a").all_inner_texts() == ["One", "Two"]
    assert tab.locator("article a[href='01_first.html']").all_inner_texts() == ["notebook 01"]
    assert tab.title() != "ran"
