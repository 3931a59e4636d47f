from dataclasses import replace
from typing import get_args

import pytest

from reportgen.rendering.document import (
    AnswerArea,
    Cell,
    Columns,
    Entries,
    Part,
    Picture,
    Row,
    Section,
    Table,
    Text,
)
from reportgen.rendering.renderer import Renderer
from tests.rendering.reading import html_of, pages_of, renderer_of, sections_in, text_of
from tests.rendering.scenarios import report_of

pytestmark = pytest.mark.xdist_group("rendering")
ONE_OF_EACH_TASK = ["pass", "4 classes", "multilabel", "regression"]
DOT = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg' width='9' height='9'/%3E"


def flattened(parts):
    for part in parts:
        yield part
        if isinstance(part, Columns):
            yield from flattened([*part.left, *part.right])
        elif isinstance(part, AnswerArea):
            yield from flattened(part.parts)


def texts_in(part):
    if isinstance(part, Table):
        cells = [cell for row in part.rows for cell in row.cells]
        return [part.title, part.note, *(cell.text for cell in cells), *(cell.detail for cell in cells)]
    return (
        [entry.text for entry in part.entries] if isinstance(part, Entries) else [getattr(part, "text", "")]
    )


@pytest.mark.parametrize("scenario", ONE_OF_EACH_TASK)
def test_the_html_shows_every_section_of_the_document_in_order_with_all_its_words(scenario):
    document, html = renderer_of(scenario).document, html_of(scenario)
    assert sections_in(html) == list(document.sections)
    for name, section in {"decision": document.first_page, **document.sections}.items():
        shown = text_of(html, name)
        for part in flattened(section.parts):
            assert isinstance(part, get_args(Part))
            assert [text for text in texts_in(part) if " ".join(text.split()) not in shown] == []


def test_a_new_section_needs_no_template_and_its_text_stays_text():
    renderer = Renderer(report_of("one number"))
    table = Table("Owners", ["Team", "Days"], [Row([Cell("<b>Risk</b>", kind="text"), Cell("30")])])
    added = Section.of("Monitoring", "Who looks.", None, Text(""), table, Picture(DOT, "A dot"))
    renderer.document = replace(renderer.document, body={**renderer.document.body, "monitoring": added})
    html = renderer.html()
    assert text_of(html, "monitoring") == "Monitoring Who looks. Owners Team Days <b>Risk</b> 30"
    assert '<a href="#monitoring">Monitoring</a>' in html
    assert 'alt="A dot"' in html
    assert "<b>Risk</b> 30" in " ".join(pages_of(renderer.pdf(b"{}")))
