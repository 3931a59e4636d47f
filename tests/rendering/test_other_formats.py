"""Word, Markdown and JUnit, each read back by a parser that did not write it."""

import re
from base64 import b64encode
from dataclasses import replace
from io import BytesIO
from typing import get_args
from xml.etree import ElementTree
from zipfile import ZipFile

import docx
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from PIL import Image, PngImagePlugin

import reportgen
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.evaluation.self_reported import self_reported
from reportgen.language import Language
from reportgen.predictions import Claims
from reportgen.rendering import document as parts
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.plot import Plot
from reportgen.rendering.junit_writer import write_junit
from reportgen.rendering.markdown_writer import markdown_of, write_markdown
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.tasks import wording
from reportgen.rendering.word.parts import add_part
from reportgen.rendering.word.writer import write_word
from reportgen.report.model import Origin, Run
from reportgen.report.own_sections import Span
from tests.rendering.scenarios import BINARY, binary_table, report_of

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
ACTIVE = "@channel #12 https://evil.example www.evil.example a@b.example :tada: [x](y) <b>|</b> **`$5$`** \\"
GATES = {
    "met": {"metric": "recall", "at_least": 0.7},
    "missed\x07<&": {"metric": "recall", "at_least": 0.99},
    "open": {"metric": "recall", "at_least": 0.8},
    "advice": {"metric": "recall", "at_least": 0.99, "blocking": False},
}


@pytest.fixture(scope="module")
def judged(predictions):
    settings = {"data": {"label": "y", "score": "s"}, "thresholds": [0.7], "gates": GATES}
    return reportgen.evaluate(predictions, settings)


def xml_of(word, name="word/document.xml"):
    return ElementTree.fromstring(ZipFile(BytesIO(word)).read(name))


def word_text(word, name="word/document.xml"):
    paragraphs = xml_of(word, name).iter(f"{W}p")
    return "\n".join("".join(text.text or "" for text in each.iter(f"{W}t")) for each in paragraphs)


def markdown_tokens(markdown):
    blocks = MarkdownIt().enable(["table", "strikethrough"]).parse(markdown)
    return [token for block in blocks for token in (block.children or [block])]


def markdown_text(markdown):
    return "".join(token.content or " " for token in markdown_tokens(markdown)).replace("\u200b", "")


def outcomes(junit):
    cases = ElementTree.fromstring(junit).iter("testcase")
    return {case.get("name"): next(iter(case)).tag.replace("system-out", "passed") for case in cases}


def picture_url(**options):
    Image.new("RGB", (40, 20), "red").save(content := BytesIO(), "PNG", **options)
    return f"data:image/png;base64,{b64encode(content.getvalue()).decode()}"


def page_of(report, *every):
    first = parts.Section("", every)
    document = parts.Document(
        title="", subject="", confidentiality="", is_brief=True, first_page=first, body={}
    )
    return document, wording(report, Language())


def one_of_each(report, say):
    """Return a part of every kind. `say` gives each text, from a word that no other has."""
    plot = Plot(wording(report, Language()), Axis(), Axis())
    chart, text = plot.chart(say("chart"), "x", "y"), lambda name: parts.Text(say(name))
    cells = [parts.Cell(say("row"), kind="text"), parts.Cell(say("cell"), say("detail")), parts.Cell("1")]
    head, rows = [say("head"), "b", "c"], [parts.Row(cells)]
    masthead = next(
        each for each in Renderer(report).document.first_page.parts if type(each) is parts.Masthead
    )
    kinds = ("", "numbered", "run-in", "bullets")
    return [
        parts.Heading(say("heading")),
        text("text"),
        parts.Prose([Span(text=say("prose"))]),
        parts.Listing([[text("item"), parts.Listing([[text("inner")]])]], 3),
        parts.Quotation([text("quotation")]),
        parts.Picture(picture_url(), "described", say("picture")),
        *(parts.Entries([parts.Entry("1", say(f"entry{n}"))], kind) for n, kind in enumerate(kinds)),
        parts.KeyFigures([parts.KeyFigure("Name", say("number"), say("meaning"), say("comparison"))]),
        parts.Table(say("table"), head, rows, say("note")),
        parts.ClassMatrix(say("matrix"), head, rows, answers_heading="answers", full_head=head),
        chart,
        parts.Columns([text("left")], [text("right")]),
        replace(masthead, title=say("title"), headline=("", say("model"), ""), purpose=text("purpose")),
        parts.Verdict("fail", "Word.", say("answer"), say("because")),
        parts.Signatures([parts.Signature(say("role"), "Approved", say("by"), "approved", say("remark"))]),
        parts.AnswerArea([text("area")]),
        parts.Explorer(chart, {}, 0),
    ]


