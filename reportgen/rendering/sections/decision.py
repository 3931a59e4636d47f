"""Page 1, for a reader with one minute and no statistics."""

from pathlib import PurePath

from reportgen.rendering.exhibits import Cell, Row, Table, bare_cell, text_cell
from reportgen.rendering.sections.decision_notes import points
from reportgen.rendering.words.findings import headline_findings
from reportgen.rendering.words.gates import gate_text
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.gates import Gate, worst_first

_MOST_GATES = 5
_FEW_LINES = 12


def decision(words: Wording) -> dict[str, object]:
    report, model = words.report, words.report.settings.model
    gates = worst_first(report.gates)
    shown, left = headline_findings(words)
    conclusions = points(words, {finding.code for finding in shown})
    return {
        "title": words.title,
        "model": words.model,
        "name": words.model_name,
        "version": model.version and words.say("Version {version}", version=short_name(model.version, 20)),
        "purpose": shortened(model.purpose or "", 240),
        "owner": short_name(model.owner or "", 60),
        "tested_on": _tested_on(words),
        "date": words.language.date(report.created),
        "confidentiality": shortened(report.settings.report.confidentiality or "", 90),
        "gates": [gate_text(gate, words) for gate in gates[:_MOST_GATES]],
        "key_figures": None if gates else _key_figures(words),
        "gates_note": _gates_note(gates, words),
        "conclusions": conclusions,
        "roomy": min(len(gates) or 4, _MOST_GATES)
        + len(conclusions)
        + 2 * len(shown)
        + len(report.settings.report.signers)
        <= _FEW_LINES,
        "findings": shown,
        "more_findings": left,
    }


def _tested_on(words: Wording) -> str:
    rows = words.value("rows") or 0
    origin = words.report.data.origins.get("test")
    if origin is None or not (origin.sha256 or origin.run):
        return words.say("{rows:count} {cases}", rows=rows, cases=words.cases)
    source = origin.location if origin.version else PurePath(origin.location).name
    return words.say(
        "{rows:count} {cases} ({source})", rows=rows, cases=words.cases, source=short_name(source, 36)
    )


def _key_figures(words: Wording) -> Table:
    """What stands in for the criteria when there are none."""
    say, report = words.say, words.report
    found = report.baselines
    baseline = found.get("majority") or found.get("random") or found.get("nothing") or {}
    rows = [
        Row(
            [
                text_cell(words.plain_name(key)),
                bare_cell(words, key, words.figures[key]),
                Cell(words.interval(key, words.figures[key])),
                bare_cell(words, key, baseline.get(key)),
            ]
        )
        for key in words.task.key_metrics
        if words.value(key) is not None
    ]
    against = say(words.task.baseline)
    return Table("", [say("Measure"), say("Result"), say("Likely range"), against], rows, inline=True)


def _gates_note(gates: list[Gate], words: Wording) -> str:
    say, shown, notes = words.say, gates[:_MOST_GATES], []
    if unsettled := next((gate for gate in shown if gate.status == "inconclusive"), None):
        notes.append(say("Inconclusive: the test cannot show whether the true figure meets the limit."))
        notes.append(gate_text(unsettled, words).remedy)
    if not all(gate.blocking for gate in shown):
        notes.append(say("Advisory criteria do not count towards the verdict."))
    if len(gates) > len(shown):
        notes.append(say("Further criteria in the full report: {more:count}.", more=len(gates) - len(shown)))
    return words.sentences(*notes)
