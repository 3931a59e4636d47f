from base64 import b64encode
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matplotlib.figure import Figure
from PIL import Image

from reportgen.errors import ReportgenError
from reportgen.report.own_sections import Span, plain
from reportgen.settings.load import load_settings
from reportgen.sources.own_sections.drafts import read_drafts

TEXT = "Café **au\nlait**\n\n- one\n- two\n"


def blocks(content):
    return read_drafts((), (), {"Method": content})[0].blocks


def grid(table):
    return [list(table.head), *([plain(cell) for cell in row] for row in table.rows)]


def picture(name, colour="teal"):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", (8, 4), colour).save(name)
    return Path(name)


@pytest.mark.parametrize(
    "saved",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("au\n", "au ").encode(),
        f"---\r\nauthor: analyst\r\n---\r\n# METHOD\n{TEXT}".encode("utf-8-sig"),
        f"<!-- private\n\nnote -->\n{TEXT}".replace("one", "o<!-- private -->ne").encode(),
    ],
)
def test_a_file_gives_the_same_blocks_however_it_was_saved(saved):
    Path("My method.MD").write_bytes(saved)
    paragraph, bullets = blocks("My method.MD")
    assert paragraph.spans == (Span(text="Café "), Span(text="au lait", styles=("bold",)))
    assert [plain(item.spans) for (item,) in bullets.items] == ["one", "two"]


def test_only_a_link_that_others_can_follow_is_kept():
    (paragraph,) = blocks("[a](file:///home/x) [b](javascript:go()) [c](../c.md) [d](https://example.com)")
    assert paragraph.spans == (Span(text="a b c "), Span(text="d", link="https://example.com"))


def test_pictures_are_found_from_the_markdown_file_or_within_it():
    embedded = b64encode(picture("docs/img/a b.png").read_bytes() + bytes(200_000)).decode()
    Path("docs/m.md").write_text(
        '![C:\\Users\\x\\a.png](img/a%20b.png "Flow") ![A loop](<img\\a b.png>)\n\n'
        f"| a |\n|---|\n| ![][image1] |\n\n[image1]: <data:image/png;base64,{embedded}>"
    )
    first, second, _table, third = blocks(Path("docs/m.md"))
    assert (first.title, first.description, second.description) == ("Flow", "", "A loop")
    assert first.picture == second.picture == third.picture


def test_figures_come_in_reading_order_from_beside_the_settings():
    for name in ("step_10.png", "step_2.JPG"):
        picture(f"team [1]/plots/{name}")
    Path("team [1]/plots/notes.csv").touch()
    Path("team [1]/s.yaml").write_text(
        "report: {sections: [{title: 2024, figures: [plots/*, ./shap/*.png]}]}"
    )
    (section,) = read_drafts(load_settings("team [1]/s.yaml", {}).report.sections)
    *local, in_run = section.blocks
    assert ([each.title for each in local], in_run.pattern) == (["Step 2", "Step 10"], "shap/*.png")


def test_a_table_keeps_its_labels_and_enough_digits():
    frame = pd.DataFrame(
        {"year": [2024, 2025], "p": [0.5, 3e-9], "auc": [0.99996, 0.5], "cost": [1234.5678, np.nan]},
        index=pd.Index(["*north*", "south"], name="region"),
    ).assign(day=pd.to_datetime(["2025-01-31", None]))
    assert grid(*blocks(frame)) == [
        ["region", "year", "p", "auc", "cost", "day"],
        ["*north*", "2024", "0.5", "1.0000", "1234.57", "2025-01-31"],
        ["south", "2025", "3.00e-09", "0.5000", "", ""],
    ]
    assert grid(*blocks(pl.DataFrame({"a": [0.25, 1.0]}))) == [["a"], ["0.25"], ["1.00"]]
    assert grid(*blocks(pd.Series({2024: 0.5}, name="auc"))) == [["", "auc"], ["2024", "0.5"]]
    assert grid(*blocks(pd.DataFrame({"name": ["a", "b"]})[1:])) == [["name"], ["b"]]


def test_both_forms_of_python_sections_give_the_same():
    axes, table = Figure((2, 1)).subplots(), pd.DataFrame({"a": [1]})
    listed = [{"title": "Method", "text": "Two words", "figures": [axes.figure], "tables": table}]
    assert read_drafts((), (), listed)[0].blocks == blocks(["Two words", axes, table])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("methd.md", 'no file "methd.md" in'),
        ("method.docx", "not a local Markdown file"),
        ("old.md", "not UTF-8"),
        ("<!-- nothing -->", "is empty"),
        ("Text\n\n![](gone.png)", 'line 3: "gone.png" is not found'),
        ("![](https://example.com/a.png)", "nothing is fetched"),
        ("[a](https://me:hunter2@example.com)", "a link holds a login, which no document may. Remove it.$"),
        ("../nowhere/*.png", "no PNG, JPEG, GIF or WebP picture matches"),
        (lambda: "word " * 20_001, "100,005 characters"),
        (lambda: ["word " * 11_000] * 2, "may have 100,000 in all"),
        (lambda: "![](gone.png) " * 41, "41 pictures"),
        (lambda: "> " * 200 + "deep", "nested too deeply"),
        (lambda: pd.DataFrame(np.zeros((2_000, 3))), "6,000 paragraphs, lines and table cells"),
        (Figure, "the figure is empty"),
        (7, "found the type int"),
    ],
)
def test_bad_content_is_refused(content, message):
    Path("old.md").write_bytes(TEXT.encode("cp1252"))
    with pytest.raises(ReportgenError, match=message):
        blocks(content() if callable(content) else content)


def test_pictures_too_heavy_to_mail_are_refused():
    noise = np.random.default_rng(0).integers(256, size=(600, 1000, 3), dtype=np.uint8)
    Image.fromarray(noise).save("noise.png", compress_level=0)
    with pytest.raises(ReportgenError, match="bytes of pictures or more, and may have 5,000,000"):
        blocks(["noise.png"] * 3)


@pytest.mark.parametrize(
    ("report", "message"),
    [
        (
            {"sections": [{"title": "A", "txt": "b"}]},
            'report.sections.0.txt: unknown key. Did you mean "text"',
        ),
        ({"sections": [{"title": "A"}] * 2}, 'two have the title "A"'),
        (
            {"omit": ["glosary"]},
            'Did you mean "glossary". The sections are datasets, .* exhibits are .* roc,',
        ),
        ({"omit": "findings"}, "cannot be omitted"),
    ],
)
def test_bad_settings_are_refused(report, message):
    with pytest.raises(ReportgenError, match=message):
        load_settings({"report": report}, {})
