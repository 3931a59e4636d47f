"""The HTML in a real Chromium: as a page, and in a sandboxed frame as narrow as MLflow's."""

from shutil import which

import pytest
from playwright.sync_api import sync_playwright

from reportgen.language import Language
from tests.rendering.reading import html_of
from tests.rendering.scenarios import binary_table, report_of

pytestmark = pytest.mark.xdist_group("rendering")
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
INTO_FRAME = """html => {
    document.querySelector("iframe").src = URL.createObjectURL(new Blob([html], {type: "text/html"}))
}"""


@pytest.fixture(scope="module")
def browser():
    program = which("chromium") or which("chromium-browser") or which("google-chrome")
    if not program:
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET.split())


@pytest.fixture
def page(browser):
    page, faults = browser.new_page(viewport={"width": 1200, "height": 800}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda message: message.type == "error" and faults.append(message.text))
    yield page
    page.close()
    assert faults == []


def in_frame(page, html):
    page.set_content('<iframe sandbox="allow-scripts" style="width:625px;height:700px;border:0"></iframe>')
    page.evaluate(INTO_FRAME, html)
    page.frame_locator("iframe").locator("footer").wait_for(state="attached")
    return page.frames[1]


def as_page(page, html):
    page.set_content(html)
    return page.main_frame


def shown(frame):
    return frame.eval_on_selector_all(
        "[data-shows]", "all => Object.fromEntries(all.map(e => [e.dataset.shows, e.textContent]))"
    )


@pytest.mark.parametrize("opened", [as_page, in_frame])
def test_the_explorer_gives_exact_counts_by_keyboard(page, opened):
    frame, table = opened(page, html_of("pass")), binary_table()
    slider, dot = frame.get_by_role("slider"), frame.locator("#explorer circle")
    slider.wait_for()
    at_start, dot_at_start = shown(frame), dot.get_attribute("cx")
    assert at_start["tp"] == f"{report_of('pass').candidate.at['review']['tp'].value:.0f}"

    for _step in range(9):
        slider.press("ArrowRight")
    now = shown(frame)
    threshold = min(
        report_of("pass").curve.threshold, key=lambda stored: abs(stored - float(now["threshold"]))
    )
    flagged, positive = table.p >= threshold, table.y == 1
    tp, fp, fn = (flagged & positive).sum(), (flagged & ~positive).sum(), (~flagged & positive).sum()
    assert threshold > float(at_start["threshold"])
    assert [now[key] for key in ("tp", "fp", "fn", "precision", "recall", "flag_rate", "cost")] == [
        *(f"{count:,}" for count in (tp, fp, fn)),
        *(Language().share(float(share)) for share in (tp / (tp + fp), tp / (tp + fn), flagged.mean())),
        f"{10 * fp + 100 * fn:,}",
    ]
    assert dot.get_attribute("cx") != dot_at_start

    frame.get_by_role("button", name="Reset").press("Enter")
    assert shown(frame) == at_start


@pytest.mark.parametrize("opened", [as_page, in_frame])
def test_the_contents_list_scrolls(page, opened):
    frame = opened(page, html_of("pass"))
    frame.wait_for_load_state()
    frame.get_by_role("link", name="Slices").click()
    assert 0 <= frame.evaluate("document.getElementById('slices').getBoundingClientRect().top") < 50


@pytest.mark.parametrize("scenario", ["pass", "hostile", "20 classes"])
def test_the_page_fits_a_narrow_frame(page, scenario):
    frame = in_frame(page, html_of(scenario))
    assert frame.evaluate("document.fonts.ready.then(() => document.documentElement.scrollWidth)") <= 625


def test_without_scripts_the_page_is_whole_and_the_explorer_hidden(browser):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(html_of("pass"))
    assert page.get_by_role("img").count() == 10
    assert not page.locator("#explorer").is_visible()
