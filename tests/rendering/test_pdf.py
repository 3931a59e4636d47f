import re
import sys
from base64 import b64encode
from datetime import datetime
from io import BytesIO
from itertools import product
from pathlib import Path

import pdfplumber
import pytest
from font_source_sans_pro import font_files_ttf
from PIL import Image
from pypdf import PdfReader

from reportgen.bundle.manifest import digest
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.rendering.fonts import FAMILY
from reportgen.rendering.pdf_printer import Printer
from reportgen.rendering.renderer import Renderer
from tests.rendering.reading import characters_outside_margins, pages_of, pdf_of, stated_hash, with_settings
from tests.rendering.scenarios import report_of

pytestmark = pytest.mark.xdist_group("rendering")


def tags(element):
    element = element.get_object()
    if isinstance(element, list):
        for child in element:
            yield from tags(child)
    elif isinstance(element, dict):
        yield element
        if "/K" in element:
            yield from tags(element["/K"])


def test_every_page_names_the_model_the_report_and_its_number():
    pages = pages_of(pdf_of("pass"))
    for number, page in enumerate(pages, start=1):
        assert re.search("Fraud detector(, version)? 7", page)
        assert report_of("pass").id in page
        assert f"Page {number} of {len(pages)}" in page


def test_sections_are_bookmarked():
    outline = PdfReader(BytesIO(pdf_of("pass"))).outline
    titles = [entry.title for entry in outline if not isinstance(entry, list)]
    assert titles == [
        "Decision",
        *("Findings and test data", "Errors", "Thresholds and cost", "Against the current model"),
        *(
            "Groups and time",
            "Calibration",
            "Criteria in full",
            "Further figures",
            "Methods and audit",
            "Glossary",
        ),
    ]


def test_it_embeds_the_report_and_describes_every_chart():
    reader = PdfReader(BytesIO(pdf_of("pass")))
    assert stated_hash(reader) == digest(b'{"stands for": "report.json"}')
    figures = [tag for tag in tags(reader.root_object["/StructTreeRoot"]) if tag.get("/S") == "/Figure"]
    assert len(figures) == 9
    assert all(figure["/Alt"].startswith("Chart of ") for figure in figures)


def test_no_table_is_cut_by_a_page_break():
    pages = pages_of(pdf_of("pass"))
    for title, end in [("Every measure, beside", "A dash marks"), ("Clearly better on", "excludes zero")]:
        assert end in next(page for page in pages if title in page)


@pytest.mark.parametrize(("scenario", "end"), [("hostile", "Signature and date"), ("20 classes", "Outcome")])
def test_page_one_is_one_page_and_nothing_leaves_the_margins(scenario, end):
    pages = pages_of(pdf_of(scenario))
    assert end in pages[0]
    assert re.match("1 ?Findings", pages[1])
    assert characters_outside_margins(pdf_of(scenario)) == []


def test_chinese_reads_back_with_the_agreed_terms():
    text = "".join(pages_of(pdf_of("labels", "zh")))
    for term in ("精准率", "召回率", "准确率", "混淆矩阵", "阈值", "误报", "漏报", "第 1 页"):
        assert term in text


def test_a_branded_single_page_is_the_same_bytes_each_time():
    logo = BytesIO()
    Image.new("RGB", (900, 300), "teal").save(logo, "PNG")
    report = with_settings(
        report_of("one class"), one_page=True, paper="Letter", title="Risk review", confidentiality="Secret"
    )
    document = Renderer(
        report.model_copy(update={"logo": f"data:image/png;base64,{b64encode(logo.getvalue()).decode()}"})
    )
    pdf = document.pdf(b"{}")
    (page,) = PdfReader(BytesIO(pdf)).pages
    assert (page.mediabox.width, page.mediabox.height, len(page.images)) == (612, 792, 1)
    assert all(words in pages_of(pdf)[0] for words in ("Risk review", "Secret", "Page 1 of 1"))
    assert document.pdf(b"{}") == pdf
    assert "Glossary" in document.html()


