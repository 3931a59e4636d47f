from io import BytesIO
from itertools import product

import pdfplumber
import pytest

from reportgen.rendering.document import Table
from reportgen.rendering.palette import palette
from reportgen.rendering.pdf_printer import Printer
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.words.distinct_names import distinct_names
from reportgen.rendering.words.user_text import short_name
from tests.rendering.reading import renderer_of, with_settings
from tests.rendering.scenarios import report_of

pytestmark = pytest.mark.xdist_group("rendering")
LONG = "gradient-boosting-on-card-payments-{}-with-early-stopping-on-validation"


@pytest.mark.parametrize(
    "parts",
    [
        ["lr=0.01", "lr=0.1", "lr=0.001"],
        [f"depth_{depth}_leaves_{leaves}" for depth, leaves in product((6, 8), repeat=2)],
        ["华东地区", "华北地区"],
    ],
)
def test_long_names_keep_the_part_that_differs(parts):
    shown = distinct_names(["short", *map(LONG.format, parts)], 36)
    assert shown.pop("short") == "short"
    for part, name in zip(parts, shown.values(), strict=True):
        assert (part in name, len(name) <= 36) == (True, True)


def test_names_that_differ_in_no_word_that_fits_are_numbered():
    names = ["x" * 100 + letter + "x" * 100 for letter in "abc"]
    assert [name[-3:] for name in distinct_names(names, 36).values()] == ["(1)", "(2)", "(3)"]


def test_numbers_after_a_right_to_left_name_keep_their_order():
    name = "צפון"
    with Printer(warm=False) as printer:
        html = f"<html lang=en><p>For {short_name(name)}: 1 – 2</p>"
        pdf = printer.print(html, {}, report_of("plain").created).result()
    with pdfplumber.open(BytesIO(pdf)) as opened:
        from_left = "".join(char["text"] for char in sorted(opened.chars, key=lambda char: char["x0"]))
    assert from_left.rstrip().endswith(": 1 – 2")


@pytest.mark.parametrize(
    ("accent", "is_kept"), [("#c00", False), ("#e67e22", False), ("#008080", True), ("#333", True)]
)
def test_a_good_result_never_has_the_colour_of_a_bad_one(accent, is_kept):
    html = Renderer(with_settings(report_of("plain"), accent=accent)).html()
    expected = palette(accent if is_kept else "#1f4e79").accent
    assert f".status.pass, .status.better {{ color: {expected} }}" in html


def test_no_two_columns_of_a_table_have_one_name():
    """A phone shows each cell under its column's name alone."""
    tables = [
        part
        for section in renderer_of("pass").document.sections.values()
        for part in section.parts
        if isinstance(part, Table)
    ]
    assert any("Workload: gap" in table.head for table in tables)
    assert [table.head for table in tables if len(set(table.head)) < len(table.head)] == []
