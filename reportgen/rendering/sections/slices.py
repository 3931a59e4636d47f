"""The section on groups and periods: who fares worst, the gaps between groups, and weak segments."""

from collections.abc import Iterator

from reportgen.findings.about_model import UNEQUAL_ERRORS
from reportgen.rendering.cells import bar_cell, bare_cell, figure_cell, named_row, text_cell
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import WIDE, trend_plot
from reportgen.rendering.document import Cell, Part, Row, Section, Table
from reportgen.rendering.words.finding_text import error_of, remarks_on, where_errors_gather
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Estimate
from reportgen.report.judgements import (
    are_gaps_at_issue,
    by_its_weakness,
    figures_at,
    group_estimate,
    groups_to_judge,
    is_of_folds,
    periods_of,
    value_of,
    weakest_groups,
)
from reportgen.report.model import Group, Slice
from reportgen.resources import translatable as _
from reportgen.stats.metrics.registry import SHIPPED

_MOST_SLICES = 16
_MOST_GROUPS = 12
_MOST_GAPS = 3
_MOST_PERIODS = 120


def slices(words: Wording) -> Section | None:
    report, say = words.report, words.say
    if not ((every := _weak_slices_first(words)) or report.settings.explore):
        return None
    shown = every[:_MOST_SLICES]
    left = say(
        "{shown:count} of {total:count} slices are shown; metrics.csv has all.",
        shown=len(shown),
        total=len(every),
    )
    weak = [(each, group) for each in every for group in each.groups if group.weak]
    found = where_errors_gather(
        [
            (words.place(each.name, words.group(group)), key)
            for each, group in weak
            for key in _weak_on(each, group)
        ],
        words,
    )
    if any(not _weak_on(each, group) for each, group in weak):
        found = words.sentences(
            found, say("A very small group stands out; only metrics.csv has its figures.")
        )
    # Two groups can differ clearly although neither differs from all the rest.
    has_gap = any(each.code == UNEQUAL_ERRORS.code for each in report.findings)
    about_groups = words.sentences(
        found if weak or has_gap else words.task.no_weak_group(words),
        say("Bars are 95% intervals; the line is the figure for all cases."),
        left if len(shown) < len(every) else "",
    )
    parts: list[Part | None] = [_segments_table(words)]
    for each in shown:
        parts.append(
            _trend(each, words) if _has_trend(each) else _groups_table(each, _title(each, words), words)
        )
        parts.append(_gaps_table(each, words) if are_gaps_at_issue(each, report) else None)
    heading = say("Groups and time") if any(each.kind == "period" for each in shown) else say("Groups")
    return Section.of(heading, words.sentences(about_groups if every else "", _segments_lead(words)), *parts)


def further_slice_tables(words: Wording) -> Iterator[Table | None]:
    """Yield the tables for the appendix: the figures behind a trend, and gaps that raise no concern."""
    for each in _weak_slices_first(words)[:_MOST_SLICES]:
        if _has_trend(each):
            yield _groups_table(each, _plain_title(each, words), words)
        elif not are_gaps_at_issue(each, words.report):
            yield _gaps_table(each, words)


def _weak_slices_first(words: Wording) -> list[Slice]:
    report = words.report
    every = [by_its_weakness(each, report) for each in report.slices if not is_of_folds(each.name, report)]
    return sorted(every, key=lambda each: not any(group.weak for group in each.groups))


def _overall(slice_: Slice, words: Wording) -> float | None:
    return value_of(figures_at(words.report.candidate, slice_.threshold), slice_.metric)


