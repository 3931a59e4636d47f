"""A plan for each gate in plain words, for the terminal."""

from collections.abc import Iterator

from reportgen.commands.gate_lines import WAIVED_AS, result_with_interval
from reportgen.evaluation.planning import GatePlan, plan_of, rows_of
from reportgen.findings.about_time import ERRORS_CORRELATED
from reportgen.language import Language
from reportgen.rendering.tasks import task_words
from reportgen.rendering.words.gate_text import gate_text, requirement_at
from reportgen.rendering.words.wording import Wording
from reportgen.report.gates import Gate
from reportgen.report.model import Report

_STREAKS = "Errors come in streaks, so more cases must span more time. Do not trust a far shorter test."
_ADVICE = (
    "The chances suppose that the model is as good as these cases say. Choose the limits before the test: "
    "plan on other cases, such as the validation set, as a limit that is fitted to the test proves nothing."
)


def plan_text(report: Report, rows: int | None) -> str:
    words = Wording(report, Language(), task_words(report))
    gates = ("\n  ".join(_lines(gate, plan_of(gate, report, rows), rows, words)) for gate in report.gates)
    waived = (f"{gate_text(gate, words).name}: waived, as {WAIVED_AS}" for gate in report.waived_gates)
    has_streaks = any(each.code == ERRORS_CORRELATED.code for each in report.findings)
    return "\n\n".join([*gates, *waived, *[_STREAKS] * has_streaks, _ADVICE])


def _lines(gate: Gate, plan: GatePlan, rows: int | None, words: Wording) -> Iterator[str]:
    text, present = gate_text(gate, words), round(rows_of(gate, words.report))
    yield f"{text.name}: {text.measure} {text.requirement}"
    yield f"On these {present:,} cases: {result_with_interval(text)}"
    if plan.supported_limit is not None:
        yield f"The strictest limit that they support: {requirement_at(gate, plan.supported_limit, words)}"
    if plan.chance is None:
        yield f"{text.reason} {text.remedy}".strip() or _why_not(gate)
        return
    chance = "over 99%" if plan.chance > 0.99 else "under 1%" if plan.chance < 0.01 else f"{plan.chance:.0%}"
    yield f"The chance of a pass with {rows or present:,} new cases: {chance}"
    if plan.rows_needed is None:
        yield "No number of cases would give a chance of 80%, as the result does not beat the limit."
    else:
        yield f"The cases needed for a chance of 80%: about {plan.rows_needed:,}"


def _why_not(gate: Gate) -> str:
    if gate.definition.is_total:
        return "A total grows with the cases, so other sizes cannot be planned. Limit a figure per case."
    return (
        "These cases earn no pass at any limit. Look for small groups and serious findings in their report."
    )
