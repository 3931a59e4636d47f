"""Print a report's verdict, gates, findings, files and sign-offs in the terminal."""

from types import MappingProxyType

from reportgen.approval.clock import is_overdue
from reportgen.bundle.verification import Bundle
from reportgen.commands.gate_lines import WAIVED_AS, result_with_interval
from reportgen.commands.terminal import say
from reportgen.language import Language
from reportgen.rendering.outline import summary
from reportgen.rendering.tasks import task_words
from reportgen.rendering.words.gate_text import gate_text
from reportgen.rendering.words.wording import Wording
from reportgen.report.gates import Gate, worst_first
from reportgen.report.judgements import is_evaluation
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions, conditions, review_date

EXIT_CODES = MappingProxyType({"pass": 0, "not_assessed": 0, "fail": 3, "inconclusive": 4})

_COLOURS = {"pass": "green", "fail": "red", "inconclusive": "yellow", "not_assessed": "default"}
_GATES_LISTED = 20


def say_summary(report: Report) -> None:
    words = Wording(report, Language(), task_words(report))
    sentences = summary(words)
    say(f"\n{sentences.verdict}", f"bold {_COLOURS[report.verdict]}")
    say(f"{sentences.reason}\n{sentences.outcome}")
    if gates := worst_first(report.gates):
        say("\nGates", "bold")
        for gate in gates[:_GATES_LISTED]:
            say(_gate_line(gate, words), _COLOURS[gate.status])
        if len(gates) > _GATES_LISTED:
            say(f"  and {len(gates) - _GATES_LISTED:,} more")
    for gate in report.waived_gates:
        say(f"  {'waived':<13}{gate_text(gate, words).name}: {WAIVED_AS}")
    if report.findings:
        say("\nFindings", "bold")
        for finding in report.findings:
            say(f"  {finding.severity:<9}{finding.code}: {finding.message}")
    if is_evaluation(report):
        say("\nTo set criteria", "bold")
        say("  Add `gates` to your settings file. If you have none, this writes one: reportgen init SOURCE")
    say("")


def say_files(bundle: Bundle) -> None:
    say(f"Report {bundle.report.id} is in:")
    for name in bundle.files:
        say(f"  {bundle.folder / name}")


def say_signoffs(decisions: Decisions) -> None:
    say(f"Sign-off: {decisions.state}")
    for each in decisions.signoffs:
        marks = [mark for mark, is_set in (("waiver", each.waiver), ("override", each.override)) if is_set]
        decision = f"{each.decision} ({', '.join(marks)})" if marks else each.decision
        note = f": {each.note}" if each.note else ""
        say(f"  {each.at:%Y-%m-%d %H:%M} UTC  {each.by} ({each.role})  {decision}{note}")
    if decisions.waiting:
        say(f"  Yet to sign: {', '.join(decisions.waiting)}")
    for text in conditions(decisions.signoffs):
        say(f"  Condition: {text}")
    if day := review_date(decisions.signoffs):
        say(f"  Review by: {day}{' (overdue)' if is_overdue(decisions) else ''}")


def _gate_line(gate: Gate, words: Wording) -> str:
    text = gate_text(gate, words)
    name = text.name if gate.blocking else f"{text.name} (advisory)"
    line = (
        f"  {gate.status:<13}{name}: {text.measure} {text.requirement}; result {result_with_interval(text)}"
    )
    why = " ".join(filter(None, [text.reason, text.supported, text.remedy]))
    return f"{line}\n{'':15}{why}" if why else line
