"""Charts: the matplotlib figures, and the SVG that a page shows."""

import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from io import BytesIO

import matplotlib as mpl
import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.font_manager import fontManager, get_font_names
from matplotlib.text import Text

import reportgen as api
from reportgen.language import Language
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.curves import precision_recall_chart
from reportgen.rendering.charts.drawing import SERIES_STYLES, line_pens
from reportgen.rendering.charts.plot import HALF, LARGE, Plot
from reportgen.rendering.fonts import FALLBACK_FAMILIES, embedded_fonts
from reportgen.rendering.palette import palette
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.tasks import wording
from reportgen.report.figures import Estimate
from tests.rendering.reading import html_of, pages_of, pdf_of
from tests.rendering.scenarios import report_of

pytestmark = [pytest.mark.xdist_group("rendering"), pytest.mark.filterwarnings("error:Glyph")]
USERS_STYLE = {
    "lines.linewidth": 9,
    "lines.marker": "x",
    "lines.scale_dashes": False,
    "lines.solid_capstyle": "round",
    "markers.fillstyle": "none",
    "patch.force_edgecolor": True,
    "figure.constrained_layout.use": True,
    "figure.facecolor": "black",
    "text.color": "white",
    "axes.grid": True,
    "font.size": 30,
    "font.family": "serif",
}


def words():
    return wording(report_of("pass"), Language())


def plot_of_every_mark():
    plot = Plot(words(), Axis(), Axis(), LARGE)
    plot.line(np.linspace(0, 1, 500), np.linspace(0, 1, 500) ** 2, "second", "Line")
    plot.upright(0.3, "Limit")
    plot.intervals([0.2, 0.4, 0.5], [Estimate(0.5, 0.4, 0.7), Estimate(0.6), Estimate(None)], "Result")
    plot.bars(np.array([0.7, 0.9]), np.array([0.25, 0.5]), 0.1, "main", "Bars")
    plot.shades([(0.0, 0.9, 1.0), (0.1, 0.9, 4.0)], 0.1)
    plot.points([(0.5, 0.25, "review"), (0.8, 0.64, "other"), (2.0, 0.5, "beyond")])
    return plot


def chart_of_every_mark():
    return plot_of_every_mark().chart("Title", "Across", "Up")


def artist(figure, name):
    (found,) = [each for each in figure.axes[0].get_children() if each.get_label() == name]
    return found


def shown_texts(figure):
    FigureCanvasAgg(figure).draw()
    return [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]


def png_of(chart):
    FigureCanvasAgg(chart.figure()).print_png(written := BytesIO())
    return written.getvalue()


def strokes_of(svg, colour_and_width):
    """Return the points of the path with this stroke, as shares of the large plot's axes."""
    (path,) = re.findall(rf'<path d="([^"]*)" style="[^"]*stroke: {colour_and_width}[;"]', svg)
    x, y = np.array(re.findall(r"[ML] (\S+) (\S+)", path), dtype=float).T
    return x / LARGE[0], 1 - y / LARGE[1]


def test_a_precision_recall_figure_holds_the_reports_numbers():
    report = report_of("pass")
    at = {key: report.candidate.at["review"][key].value for key in ("recall", "precision")}
    point = (at["recall"], at["precision"], "review")
    figure = precision_recall_chart("Title", [("Model", report.curve)], words(), LARGE, [point]).figure()
    tp, fp = np.array(report.curve.tp), np.array(report.curve.fp)
    tp, fp = tp[tp + fp > 0], fp[tp + fp > 0]
    ends_of_steps = artist(figure, "Model").get_xydata()[1::2]
    assert ends_of_steps == pytest.approx(np.column_stack([tp / report.curve.positives, tp / (tp + fp)]))
    assert artist(figure, "review").get_xydata().tolist() == [list(point[:2])]
    assert [text.xy for text in figure.axes[0].texts if text.get_text() == "review"] == [point[:2]]


