"""Each gate in full: what it requires, the result with its interval, and what would settle it."""

from typing import Literal

from reportgen.rendering.cells import bar_cell, named_row, text_cell
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.document import Cell, Row, Section, Table
from reportgen.rendering.words.gate_text import STATUS_WORDS, GateText, gate_text, shown, unit_key
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.gates import Gate
from reportgen.resources import translatable as _


def criteria(words: Wording) -> Section | None:
    say, gates = words.say, words.report.gates
    if not (gates or words.report.waived_gates):
        return None
    met = sum(gate.status == "pass" for gate in gates)
    title = say("Criteria met: {met:count} of {total:count}", met=met, total=len(gates))
    lead = say(
        "A test is a sample, so each result comes with a 95% interval. A criterion is met when the whole "
        "interval is on the right side of its limit, not met when all of it is on the wrong side, and "
        "inconclusive otherwise."
    )
    if any(gate.status == "inconclusive" and gate.supported_limit is not None for gate in gates):
        fitted = _(
            "Limits are chosen before the test. One that is lowered to fit a result needs new test cases."
        )
        lead = words.sentences(lead, say(fitted))
    return Section.of(say("Criteria in full"), lead, criteria_table(title, words))


def criteria_table(title: str, words: Wording) -> Table:
    say, rows = words.say, [_row(gate, words) for gate in words.report.gates]
    rows += [_waived_row(gate, words) for gate in words.report.waived_gates]
    head = [say("Criterion"), say("Requirement"), say("Result"), say("Status")]
    return Table(title, head, rows, say("Small figures are 95% intervals."), kind="criteria")


def requirement_cell(text: GateText, words: Wording) -> Cell:
    """Return what a gate asks for, in everyday words."""
    sentence = _("Must be {requirement}") if text.blocking else _("Should be {requirement} (advisory)")
    return text_cell(text.plain_measure, words.say(sentence, requirement=text.requirement))


def gate_status(gate: Gate, words: Wording) -> Cell:
    is_advice = gate.status == "fail" and not gate.blocking
    return Cell(
        words.say(STATUS_WORDS[gate.status]), kind="text", status="advisory" if is_advice else gate.status
    )


def waived_status(words: Wording) -> Cell:
    return Cell(words.say("Waived"), kind="text", status="not_assessed")


def waived_note(words: Wording) -> str:
    if not words.report.waived_gates:
        return ""
    return words.say("No other version was in use to compare with, so criteria that need one are waived.")


def further_note(more: int, words: Wording) -> str:
    return words.say("Further criteria in the full report: {more:count}.", more=more) if more else ""


def result_and_bar(gate: Gate, text: GateText, words: Wording, *, too_few: bool) -> tuple[Cell, Cell]:
    """Return a gate's result for page 1, and its interval bar. Too few cases give neither."""
    if too_few:
        return Cell(UNDEFINED, words.say("too few to judge")), Cell(kind="bar")
    worst = words.say("for “{name}”", name=text.worst) if text.worst else ""
    return Cell(text.plain_result, worst), _bar(gate, words)


def _bar(gate: Gate, words: Wording) -> Cell:
    key, limit = unit_key(gate), gate.boundary
    axis = Axis.around(words.definition(key), [gate.estimate], limit, signed=gate.compares)
    label = shown(gate, limit, words.exact_decimals(key, limit), words)
    wanted: Literal["above", "below"] = "above" if gate.needs_high else "below"
    return bar_cell(words, gate.estimate, axis, (limit, label), wanted)


def _row(gate: Gate, words: Wording) -> Row:
    text = gate_text(gate, words)
    name = text.name.replace("_", " ").strip() or text.name
    requirement = words.say("{measure}: {requirement}", measure=text.measure, requirement=text.requirement)
    return named_row(
        name[0].upper() + name[1:],
        text_cell(requirement, _remarks(gate, text, words)),
        Cell(text.result, text.interval),
        gate_status(gate, words),
        detail="" if gate.blocking else words.say("advisory"),
    )


def _waived_row(gate: Gate, words: Wording) -> Row:
    name, requirement, result, _status = _row(gate, words).cells
    return Row([name, requirement, result, waived_status(words)])


def _remarks(gate: Gate, text: GateText, words: Wording) -> str:
    say, remarks = words.say, []
    if gate.statuses:
        remarks.append(
            say(
                "Met by {met:count}, not met by {failed:count}, inconclusive for {open:count}.",
                met=gate.statuses.get("pass", 0),
                failed=gate.statuses.get("fail", 0),
                open=gate.statuses.get("inconclusive", 0),
            )
        )
    if gate.other_group is not None:
        other = short_name(gate.other_group, 28)
        remarks.append(
            say("The two groups furthest apart are “{name}” and “{other}”.", name=text.worst, other=other)
        )
    elif text.worst:
        remarks.append(say("The result shown is the worst, for “{name}”.", name=text.worst))
    if gate.basis == "estimate":
        remarks.append(say("Judged on the result alone, not on its interval."))
    if gate.estimate.note and not text.reason:
        remarks.append(say("Note: {why}.", why=words.note(gate.estimate.note)))
    if gate.status == "pass" and gate.metric in ("rmse", "r2"):
        remarks.append(say("A very large error that is too rare to have shown could still break this limit."))
    return words.sentences(*remarks, text.reason, text.supported, text.remedy)
