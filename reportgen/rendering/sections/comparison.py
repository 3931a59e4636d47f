"""The sections of a comparison: the runs in order, which of them could be the best, and how they differ."""

from collections import Counter

from reportgen.findings import KINDS
from reportgen.rendering.cells import HOW_TO_READ_BARS, bar_cell, figure_cell, named_row, text_cell
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart
from reportgen.rendering.charts.plot import LARGE, Plot
from reportgen.rendering.document import Cell, Entry, Row, RowKind, Section, Table, in_pairs
from reportgen.rendering.sections.audit import withheld_parameters
from reportgen.rendering.sections.criteria import criteria_table, requirement_cell
from reportgen.rendering.sections.first_page import headed, masthead, risks_and_limits, verdict
from reportgen.rendering.sections.signing import Signing
from reportgen.rendering.words.gate_text import STATUS_WORDS, gate_text
from reportgen.rendering.words.summary import VERDICT_WORDS, Summary
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import Estimate
from reportgen.report.run_ranking import REASONS, Apart, Ranked, Ranking
from reportgen.resources import translatable as _

_MOST_RUNS = 200
_ON_PAGE_ONE = 10
_MOST_NAMED = 5
_MOST_LOGGED = 4
_MOST_COLUMNS, _MOST_DRAWN, _MOST_TICKS, _FEWEST_RUNS_DRAWN = 5, 4, 4, 4
_BEST_RESULT = {
    "fail": _("“{name}” has the best result, {value}, but fails the criteria."),
    "inconclusive": _("“{name}” has the best result, {value}, but is not shown to meet the criteria."),
}


def headline(words: Wording) -> str:
    leaders, total = words.report.leaders, len(ranking_of(words).runs)
    if len(leaders) == 1:
        return words.say(
            "{name} is clearly the best of {total:count} runs", name=words.model_name, total=total
        )
    if len(leaders) == total:
        return words.say("This test cannot tell any of the {total:count} runs from the best", total=total)
    return words.say("{n:count} of {total:count} runs could be the best", n=len(leaders), total=total)


def summary(words: Wording) -> Summary:
    say, ranking, (best, *others) = words.say, ranking_of(words), words.report.leaders
    best_verdict = ranking.runs[0].verdict
    answer = say(
        _BEST_RESULT.get(best_verdict, _("“{name}” has the best result, {value}.")),
        name=words.run_names[best],
        value=words.figure(ranking.metric, ranking.runs[0].estimate.value),
    )
    rivals = say("Every other run is behind it by more than luck explains.")
    if others:
        rivals = say("Its lead over {names} could be luck.", names=_names(others, words))
    answer, detail = words.sentences(answer, rivals), _about_criteria(words)
    advice = say("Choose among them on other grounds, such as cost or simplicity, or test on more cases.")
    verdict = say("No sole winner") if others else say("One clear winner")
    if best_verdict == "fail":
        verdict = say("The best run fails")
    detail = words.sentences(advice if others else "", detail)
    ranked_by = say("{role}: {decision}", role=say("Ranked by"), decision=_measure(words))
    return Summary(verdict, answer, detail, words.sentences(answer, detail), ranked_by)


def first_page(words: Wording, title: str, signing: Signing) -> Section:
    say, cases = words.say, words.cases_and_period(words.value("rows"))
    facts = [
        Entry(say("Ranked by"), _measure(words)),
        Entry(say("All tested on"), words.sentences(cases, shortened(words.own.description or "", 120))),
    ]
    return Section.of(
        say("Summary"),
        "",
        masthead(words, title, signing, facts),
        verdict(words, summary(words), _status(words)),
        *headed(say("The ranking"), _top_of_ranking(words)),
        _leaders_chart(words),
        *risks_and_limits(words, say("Risks in the ranking and in its best run")),
    )


def _status(words: Wording) -> str:
    """Return the colour of the answer, which is that of a pass only for a sole winner that can be used."""
    if (best_verdict := ranking_of(words).runs[0].verdict) in ("fail", "inconclusive"):
        return best_verdict
    return "pass" if len(words.report.leaders) == 1 else "inconclusive"


