"""The HTML in a real Chromium: as a page, and in a sandboxed frame as narrow as MLflow's."""

from itertools import combinations

import pandas as pd
import pytest

from reportgen.language import Language
from reportgen.rendering.mail_body import mail_body
from tests.chromium import FAULTS
from tests.rendering.reading import html_of
from tests.rendering.scenarios import LONG_TEXT, SCENARIOS, binary_table, report_of
from tests.rendering.test_index import index_of

pytestmark = pytest.mark.xdist_group("rendering")
INTO_FRAME = """html => {
    document.querySelector("iframe").src = URL.createObjectURL(new Blob([html], {type: "text/html"}))
}"""
EVERY_STOP = """() => {
    const find = (selector) => document.querySelector("#explorer " + selector), slider = find("[type=range]");
    return Array.from({length: Number(slider.max) + 1}, (_, stop) => {
        slider.value = stop;
        slider.dispatchEvent(new Event("input"));
        const counts = ["tp", "fp"].map((key) => find(`[data-shows=${key}]`).textContent);
        return [find("[name=threshold]").value, ...counts, JSON.stringify(slider.getBoundingClientRect())];
    });
}"""
TICKS_AND_LINES = """() => [...document.querySelectorAll(".plot")].map((plot) => {
    const middle = (box) => (box.top + box.bottom) / 2;
    const ticks = [...plot.querySelectorAll(".y-tick")].map((tick) => middle(tick.getBoundingClientRect()));
    const grid = plot.querySelector("path");
    const lines = [...grid.getAttribute("d").matchAll(/M (\\S+) (\\S+)/g)].map(
        ([, x, y]) => new DOMPoint(x, y).matrixTransform(grid.getScreenCTM()).y
    );
    return [ticks, lines.reverse()];
})"""
NAMES = """() => [...document.querySelectorAll(".plot")].map((plot) =>
    [...plot.querySelectorAll(".name, .operating")]
        .filter((name) => name.checkVisibility())
        .map((name) => ({text: name.textContent, ...name.getBoundingClientRect().toJSON()}))
)"""
OVERPRINTED = """() => [...document.querySelectorAll(".scale, .plot")].flatMap((scale) => {
    const labels = [...scale.querySelectorAll(".scale > span, .x-tick")]
        .filter((label) => label.checkVisibility())
        .map((label) => ({text: label.textContent, ...label.getBoundingClientRect().toJSON()}))
        .sort((one, other) => one.left - other.left);
    return labels
        .filter((label, n) => n && label.left < labels[n - 1].right)
        .map(({text}) => `overprinted: ${text}`);
})"""
# A small phone, MLflow's frame, and the narrowest width of each wider layout in screen.css.
WIDTHS = (320, 514, 609, 801, 1057)


def in_frame(page, html):
    page.set_content('<iframe sandbox="allow-scripts" style="width:514px;height:700px;border:0"></iframe>')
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


def counts_at(threshold):
    table = binary_table()
    flagged, positive = table.p >= float(threshold), table.y == 1
    tp, fp, fn = (flagged & positive).sum(), (flagged & ~positive).sum(), (~flagged & positive).sum()
    counts = {
        "flagged": tp + fp,
        "tp": tp,
        "fp": fp,
        "fn": fn,
        "tn": len(table) - tp - fp - fn,
        "cost": 10 * fp + 100 * fn,
    }
    rates = {"precision": tp / (tp + fp), "recall": tp / (tp + fn), "flag_rate": flagged.mean()}
    return {key: f"{n:,}" for key, n in counts.items()} | {
        key: Language().share(float(rate)) for key, rate in rates.items()
    }


def enter(field, text):
    field.fill(text)
    field.press("Enter")


