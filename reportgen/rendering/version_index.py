"""`index.html`: every version of one model at a glance."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date

from reportgen.rendering.cells import figure_cell, text_cell
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart, prevalence_of
from reportgen.rendering.charts.plot import HALF, LARGE, trend_plot
from reportgen.rendering.document import Cell, in_pairs, not_empty
from reportgen.rendering.fonts import FAMILY, embedded_fonts
from reportgen.rendering.outline import summary
from reportgen.rendering.palette import palette
from reportgen.rendering.sections.signing import current_model
from reportgen.rendering.standing_table import stage_cell, versions_table
from reportgen.rendering.tasks import wording
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.rendering.templating.sandbox import Templates
from reportgen.rendering.words.standing_text import report_name, what_is_live
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.judgements import value_of
from reportgen.report.model import Report
from reportgen.report.standing import ModelStanding, Standing
from reportgen.resources import translatable as _

_MOST_DRAWN = 60
_HEAD = (_("Verdict"), _("Status"), _("Compared with"))


@dataclass(frozen=True)
class IndexEntry:
    """A version's report, and where its copies lie beside the index."""

    report: Report
    link: str | None = None
    signed_link: str | None = None


@dataclass(frozen=True)
class _Line:
    version: str
    link: str | None
    data_mark: str = ""
    cells: Sequence[Cell] = ()


def index_html(
    model: ModelStanding,
    entries: Mapping[str, IndexEntry],
    day: date,
    *,
    language: str = "en",
    templates: OwnTemplates | None = None,
) -> str:
    """Return the page. `entries` holds the reports by the number of their version."""
    speech = (templates or OwnTemplates()).language(language)
    numbers = [each.version for each in reversed(model.versions) if each.version in entries]
    reported = {number: wording(entries[number].report, speech) for number in numbers}

    def links(version: Standing) -> list[tuple[str, str]]:
        entry = entries.get(version.version)
        if entry is None or not version.reports:
            return []
        name = report_name(version.reports[0], version, speech)
        both = [(name, entry.signed_link), (speech.say("As it was before signing"), entry.link)]
        return [
            (words, link) for words, link in (both if entry.signed_link else [(name, entry.link)]) if link
        ]

    measured = {version: words for version, words in reported.items() if words.report.data.task}
    latest = next(reversed(measured.values()), None)
    wanted = latest.task.headline_metrics if latest else ()
    keys = [
        key for key in wanted if any(value_of(each.figures, key) is not None for each in reported.values())
    ]
    marks = dict.fromkeys(reported, "") | _data_marks(measured)
    has_thresholds = any(each.operating for each in reported.values())
    head = [*map(speech.say, _HEAD), *[speech.say("Threshold")] * has_thresholds, speech.say("Cases")]
    view = {
        "name": short_name(model.name, 120),
        "date": speech.date(day),
        "live": what_is_live(model, speech),
        "standing": versions_table(model, speech, links),
        "head": [*head, *(speech.metric(latest.definition(key)) for key in keys if latest)],
        "has_thresholds": has_thresholds,
        "lines": [
            _line(each, entries.get(each.version), reported.get(each.version), keys, marks, has_thresholds)
            for each in model.versions
        ],
        "mixed_data": any(marks.values()),
        "charts": not_empty(
            *in_pairs(*(_trend(key, reported, marks) for key in keys)), _curves(reported, marks)
        ),
    }
    return Templates(speech, templates).render(
        "index.html",
        view=view,
        medium="html",
        typeface={"family": FAMILY, "urls": embedded_fonts()},
        colours=latest.colours if latest else palette(),
    )


def _data_marks(reported: dict[str, Wording]) -> dict[str, str]:
    """Return a dagger for each version that was not judged on the newest version's cases."""
    hashes = {version: words.report.data.cases_sha256 for version, words in reported.items()}
    newest = next(reversed(hashes.values()), None)
    return {version: "" if found == newest else "†" for version, found in hashes.items()}


def _line(
    standing: Standing,
    entry: IndexEntry | None,
    words: Wording | None,
    keys: list[str],
    marks: dict[str, str],
    has_thresholds: bool,
) -> _Line:
    version = short_name(standing.version, 20)
    if entry is None or words is None:
        return _Line(version, None)
    say, report = words.say, words.report
    threshold = words.operating.value if words.operating else None
    cells = [
        Cell(summary(words).verdict, kind="text", status=report.verdict),
        stage_cell(standing.stage, words.language),
        text_cell(current_model(words) or say("Current model") if report.comparison else UNDEFINED),
        *[Cell(words.figure("threshold", threshold))] * has_thresholds,
        *(figure_cell(words, key, words.figures.get(key)) for key in ("rows", *keys)),
    ]
    return _Line(version, entry.signed_link or entry.link, marks[standing.version], cells)


def _trend(key: str, reported: dict[str, Wording], marks: dict[str, str]) -> Chart | None:
    known = [(version, words) for version, words in reported.items() if words.value(key) is not None]
    if len(known := known[-_MOST_DRAWN:]) < 2:
        return None
    words = known[-1][1]
    named = [(short_name(version, 6) + marks[version], each.figures[key]) for version, each in known]
    plot = trend_plot(key, named, words, HALF)
    title = words.say(
        "{metric} went from {first} to {last}",
        metric=words.metric(key),
        first=words.figure(key, named[0][1].value),
        last=words.figure(key, named[-1][1].value),
    )
    return plot.chart(title, words.say("Version"), words.say("With its 95% interval"))


def _curves(reported: dict[str, Wording], marks: dict[str, str]) -> Chart | None:
    curves = []
    for version, words in reversed(reported.items()):
        if (curve := words.report.curve) and has_both_classes(curve):
            label, share = short_name(version, 20) + marks[version], prevalence_of(curve)
            curves.append(
                (words.say("Version {version}, prevalence {share:share}", version=label, share=share), curve)
            )
    if not curves:
        return None
    words = next(reversed(reported.values()))
    title = words.say("Precision against recall for the newest versions: higher is better")
    return precision_recall_chart(title, curves, words, LARGE)
