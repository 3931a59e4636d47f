"""The runs of a comparison in order, their criteria and curves, and those that could not be ranked."""

from collections import Counter
from collections.abc import Iterator

from reportgen.findings import KINDS
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart
from reportgen.rendering.charts.plot import LARGE
from reportgen.rendering.exhibits import Cell, Row, RowKind, Section, Table, bar_cell, figure_cell, text_cell
from reportgen.rendering.sections.criteria import criteria_table
from reportgen.rendering.words.gates import STATUS_WORDS, gate_text
from reportgen.rendering.words.summary import VERDICT_WORDS
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.ranking import REASONS, Apart, Ranked, Ranking

MOST_RUNS = 200
_MOST_LOGGED = 4


def ranking_of(words: Wording) -> Ranking:
    assert words.report.ranking is not None
    return words.report.ranking


def run_name(name: str) -> str:
    return short_name(name, 36)


def ranking_table(words: Wording, most: int) -> Table:
    say, ranking = words.say, ranking_of(words)
    runs, key = ranking.runs[:most], ranking.metric
    axis, rows = Axis.around(key, [run.estimate for run in runs], None), []
    for run in runs:
        cells = [
            text_cell(run_name(run.name), _warnings(run, words)),
            bar_cell(words, run.estimate, axis, None),
            Cell(words.figure(key, run.estimate.value, _decimals(words))),
            Cell(words.difference(key, run.from_best.value if run.from_best else None)),
            _standing(run, words),
        ]
        rows.append(Row([*cells, *_verdict(run, words)], _emphasis(run, words)))
    left = len(ranking.runs) - len(runs)
    note = words.sentences(
        say("The dot is the result, and the bar the range in which the true figure is likely to lie."),
        say("Runs are compared case by case, so one can be clearly behind although its bar overlaps."),
        say("{more:count} more are on the next page.", more=left) if left else "",
    )
    head = [
        say("Run"),
        say("95% interval"),
        say("Result"),
        say("Difference"),
        say("Against the best"),
        *_verdict_head(words),
    ]
    return Table("", head, rows, note)


def ranking_sections(words: Wording, on_page_one: int) -> Iterator[Section]:
    say, ranking = words.say, ranking_of(words)
    if len(ranking.runs) > on_page_one:
        lead = say(
            "Each run was set against the best on the same cases, allowing for its having been picked."
        )
        yield Section("ranking", say("The whole ranking"), lead, [_differences(words)])
    if words.report.gates:
        lead = say("With so many runs, one could pass by luck. A pass here allows for that.")
        title = say("The best run, criterion by criterion")
        yield Section("gates", say("Criteria"), lead, [_by_gate(words), criteria_table(title, words)])
    if ranking.apart:
        lead = say("Their figures cannot be compared with those in the ranking.")
        yield Section("apart", say("Runs that are not ranked"), lead, [_apart(words)])


def _decimals(words: Wording) -> int:
    """As many as tell the best from the next, up to two more than usual."""
    ranking = ranking_of(words)
    usual = words.usual_decimals(ranking.metric)
    for decimals in range(usual, usual + 3):
        if len({words.figure(ranking.metric, run.estimate.value, decimals) for run in ranking.runs[:2]}) > 1:
            return decimals
    return usual


def _emphasis(run: Ranked, words: Wording) -> RowKind:
    return "main" if run.from_best is None else "" if run.name in words.report.leaders else "muted"


def _standing(run: Ranked, words: Wording) -> Cell:
    if run.from_best is None:
        return text_cell(words.say("Best result"))
    is_leader = run.name in words.report.leaders
    return text_cell(words.say("Could be as good") if is_leader else words.say("Clearly behind"))


def _verdict_head(words: Wording) -> list[str]:
    return [] if words.report.verdict == "not_assessed" else [words.say("Criteria")]


def _verdict(run: Ranked, words: Wording) -> list[Cell]:
    word = (VERDICT_WORDS | STATUS_WORDS)[run.verdict]
    return [Cell(words.say(word), kind="text", status=run.verdict) for _ in _verdict_head(words)]