def metrics(words: Wording) -> list[str]:
    """Return the metrics that a comparison shows."""
    return [ranking_of(words).metric, *(gate.metric for gate in words.report.gates)]


def _measure(words: Wording) -> str:
    return words.plain_name(ranking_of(words).metric)


def _names(names: list[str], words: Wording) -> str:
    shown = [
        words.say("“{note}”", note=words.run_names[name])
        for name in names[: _MOST_NAMED - (len(names) > _MOST_NAMED)]
    ]
    more = [words.say("{more:count} more", more=len(names) - len(shown))] if len(names) > len(shown) else []
    return words.language.listed([*shown, *more])


def _about_criteria(words: Wording) -> str:
    if words.report.verdict == "not_assessed":
        return ""
    passing = [run.name for run in ranking_of(words).runs if run.verdict == "pass"]
    if not passing:
        return words.say("No run is shown to meet the criteria.")
    if len(passing) == len(ranking_of(words).runs):
        return words.say("Every run meets the criteria.")
    return words.say("The criteria are met by {names}.", names=_names(passing, words))


def ranking_of(words: Wording) -> Ranking:
    assert words.report.ranking is not None
    return words.report.ranking


def _top_of_ranking(words: Wording) -> Table:
    say, ranking = words.say, ranking_of(words)
    runs, key = ranking.runs[:_ON_PAGE_ONE], ranking.metric
    axis, rows = Axis.around(words.definition(key), [run.estimate for run in runs], None), []
    for run in runs:
        cells = [
            text_cell(words.run_names[run.name], _warnings(run, words)),
            bar_cell(words, run.estimate, axis, None),
            Cell(words.figure(key, run.estimate.value, _decimals(words))),
            Cell(words.difference(key, run.from_best.value if run.from_best else None)),
            _standing(run, words),
        ]
        rows.append(Row([*cells, *_verdict(run, words)], _emphasis(run, words)))
    left = len(ranking.runs) - len(runs)
    note = words.sentences(
        say(HOW_TO_READ_BARS),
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
    return Table("", head, rows, note, kind="ranking")


def whole_ranking(words: Wording) -> Section | None:
    if len(ranking_of(words).runs) <= _ON_PAGE_ONE:
        return None
    lead = words.say(
        "Each run was set against the best on the same cases, allowing for its having been picked."
    )
    return Section.of(words.say("The whole ranking"), lead, _differences(words))


def criteria_by_run(words: Wording) -> Section | None:
    if not words.report.gates:
        return None
    say = words.say
    lead = say("With so many runs, one could pass by luck. A pass here allows for that.")
    of_best_run = criteria_table(say("The best run, criterion by criterion"), words)
    return Section.of(say("Criteria"), lead, _by_gate(words), of_best_run)


def unranked_runs(words: Wording) -> Section | None:
    if not ranking_of(words).apart:
        return None
    lead = words.say("Their figures cannot be compared with those in the ranking.")
    return Section.of(words.say("Runs that are not ranked"), lead, _apart(words))


def _decimals(words: Wording) -> int:
    """Return enough decimals to tell the best run from the next, but at most two more than usual."""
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
    return [Cell(words.say(word), kind="text", status=run.verdict) for _head in _verdict_head(words)]


def _warnings(run: Ranked, words: Wording) -> str:
    return words.language.listed([words.say(KINDS[code].title) for code in run.warnings if code in KINDS])


def _differences(words: Wording) -> Table:
    say, ranking = words.say, ranking_of(words)
    key, rows = ranking.metric, []
    for place, run in enumerate(ranking.runs[:_MOST_RUNS], 1):
        cells = [
            text_cell(f"{place}. {words.run_names[run.name]}"),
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
        words.more_in_json(len(ranking.runs) - len(rows)),
    )
    head = [say("Run"), words.metric(key), say("Difference"), say("Against the best"), *_verdict_head(words)]
    return Table(title, head, rows, note, inline=True)


def _leaders_chart(words: Wording) -> Chart | None:
    report = words.report
    curves = [
        (words.run_names[name], one) for name, one in report.leader_curves.items() if has_both_classes(one)
    ]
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
        asked = requirement_cell(text, words)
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
        named_row(words.run_names[run.name], text_cell(say(REASONS[run.reason])), _own_result(run, words))
        for run in apart[:_MOST_RUNS]
    ]
    note = words.more_in_json(len(apart) - len(rows))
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
    return text_cell(words.say("Self-reported") if logged else UNDEFINED, " · ".join(logged[:_MOST_LOGGED]))