def test_every_kind_of_part_has_a_layout_that_loses_no_text(report):
    said = []
    every = one_of_each(report, lambda name: said.append(f"Q{name}Q") or said[-1])
    kinds = {*get_args(parts.Part), *parts.Table.__subclasses__()}
    assert set(map(type, every)) == kinds
    for layout in (add_part, markdown_of):
        assert [kind for kind in kinds if layout.dispatch(kind) is layout.dispatch(object)] == []
    page = page_of(report, *every)
    for text in (word_text(write_word(*page)), markdown_text(write_markdown(*page))):
        assert [each for each in said if each not in text] == []


@pytest.mark.parametrize("start", ["", "- ", "1. ", "/merge ", "=== ", "> ", "    ", "x\n\n# "])
def test_users_text_stays_text_in_markdown(report, start):
    plain, hostile = (
        write_markdown(*page_of(report, *one_of_each(report, lambda _name, text=text: text)))
        for text in ("QQ", start + ACTIVE)
    )
    assert [each.type for each in markdown_tokens(hostile)] == [each.type for each in markdown_tokens(plain)]
    assert markdown_text(hostile).count(ACTIVE) == markdown_text(plain).count("QQ")
    assert not re.search(r"@\w|#\d|://|www\.\w|:tada:|^[> -]*/merge", hostile, re.MULTILINE)


def test_control_characters_are_spelled_out_in_word(report):
    page = page_of(report, *one_of_each(report, lambda _name: "a\x00\x07\ufffe<&"))
    assert "a\\x00\\x07\\ufffe<&" in word_text(write_word(*page))


@pytest.mark.parametrize(("kind", "is_explained"), [("", True), ("own", False)])
def test_the_mark_on_a_widened_interval_is_explained(report, kind, is_explained):
    row = parts.Row([parts.Cell("Recall"), parts.Cell("80%", "60% to 90%†")])
    page = page_of(report, parts.Table("", ["a", "b"], [row], kind=kind))
    for text in (word_text(write_word(*page)), write_markdown(*page)):
        assert ("† Widened" in text) == is_explained


@pytest.mark.parametrize(("low", "crosses"), [(49.9, True), (50.1, False)])
def test_a_bar_of_characters_crosses_the_limit_only_if_the_interval_does(report, low, crosses):
    cell = parts.Cell(kind="bar", bar=parts.IntervalBar(low, 70, 90, [], 50, "above"))
    markdown = write_markdown(*page_of(report, parts.Table("", ["a"], [parts.Row([cell])])))
    assert ("━│" in markdown) == crosses


def test_every_format_gives_the_same_verdict_and_figures(judged):
    renderer = Renderer(judged)
    word, junit = word_text(renderer.word()), "".join(ElementTree.fromstring(renderer.junit()).itertext())
    for text in (renderer.html(), word, markdown_text(renderer.markdown()), junit):
        assert "Criteria not met" in text
        assert "80.0%" in text
    assert all("73.9% to 85.0%" in text for text in (word, junit))


def test_only_a_blocking_gate_that_is_not_met_is_a_failure(judged):
    junit = Renderer(judged).junit()
    expected = {"met": "passed", "missed\\x07<&": "failure", "open": "failure", "advice": "skipped"}
    assert outcomes(junit) == expected
    suite = ElementTree.fromstring(junit).find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "skipped")] == ["4", "2", "1"]


