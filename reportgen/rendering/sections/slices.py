"""Each slice's groups, worst first; periods as a trend."""

from reportgen.rendering.charts.plot import WIDE
from reportgen.rendering.charts.trend import trend_plot
from reportgen.rendering.exhibits import (
    Chart,
    Row,
    Table,
    bar_cell,
    bare_cell,
    figure_cell,
    span_of,
    text_cell,
)
from reportgen.rendering.words.conclusions import spread
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import figures_at, group_estimate, value_of, weakest_groups
from reportgen.report.model import Slice

_MOST_SLICES = 16
_MOST_GROUPS = 12
_MOST_PERIODS = 120


def slices(words: Wording) -> dict[str, object] | None:
    if not (every := words.report.slices):
        return None
    say = words.say
    weak = sum(group.weak for each in every for group in each.groups)
    shown = sorted(every, key=lambda each: not any(group.weak for group in each.groups))[:_MOST_SLICES]
    lead = words.sentences(
        say("A slice splits the cases into groups, all judged in the same way."),
        words.say_counted(
            "One group is clearly weaker than the rest of its slice.",
            "{n:count} groups are clearly weaker than the rest of their slices.",
            weak,
        )
        if weak
        else words.task.no_weak_group(words),
        say("Bars and brackets give 95% intervals; the upright line is the figure for all cases."),
        say(
            "{shown:count} of {total:count} slices are shown; metrics.csv has all.",
            shown=len(shown),
            total=len(every),
        )
        if len(shown) < len(every)
        else None,
    )
    return {"lead": lead, "exhibits": [(_trend(each, words), _table(each, words)) for each in shown]}


def _overall(slice_: Slice, words: Wording) -> float | None:
    return value_of(figures_at(words.report.candidate, slice_.threshold), slice_.metric)


def _table(slice_: Slice, words: Wording) -> Table:
    say, groups, overall = words.say, weakest_groups(slice_, _MOST_GROUPS), _overall(slice_, words)
    sample = figures_at(groups[0].candidate, slice_.threshold)
    counts = [key for key in ("rows", "positives", "prevalence") if key in sample]
    second = [key for key in words.task.group_metrics if key in sample and key != slice_.metric]
    span = span_of([group_estimate(group, slice_) for group in groups], overall)
    rows = []
    for group in groups:
        figures, estimate = figures_at(group.candidate, slice_.threshold), group_estimate(group, slice_)

        mark = say("clearly weaker") if group.weak else say("too few to judge") if group.small else ""
        cells = [
            text_cell(words.group(group, 36), mark),
            *(bare_cell(words, key, figures.get(key)) for key in counts),
            *(figure_cell(words, key, figures.get(key)) for key in (*second, slice_.metric)),
            bar_cell(estimate, span, overall),
        ]
        rows.append(Row(cells, "main" if group.weak else "muted" if group.small else ""))
    head = [
        short_name(slice_.name, 28),
        *map(words.metric, (*counts, *second, slice_.metric)),
        say("Against all cases"),
    ]
    note = words.sentences(
        say("The gap from best to worst is {gap}.", gap=words.distance(slice_.metric, slice_.gap))
        if slice_.gap
        else None,
        say(
            "These are the worst {shown:count} of {total:count} groups; metrics.csv has all.",
            shown=len(groups),
            total=len(slice_.groups),
        )
        if len(groups) < len(slice_.groups)
        else None,
    )
    title = spread(slice_, words, words.metric(slice_.metric)).rstrip(".。")
    return Table(title or _plain_title(slice_, words), head, rows, note, inline=len(second) < 2)


def _plain_title(slice_: Slice, words: Wording) -> str:
    return words.say(
        "{metric} by “{slice}”", metric=words.metric(slice_.metric), slice=short_name(slice_.name, 28)
    )


def _trend(slice_: Slice, words: Wording) -> Chart | None:
    periods = [group for group in slice_.groups if not group.missing]
    shown = [(group.name, group_estimate(group, slice_)) for group in periods[-_MOST_PERIODS:]]
    known = [(name, each.value) for name, each in shown if each.value is not None]
    if slice_.kind != "period" or len(known) < 2:
        return None
    say, key, overall = words.say, slice_.metric, _overall(slice_, words)
    plot = trend_plot(key, shown, words, (WIDE[0], 100), overall)
    plot.intervals(range(len(shown)), [each for _name, each in shown], words.metric(key))
    if overall is not None:
        plot.level(overall, say("All cases"))
    title = say(
        "{metric} went from {first} in {start} to {last} in {end}",
        metric=words.metric(key),
        first=words.figure(key, known[0][1]),
        start=known[0][0],
        last=words.figure(key, known[-1][1]),
        end=known[-1][0],
    )
    note = say("The last {shown:count} periods are drawn.", shown=len(shown))
    return plot.chart(
        title, short_name(slice_.name), words.metric(key), note if len(shown) < len(periods) else ""
    )
