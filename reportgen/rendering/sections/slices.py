"""Each slice's groups, worst first; periods as a trend."""

from reportgen.rendering.charts.plot import WIDE, Axis, plotting
from reportgen.rendering.exhibits import (
    Chart,
    Key,
    Row,
    Table,
    bar_cell,
    bare_cell,
    figure_cell,
    span_of,
    text_cell,
)
from reportgen.rendering.words.conclusions import no_weak_group, spread
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording, figures_at, value_of
from reportgen.report.figures import Estimate
from reportgen.report.model import Group, Slice
from reportgen.stats.catalogue import split_key

_MOST_SLICES = 16
_MOST_GROUPS = 12
_MOST_PERIODS = 120
_MOST_TICKS = 8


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
        else no_weak_group(words),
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


def _estimate(group: Group, slice_: Slice) -> Estimate:
    return figures_at(group.candidate, slice_.threshold).get(slice_.metric, Estimate())


def _overall(slice_: Slice, words: Wording) -> float | None:
    return value_of(figures_at(words.report.candidate, slice_.threshold), slice_.metric)


def _worst(slice_: Slice) -> list[Group]:
    """In the slice's own order. Tiny groups at 0% must not crowd out those that are shown to be weak."""
    sign = -1 if split_key(slice_.metric)[0].better == "lower" else 1

    def rank(position: int) -> tuple[bool, bool, bool, float]:
        group = slice_.groups[position]
        value = _estimate(group, slice_).value
        return not group.weak, group.name != slice_.worst, value is None, sign * (value or 0)

    return [slice_.groups[n] for n in sorted(sorted(range(len(slice_.groups)), key=rank)[:_MOST_GROUPS])]


def _table(slice_: Slice, words: Wording) -> Table:
    say, groups, overall = words.say, _worst(slice_), _overall(slice_, words)
    sample = figures_at(groups[0].candidate, slice_.threshold)
    counts = [key for key in ("rows", "positives", "prevalence") if key in sample]
    judged = ("accuracy", "recall_macro") if words.report.multiclass else ("precision", "recall")
    second = [key for key in judged if key in sample and key != slice_.metric]
    span = span_of([_estimate(group, slice_) for group in groups], overall)
    rows = []
    for group in groups:
        figures, estimate = figures_at(group.candidate, slice_.threshold), _estimate(group, slice_)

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
    shown = periods[-_MOST_PERIODS:]
    known = {
        n: found for n, group in enumerate(shown) if (found := _estimate(group, slice_)).value is not None
    }
    if slice_.kind != "period" or len(known) < 2:
        return None
    say, key, overall = words.say, slice_.metric, _overall(slice_, words)
    estimates, (low, high) = list(known.values()), span_of(list(known.values()), overall)
    floor, ceiling = split_key(key)[0].range
    ticks = [(n, group.name) for n, group in enumerate(shown)][:: -(-len(shown) // _MOST_TICKS)]
    x = Axis(-max(0.5, len(shown) / 40), len(shown) - 1 + max(0.5, len(shown) / 40), ticks=ticks)
    y = Axis(max(low, floor), min(high, ceiling), percent=split_key(key)[0].unit == "share")
    with plotting(words.language, words.colours, x, y, (WIDE[0], 100)) as plot:
        plot.intervals(list(known), estimates)
        if overall is not None:
            plot.level(overall)
        svg = plot.svg()
    positions = list(known)
    title = say(
        "{metric} went from {first} in {start} to {last} in {end}",
        metric=words.metric(key),
        first=words.figure(key, estimates[0].value),
        start=shown[positions[0]].name,
        last=words.figure(key, estimates[-1].value),
        end=shown[positions[-1]].name,
    )
    legend = [
        Key("dot", words.metric(key)),
        Key("range", say("95% interval")),
        Key("reference", say("All cases")),
    ]
    note = (
        say("The last {shown:count} periods are drawn.", shown=len(shown))
        if len(shown) < len(periods)
        else ""
    )
    return Chart(title, short_name(slice_.name), words.metric(key), svg, legend, note)