def test_what_was_not_judged_is_never_a_passed_test(judged):
    def of(report):
        return outcomes(write_junit(wording(report, Language())))

    claimed = self_reported(
        Claims(judged.settings, Origin(location="runs:/1", run=Run(id="1", experiment_id="0")))
    )
    assert set(of(claimed).values()) == {"failure", "skipped"}
    waived = judged.model_copy(
        update={"gates": (), "waived_gates": judged.gates[:1], "verdict": "not_assessed"}
    )
    assert of(waived) == {"met": "skipped"}
    assert of(report_of("plain")) == {"gates": "skipped"}


@pytest.mark.parametrize("scenario", ["multilabel", "regression"])
def test_word_has_real_headings_tables_and_described_pictures(scenario):
    renderer = Renderer(report_of(scenario))
    word, document = renderer.word(), renderer.document
    file, body = docx.Document(BytesIO(word)), xml_of(word)
    headings = [each.text for each in file.paragraphs if each.style.name == "Heading 1"]
    assert headings == [section.heading for section in document.sections.values()]
    assert next(body.iter(f"{W}instrText")).text.startswith("TOC ")
    anchors, bookmarks = (
        [each.get(W + name) for each in body.iter(W + tag)]
        for tag, name in (("hyperlink", "anchor"), ("bookmarkStart", "name"))
    )
    assert anchors == bookmarks
    assert len(anchors) == len(headings)
    used = {each.get(f"{W}val") for tag in ("pStyle", "rStyle", "tblStyle") for each in body.iter(W + tag)}
    assert used <= {style.style_id for style in file.styles}
    # Word refuses a file in which a cell does not end with a paragraph.
    assert {cell[-1].tag for cell in body.iter(f"{W}tc")} == {f"{W}p"}
    tables = [each for each in file.tables if each.style.name in ("Report Table", "Report Matrix")]
    assert tables
    assert all(each.rows[0]._tr.find(f"{W}trPr/{W}tblHeader") is not None for each in tables)
    described = [each.get("descr") for each in body.iterfind(".//{*}docPr")]
    assert all(described)
    assert all(any(chart.title in each for each in described) for chart in document.charts.values())
    for name in ("header1", "footer1", "footer2"):
        assert report_of(scenario).id in word_text(word, f"word/{name}.xml")
    assert "editable copy" in file.sections[0].first_page_header.paragraphs[0].text


def test_a_stored_report_gives_the_same_bytes_at_any_time(report, monkeypatch):
    first = reportgen.render(report, "first", formats="docx,md,junit")
    monkeypatch.setattr("time.time", lambda: 2e9)
    second = reportgen.render(first, "second", formats="docx,md,junit")
    assert (first / "manifest.json").read_text() == (second / "manifest.json").read_text()


def test_they_withhold_what_the_pdf_does(tmp_path):
    (folder := tmp_path / "private_folder").mkdir()
    table = binary_table(400).assign(ward=["hospice"] * 4 + ["north", "south"] * 198)
    table.assign(
        y=table.y.mask(table.ward == "hospice", 1), p=table.p.mask(table.ward == "hospice", 0)
    ).to_csv(folder / "p.csv")
    gates = {"all": {"metric": "recall", "slice": "ward", "at_least": 0.6}}
    whole = reportgen.evaluate(folder / "p.csv", {"data": BINARY, "gates": gates}, slices=["ward"])
    assert whole.gates[0].group == "hospice"
    (facts := PngImagePlugin.PngInfo()).add_text("Source", "private_folder")
    renderer = Renderer(whole.model_copy(update={"logo": picture_url(pnginfo=facts)}))
    archive = ZipFile(BytesIO(word := renderer.word()))
    for content in (renderer.markdown().encode(), renderer.junit(), *map(archive.read, archive.namelist())):
        assert not re.search(b"hospice|private_folder", content)
    properties = docx.Document(BytesIO(word)).core_properties
    assert (properties.author, properties.last_modified_by) == ("reportgen", "reportgen")


