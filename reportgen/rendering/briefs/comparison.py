"""Page 1 of a comparison: which runs cannot be told from the best, and which meet the criteria."""

from reportgen.rendering.briefs.brief import Block, Brief
from reportgen.rendering.briefs.parameters import parameters_section
from reportgen.rendering.briefs.ranking import (
    leaders_chart,
    ranking_of,
    ranking_sections,
    ranking_table,
    run_name,
)
from reportgen.rendering.sections.findings import period
from reportgen.rendering.words.summary import Summary
from reportgen.rendering.words.user_text import shortened
from reportgen.rendering.words.wording import Wording

_ON_PAGE_ONE, _MOST_NAMED = 10, 5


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


def brief(words: Wording) -> Brief:
    say, ranking = words.say, ranking_of(words)
    cases = say("{rows:count} {cases}", rows=words.value("rows"), cases=words.cases)
    tested = say("{cases}, {period}", cases=cases, period=period(words)) if period(words) else cases
    return Brief(
        title=say("Comparison of runs"),
        subject=say("{total:count} runs compared", total=len(ranking.runs)),
        facts=[
            (say("Ranked by"), _measure(words)),
            (say("All tested on"), words.sentences(tested, shortened(words.own.description or "", 120))),
        ],
        status="pass" if len(words.report.leaders) == 1 else "inconclusive",
        blocks=[
            Block(say("The ranking"), [ranking_table(words, _ON_PAGE_ONE)], style="groups ranking"),
            Block("", [leaders_chart(words)]),
        ],
        risks=say("Risks in the ranking and in its best run"),
        sections=[*ranking_sections(words, _ON_PAGE_ONE), *filter(None, [parameters_section(words)])],
        metrics=[ranking.metric, *(gate.metric for gate in words.report.gates)],
    )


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
