"""Each gate: what it requires, the result, and the interval drawn against the limit."""

from reportgen.rendering.exhibits import Cell, Row, Table, bar_cell, span_of, text_cell
from reportgen.rendering.words.gates import GateText, gate_text
from reportgen.rendering.words.wording import Wording
from reportgen.report.gates import Gate


def criteria(words: Wording) -> dict[str, object] | None:
    if not (gates := words.report.gates):
        return None
    say = words.say
    title = say(
        "Criteria met: {met:count} of {total:count}",
        met=sum(gate.status == "pass" for gate in gates),
        total=len(gates),
    )
    head = [say("Criterion"), say("Requirement"), say("Result"), say("Against the limit"), say("Status")]
    note = say(
        "The dot is the result and the bar its 95% interval. The shaded side of the limit is acceptable."
    )
    return {"table": Table(title, head, [_row(gate, words) for gate in gates], note)}


def _row(gate: Gate, words: Wording) -> Row:
    text, limit = gate_text(gate, words), gate.boundary

    requirement = words.say("{measure}: {requirement}", measure=text.measure, requirement=text.requirement)
    return Row(
        [
            text_cell(text.name.replace("_", "_\u200b"), "" if gate.blocking else words.say("advisory")),
            text_cell(requirement, _remarks(gate, text, words)),
            Cell(text.result, text.interval),
            bar_cell(
                gate.estimate,
                span_of([gate.estimate], limit),
                limit,
                "above" if gate.needs_high else "below",
            ),
            Cell(text.status_word, kind="text", status=gate.status),
        ]
    )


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
    if text.worst:
        remarks.append(say("The result shown is the worst, for “{name}”.", name=text.worst))
    if gate.basis == "estimate":
        remarks.append(say("Judged on the result alone, not on its interval."))
    if note := gate.note or gate.estimate.note:
        remarks.append(say("Note: {why}.", why=words.note(note)))
    return words.sentences(*remarks, text.remedy)
