"""Reading documents back."""

import re
from dataclasses import fields, is_dataclass
from functools import cache
from html import unescape
from io import BytesIO

import pdfplumber
from pypdf import PdfReader

from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.renderer import Renderer
from reportgen.report.signoff import Decisions, Required
from reportgen.report.stored_json import parse_report
from tests.rendering.scenarios import report_of

_LOOKS = ("kind", "role", "status", "reading", "shade", "bar")


@cache
def renderer_of(scenario, language=None):
    return Renderer(report_of(scenario), language=language)


@cache
def html_of(scenario, language=None):
    return renderer_of(scenario, language).html()


@cache
def pdf_of(scenario, language=None):
    return renderer_of(scenario, language).pdf(b'{"stands for": "report.json"}')


def text_of(html, section=None):
    """What a reader sees, of the whole page or from one section's id to the next heading with an id."""
    if section:
        html = re.search(rf'id="{section}"[^>]*>(.*?)(<h2 id=|</main>)', html, re.S)[1]
    html = re.sub(r"<(style|script|svg)\b.*?</\1>", " ", html, flags=re.S)
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", html)).replace("\u200b", "").split())


def words_in(part):
    """All the text in a part of a document, in order, without laying it out or drawing its charts."""
    if isinstance(part, str):
        return part
    if is_dataclass(part) and not isinstance(part, Chart):
        part = [getattr(part, each.name) for each in fields(part) if each.name not in _LOOKS]
    return " ".join(filter(None, map(words_in, part))) if isinstance(part, list | tuple) else ""


def sections_in(html):
    return re.findall(r'<h2 id="([\w-]+)"', html)


@cache
def pages_of(pdf):
    return [" ".join(page.extract_text().split()) for page in PdfReader(BytesIO(pdf)).pages]


def stated_hash(reader):
    """Of the whole `report.json`, by the excerpt that the PDF embeds."""
    (embedded,) = reader.attachments["report.json"]
    return parse_report(embedded, "the PDF").excerpt.of_sha256


def characters_outside_margins(pdf, margin=46):
    with pdfplumber.open(BytesIO(pdf)) as opened:
        return [
            (page.page_number, char["text"])
            for page in opened.pages
            for char in page.chars
            if char["text"].strip() and (char["x0"] < margin or char["x1"] > page.width - margin)
        ]


def with_settings(report, **changes):
    """The report with other keys in `settings.report`."""
    settings = report.settings.model_copy(
        update={"report": report.settings.report.model_copy(update=changes)}
    )
    return report.model_copy(update={"settings": settings})


def decided(report, *signoffs):
    return Decisions(signoffs, Required.by(report.settings))
