"""Each slice's groups, worst first; periods as a trend."""

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import WIDE
from reportgen.rendering.charts.trend import trend_plot
from reportgen.rendering.exhibits import Exhibit, Row, Table, bar_cell, bare_cell, figure_cell, text_cell
from reportgen.rendering.sections.group_gaps import gaps_table
from reportgen.rendering.sections.segments import segments_lead, segments_table
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import (
    are_gaps_at_issue,
    by_its_weakness,
    figures_at,
    group_estimate,
    groups_to_judge,
    periods_of,
    value_of,
    weakest_groups,
)
from reportgen.report.model import Group, Slice
from reportgen.resources import translatable as _
from reportgen.stats.catalogue import split_key

_MOST_SLICES = 16
_MOST_GROUPS = 12
_MOST_PERIODS = 120


def slices(words: Wording) -> dict[str, object] | None:
    report, say = words.report, words.say
    if not (report.slices or report.settings.explore):
        return None
    every = [by_its_weakness(each, report) for each in report.slices]
    weak = sum(group.weak for each in every for group in each.groups)
    shown = sorted(every, key=lambda each: not any(group.weak for group in each.groups))[:_MOST_SLICES]
    left = say(
        "{shown:count} of {total:count} slices are shown; metrics.csv has all.",
        shown=len(shown),
        total=len(every),
    )
    found = words.say_counted(
        "One group fares clearly worse than the rest.",
        "{n:count} groups fare clearly worse than the rest.",
        weak,
    )
    if any(group.weak and group.pooled for each in every for group in each.groups):
        found = words.say_counted(
            "At least one group fares clearly worse than the rest.",
            "At least {n:count} groups fare clearly worse than the rest.",
            weak,
        )
    about_groups = words.sentences(
        found if weak else words.task.no_weak_group(words),
        say("Bars are 95% intervals; the line is the figure for all cases."),
        left if len(shown) < len(every) else "",
    )
    exhibits: list[Exhibit] = [segments_table(words)]
    further: list[Exhibit] = []
    for each in shown:
        if trend := _trend(each, words):
            further.append(_table(each, _plain_title(each, words), words))
        exhibits.append(trend or _table(each, _title(each, words), words))
        if are_gaps_at_issue(each, report):
            exhibits.append(gaps_table(each, words))
        elif not trend:
            further.append(gaps_table(each, words))
    return {
        "lead": words.sentences(about_groups if every else "", segments_lead(words)),
        "has_periods": any(each.kind == "period" for each in shown),
        "exhibits": exhibits,
        "further": further,
    }


def _overall(slice_: Slice, words: Wording) -> float | None:
    return value_of(figures_at(words.report.candidate, slice_.threshold), slice_.metric)


def _title(slice_: Slice, words: Wording) -> str:
    """Only groups that are large enough to judge make a headline."""
    if len(groups := groups_to_judge(slice_)) < 2:
        return _plain_title(slice_, words)
    low, high = (
        words.figure(slice_.metric, group_estimate(group, slice_).value) for group in (groups[0], groups[-1])
    )
    sentence = _("{measure} by {slice} runs from {low} for “{worst}” to {high} for “{best}”")
    if words.task.no_weak_group(words) and not any(group.weak for group in slice_.groups):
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


def _table(slice_: Slice, title: str, words: Wording) -> Table:
    say, key = words.say, slice_.metric
    groups, overall = weakest_groups(slice_, _MOST_GROUPS), _overall(slice_, words)
    sample = figures_at(groups[0].candidate, slice_.threshold)
    beside = [
        other
        for other in ("rows", "positives", *words.task.group_metrics)
        if other in sample and other != key
    ]
    # Unless they crowd at one end, shares get one scale, so that tables can be compared by eye.
    is_share = split_key(key)[0].unit == "share" and 0.1 <= (overall or 0) <= 0.9
    axis = (
        Axis() if is_share else Axis.around(key, [group_estimate(group, slice_) for group in groups], overall)
    )
    mark = None if overall is None else (overall, words.figure(key, overall))
    rows = []
    for group in groups:
        figures, estimate = figures_at(group.candidate, slice_.threshold), group_estimate(group, slice_)
        cells = [
            text_cell(words.group(group, 36), _remark(group, words)),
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
    elsewhere = [
        say("“{group}” is clearly weaker on: {metric}.", group=words.group(group), metric=words.metric(other))
        for group in groups
        for other in group.weak_on
        if other != key
    ]
    note = words.sentences(
        *elsewhere, note if len(groups) < len(slice_.groups) else "", _pooling(slice_, words)
    )
    return Table(title, head, rows, note, inline=True)


def _remark(group: Group, words: Wording) -> str:
    if group.weak:
        return words.say("holds a clearly weaker group") if group.pooled else words.say("clearly weaker")
    return words.say("too few to judge") if group.small else ""


def _pooling(slice_: Slice, words: Wording) -> str:
    if not (line := next((group for group in slice_.groups if group.pooled), None)):
        return ""
    sentence = _("Groups of under ten cases are not shown singly: they are pooled as “{line}”.")
    return words.say(sentence, line=words.group(line))


def _trend(slice_: Slice, words: Wording) -> Chart | None:
    periods = periods_of(slice_)
    shown = [(group.name, group_estimate(group, slice_)) for group in periods[-_MOST_PERIODS:]]
    if slice_.kind != "period" or sum(each.value is not None for _name, each in shown) < 2:
        return None
    say, key, overall = words.say, slice_.metric, _overall(slice_, words)
    plot = trend_plot(key, shown, words, (WIDE[0], 80), overall)
    plot.intervals(range(len(shown)), [each for _name, each in shown], words.metric(key))
    if overall is not None:
        plot.level(overall, say("All cases"))
    note = (
        say("The last {shown:count} periods are drawn.", shown=len(shown))
        if len(shown) < len(periods)
        else ""
    )
    note = words.sentences(note, _pooling(slice_, words))
    return plot.chart(_title(slice_, words), short_name(slice_.name), words.metric(key), note)
