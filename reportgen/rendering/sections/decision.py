"""Page 1, for a reader with one minute and no statistics."""

from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.exhibits import Cell, Row, Table, bar_cell, bare_cell, text_cell
from reportgen.rendering.sections.criteria import gate_bar, gate_status, waived_note, waived_status
from reportgen.rendering.sections.findings import period
from reportgen.rendering.words.findings import risks
from reportgen.rendering.words.gates import gate_text
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import WITHHELD
from reportgen.report.gates import worst_first
from reportgen.report.judgements import rests_on_too_few, value_of
from reportgen.stats.catalogue import split_key

_MOST_GATES = 6
_MOST_LIMITATIONS = 5
_LONGEST_TEXT = 240


def decision(words: Wording) -> dict[str, object]:
    return statement(words) | {
        "tested_on": words.say("{rows:count} {cases}", rows=words.value("rows"), cases=words.cases),
        "period": period(words),
        "population": shortened(words.own.description or "", 120),
        "checks": _criteria(words)
        if words.report.gates or words.report.waived_gates
        else _key_figures(words),
    }


def statement(words: Wording) -> dict[str, object]:
    """What page 1 of every kind of document says."""
    report, own = words.report, words.own
    shown, others = risks(words)
    limitations = [shortened(text, _LONGEST_TEXT) for text in own.limitations[:_MOST_LIMITATIONS]]
    return {
        "title": words.title,
        "model": words.model,
        "date": words.language.date(report.created),
        "purpose": shortened(own.purpose or "", _LONGEST_TEXT),
        "owner": short_name(report.settings.model.owner or "", 60),
        "confidentiality": shortened(own.confidentiality or "", 90),
        "risks": shown,
        "other_risks": others,
        "intended_use": shortened(own.intended_use or "", _LONGEST_TEXT),
        "limitations": limitations,
        "more_limitations": len(own.limitations) - len(limitations),
        "is_cut": len(own.limitations) > len(limitations)
        or any(
            shortened(text or "", _LONGEST_TEXT).endswith("…")
            for text in (own.purpose, own.intended_use, *own.limitations)
        ),
    }


def _criteria(words: Wording) -> Table:
    say, gates = words.say, worst_first(words.report.gates)
    rows = []
    for gate in gates[:_MOST_GATES]:
        text = gate_text(gate, words)
        result = Cell(text.plain_result, say("for “{name}”", name=text.worst) if text.worst else "")
        bar = gate_bar(gate, words)
        if rests_on_too_few(words.report, gate):
            result, bar = Cell(UNDEFINED, say("too few to judge")), Cell(kind="bar")
        elif gate.note == WITHHELD:
            result = Cell(say("Withheld"))
        requirement = say("Must be {requirement}", requirement=text.requirement)
        if not gate.blocking:
            requirement = say("Should be {requirement} (advisory)", requirement=text.requirement)
        rows.append(Row([text_cell(text.plain_measure, requirement), bar, result, gate_status(gate, words)]))
    for gate in words.report.waived_gates[: _MOST_GATES - len(rows)]:
        text = gate_text(gate, words)
        asked = text_cell(text.plain_measure, say("Must be {requirement}", requirement=text.requirement))
        rows.append(Row([asked, Cell(kind="bar"), Cell(UNDEFINED), waived_status(words)]))
    left = len(gates) + len(words.report.waived_gates) - len(rows)
    how_to_read = (
        say("The dot is the result, and the bar the range in which the true figure is likely to lie."),
        say("The shaded side of the limit is acceptable."),
    )
    note = words.sentences(
        *(how_to_read if any(gate.estimate.value is not None for gate in gates) else ()),
        say("Advisory criteria do not count towards the verdict.")
        if not all(gate.blocking for gate in gates)
        else "",
        waived_note(words),
        say("Further criteria in the full report: {more:count}.", more=left) if left else "",
    )
    return Table("", [say("Criterion"), say("Against the limit"), say("Result"), say("Status")], rows, note)


def _key_figures(words: Wording) -> Table:
    """What stands in for the criteria when there are none."""
    say, found = words.say, words.report.baselines.items()
    names, meaning = words.task.baseline
    baseline = next((figures for name in names for key, figures in found if key == name and figures), {})
    rows = []
    for key in words.task.key_metrics:
        if words.value(key) is not None:
            estimate, chance = words.figures[key], value_of(baseline, key)
            mark = None if chance is None else (chance, words.figure(key, chance))
            metric = split_key(key)[0]
            whole = Axis(percent=metric.unit == "share")
            axis = whole if metric.range == (0, 1) else Axis.around(key, [estimate], chance)
            bar = bar_cell(words, estimate, axis, mark)
            rows.append(Row([text_cell(words.plain_name(key)), bar, bare_cell(words, key, estimate)]))
    note = words.sentences(
        say("The dot is the result, and the bar the range in which the true figure is likely to lie."),
        say(meaning),
    )
    return Table("", [say("Measure"), say("95% interval"), say("Result")], rows, note)