def test_each_kind_of_mark_is_one_artist_that_holds_its_numbers():
    figure, nan = chart_of_every_mark().figure(), np.nan
    np.testing.assert_equal(artist(figure, "Result").get_ydata(), [0.5, 0.6, nan])
    np.testing.assert_equal(artist(figure, "95% interval").get_ydata(), [0.4, 0.7, *[nan] * 7])
    assert artist(figure, "Limit").get_xydata().tolist() == [[0.3, 0], [0.3, 1]]
    bars = [(*bar.min(axis=0), *bar.max(axis=0)) for bar in artist(figure, "Bars").get_path().to_polygons()]
    assert np.array(bars) == pytest.approx(np.array([(0.65, 0, 0.75, 0.25), (0.85, 0, 0.95, 0.5)]))
    shades = [patch.get_facecolor()[3] for patch in figure.axes[0].patches if patch.get_label() != "Bars"]
    assert shades == pytest.approx([0.4, 0.8])


def test_a_figure_has_its_titles_ticks_legend_and_names():
    chart = chart_of_every_mark()
    ticks, names = {f"{n}%" for n in range(0, 101, 20)}, {"review", "other"}
    legend = {"Line", "Limit", "Result", "95% interval", "Bars"}
    texts = {text.get_text() for text in shown_texts(chart.figure())}
    assert texts == {"Title", "Across", "Up", *ticks, *names, *legend}
    assert not replace(chart, title="", note="", legend=()).figure().legends


def test_the_svg_puts_marks_at_their_numbers_with_few_points():
    svg, colours = chart_of_every_mark().svg, palette()
    x, y = strokes_of(svg, f"{colours.muted}; stroke-width: 1.3")
    assert y == pytest.approx(x**2, abs=1e-3)
    assert (x[0], x[-1]) == (0, 1)
    assert len(x) < 100
    x, y = strokes_of(svg, f"{colours.accent}; stroke-width: 5.2")
    assert (*x[::2], *y[::2]) == pytest.approx((0.2, 0.4, 0.5, 0.6), abs=1e-3)


def test_the_svg_holds_only_paths_and_no_ids():
    for svg in (chart_of_every_mark().svg, plot_of_every_mark().sketch().svg):
        assert set(re.findall(r"<(\w+)", svg)) == {"svg", "path"}
        assert "id=" not in svg


def test_a_plot_with_nothing_to_show_is_still_drawn():
    plot = Plot(words(), Axis(), Axis())
    plot.line([], [], "main")
    plot.scatter([np.nan], [np.nan])
    plot.shades([], 0.1)
    plot.points([])
    chart = plot.chart("", "", "")
    assert "nan" not in chart.svg
    assert png_of(chart)


@pytest.mark.parametrize(
    "name", ["$5_to_$9", r"$\frac$", "_other", "<b>&amp;", "bell\x07", "שלום", "مرحبا", "华东地区 A"]
)
def test_a_name_stays_text_everywhere_in_a_figure(name):
    if "华" in name and not set(FALLBACK_FAMILIES) & set(get_font_names()):
        pytest.skip("No Chinese font is installed")
    plot = Plot(words(), Axis(names=[(0.5, name)]), Axis())
    plot.line([0, 1], [0, 1], "main", name)
    plot.points([(0.2, 0.2, name)])
    texts = shown_texts(plot.chart(name, name, name).figure())
    found = [text for text in texts if text.get_text().rstrip("\u200e") == name.replace("\x07", r"\x07")]
    assert len(found) == 6
    assert not any(text.get_parse_math() for text in found)


@pytest.mark.parametrize("long_text", ["Many words in a row. " * 6, "W" * 120])
def test_long_texts_stay_inside_the_figure(long_text):
    plot = Plot(words(), Axis(), Axis(0, 123456, percent=False), HALF)
    for style in SERIES_STYLES:
        plot.line([0, 1], [0, 1], style, long_text[:24])
    figure = plot.chart(long_text, long_text, long_text).figure()
    boxes = [text.get_window_extent() for text in shown_texts(figure)]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


