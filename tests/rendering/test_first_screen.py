"""Without scrolling, a real Chromium shows the request, the answer, the main risk and three numbers."""

import re
from dataclasses import replace

import pytest

from reportgen.rendering.renderer import Renderer
from reportgen.server.report_page import Form
from tests.chromium import BELOW_THE_FOLD
from tests.rendering.reading import with_settings
from tests.rendering.scenarios import LONG_TEXT, report_of

pytestmark = pytest.mark.xdist_group("rendering")
SCREENS = ({"width": 390, "height": 720}, {"width": 1366, "height": 657})
TASKS = ("pass", "plain", "4 classes", "abstaining", "regression", "multilabel")
ASKING = {"role": "Risk", "address": "risk@example.com", "action": "/", "form": Form(), "may_approve": True}
ASKING |= dict.fromkeys(("given", "fault", "may_override", "today")) | {"limits": {"name": 9, "note": 9}}
PANEL = dict.fromkeys(("state", "is_overdue", "overview", "pdf", "newer", "missed_keys")) | {"asking": ASKING}


@pytest.fixture(scope="module")
def tab(browser):
    return browser.new_page()


def first_pages(report, language):
    """The page as a file and as `serve` shows it. Later sections are left out, as their charts are slow."""
    renderer = Renderer(report, language=language)
    renderer.document = replace(renderer.document, body={}, appendix={})
    return renderer.html(), renderer.served(PANEL)


def out_of_sight(tab, html):
    tab.set_content(html)
    found = {}
    for screen in SCREENS:
        tab.set_viewport_size(screen)
        found[screen["width"]] = tab.evaluate(BELOW_THE_FOLD)
    return {width: parts for width, parts in found.items() if parts}


@pytest.mark.parametrize("language", ["en", "zh"])
@pytest.mark.parametrize("scenario", TASKS)
def test_the_first_screen_has_the_request_the_answer_the_risk_and_three_numbers(tab, scenario, language):
    for html in first_pages(report_of(scenario), language):
        assert out_of_sight(tab, html) == {}
        assert tab.locator(".numbers .large").count() == 3
        assert re.search(r"\d", tab.locator(".verdict + .entry").inner_text())


@pytest.mark.parametrize("language", ["en", "zh"])
def test_long_names_and_a_long_purpose_leave_room_for_them(tab, language):
    report = with_settings(report_of("inconclusive"), title="Quarterly review of the model risk committee")
    about = {"name": "Card-not-present fraud detector for European merchants", "purpose": LONG_TEXT}
    model = report.settings.model.model_copy(update=about)
    report = report.model_copy(update={"settings": report.settings.model_copy(update={"model": model})})
    for html in first_pages(report, language):
        assert out_of_sight(tab, html) == {}


def test_the_check_sees_what_is_pushed_down_or_covered(tab):
    html, _served = first_pages(report_of("plain"), "en")
    assert out_of_sight(tab, html + "<style>.numbers { margin-top: 400px }</style>")[390] == ["numbers"]
    assert len(out_of_sight(tab, html + '<p style="position:fixed;inset:0 0 0 50%">')[1366]) == 4
