"""Write the gates as JUnit XML, with a test case for each, which a CI system shows beside its own tests."""

from typing import Literal, NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from reportgen.rendering.outline import summary
from reportgen.rendering.sections.criteria import waived_note
from reportgen.rendering.table_note import WIDENED_NOTE
from reportgen.rendering.words.gate_text import gate_text
from reportgen.rendering.words.user_text import short_name, visible
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import WIDENED_MARK
from reportgen.report.gates import Gate


class _Case(NamedTuple):
    name: str
    outcome: Literal["passed", "failure", "skipped"]
    status: str
    message: str


def write_junit(words: Wording) -> bytes:
    report, sentences = words.report, summary(words)
    cases = [_judged(gate, words) for gate in report.gates]
    cases += [_waived(gate, words) for gate in report.waived_gates]
    # A file without a test would read as a success.
    cases = cases or [_Case("gates", "skipped", "not_assessed", sentences.reason)]
    outcomes = [case.outcome for case in cases]
    counts = {"tests": len(cases), "failures": outcomes.count("failure"), "errors": 0}
    # The gates of a comparison are those of its best run.
    judged = short_name(report.ranking.runs[0].name, 120) if report.ranking else words.model

    root = Element("testsuites", _attributes(name="reportgen", **counts))
    suite = SubElement(
        root, "testsuite", _attributes(name=judged, **counts, skipped=outcomes.count("skipped"))
    )
    properties = SubElement(suite, "properties")
    for name, value in {"report": report.id, "kind": report.kind, "verdict": report.verdict}.items():
        SubElement(properties, "property", _attributes(name=name, value=value))
    for case in cases:
        test = SubElement(suite, "testcase", _attributes(classname=judged, name=case.name, time=0))
        if case.outcome == "failure":
            failure = SubElement(test, "failure", _attributes(type=case.status, message=case.message))
            failure.text = visible(case.message)
        elif case.outcome == "skipped":
            SubElement(test, "skipped", _attributes(message=case.message))
        SubElement(test, "system-out").text = visible(case.message)
    answer = words.sentences(words.with_full_stop(sentences.verdict), sentences.reason)
    SubElement(suite, "system-out").text = visible(answer)
    indent(root)
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True)) + b"\n"


def _judged(gate: Gate, words: Wording) -> _Case:
    """Only a gate that is met passes. An advisory one that is not met is skipped, so that it fails no job."""
    status = gate_text(gate, words).status_word
    if not gate.blocking:
        status = words.say("{status} (advisory)", status=status)
    message = words.sentences(words.with_full_stop(status), _account(gate, words))
    if gate.status == "pass":
        return _Case(gate.name, "passed", gate.status, message)
    return _Case(gate.name, "failure" if gate.blocking else "skipped", gate.status, message)


def _waived(gate: Gate, words: Wording) -> _Case:
    message = words.sentences(words.with_full_stop(words.say("Waived")), waived_note(words))
    return _Case(gate.name, "skipped", "waived", message)


def _account(gate: Gate, words: Wording) -> str:
    say, text = words.say, gate_text(gate, words)
    asked = {"measure": text.measure, "requirement": text.requirement}
    if gate.estimate.value is None:
        return words.sentences(say("{measure} must be {requirement}.", **asked), text.reason, text.remedy)
    result = f"{text.result} ({text.interval})" if text.interval else text.result
    if text.worst:
        result = say("{result} for “{name}”", result=result, name=text.worst)
    return words.sentences(
        say("{measure} must be {requirement}; the result is {result}.", **asked, result=result),
        say("Judged on the result alone, not on its interval.") if gate.basis == "estimate" else "",
        text.reason,
        text.remedy,
        say(WIDENED_NOTE) if WIDENED_MARK in text.interval else "",
    )


def _attributes(**values: object) -> dict[str, str]:
    return {name: visible(str(value)) for name, value in values.items()}
