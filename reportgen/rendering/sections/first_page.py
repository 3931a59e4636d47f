"""Page 1, for a reader with one minute and no statistics. Every kind of report builds it from these parts."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.disclosure.redaction import WITHHELD_MARK
from reportgen.rendering.cells import HOW_TO_READ_BARS, bar_cell, bare_cell, named_row
from reportgen.rendering.charts.axes import Axis
from reportgen.rendering.document import (
    AnswerArea,
    Cell,
    Columns,
    Entries,
    Entry,
    Heading,
    KeyFigure,
    KeyFigures,
    Masthead,
    Part,
    Picture,
    Row,
    Section,
    Signatures,
    Table,
    Text,
    Verdict,
    not_empty,
)
from reportgen.rendering.sections.criteria import (
    further_note,
    gate_status,
    requirement_cell,
    result_and_bar,
    waived_note,
    waived_status,
)
from reportgen.rendering.sections.signing import Signing
from reportgen.rendering.words.finding_text import risks
from reportgen.rendering.words.gate_text import gate_text
from reportgen.rendering.words.summary import Summary, summary_of
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import WITHHELD
from reportgen.report.gates import worst_first
from reportgen.report.judgements import cases_tested, rests_on_too_few, value_of
from reportgen.report.model_run import account_of

_MOST_GATES = 6
_MOST_LIMITATIONS = 5
_MOST_SIGNATURES = 5
_LONGEST_TEXT = 240
_SENTENCE_END = re.compile(r"(?<=[.!?])(?= [A-Z])|(?<=[。！？])")


@dataclass(frozen=True)
class Highlights:
    """What a task says on page 1: its large numbers, with a sentence before and after them."""

    lead: str
    figures: Sequence[KeyFigure]
    note: str = ""
    facts: Sequence[Entry] = ()
    """Short facts that stand under the request, such as the threshold."""
    heading: str = ""
    """A heading to replace "What it gets right and wrong"."""


def decision_page(words: Wording, signing: Signing, highlights: Highlights) -> Section:
    """Return page 1 of a sign-off report."""
    say, report, summary = words.say, words.report, summary_of(words)
    population = shortened(words.own.description or "", 120)
    facts = [Entry(say("Tested on"), words.cases_and_period(cases_tested(report)), detail=population)]
    if where := report.settings.data.where:
        # A result on some of the rows must not pass for one on all of them.
        chosen = "; ".join(f"{name} = {' / '.join(values)}" for name, values in where.items())
        facts.append(Entry(say("Only rows with"), shortened(chosen, 120)))
    has_criteria = report.gates or report.waived_gates
    checks = _criteria(words) if has_criteria else _key_metrics(words)
    return Section.of(
        say("Decision"),
        "",
        masthead(words, words.title, signing, [*facts, *highlights.facts]),
        verdict(words, summary, report.verdict, in_one_paragraph=report.verdict == "pass"),
        Heading(highlights.heading or say("What it gets right and wrong")),
        Text(highlights.lead),
        KeyFigures(highlights.figures),
        Text(highlights.note),
        *headed(say("What it had to achieve") if has_criteria else say("Key figures"), checks),
        *risks_and_limits(words),
        answer_area(words, signing),
    )


def headed(heading: str, part: Part | None) -> list[Part]:
    """Return the part under a heading, or nothing at all if the part is empty."""
    return [Heading(heading), part] if part else []


def masthead(words: Wording, title: str, signing: Signing, facts: Sequence[Entry]) -> Masthead:
    say, report = words.say, words.report
    purpose = Text(short_purpose(words))
    if not purpose and report.kind == "signoff":
        purpose = Text(say("No purpose was stated for this model."), "quiet")
    owner = short_name(report.settings.model.owner or "", 60)
    return Masthead(
        logo=Picture(report.logo, say("Logo")) if report.logo else None,
        title=title,
        date=words.language.date(report.created),
        headline=signing.request.parts,
        purpose=purpose,
        how_to_answer=_how_to_answer(words, signing),
        facts=[*facts, Entry(say("Owner"), owner)] if owner else facts,
    )


def short_purpose(words: Wording) -> str:
    """Return the purpose in the settings, or else the first sentences of the registry's description."""
    if words.own.purpose:
        return shortened(words.own.purpose, _LONGEST_TEXT)
    account = account_of(words.report)
    purpose, *later = _SENTENCE_END.split(next(iter(account.description or account.version_description), ""))
    for sentence in later:
        if WITHHELD_MARK in sentence or shortened(purpose + sentence, _LONGEST_TEXT).endswith("…"):
            break
        purpose += sentence
    return shortened(purpose, _LONGEST_TEXT)


def _how_to_answer(words: Wording, signing: Signing) -> str:
    by_link, by_reply = signing.request.by_link, signing.request.by_reply
    if by_link and by_reply:
        return words.say("Open the personal link in your mail. If it has none, reply to the sender.")
    if by_reply:
        return words.say("Reply to the sender with “approve” or “reject”, or sign this page on paper.")
    return words.say("Open the personal link in your mail.") if by_link else ""


def verdict(words: Wording, summary: Summary, status: str, *, in_one_paragraph: bool = False) -> Verdict:
    word = words.with_full_stop(summary.verdict)
    if in_one_paragraph:
        return Verdict(status, word, words.sentences(summary.answer, summary.detail), "")
    return Verdict(status, word, summary.answer, summary.detail)


