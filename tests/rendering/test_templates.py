from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest

from reportgen.errors import ReportgenError
from reportgen.rendering.mail_body import mail_body
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.templating.own_templates import OwnTemplates
from tests.rendering.reading import html_of, sections_in, text_of, with_settings
from tests.rendering.scenarios import report_of
from tests.rendering.test_index import index_of

pytestmark = pytest.mark.xdist_group("rendering")
EXAMPLE = Path(__file__).parents[2] / "examples" / "custom_section"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "templates" / "sections").mkdir(parents=True)
    (tmp_path / "private.txt").write_text("private words")
    return tmp_path / "templates"


def document(folder, **settings):
    return Renderer(with_settings(report_of("one class"), **settings), templates=OwnTemplates.read(folder))


def test_the_example_adds_a_section_that_the_contents_list():
    html = Renderer(report_of("labels"), templates=OwnTemplates.read(EXAMPLE)).html()
    assert '<a href="#monitoring">Monitoring plan</a>' in html
    assert "Recall 75.0% 57.9% to 86.7%" in text_of(html, "monitoring")
    assert html.index('id="slices"') < html.index('id="monitoring"') < html.index('id="audit"')


def test_one_file_can_be_replaced_wrapped_or_emptied(folder):
    (folder / "sections/errors.html").write_text("")
    (folder / "sections/audit.html").write_text(
        '{% include "reportgen/sections/audit.html" %}{{ "<The end>" }}'
    )
    (folder / "mail.txt").write_text("{{ summary.verdict }} <{{ report.id }}>")
    html = document(folder).html()
    assert 'id="errors"' not in html
    assert "Glossary" in html
    assert "&lt;The end&gt;" in html
    report = with_settings(report_of("pass"), templates=str(folder))
    assert mail_body(report).text == f"Criteria met <{report.id}>"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("{% if %}", "Expected an expression"),
        ("{{ reprot.id }}", "'reprot' is undefined"),
        ("{{ 1 / 0 }}", "division by zero"),
        ('{{ label("recal") }}', 'Did you mean "recall"'),
        ("{{ report.__class__.__mro__ }}", "unsafe"),
        ('{{ report.parse_file("PRIVATE") }}', "unsafe"),
        ("{{ report.candidate.overall.clear() }}", "unsafe"),
        ('{{ say("{r.__class__}", r=report) }}', "unknown placeholder"),
        ('{{ say("{r:__init__}", r=report) }}', "unknown format"),
        ("{{ say.__self__ }}", "unsafe"),
        ('{% include "../private.txt" %}', "no template"),
        ('{% include "mail.txt" %}', "includes itself"),
    ],
)
def test_a_mistake_or_an_escape_is_refused_with_file_and_line(folder, source, said):
    private = folder.parent / "private.txt"
    (folder / "mail.txt").write_text("First line\n" + source.replace("PRIVATE", str(private)))
    with pytest.raises(ReportgenError, match=rf"mail.txt, line 2: .*{said}") as raised:
        mail_body(report_of("one class"), templates=OwnTemplates.read(folder))
    assert raised.value.exit_code == 2
    assert "private words" not in str(raised.value)


@pytest.mark.parametrize("call", ["figure().savefig", "drawing.marks[0].x.tofile", "figure()['savefig']"])
def test_a_template_cannot_write_a_file_through_a_chart(tmp_path, call):
    own = OwnTemplates({"report.html": f'{{{{ explorer.chart.{call}("{tmp_path}/written.png") }}}}'})
    with pytest.raises(ReportgenError, match="unsafe"):
        Renderer(report_of("plain"), templates=own).html()
    assert not (tmp_path / "written.png").exists()


def test_a_link_out_of_the_folder_is_not_followed(folder):
    (folder / "link.html").symlink_to(folder.parent / "private.txt")
    (folder / "mail.txt").write_text('{% include "link.html" %}')
    with pytest.raises(ReportgenError, match=r"link\.html: a link that leaves the templates folder"):
        OwnTemplates.read(folder)


@pytest.mark.parametrize(
    ("included", "kept"),
    [('"part.txt" if medium == "pdf" else "./sections/a.html"', set()), ('"part" ~ ".txt"', {"unused.html"})],
)
def test_only_what_a_document_can_use_is_read(folder, included, kept):
    (folder / "report.html").write_text(f"{{% include {included} %}}")
    for name in ("part.txt", "sections/a.html", "unused.html", "holdout.csv", "train.py", ".env.txt"):
        (folder / name).write_text("Text")
    assert set(OwnTemplates.read(folder).files) == {"report.html", "part.txt", "sections/a.html"} | kept