def _warnings(run: Ranked, words: Wording) -> str:
    return words.language.listed([words.say(KINDS[code].title) for code in run.warnings if code in KINDS])


def _differences(words: Wording) -> Table:
    say, ranking = words.say, ranking_of(words)
    key, rows = ranking.metric, []
    for place, run in enumerate(ranking.runs[:MOST_RUNS], 1):
        cells = [
            text_cell(f"{place}. {run_name(run.name)}"),
            figure_cell(words, key, run.estimate, decimals=_decimals(words)),
            figure_cell(words, key, run.from_best, signed=True),
            _standing(run, words),
        ]
        rows.append(Row([*cells, *_verdict(run, words)], _emphasis(run, words)))
    behind = len(ranking.runs) - len(words.report.leaders)
    title = say("Clearly behind the best: {n:count} of {total:count} runs", n=behind, total=len(ranking.runs))
    note = words.sentences(
        say("Small figures are 95% intervals."),
        say(
            "To be clearly behind takes more than an interval that excludes zero, as many runs are compared."
        ),
        say("{more:count} more in report.json", more=len(ranking.runs) - len(rows))
        if len(ranking.runs) > len(rows)
        else "",
    )
    head = [say("Run"), words.metric(key), say("Difference"), say("Against the best"), *_verdict_head(words)]
    return Table(title, head, rows, note, inline=True)


def leaders_chart(words: Wording) -> Chart | None:
    report = words.report
    curves = [(run_name(name), one) for name, one in report.leader_curves.items() if has_both_classes(one)]
    if not curves:
        return None
    title = words.say("The leaders' precision against their recall: higher is better")
    if len(report.leaders) == 1:
        title = words.say("The best run and the next, precision against recall: higher is better")
    note = words.say("The first {shown:count} of the leaders are drawn.", shown=len(curves))
    return precision_recall_chart(
        title, curves, words, (LARGE[0], 150), note=note if len(report.leaders) > len(curves) else ""
    )


def _by_gate(words: Wording) -> Table:
    say, runs, rows = words.say, ranking_of(words).runs, []
    for at, gate in enumerate(words.report.gates):
        text, statuses = gate_text(gate, words), Counter[str](run.gates[at].status for run in runs)
        asked = text_cell(text.plain_measure, say("Must be {requirement}", requirement=text.requirement))
        rows.append(Row([asked, *(Cell(words.count(statuses[status])) for status in STATUS_WORDS)]))
    passing = sum(run.verdict == "pass" for run in runs)
    title = say(
        "Runs that meet every required criterion: {n:count} of {total:count}", n=passing, total=len(runs)
    )
    head = [say("Criterion"), *map(say, STATUS_WORDS.values())]
    return Table("" if words.report.verdict == "not_assessed" else title, head, rows)


def _apart(words: Wording) -> Table:
    say, apart = words.say, ranking_of(words).apart
    rows = [
        Row(
            [
                text_cell(run_name(run.name)),
                text_cell(say(REASONS[run.reason])),
                _own_result(run, words),
            ]
        )
        for run in apart[:MOST_RUNS]
    ]
    note = (
        say("{more:count} more in report.json", more=len(apart) - len(rows)) if len(apart) > len(rows) else ""
    )
    return Table("", [say("Run"), say("Why"), say("Its own result")], rows, note)


def _own_result(run: Apart, words: Wording) -> Cell:
    if run.estimate and run.estimate.value is not None:
        cases = words.say("{rows:count} {cases}", rows=run.rows, cases=words.cases)
        return text_cell(words.figure(ranking_of(words).metric, run.estimate.value), cases)
    logged = [
        f"{short_name(name, 24)} {words.score(value)}"
        for name, value in run.logged_metrics.items()
        if value is not None
    ]
    return (
        text_cell(words.say("Self-reported"), " · ".join(logged[:_MOST_LOGGED]))
        if logged
        else text_cell(UNDEFINED)
    )
