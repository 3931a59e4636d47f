"""A recheck's figures beside the earlier report's, and period by period."""

from reportgen.rendering.briefs.shifts import recheck_of
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.plot import WIDE
from reportgen.rendering.charts.trend import trend_plot
from reportgen.rendering.exhibits import Cell, Row, Section, Table, figure_cell, reading_cell, text_cell
from reportgen.rendering.words.wording import Wording, in_catalogue_order
from reportgen.report.figures import Contrast, Estimate
from reportgen.report.gates import Gate, worst_first
from reportgen.report.judgements import figures_at, periods_of
from reportgen.report.model import Group
from reportgen.stats.catalogue import split_key

_MOST_PERIODS = 60
_WORKLOAD = ("flag_rate", "answered_rate")


def trend(words: Wording) -> Chart | None:
    """Of the criterion that is worst off or, with none, of the main figure that is known."""
    periods = _periods(words)
    gates = [gate for gate in worst_first(words.report.gates) if _is_plain(gate)]
    asked = [(gate.metric, gate.threshold, gate) for gate in gates]
    asked_or_main = [*asked, *((key, words.report.operating, None) for key in compared_keys(words))]
    for key, threshold, gate in asked_or_main:
        known = [(each.name, figures_at(each.candidate, threshold).get(key, Estimate())) for each in periods]
        then = figures_at(recheck_of(words).signed.results, threshold).get(key, Estimate())
        if any(found.value is not None for _name, found in known):
            return _chart(key, [(words.say("Earlier"), then), *known], gate, words)
    return None


def latest_miss(words: Wording) -> str:
    """A pass over the whole time can hide that the last period falls short."""
    for last in _periods(words)[-1:]:
        for gate in filter(_is_plain, words.report.gates):
            value = figures_at(last.candidate, gate.threshold).get(gate.metric, Estimate()).value
            if gate.blocking and value is not None and not gate.is_met_by(value):
                return words.say("In {period} alone, the result misses a limit.", period=last.name)
    return ""


def changes_section(words: Wording) -> Section | None:
    say, report, recheck = words.say, words.report, recheck_of(words)
    then = figures_at(recheck.signed.results, report.operating)
    changes = [
        Contrast.unpaired(key, words.figures, then) for key in in_catalogue_order(compared_keys(words))
    ]
    rows = [
        Row(
            [
                text_cell(words.metric(each.metric)),
                *(Cell(words.figure(each.metric, value)) for value in (each.theirs, each.ours)),
                figure_cell(words, each.metric, each.difference, signed=True),
                reading_cell(words, each) if split_key(each.metric)[0].better else text_cell(""),
            ]
        )
        for each in changes
        if each.difference.value is not None
    ]
    worse = sum(each.reading == "worse" for each in changes)
    title = say("Clearly worse than before on {n:count} of {total:count} measures", n=worse, total=len(rows))
    head = [say("Measure"), say("Then"), say("Now"), say("Difference"), say("Reading")]
    note = say("A change is clear when its 95% interval excludes zero. “pts” are percentage points.")
    lead = say("The thresholds are those of the earlier report. Nothing was tuned on the new data.")
    table = Table(title if recheck.labels.labelled else "", head, rows, note, inline=True)
    return Section("changes", say("Then and now"), lead, [table, _by_period(words)]) if rows else None


def compared_keys(words: Wording) -> list[str]:
    gated = (gate.metric for gate in words.report.gates if _is_plain(gate))
    keys = dict.fromkeys([*words.task.headline_metrics, *_WORKLOAD, *gated, *words.task.champion_metrics])
    return [key for key in keys if words.value(key) is not None and not split_key(key)[0].is_total]


def _is_plain(gate: Gate) -> bool:
    return gate.slice is None and gate.class_name is None and not (gate.every_class or gate.compares)


def _periods(words: Wording) -> list[Group]:
    return next((periods_of(one) for one in words.report.slices if one.kind == "period"), [])[-_MOST_PERIODS:]


def _chart(key: str, named: list[tuple[str, Estimate]], gate: Gate | None, words: Wording) -> Chart:
    say, limit = words.say, gate.limit if gate else None
    plot = trend_plot(key, named, words, (WIDE[0], 62), limit)
    plot.intervals(range(len(named)), [found for _name, found in named], say("Result"))
    if limit is not None:
        plot.level(limit, say("Limit"))
    (_first, first), *_between, (name, last) = [
        named[0],
        *(each for each in named[1:] if each[1].value is not None),
    ]
    title = say(
        "{measure}: {first} in the earlier test, {last} in {period}",
        measure=words.plain_name(key),
        first=words.figure(key, first.value),
        last=words.figure(key, last.value),
        period=name,
    )
    return plot.chart(title, "", "")


def _by_period(words: Wording) -> Table:
    say, keys, rows = words.say, compared_keys(words)[:2], []
    keys += [key for key in _WORKLOAD if key in compared_keys(words) and key not in keys]
    for each in _periods(words):
        figures = figures_at(each.candidate, words.report.operating)
        cells = [figure_cell(words, key, _known(figures.get(key))) for key in ("rows", *keys)]
        rows.append(Row([text_cell(each.name), *cells]))
    head = [say("Period"), *map(words.metric, ("rows", *keys))]
    return Table(say("Period by period"), head, rows, say("Small figures are 95% intervals."), inline=True)


def _known(found: Estimate | None) -> Estimate | None:
    return found if found and found.value is not None else None