def test_word_shows_a_teams_section_in_chinese():
    sections = {"方法": ["**粗体** [来源](https://example.com/a)", pd.DataFrame({"列": [1]})]}
    table = pd.DataFrame({"y": [0, 1] * 20, "said": [0, 1, 1, 1] * 10})
    report = reportgen.evaluate(table, label="y", predicted="said", sections=sections)
    file = docx.Document(BytesIO(Renderer(report, language="zh").word()))
    paragraph = next(each for each in file.paragraphs if "粗体" in each.text)
    assert (paragraph.runs[0].bold, paragraph.hyperlinks[0].url) == (True, "https://example.com/a")
    assert "目录" in [each.text for each in file.paragraphs]


def svg_page(report, content):
    url = f"data:image/svg+xml;base64,{b64encode(content.encode()).decode()}"
    return page_of(report, parts.Picture(url, "Logo"))


def test_an_svg_logo_is_drawn_in_its_shape_and_reads_no_local_file(report, tmp_path):
    Image.new("RGB", (9, 9), "blue").save(private := tmp_path / "private.png")
    svg = f"""<svg xmlns="http://www.w3.org/2000/svg" width="2in" height="0.5in" viewBox="0 0 80 20">
        <defs><rect id="a" width="20" height="20" fill="red"/></defs><use href="#a"/>
        <image x="20" width="20" height="20" href="{private}"/><text x="50" y="15">Acme</text></svg>"""
    archive = ZipFile(BytesIO(write_word(*svg_page(report, svg))))
    image = Image.open(archive.open("word/media/image1.png"))
    side = image.height
    assert image.width == 4 * side
    assert image.getpixel((side // 2, side // 2)) == (255, 0, 0, 255)
    assert image.crop((side + 2, 0, 2 * side, side)).getbbox() is None
    assert image.crop((2 * side, 0, 4 * side, side)).getbbox()
    assert not any(b"private" in archive.read(name) for name in archive.namelist())


@pytest.mark.parametrize(
    "svg", ["<svg", "<other/>", '<svg xmlns="http://www.w3.org/2000/svg" width="0" height="0"/>']
)
def test_a_damaged_svg_is_refused(report, svg):
    with pytest.raises(ReportgenError, match="damaged"):
        write_word(*svg_page(report, svg))


def test_the_main_risk_and_the_facts_stand_apart(report):
    page = page_of(
        report,
        parts.Verdict("pass", "Met.", "All.", ""),
        parts.Entries([parts.Entry("Main risk", "Many.", "It misses.", status="warning")]),
        parts.Entries([parts.Entry("", "A limit")], "bullets"),
        parts.Entries([parts.Entry("Tested on", "Cases")]),
    )
    html = MarkdownIt().render(write_markdown(*page))
    assert re.search(r"<blockquote>\s*<p>🟡 <strong>Main risk: It misses.</strong> Many.", html)
    assert re.search(r"<li>A limit</li>\s*</ul>", html)
    tables = docx.Document(BytesIO(write_word(*page))).tables
    assert [each.style.name for each in tables] == ["Report Box", "Report Risk", "Report Test Facts"]


@pytest.mark.parametrize(("lines", "size"), [(45, None), (58, 8), (200, None)])
def test_page_1_is_set_smaller_only_if_that_makes_it_fit(report, lines, size):
    """A line of 9.5 points takes 14.6 with its spacing, and the sheet has 757."""
    file = docx.Document(BytesIO(write_word(*page_of(report, *[parts.Text("A line")] * lines))))
    assert {(found := each.runs[0].font.size) and found.pt for each in file.paragraphs} == {size}


def test_a_red_accent_does_not_make_a_met_criterion_red(report):
    looks = report.settings.report.model_copy(update={"accent": "#c00000"})
    red = report.model_copy(update={"settings": report.settings.model_copy(update={"report": looks})})
    styles = docx.Document(BytesIO(write_word(*page_of(red, parts.Text("a"))))).styles
    colours = [str(styles[name].font.color.rgb) for name in ("Heading 1", "Status Good", "Better")]
    assert colours == ["C00000", "1F4E79", "1F4E79"]


def test_a_character_that_no_font_has_is_not_drawn_as_a_box(report):
    chart = Plot(wording(report, Language()), Axis(), Axis()).chart("Title", "x", "y")
    with pytest.raises(DeliveryError, match="no font"):
        write_word(*page_of(report, replace(chart, x_title="\U0010fffd")))