@pytest.mark.parametrize("scenario", ["pass", "4 classes", "multilabel", "regression"])
def test_an_empty_file_drops_its_section_and_no_other_for_every_task(scenario):
    report = report_of(scenario)
    whole = sections_in(html_of(scenario))
    assert {"findings", "errors", "criteria", "slices", "audit"} <= set(whole)
    for name in (
        "findings",
        "errors",
        "thresholds",
        "champion",
        "slices",
        "calibration",
        "criteria",
        "audit",
    ):
        emptied = OwnTemplates({f"sections/{name}.html": ""})
        dropped = {"further", "audit", "glossary"} if name == "audit" else {name}
        assert sections_in(Renderer(report, templates=emptied).html()) == [
            n for n in whole if n not in dropped
        ]


@pytest.mark.parametrize(
    ("scenario", "of_the_task"),
    [
        ("pass", ["errors"]),
        ("4 classes", ["errors"]),
        ("multilabel", ["errors"]),
        ("regression", ["errors", "ranges"]),
    ],
)
def test_the_documented_sections_can_be_put_in_another_order(scenario, of_the_task):
    includes = "".join(f'{{% include "sections/{name}.html" %}}' for name in ("slices", "classes", "errors"))
    page = '{% extends "reportgen/report.html" %}{% block later_pages %}' + includes + "{% endblock %}"
    html = Renderer(report_of(scenario), templates=OwnTemplates({"report.html": page})).html()
    assert sections_in(html) == ["slices", *of_the_task]


@pytest.mark.parametrize("name", ["errors", "classes"])
def test_another_order_keeps_the_cases_left_to_a_person(name):
    page = (
        '{% extends "reportgen/report.html" %}'
        f'{{% block later_pages %}}{{% include "sections/{name}.html" %}}{{% endblock %}}'
    )
    html = Renderer(report_of("abstaining"), templates=OwnTemplates({"report.html": page})).html()
    assert sections_in(html) == ["abstaining", "errors"]


def test_a_section_that_page_one_includes_moves_there():
    page = '{% include "reportgen/sections/decision.html" %}{% include "sections/criteria.html" %}'
    html = Renderer(report_of("pass"), templates=OwnTemplates({"sections/decision.html": page})).html()
    assert (sections_in(html)[0], sections_in(html).count("criteria")) == ("criteria", 1)


def test_the_contents_do_not_list_a_page_one_that_was_dropped():
    html = Renderer(report_of("pass"), templates=OwnTemplates({"sections/decision.html": ""})).html()
    assert ('href="#decision"' in html_of("pass"), 'href="#decision"' in html) == (True, False)


@pytest.mark.parametrize("tag", ["<h2 id='a.1'>", "<H2 ID=a.1>", '<h2\nclass="x" data-id="b"\nid="a.1">'])
def test_the_contents_list_a_heading_however_its_id_is_written(tag):
    own = OwnTemplates({"sections/findings.html": f"{tag}Plan</h2>"})
    assert '<a href="#a.1">Plan</a>' in Renderer(report_of("one class"), templates=own).html()


def test_the_classes_and_the_explorer_can_be_dropped():
    emptied = OwnTemplates({"sections/classes.html": "", "sections/explorer.html": ""})
    assert "errors" not in sections_in(Renderer(report_of("4 classes"), templates=emptied).html())
    binary = Renderer(report_of("pass"), templates=emptied).html()
    assert sections_in(binary) == sections_in(html_of("pass"))
    assert ('id="explorer"' in html_of("pass"), 'id="explorer"' in binary) == (True, False)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(ReportgenError, match=r"no folder .*gone"):
        document(tmp_path / "gone")


def test_printing_asks_no_server(folder):
    requests = []

    class Recorder(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_error(404)

    with HTTPServer(("127.0.0.1", 0), Recorder) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        (folder / "report.html").write_text(
            f'<link rel="stylesheet" href="{address}/a.css"><img src="{address}/b.png" alt="b">'
            f'<svg><image href="{address}/c.png" width="9" height="9"/></svg>'
        )
        with pytest.raises(ReportgenError, match="data: URLs"):
            document(folder).pdf(b"{}")
        server.shutdown()
    assert requests == []


def test_printing_embeds_no_file(folder):
    (folder / "report.html").write_text(
        f'<link rel="attachment" href="{(folder.parent / "private.txt").as_uri()}">Text'
    )
    with pytest.raises(ReportgenError, match="data: URLs"):
        document(folder).pdf(b"{}")


def test_the_index_takes_own_templates_and_languages(folder):
    (folder / "translations").mkdir()
    (folder / "translations/de.po").write_text('msgid "No report"\nmsgstr "Kein Bericht"\n')
    (folder / "index.html").write_text('{% include "reportgen/index.html" %}The end')
    html = index_of("fraud", {"1": None}, language="de", templates=OwnTemplates.read(folder))
    assert "Kein Bericht" in html
    assert html.endswith("The end")