def run_parameters(words: Wording) -> Section | None:
    say, ranking = words.say, ranking_of(words)
    if not (names := ranking.differing_parameters):
        return None
    drawn = [name for name in names if _can_be_drawn(_values(name, ranking.runs), ranking.runs)]
    names = [*drawn, *(name for name in names if name not in drawn)]
    charts, shown = [_parameter_chart(name, words) for name in drawn[:_MOST_DRAWN]], names[:_MOST_COLUMNS]
    rows = [
        named_row(
            words.run_names[run.name],
            *(Cell(_shown(run.parameters.get(name), words, 16)) for name in shown),
            Cell(words.figure(ranking.metric, run.estimate.value)),
            kind="" if run.name in words.report.leaders else "muted",
        )
        for run in ranking.runs[:_MOST_RUNS]
    ]
    note = words.more_in_json(len(names) - len(shown))
    head = [say("Run"), *(short_name(name, 18) for name in shown), words.metric(ranking.metric)]
    return Section.of(
        say("What the runs differ in"),
        words.sentences(
            say("Runs may differ in several ways at once, so a pattern here does not show its cause."),
            withheld_parameters(words),
        ),
        *in_pairs(*charts),
        Table(say("Parameters, best run first"), head, rows, note, inline=True),
    )


def _number(text: str) -> float | None:
    try:
        return number if abs(number := float(text)) < float("inf") else None
    except ValueError:
        return None


def _values(name: str, runs: tuple[Ranked, ...]) -> list[str]:
    """Return the values that a parameter takes: the numbers in ascending order, and then the texts."""
    values = {run.parameters[name] for run in runs if name in run.parameters}
    return sorted(values, key=lambda text: (_number(text) is None, _number(text) or 0, text))


def _can_be_drawn(values: list[str], runs: tuple[Ranked, ...]) -> bool:
    has_order = all(_number(text) is not None for text in values)
    return len(runs) >= _FEWEST_RUNS_DRAWN and len(values) > 1 and (has_order or len(values) <= _MOST_TICKS)


def _shown(text: str | None, words: Wording, width: int) -> str:
    if text is None:
        return UNDEFINED
    number = _number(text) if len(text) > 8 and "." in text else None
    return short_name(text, width) if number is None else words.score(number)


def _parameter_chart(name: str, words: Wording) -> Chart:
    """Draw the results against a parameter, spaced evenly because a search often tries powers of ten."""
    ranking = ranking_of(words)
    values, runs = _values(name, ranking.runs), [run for run in ranking.runs if name in run.parameters]
    ticks = [(n, _shown(text, words, 9)) for n, text in enumerate(values)][:: -(-len(values) // _MOST_TICKS)]
    results = [Estimate(run.estimate.value) for run in runs]
    margin = max(0.5, len(values) / 12)
    across = Axis(-margin, len(values) - 1 + margin, names=ticks)
    plot = Plot(words, across, Axis.around(words.definition(ranking.metric), results, None))
    for is_leader, key in ((False, words.say("Clearly behind")), (True, words.say("Leaders"))):
        if chosen := [run for run in runs if (run.name in words.report.leaders) == is_leader]:
            places = [values.index(run.parameters[name]) for run in chosen]
            plot.scatter(places, [run.estimate.value or 0.0 for run in chosen], key, is_faint=not is_leader)
    held = sorted({values.index(run.parameters[name]) for run in runs if run.name in words.report.leaders})
    said = [_shown(values[at], words, 16) for at in held]
    title = words.say("No leader has {name}", name=short_name(name, 24))
    if held:
        which = words.language.listed(said)
        if len(said) > 3 and _number(values[held[-1]]) is not None:
            which = words.say("{low} to {high}", low=said[0], high=said[-1])
        title = words.say("In the lead: {name} of {values}", name=short_name(name, 24), values=which)
    return plot.chart(title, short_name(name, 40), words.metric(ranking.metric), name="parameter_chart")