def test_without_pango_the_message_gives_the_install_line_and_the_html_still_works(
    tmp_path, monkeypatch, capfd
):
    # The printer is a process of its own, which finds this module first.
    (tmp_path / "sitecustomize.py").write_text(
        "import cffi\n"
        "def dlopen(self, name, flags=0): raise OSError(f'cannot load library {name}')\n"
        "cffi.FFI.dlopen = dlopen\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    document = Renderer(report_of("one class"))
    with pytest.raises(DeliveryError, match=r"Pango.*Install it: .*pango"):
        document.pdf(b"{}")
    assert "Glossary" in document.html()
    assert capfd.readouterr() == ("", "")


def test_another_failure_to_start_is_not_blamed_on_pango(tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("raise OSError(28, 'No space left on device')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DeliveryError, match=r"^WeasyPrint stopped.*No space left on device$"):
        Renderer(report_of("one class")).pdf(b"{}")


def test_on_a_mac_the_advice_is_homebrews(tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("raise OSError(\"cannot load library 'libgobject-2.0-0'\")")
    monkeypatch.syspath_prepend(tmp_path)
    document = Renderer(report_of("one class"))
    monkeypatch.setattr(sys, "platform", "darwin")
    with pytest.raises(DeliveryError, match=r"libgobject.*brew install.*DYLD_FALLBACK_LIBRARY_PATH"):
        document.pdf(b"{}")


def test_signoffs_are_embedded_and_a_path_in_sys_path_does_no_harm(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])
    pdf = Renderer(with_settings(report_of("one class"), one_page=True)).pdf(b"{}", b"[]")
    reader = PdfReader(BytesIO(pdf))
    assert (stated_hash(reader), reader.attachments["signoffs.json"]) == (digest(b"{}"), [b"[]"])


def test_a_missing_font_is_named_and_never_printed_as_boxes(tmp_path, monkeypatch):
    latin_only = Path(font_files_ttf["SourceSansPro"]).parent
    (tmp_path / "fonts.conf").write_text(
        f"<fontconfig><dir>{latin_only}</dir><cachedir>{tmp_path}</cachedir></fontconfig>"
    )
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "fonts.conf"))
    with pytest.raises(DeliveryError, match=r"Noto Sans CJK SC.*fonts-noto-cjk"):
        Renderer(with_settings(report_of("one class"), one_page=True), language="zh").pdf(b"{}")


def test_one_printer_gives_each_document_as_a_new_one_would_also_after_a_refusal():
    first, second = (
        Renderer(with_settings(report_of("one class"), one_page=True), language=code) for code in ("en", "zh")
    )
    with Printer() as printer:
        refused = printer.print("<img src='file:///logo.png'>", {}, report_of("one class").created)
        printing = [document.print_with(printer, b"{}") for document in (second, first)]
        with pytest.raises(ReportgenError, match="would be incomplete"):
            refused.result()
        assert [each.result() for each in printing] == [second.pdf(b"{}"), first.pdf(b"{}")]


def test_a_templates_own_font_may_take_the_shipped_familys_name():
    font = b64encode(Path(font_files_ttf["SourceSansProBlackIt"]).read_bytes()).decode()
    face = f'font-family: "{FAMILY}"; font-weight: normal; src: url(data:font/ttf;base64,{font})'
    html = f'<html lang=en><style>@font-face {{ {face} }} p {{ font-family: "{FAMILY}" }}</style><p>Text'
    with Printer() as warm, Printer(warm=False) as cold:
        printing = [each.print(html, {}, report_of("one class").created) for each in (warm, cold)]
        assert printing[0].result() == printing[1].result()


def test_printing_leaves_no_temporary_file(tmp_path, monkeypatch):
    document = Renderer(with_settings(report_of("one class"), one_page=True))
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert document.pdf(b"{}").startswith(b"%PDF")
    assert list(tmp_path.iterdir()) == []


def test_a_library_that_prints_does_not_disturb_the_pdf(tmp_path, monkeypatch, capfd):
    (tmp_path / "sitecustomize.py").write_text("import os; os.write(1, b'Welcome to this Python')")
    monkeypatch.syspath_prepend(tmp_path)
    with Printer(warm=False) as printer:
        assert printer.print("<html lang=en>Text", {}, datetime.now()).result().startswith(b"%PDF")
    assert capfd.readouterr() == ("", "")


def test_a_printer_that_hangs_is_stopped_and_the_next_document_gets_a_new_one(tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("import time; time.sleep(600)")
    with Printer(warm=False) as printer:
        with monkeypatch.context() as hanging:
            hanging.syspath_prepend(tmp_path)
            hanging.setattr("reportgen.rendering.pdf_printer.TIME_LIMIT", 0.2)
            with pytest.raises(DeliveryError, match=r"not finished after 0\.2 s"):
                printer.print("<p>Text" * 100_000, {}, datetime.now()).result()
        assert printer.print("<html lang=en>Text", {}, datetime.now()).result().startswith(b"%PDF")


@pytest.mark.parametrize("paper", ["A4", "Letter"])
def test_no_document_ends_on_a_nearly_empty_page(paper):
    """The lengths take the last line all the way down a page, and the last text is in a block or is not."""
    style = f"@page {{ size: {paper} }} p {{ margin: 0; height: 24mm }} div {{ break-inside: avoid }}"
    end = '<p style="height:auto">End</p><i id="end-of-document"></i>'
    with Printer(warm=False) as printer:
        for lines, block in product(range(20, 30, 2), ["", "<div><p>a<p>b<p>c</div>"]):
            html = f"<html lang=en><style>{style}</style>{'<p>Line</p>' * lines}{block}{end}"
            with pdfplumber.open(BytesIO(printer.print(html, {}, datetime.now()).result())) as pdf:
                assert pdf.pages[-1].chars[-1]["bottom"] > 0.3 * pdf.pages[-1].height


def test_the_shipped_page_marks_its_end_for_the_printer():
    assert "end-of-document" in PdfReader(BytesIO(pdf_of("pass"))).named_destinations