def _title(slice_: Slice, words: Wording) -> str:
    """State the range from the worst group to the best, among the groups that are large enough to judge."""
    if len(groups := groups_to_judge(slice_, words.report.metrics)) < 2:
        return _plain_title(slice_, words)
    low, high = (
        words.figure(slice_.metric, group_estimate(group, slice_).value) for group in (groups[0], groups[-1])
    )
    sentence = _("{measure} by {slice} runs from {low} for “{worst}” to {high} for “{best}”")
    # Groups are tested on their errors, which say nothing of a team's own metric such as a latency.
    is_searched = words.task.no_weak_group(words) and (
        slice_.metric in SHIPPED or slice_.metric in slice_.errors
    )
    if is_searched and not any(group.weak for group in slice_.groups):
        sentence = _("{measure} by {slice} runs from {low} to {high}, and no group is clearly weaker")
    return words.say(
        sentence,
        slice=short_name(slice_.name, 28),
        measure=words.metric(slice_.metric),
        low=low,
        worst=words.group(groups[0]),
        high=high,
        best=words.group(groups[-1]),
    )


def _plain_title(slice_: Slice, words: Wording) -> str:
    return words.say(
        "{metric} by “{slice}”", metric=words.metric(slice_.metric), slice=short_name(slice_.name, 28)
    )


def _groups_table(slice_: Slice, title: str, words: Wording) -> Table:
    say, key = words.say, slice_.metric
    groups, overall = weakest_groups(slice_, _MOST_GROUPS, words.report.metrics), _overall(slice_, words)
    sample = figures_at(groups[0].candidate, slice_.threshold)
    beside = [
        other
        for other in ("rows", "positives", *words.task.group_metrics)
        if other in sample and other != key
    ]
    # Shares that do not crowd at one end get the whole scale, so that tables can be compared by eye.
    is_share = words.definition(key).unit == "share" and 0.1 <= (overall or 0) <= 0.9
    estimates = [group_estimate(group, slice_) for group in groups]
    axis = Axis() if is_share else Axis.around(words.definition(key), estimates, overall)
    mark = None if overall is None else (overall, words.figure(key, overall))
    rows = []
    for group, estimate in zip(groups, estimates, strict=True):
        figures = figures_at(group.candidate, slice_.threshold)
        cells = [
            text_cell(words.group(group, 36), _remark(slice_, group, words)),
            *(bare_cell(words, other, figures.get(other)) for other in beside),
            figure_cell(words, key, estimate),
            bar_cell(words, estimate, axis, mark),
        ]
        rows.append(Row(cells, "weak" if group.weak else "muted" if group.small else ""))
    head = [say("Group"), *map(words.metric, (*beside, key)), say("Against all cases")]
    note = say(
        "These are the worst {shown:count} of {total:count} groups; metrics.csv has all.",
        shown=len(groups),
        total=len(slice_.groups),
    )
    note = words.sentences(note if len(groups) < len(slice_.groups) else "", _pooling(slice_, words))
    return Table(title, head, rows, note, inline=True, kind="groups")


def _weak_on(slice_: Slice, group: Group) -> tuple[str, ...]:
    """Return the metrics on which a group is weak. Release 1.0 searched only the slice's own metric."""
    return group.weak_on or ((slice_.metric,) if group.weak and not group.pooled else ())


def _remark(slice_: Slice, group: Group, words: Wording) -> str:
    if not group.weak:
        return words.say("too few to judge") if group.small else ""
    if group.pooled:
        return words.say("holds a clearly weaker group")
    errors = filter(None, (error_of(key, words) for key in _weak_on(slice_, group)))
    return remarks_on([*errors], words) or words.say("clearly weaker")


def _pooling(slice_: Slice, words: Wording) -> str:
    if not (line := next((group for group in slice_.groups if group.pooled), None)):
        return ""
    sentence = _("Groups of under ten cases are not shown singly: they are pooled as “{line}”.")
    return words.say(sentence, line=words.group(line))


def _has_trend(slice_: Slice) -> bool:
    values = [group_estimate(group, slice_).value for group in periods_of(slice_)[-_MOST_PERIODS:]]
    return slice_.kind == "period" and sum(value is not None for value in values) >= 2