def risks_and_limits(words: Wording, heading: str = "") -> list[Part]:
    """Return the main risks, and beside them the limits that the owner stated."""
    say, own, (gravest, others) = words.say, words.own, risks(words)
    entries = [
        Entry(str(number), risk.sentence, words.with_full_stop(risk.title), status=risk.severity)
        for number, risk in enumerate(gravest, 1)
    ]
    entries += [Entry("", others)] if others else []
    none = say(
        "The checks raised no warning. No test can show how the model will fare once the data changes."
    )
    found = headed(heading or say("Main risks"), Entries(entries, "numbered") or Text(none))
    limits = [shortened(text, _LONGEST_TEXT) for text in own.limitations[:_MOST_LIMITATIONS]]
    if own.intended_use:
        limits.append(say("Intended use: {use}", use=shortened(own.intended_use, _LONGEST_TEXT)))
    if more := len(own.limitations[_MOST_LIMITATIONS:]):
        limits.append(say("See Findings for {more:count} more.", more=more))
    stated = headed(
        say("Limits stated by the owner"), Entries([Entry("", text) for text in limits], "bullets")
    )
    return [Columns(found, stated)] if stated else found


def cuts_owners_text(words: Wording) -> bool:
    """Say whether page 1 shortens the purpose, the intended use or the limits, or leaves a limit out."""
    own = words.own
    texts = (own.purpose or "", own.intended_use or "", *own.limitations)
    is_shortened = any(shortened(text, _LONGEST_TEXT).endswith("…") for text in texts)
    return is_shortened or len(own.limitations) > _MOST_LIMITATIONS


def answer_area(words: Wording, signing: Signing) -> AnswerArea:
    say, request, more = words.say, signing.request, len(signing.standing[_MOST_SIGNATURES:])
    parts = not_empty(
        Heading(say("Your decision") if request.is_open else say("Decisions recorded")),
        *map(Text, signing.earlier),
        Text(request.choice),
        Signatures(signing.standing[:_MOST_SIGNATURES]),
        Text(say("Further signers in the full report: {more:count}.", more=more), "note") if more else None,
        Entries(signing.terms, "run-in"),
    )
    if request.by_reply:
        how = say("The sender records each answer against this report, with the command:")
        parts.append(Entries([Entry(say("Reason or conditions"), ""), Entry(say("Review by"), "")], "blanks"))
        parts.append(Text(how, "note", "reportgen signoff"))
    return AnswerArea(parts)


def full_signing_record(signing: Signing) -> Signatures | None:
    """Return every decision for the appendix, unless page 1 already shows all that there is."""
    is_needed = any(line.status for line in signing.record) or len(signing.standing) > _MOST_SIGNATURES
    return Signatures(signing.record) if is_needed else None


def _criteria(words: Wording) -> Table:
    say, gates = words.say, worst_first(words.report.gates)
    rows = []
    for gate in gates[:_MOST_GATES]:
        text, too_few = gate_text(gate, words), rests_on_too_few(words.report, gate)
        result, bar = result_and_bar(gate, text, words, too_few=too_few)
        if gate.note == WITHHELD and not too_few:
            result = Cell(say("Withheld"))
        rows.append(Row([requirement_cell(text, words), bar, result, gate_status(gate, words)]))
    for gate in words.report.waived_gates[: _MOST_GATES - len(rows)]:
        asked = requirement_cell(gate_text(gate, words), words)
        rows.append(Row([asked, Cell(kind="bar"), Cell(UNDEFINED), waived_status(words)]))
    left = len(gates) + len(words.report.waived_gates) - len(rows)
    how_to_read = (say(HOW_TO_READ_BARS), say("The shaded side of the limit is acceptable."))
    note = words.sentences(
        *(how_to_read if any(gate.estimate.value is not None for gate in gates) else ()),
        say("Advisory criteria do not count towards the verdict.")
        if not all(gate.blocking for gate in gates)
        else "",
        waived_note(words),
        further_note(left, words),
    )
    head = [say("Criterion"), say("Against the limit"), say("Result"), say("Status")]
    return Table("", head, rows, note, kind="checks")


def _key_metrics(words: Wording) -> Table:
    """Return the main metrics as interval bars, which take the place of the criteria when there are none."""
    say, found = words.say, words.report.baselines.items()
    baseline = next(
        (each for wanted in words.task.baselines for name, each in found if name == wanted and each), {}
    )
    meaning, details = say(words.task.baseline_meaning), words.report.regression
    if details and details.forecast and (naive := details.forecast.naive):
        baseline, meaning = naive.figures, say("The line is what repeating the last value would give.")
    rows = []
    for key in words.task.key_metrics:
        if words.value(key) is not None:
            estimate, chance = words.figures[key], value_of(baseline, key)
            mark = None if chance is None else (chance, words.figure(key, chance))
            metric = words.definition(key)
            whole = Axis(percent=metric.unit == "share")
            axis = whole if metric.range == (0, 1) else Axis.around(metric, [estimate], chance)
            bar = bar_cell(words, estimate, axis, mark)
            rows.append(named_row(words.plain_name(key), bar, bare_cell(words, key, estimate)))
    note = words.sentences(say(HOW_TO_READ_BARS), meaning)
    return Table("", [say("Measure"), say("95% interval"), say("Result")], rows, note, kind="checks")
