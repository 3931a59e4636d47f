"""`index.html`: every version of one model at a glance."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from reportgen.language import Language
from reportgen.rendering.charts.curves import draw_f1_contours, draw_precision_recall, has_both_classes
from reportgen.rendering.charts.plot import HALF, WIDE, Axis, plotting
from reportgen.rendering.exhibits import SERIES_STYLES, Cell, Chart, Key, figure_cell, span_of
from reportgen.rendering.fonts import FAMILY, embedded_fonts
from reportgen.rendering.palette import palette
from reportgen.rendering.templates import Templates
from reportgen.rendering.words.summary import VERDICT_WORDS
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording, value_of
from reportgen.report.model import Report
from reportgen.stats.catalogue import split_key

_HEADLINE_KEYS = ("recall", "precision", "average_precision", "roc_auc")
_MULTICLASS_KEYS = ("recall_macro", "precision_macro", "f1_macro", "accuracy")
_MOST_DRAWN = 60
_MOST_TICKS = 8


@dataclass(frozen=True)
class IndexEntry:
    version: str
    report: Report | None
    link: str | None
    problem: str | None = None


@dataclass(frozen=True)
class _Line:
    version: str
    link: str | None
    problem: str
    verdict: str = ""
    verdict_word: str = ""
    data_mark: str = ""
    cells: Sequence[Cell] = ()


def index_html(name: str, entries: Sequence[IndexEntry], *, language: str = "en") -> str:
    """Versions that are numbers are put in order; any others stay as given."""
    speech = Language(language)
    entries = sorted(entries, key=lambda entry: int(entry.version) if entry.version.isdecimal() else 0)
    reported = {entry.version: Wording(entry.report, speech) for entry in entries if entry.report}
    latest = next(reversed(reported.values()), None)
    wanted = _MULTICLASS_KEYS if latest and latest.report.multiclass else _HEADLINE_KEYS
    keys = [
        key for key in wanted if any(value_of(each.figures, key) is not None for each in reported.values())
    ]
    marks = _data_marks(reported)
    view = {
        "name": short_name(name, 120),
        "head": [speech.metric(key) for key in keys],
        "lines": [_line(entry, reported.get(entry.version), keys, marks) for entry in reversed(entries)],
        "mixed_data": any(marks.values()),
        "trends": [chart for key in keys if (chart := _trend(key, reported, marks))],
        "curves": _curves(reported, marks),
    }
    return Templates(speech).render(
        "index.html",
        view=view,
        medium="html",
        typeface={"family": FAMILY, "urls": embedded_fonts()},
        colours=latest.colours if latest else palette(),
    )


def _data_marks(reported: dict[str, Wording]) -> dict[str, str]:
    """A dagger for each version that was not judged on the newest version's cases."""
    hashes = {version: words.report.data.cases_sha256 for version, words in reported.items()}
    newest = next(reversed(hashes.values()), None)
    return {version: "" if found == newest else "†" for version, found in hashes.items()}


def _line(entry: IndexEntry, words: Wording | None, keys: list[str], marks: dict[str, str]) -> _Line:
    link = entry.link if entry.link and urlsplit(entry.link).scheme in ("", "http", "https") else None
    version, problem = short_name(entry.version, 20), shortened(entry.problem or "", 400)
    if words is None:
        return _Line(version, link, problem)
    verdict = words.report.verdict
    cells = [figure_cell(words, key, words.figures.get(key)) for key in ("rows", *keys)]
    return _Line(
        version, link, problem, verdict, words.say(VERDICT_WORDS[verdict]), marks[entry.version], cells
    )


def _trend(key: str, reported: dict[str, Wording], marks: dict[str, str]) -> Chart | None:
    known = [
        (version, words) for version, words in reported.items() if value_of(words.figures, key) is not None
    ]
    if len(known := known[-_MOST_DRAWN:]) < 2:
        return None
    words, metric = known[-1][1], split_key(key)[0]
    estimates = [each.figures[key] for _version, each in known]
    low, high = span_of(estimates)
    ticks = [(n, short_name(version, 6) + marks[version]) for n, (version, _words) in enumerate(known)]
    x = Axis(-0.5, len(known) - 0.5, ticks=ticks[:: len(ticks) // -_MOST_TICKS])
    y = Axis(max(low, metric.range[0]), min(high, metric.range[1]), percent=metric.unit == "share")
    with plotting(words.language, words.colours, x, y, (HALF[0], 110)) as plot:
        plot.intervals(range(len(known)), estimates)
        svg = plot.svg()
    title = words.say(
        "{metric} went from {first} to {last}",
        metric=words.metric(key),
        first=words.figure(key, estimates[0].value),
        last=words.figure(key, estimates[-1].value),
    )
    return Chart(title, words.say("Version"), words.say("With its 95% interval"), svg)


def _curves(reported: dict[str, Wording], marks: dict[str, str]) -> Chart | None:
    curves = {
        version: curve
        for version, words in reversed(reported.items())
        if (curve := words.report.curve) and has_both_classes(curve)
    }
    if not curves:
        return None
    words, legend = reported[next(iter(curves))], []
    say = words.say
    with plotting(words.language, words.colours, Axis(), Axis(), (WIDE[0], 190)) as plot:
        draw_f1_contours(plot)
        for (version, curve), style in zip(curves.items(), SERIES_STYLES, strict=False):
            draw_precision_recall(plot, curve, style)
            share = curve.positives / (curve.positives + curve.negatives)
            label = short_name(version, 20) + marks[version]
            legend.append(
                Key(style, say("Version {version}, prevalence {share:share}", version=label, share=share))
            )
        svg = plot.svg()
    return Chart(
        say("Precision against recall for the newest versions: higher is better"),
        say("Recall (share of positives caught)"),
        say("Precision (share of flags that are right)"),
        svg,
        [*legend, Key("faint", say("Equal F1"))],
    )
