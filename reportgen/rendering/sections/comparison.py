"""The sections of a comparison: the runs in order, and which of them cannot be told from the best."""

from collections import Counter

from reportgen.findings import KINDS
from reportgen.rendering.cells import bar_cell, figure_cell, text_cell
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.charts.chart import Chart
from reportgen.rendering.charts.curves import has_both_classes, precision_recall_chart
from reportgen.rendering.charts.plot import LARGE
from reportgen.rendering.document import Cell, Entry, Row, RowKind, Section, Table
from reportgen.rendering.sections.criteria import criteria_table, requirement_cell
from reportgen.rendering.sections.first_page import headed, masthead, risks_and_limits, verdict
from reportgen.rendering.sections.signing import Signing
from reportgen.rendering.words.gate_text import STATUS_WORDS, gate_text
from reportgen.rendering.words.summary import VERDICT_WORDS, Summary
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.run_ranking import REASONS, Apart, Ranked, Ranking

MOST_RUNS = 200
_ON_PAGE_ONE = 10
_MOST_NAMED = 5
_MOST_LOGGED = 4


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
    answer = say(
        "“{name}” has the best result, {value}.",
        name=run_name(best),
        value=words.figure(ranking.metric, ranking.runs[0].estimate.value),
    )
    rivals = say("Every other run is behind it by more than luck explains.")
    if others:
        rivals = say("Its lead over {names} could be luck.", names=_names(others, words))
    answer, detail = words.sentences(answer, rivals), _about_criteria(words)
    advice = say("Choose among them on other grounds, such as cost or simplicity, or test on more cases.")
    verdict = say("No sole winner") if others else say("One clear winner")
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
        verdict(words, summary(words), "pass" if len(words.report.leaders) == 1 else "inconclusive"),
        *headed(say("The ranking"), _top_of_ranking(words)),
        _leaders_chart(words),
        *risks_and_limits(words, say("Risks in the ranking and in its best run")),
    )


def metrics(words: Wording) -> list[str]:
    """Return the metrics that a comparison shows."""
    return [ranking_of(words).metric, *(gate.metric for gate in words.report.gates)]


def _measure(words: Wording) -> str:
    return words.plain_name(ranking_of(words).metric)


def _names(names: list[str], words: Wording) -> str:
    shown = [
        words.say("“{note}”", note=run_name(name))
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


def run_name(name: str) -> str:
    return short_name(name, 36)


def _top_of_ranking(words: Wording) -> Table:
    say, ranking = words.say, ranking_of(words)
    runs, key = ranking.runs[:_ON_PAGE_ONE], ranking.metric
    axis, rows = Axis.around(words.definition(key), [run.estimate for run in runs], None), []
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


def _leaders_chart(words: Wording) -> Chart | None:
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