@pytest.mark.parametrize("opened", [as_page, in_frame])
def test_the_explorer_gives_exact_counts_by_keyboard(page, opened):
    frame = opened(page, html_of("pass"))
    slider, dot, typed = (
        frame.get_by_role("slider"),
        frame.locator(".chosen"),
        frame.locator("[name=threshold]"),
    )
    slider.wait_for()
    at_start, dot_at_start, first = shown(frame), dot.get_attribute("style"), typed.input_value()
    assert at_start["tp"] == f"{report_of('pass').candidate.at['review']['tp'].value:.0f}"

    for _step in range(9):
        slider.press("ArrowRight")
    assert float(typed.input_value()) > float(first)
    assert shown(frame) == counts_at(typed.input_value())
    assert dot.get_attribute("style") != dot_at_start

    frame.get_by_role("button", name="Reset").press("Enter")
    assert shown(frame) == at_start


def test_at_every_stop_the_threshold_shown_gives_the_counts_shown_and_the_slider_keeps_its_size(page):
    stops = as_page(page, html_of("pass")).evaluate(EVERY_STOP)
    table = binary_table()
    assert len(stops) > 100
    for threshold, tp, fp, _box in stops:
        flagged = table.y[table.p >= float(threshold)]
        assert (tp, fp) == (f"{flagged.sum():,}", f"{(1 - flagged).sum():,}")
    assert len({box for *_figures, box in stops}) == 1


def test_the_explorer_takes_a_typed_threshold_or_target(page):
    frame = as_page(page, html_of("pass"))
    typed, target, said = (
        frame.locator(name) for name in ("[name=threshold]", "[name=target]", "[role=status]")
    )
    enter(typed, "0.77")
    assert float(typed.input_value()) == pytest.approx(0.77, abs=0.01)
    assert shown(frame) == counts_at(typed.input_value())
    assert "nearest" in said.text_content()
    for measure, low, high in [("recall", 80, 81), ("precision", 70, 72), ("flag_rate", 4.5, 5)]:
        frame.locator("[name=measure]").select_option(measure)
        enter(target, str(high if measure == "flag_rate" else low))
        assert low <= float(shown(frame)[measure].rstrip("%")) <= high
    before = shown(frame)
    for text, message in [("0", "No stored threshold"), ("200%", "between 0% and"), ("many", "not a number")]:
        enter(target, text)
        assert message in said.text_content()
        assert shown(frame) == before


def test_the_explorer_tells_a_number_of_cases_from_a_share(page):
    frame = as_page(page, html_of("pass"))
    measure, target = frame.locator("[name=measure]"), frame.locator("[name=target]")
    for text, most, kind in [
        *(("200", 200, "flagged"), ("1,000", 1000, "flagged"), ("1 000", 1000, "flagged")),
        *(("5", 200, "flag_rate"), ("2,5", 100, "flag_rate"), ("10 %", 400, "flag_rate")),
    ]:
        measure.select_option("flag_rate")
        enter(target, text)
        assert 0.85 * most <= int(shown(frame)["flagged"].replace(",", "")) <= most
        assert measure.input_value() == kind
        target.fill("")


@pytest.mark.parametrize("opened", [as_page, in_frame])
def test_the_contents_list_scrolls(page, opened):
    frame = opened(page, html_of("pass"))
    frame.wait_for_load_state()
    frame.get_by_role("link", name="Groups and time").click()
    assert 0 <= frame.evaluate("document.getElementById('slices').getBoundingClientRect().top") < 50
    frame.locator("nav [href='#thresholds'] + a", has_text="Try another threshold").click()
    assert 0 <= frame.evaluate("document.getElementById('explorer').getBoundingClientRect().top") < 50


def test_contents_and_terms_change_the_address(page, tmp_path):
    (path := tmp_path / "report.html").write_text(html_of("pass"), encoding="utf-8")
    page.goto(path.as_uri())
    page.get_by_role("link", name="Glossary").click()
    assert page.url.endswith("#glossary")
    page.get_by_role("link", name="Recall", exact=True).first.click()
    assert page.locator(":target").inner_text().startswith("Recall")


def test_every_table_can_be_saved_and_no_name_runs_as_a_formula(page):
    frame = as_page(page, html_of("hostile"))
    assert frame.locator(".save").count() == frame.locator("table").count()
    with page.expect_download() as download:
        frame.locator(".thresholds .save").click()
    table = pd.read_csv(download.value.path(), dtype=str, index_col=0)
    assert table.loc["'=1+1", "Caught"] == f"{report_of('hostile').candidate.at['=1+1']['tp'].value:.0f}"