def test_hostile_names_reach_the_pdf_as_text():
    page = next(page for page in pages_of(pdf_of("hostile")) if "Equal F1" in page)
    assert all(name in page for name in ("_other", r"bell\x07"))


def test_each_name_is_nearest_to_its_own_dot():
    points = [(0.3 + 0.03 * n, 0.7 - 0.04 * n, f"name {n}") for n in range(5)]
    plot = Plot(words(), Axis(), Axis(), LARGE)
    plot.points(points)
    figure = plot.chart("", "", "").figure()
    FigureCanvasAgg(figure).draw()
    dots = figure.axes[0].transData.transform([point[:2] for point in points])
    assert len(figure.axes[0].texts) == len(points)
    for text in figure.axes[0].texts:
        box = text.get_window_extent()
        nearest = np.linalg.norm(dots - np.clip(dots, box.min, box.max), axis=1).argmin()
        assert text.get_text() == points[nearest][2]


def test_series_differ_in_dashes():
    pens = line_pens(palette())
    assert len({pens[style].dashes for style in SERIES_STYLES}) == len(SERIES_STYLES)


def test_a_users_matplotlib_style_does_not_change_a_chart():
    plain = chart_of_every_mark()
    svg, png = plain.svg, png_of(plain)
    with mpl.rc_context(USERS_STYLE | {"path.simplify": False, "path.sketch": (1, 100, 2)}):
        assert chart_of_every_mark().svg == svg
    with mpl.rc_context(USERS_STYLE):
        assert png_of(chart_of_every_mark()) == png


def test_drawing_changes_nothing_in_matplotlib_and_works_in_threads():
    before = dict(dict.items(mpl.rcParams)), list(fontManager.ttflist)
    charts = [chart_of_every_mark() for _copy in range(4)]
    with ThreadPoolExecutor(4) as threads:
        assert len(set(threads.map(lambda chart: (chart.svg, png_of(chart)), charts))) == 1
    assert (dict(dict.items(mpl.rcParams)), fontManager.ttflist) == before


def test_another_process_draws_the_same_bytes_and_loads_matplotlib_only_to_draw():
    script = """if True:
        import sys
        from reportgen.rendering.charts.curves import precision_recall_chart
        from reportgen.rendering.fonts import embedded_fonts
        from tests.rendering.scenarios import report_of
        from reportgen.rendering.tasks import wording
        from reportgen.language import Language

        report = report_of("pass")
        chart = precision_recall_chart("", [("", report.curve)], wording(report, Language()), (205, 112))
        assert "matplotlib" not in sys.modules
        print(chart.svg, embedded_fonts()["bold"], sep="\\n")
        chart.figure()
        assert "matplotlib.pyplot" not in sys.modules
    """
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    svg, font = done.stdout.splitlines()
    assert svg in html_of("pass")
    assert font == embedded_fonts()["bold"]


def test_a_dot_whose_name_has_no_room_is_left_out():
    plot = Plot(words(), Axis(), Axis())
    plot.points([(0.5 + 0.004 * n, 0.5, f"a long name {n}") for n in range(5)])
    drawing = plot.chart("", "", "").drawing
    named = {label.text for label in drawing.labels if label.kind == "name"}
    assert 0 < len(named) < 5
    assert {mark.name for mark in drawing.marks if mark.name} == named


def test_the_calibration_chart_spreads_out_small_chances():
    random = np.random.default_rng(0)
    chance = 1 / (1 + np.exp(random.normal(7, 2.5, 20_000)))
    report = api.evaluate({"y": random.random(len(chance)) < chance, "p": chance}, label="y", score="p")
    chart = Renderer(report).document.charts["reliability"]
    expected = np.array([each.expected for each in report.calibration.bins])
    places = chart.drawing.x.place(expected)
    assert np.count_nonzero(places < 10) <= len(places) / 3
    (axes,) = chart.figure().axes
    drawn = (axes.transData - axes.transAxes).transform(np.column_stack([expected, expected]))
    assert 100 * drawn == pytest.approx(np.column_stack([places, places]))