def _trend(slice_: Slice, words: Wording) -> Chart:
    periods = periods_of(slice_)
    shown = [(group.name, group_estimate(group, slice_)) for group in periods[-_MOST_PERIODS:]]
    say, key, overall = words.say, slice_.metric, _overall(slice_, words)
    plot = trend_plot(key, shown, words, (WIDE[0], 80), words.metric(key), overall, say("All cases"))
    cut_short = say("The last {shown:count} periods are drawn.", shown=len(shown))
    note = words.sentences(cut_short if len(shown) < len(periods) else "", _pooling(slice_, words))
    return plot.chart(_title(slice_, words), short_name(slice_.name), words.metric(key), note, name="trend")


def _gaps_table(slice_: Slice, words: Wording) -> Table | None:
    reference = next((group for group in slice_.groups if group.name == slice_.reference), None)
    groups = [group for group in weakest_groups(slice_, _MOST_GROUPS, words.report.metrics) if group.gaps]
    if reference is None or not (groups and groups[0].gaps and slice_.errors):
        return None
    say, compared = words.say, figures_at(groups[0].gaps, words.report.operating)
    keys = [key for key in ("flag_rate", *slice_.errors) if key in compared]
    if further := keys[_MOST_GAPS:]:
        keys = sorted(keys, key=lambda key: key != slice_.metric)[:_MOST_GAPS]
    head = [say("Group")]
    for key in keys:
        head += [
            say("{metric}: gap", metric=words.metric(key)),
            say("{metric}: ratio", metric=words.metric(key)),
        ]
    rows = [named_row(words.group(group, 36), *_gap_cells(group, keys, words)) for group in groups]
    title = say(
        "Each “{slice}” group against “{reference}”",
        slice=short_name(slice_.name, 28),
        reference=words.group(reference),
    )
    note = say("A gap is the group's figure minus that of “{reference}”.", reference=words.group(reference))
    note = words.sentences(note, say("metrics.csv has the rest.") if further else "")
    return Table(title, head, rows, note, kind="groups", name="group_gaps")


def _gap_cells(group: Group, keys: list[str], words: Wording) -> list[Cell]:
    gaps, ratios = (
        figures_at(each, words.report.operating) if each else {} for each in (group.gaps, group.ratios)
    )
    return [
        cell
        for key in keys
        for cell in (figure_cell(words, key, gaps.get(key), signed=True), _ratio(ratios.get(key), words))
    ]


def _ratio(found: Estimate | None, words: Wording) -> Cell:
    if found is None or found.value is None:
        return Cell(UNDEFINED)
    return Cell(words.language.number(found.value, 2), words.interval("lift", found, 2))


def _segments_lead(words: Wording) -> str:
    report = words.report
    if not report.settings.explore or report.segments:
        return ""
    columns = words.language.listed([short_name(name, 28) for name in report.settings.explore])
    return words.say("A search of {columns} found no weak segment.", columns=columns)


def _segments_table(words: Wording) -> Table | None:
    say, segments = words.say, words.report.segments
    if not segments:
        return None
    rows = [
        named_row(
            short_name(each.name, 80),
            Cell(words.count(each.cases), words.share(each.share)),
            text_cell(words.metric(key)),
            *(figure_cell(words, key, side[key]) for side in (each.figures, each.elsewhere)),
        )
        for each in segments
        for key in each.weak_on
    ]
    title = words.say_counted(
        "Errors gather in one segment, which holds {share:share} of the cases",
        "Errors gather in {n:count} segments, which hold {share:share} of the cases",
        len(segments),
        share=sum(each.share for each in segments),
    )
    head = [say("Segment"), words.metric("rows"), say("Measure"), say("In the segment"), say("Elsewhere")]
    note = say(
        "Segments were found on one half of the cases, and their errors measured on the other. A case counts "
        "in the first segment that it fits."
    )
    return Table(title, head, rows, note, kind="groups", name="segments")