def test_a_frame_that_blocks_downloads_offers_the_table_to_copy(page):
    frame = in_frame(page, html_of("pass"))
    frame.locator(".thresholds .save").click()
    assert frame.locator("textarea").input_value().startswith('"Threshold",')


def faults_by_width(page, html):
    as_page(page, html)
    found = {}
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        found[width] = page.evaluate(FAULTS) + page.evaluate(OVERPRINTED)
    return {width: faults[:5] for width, faults in found.items() if faults}


@pytest.mark.parametrize(("scenario", "language"), [*((name, "en") for name in SCENARIOS), ("pass", "zh")])
def test_nothing_is_cut_off_or_under_11_px_at_any_width(page, scenario, language):
    assert faults_by_width(page, html_of(scenario, None if language == "en" else language)) == {}


def test_nor_is_it_in_the_index_or_the_mail(page):
    reports = {str(n): report_of(name) for n, name in enumerate(["pass", "fail", "hostile"])}
    assert faults_by_width(page, index_of("W" * 200, reports, conditions=[LONG_TEXT])) == {}
    assert faults_by_width(page, mail_body(report_of("hostile")).html) == {}


@pytest.mark.parametrize(
    ("style", "fault"),
    [
        ("font-size:10px", "small"),
        ("width:2000px", "scrolls"),
        ("position:absolute;left:-9px", "off the page"),
        ("width:9px;overflow:auto", "clipped"),
    ],
)
def test_the_check_sees_each_fault(page, style, fault):
    assert fault in as_page(page, f'<p style="{style}">Words</p>').evaluate(FAULTS)[0]


def test_without_scripts_the_page_is_whole_and_the_explorer_hidden(browser):
    page = browser.new_page(java_script_enabled=False)
    page.set_content(html_of("pass"))
    assert page.get_by_role("img").count() == html_of("pass").count('class="drawing"') - 1
    assert not page.locator("#explorer").is_visible()


@pytest.mark.parametrize("width", [WIDTHS[0], WIDTHS[-1]])
def test_each_number_on_an_upright_axis_stands_beside_its_own_line(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    charts = as_page(page, html_of("pass")).evaluate(TICKS_AND_LINES)
    assert len(charts) > 5
    for ticks, lines in charts:
        assert len(ticks) > 1
        assert ticks == pytest.approx(lines, abs=1.5)


@pytest.mark.parametrize("scenario", ["pass", "hostile", "crowded"])
def test_no_name_at_a_point_covers_another_or_shows_twice(page, scenario):
    as_page(page, html_of(scenario)).evaluate("document.fonts.ready.then(() => null)")
    for width in (*WIDTHS, 897, 961):
        page.set_viewport_size({"width": width, "height": 800})
        charts = page.evaluate(NAMES)
        assert any(charts)
        for one, other in (pair for names in charts for pair in combinations(names, 2)):
            across = min(one["right"], other["right"]) - max(one["left"], other["left"])
            down = min(one["bottom"], other["bottom"]) - max(one["top"], other["top"])
            assert min(across, down) < 1, (width, one, other)
            assert one["text"] != other["text"]


@pytest.mark.parametrize("width", [WIDTHS[0], WIDTHS[-1]])
def test_the_explorers_dot_lies_on_the_curve(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    distance = as_page(page, html_of("pass")).evaluate("""() => {
        const dot = document.querySelector("#explorer .chosen").getBoundingClientRect();
        const curve = document.querySelector("#explorer .plot path:last-child");
        return Math.min(...Array.from({length: 1000}, (_, n) => {
            const point = curve.getPointAtLength(curve.getTotalLength() * n / 1000);
            const {x, y} = point.matrixTransform(curve.getScreenCTM());
            return Math.hypot(x - dot.x - dot.width / 2, y - dot.y - dot.height / 2);
        }));
    }""")
    assert distance < 1.5
