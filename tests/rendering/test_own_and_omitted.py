import re
from functools import cache
from io import BytesIO
from pathlib import Path

import pandas as pd
import pytest
from matplotlib.figure import Figure
from PIL import Image
from pypdf import PdfReader

import reportgen
from reportgen.rendering.metrics_csv import metrics_csv
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.stored_json import dump_report, parse_report
from reportgen.settings.omissions import ALWAYS_SHOWN, EXHIBITS, SECTIONS
from tests.chromium import FAULTS
from tests.rendering.reading import (
    characters_outside_margins,
    html_of,
    pages_of,
    renderer_of,
    sections_in,
    text_of,
    with_settings,
)
from tests.rendering.scenarios import SCENARIOS, report_of

pytestmark = pytest.mark.xdist_group("rendering")
ROOT = Path(__file__).parents[2]
MARKDOWN = f"""
## Steps
3. A *slanted* [link](https://example.com/a)
   - <script>alert(1)</script> {{{{ 7 * 7 }}}}

> {"unbroken" * 30}

    {"code" * 60}

| Risk | Remedy | Cost |
|---|---|---|
| `{"name_" * 20}` | {"Several words. " * 12} | 1,234,567.89 |

| Only a head |
|---|
"""


@cache
def crowded():
    wide = pd.DataFrame({f"feature_{n}": [n + 1000.25] for n in range(20)}, index=["north"])
    huge = [Figure(size).subplots() for size in ((30, 1), (2, 30))]
    table, settings = SCENARIOS["labels"]()
    omit = {"report": {"omit": ["errors", "further", "audit", "glossary"]}}
    return reportgen.evaluate(table, settings | omit, sections={"<Method>": [MARKDOWN, wide, *huge]})


def dead_links(html):
    return set(re.findall(r'href="#([^"]+)"', html)) - set(re.findall(r'\bid="([^"]+)"', html))


def test_a_section_stays_text_and_fits_every_screen(page):
    page.set_content(html := Renderer(crowded()).html())
    assert '<a href="#own-1">&lt;Method&gt;</a>' in html
    assert page.inner_text(".by-team ol[start='3'] ul").strip() == "<script>alert(1)</script> {{ 7 * 7 }}"
    assert page.inner_text(".by-team ol p") == "A slanted link"
    assert page.get_attribute(".by-team a", "rel") == "noreferrer"
    for width in (320, 609, 801, 1200):
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(FAULTS) == []


def test_a_section_fits_the_paper_and_loses_no_number():
    pdf = Renderer(crowded()).pdf(b"{}")
    assert characters_outside_margins(pdf) == []
    words = " ".join(pages_of(pdf)).split()
    assert [n for n in range(20) if f"{n + 1000.25}" not in words] == []
    fonts = (font for page in PdfReader(BytesIO(pdf)).pages for font in page["/Resources"]["/Font"].values())
    assert any("Italic" in font["/BaseFont"] for font in fonts)


def test_a_stored_report_cannot_hold_a_link_that_runs_script():
    edited = dump_report(crowded()).replace(b"https://example.com/a", b"javascript:alert(1)")
    with pytest.raises(reportgen.ReportgenError, match="damaged"):
        parse_report(edited, "report.json")


def test_a_template_with_its_own_order_can_place_the_sections():
    page = '{% extends "reportgen/report.html" %}'
    page += '{% block later_pages %}{% include "sections/own.html" %}{% endblock %}'
    assert sections_in(Renderer(crowded(), templates=OwnTemplates({"report.html": page})).html()) == ["own-1"]


@pytest.mark.parametrize("scenario", ["pass", "regression"])
def test_with_everything_omitted_a_signer_still_sees_what_matters(scenario):
    html = Renderer(with_settings(report_of(scenario), omit=(*SECTIONS, *EXHIBITS))).html()
    assert (sections_in(html), dead_links(html)) == (["findings", "criteria"], set())
    for name in ("findings", "criteria"):
        assert text_of(html, name).startswith(text_of(html_of(scenario), name)[:300])
    assert html.partition("<main>")[2].partition("<nav")[0] in html_of(scenario)
    assert "chose to leave some sections or exhibits out" in text_of(html, "findings")


def test_an_exhibit_goes_alone():
    whole = renderer_of("pass").document
    renderer = Renderer(with_settings(report_of("pass"), omit=("roc", "rates", "explorer")))
    assert set(whole.charts) - set(renderer.document.charts) == {"roc"}
    marks = ("The same counts as rates", 'id="explorer"', "Confusion matrix")
    assert [mark in html_of("pass") for mark in marks] == [True, True, True]
    html = renderer.html()
    assert [mark in html for mark in marks] == [False, False, True]


def test_an_empty_audit_template_leaves_no_link_to_the_glossary():
    assert 'href="#term-' in html_of("labels")
    html = Renderer(report_of("labels"), templates=OwnTemplates({"sections/audit.html": ""})).html()
    assert dead_links(html) == set()


def test_the_names_to_omit_are_those_of_the_document_and_of_the_manual():
    code = "".join(path.read_text("utf-8") for path in (ROOT / "reportgen/rendering").rglob("*.py"))
    manual = (ROOT / "docs/own-sections.md").read_text("utf-8")
    assert [
        name for name in (*SECTIONS, *EXHIBITS) if f'"{name}"' not in code or f"`{name}`" not in manual
    ] == []
    for scenario in ("pass", "abstaining", "multilabel", "regression"):
        document = renderer_of(scenario).document
        assert {*document.body, *document.appendix} <= {*SECTIONS, *ALWAYS_SHOWN}
        assert {chart.name for chart in document.charts.values()} <= set(EXHIBITS)


def test_the_frame_has_the_rows_of_the_csv():
    report = reportgen.Report.model_validate_json(dump_report(report_of("pass")))
    frame, numbers = report.to_frame(), ["value", "low", "high"]
    written = pd.read_csv(BytesIO(metrics_csv(report)), dtype=str, na_filter=False, encoding="utf-8-sig")
    written[numbers] = written[numbers].map(lambda text: float(text or "nan"))
    pd.testing.assert_frame_equal(frame, written, check_exact=True)


def test_the_figures_show_in_a_notebook_and_leave_pyplot_alone():
    from matplotlib import pyplot, rcParams

    before = (pyplot.get_fignums(), dict(rcParams.copy()))
    figures = reportgen.Report.model_validate_json(dump_report(report_of("pass"))).figures()
    assert {"precision_recall", "roc", "cost_curve"} <= figures.keys()
    assert isinstance(figures["roc"], Figure)
    assert Image.open(BytesIO(figures["roc"]._repr_png_()[0])).format == "PNG"
    assert (pyplot.get_fignums(), dict(rcParams.copy())) == before
