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
from reportgen.rendering.words.gate_text import gate_text
from reportgen.rendering.words.risks import Risk, Risks, risks
from reportgen.rendering.words.summary import Summary, assumption, remedy, summary_of
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import UNDEFINED, Wording
from reportgen.report.figures import WITHHELD
from reportgen.report.gates import worst_first
from reportgen.report.judgements import cases_tested, is_evaluation, rests_on_too_few, value_of
from reportgen.report.model_run import account_of
from reportgen.resources import translatable as _

_MOST_GATES = 6
_MOST_LIMITATIONS = 5
_MOST_SIGNATURES = 5
_LONGEST_TEXT = 240
_NO_WARNING = _(
    "The checks raised no warning. No test can show how the model will fare once the data changes."
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?= [A-Z])|(?<=[。！？])")


@dataclass(frozen=True)
class Highlights:
    """What a task says on page 1: its large numbers, with a sentence before and after them."""

    lead: str
    figures: Sequence[KeyFigure]
    notes: Sequence[str] = ()
    facts: Sequence[Entry] = ()
    """Short facts about the test, such as the threshold."""
    plain_risk: str = ""
    """The model's usual error with its size, which is the main risk if the checks found none."""
    heading: str = ""
    """A heading to replace "What it gets right and wrong"."""


def decision_page(words: Wording, signing: Signing, highlights: Highlights) -> Section:
    """Return page 1 of a sign-off report. A phone shows it as far as the large numbers without scrolling."""
    say, report, found = words.say, words.report, risks(words)
    main = found.main or Risk("warning", "", highlights.plain_risk or say(_NO_WARNING))
    checks = _key_metrics(words) if is_evaluation(report) else _criteria(words)
    return Section.of(
        say("Decision") if signing.standing else say("Summary"),
        "",
        masthead(words, words.title, signing),
        verdict(words, summary_of(words), report.verdict),
        Entries(
            [Entry(say("Main risk"), main.sentence, words.with_full_stop(main.title), status=main.severity)]
        ),
        Heading(highlights.heading or say("What it gets right and wrong")),
        Text(highlights.lead),
        KeyFigures(highlights.figures),
        Text(words.sentences(*(note for note in highlights.notes if note != main.sentence))),
        *headed(say("Key figures") if is_evaluation(report) else say("What it had to achieve"), checks),
        Text(remedy(words)),
        *_side_by_side(_listed_risks(words, found, say("Further risks")), _limits(words)),
        Entries(_facts(words, highlights)),
        answer_area(words, signing) if signing.standing else AnswerArea([]),
    )


def _facts(words: Wording, highlights: Highlights) -> list[Entry]:
    say, report = words.say, words.report
    population = shortened(words.own.description or "", 120)
    facts = [Entry(say("Tested on"), words.cases_and_period(cases_tested(report)), detail=population)]
    if where := report.settings.data.where:
        # A result on some of the rows must not pass for one on all of them.
        chosen = "; ".join(f"{name} = {' / '.join(values)}" for name, values in where.items())
        facts.append(Entry(say("Only rows with"), shortened(chosen, 120)))
    if is_evaluation(report):
        facts.append(Entry(say("Outcome"), words.task.truth(words)))
    return [*facts, *highlights.facts, *_owner(words)]


def threshold_fact(text: str, words: Wording) -> Entry:
    """Return the fact about the threshold. An evaluation says what was assumed beside its answer instead."""
    return Entry(
        words.say("Threshold"), text, detail="" if is_evaluation(words.report) else assumption(words)
    )


def _owner(words: Wording) -> list[Entry]:
    owner = short_name(words.report.settings.model.owner or "", 60)
    return [Entry(words.say("Owner"), owner)] if owner else []


def headed(heading: str, part: Part | None) -> list[Part]:
    """Return the part under a heading, or nothing at all if the part is empty."""
    return [Heading(heading), part] if part else []


def masthead(words: Wording, title: str, signing: Signing, facts: Sequence[Entry] = ()) -> Masthead:
    say, report = words.say, words.report
    purpose = Text(short_purpose(words))
    if not purpose and signing.standing:
        purpose = Text(say("No purpose was stated for this model."), "quiet")
    return Masthead(
        logo=Picture(report.logo, say("Logo")) if report.logo else None,
        title=title,
        date=words.language.date(report.created),
        headline=signing.request.parts,
        purpose=purpose,
        facts=[*facts, *_owner(words)] if facts else [],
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


def verdict(words: Wording, summary: Summary, status: str) -> Verdict:
    return Verdict(status, words.with_full_stop(summary.verdict), summary.answer, summary.detail)


def risks_and_limits(words: Wording, heading: str = "") -> list[Part]:
    """Return the risks of a shorter document, and beside them the limits that the owner stated."""
    heading = heading or words.say("Main risks")
    found = _listed_risks(words, risks(words), heading) or headed(heading, Text(words.say(_NO_WARNING)))
    return _side_by_side(found, _limits(words))


def _side_by_side(left: list[Part], right: list[Part]) -> list[Part]:
    return [Columns(left, right)] if left and right else left or right


def _listed_risks(words: Wording, found: Risks, heading: str) -> list[Part]:
    entries = [
        Entry(str(number), risk.sentence, words.with_full_stop(risk.title), status=risk.severity)
        for number, risk in enumerate(found.further, 1)
    ]
    parts = not_empty(Entries(entries, "numbered"), Text(found.others, "quiet" if entries else ""))
    return [Heading(heading), *parts] if parts else []


def _limits(words: Wording) -> list[Part]:
    say, own = words.say, words.own
    limits = [shortened(text, _LONGEST_TEXT) for text in own.limitations[:_MOST_LIMITATIONS]]
    if own.intended_use:
        limits.append(say("Intended use: {use}", use=shortened(own.intended_use, _LONGEST_TEXT)))
    if more := len(own.limitations[_MOST_LIMITATIONS:]):
        limits.append(say("See Findings for {more:count} more.", more=more))
    return headed(say("Limits stated by the owner"), Entries([Entry("", text) for text in limits], "bullets"))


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
        Text(words.sentences(request.choice, _how_to_answer(words, signing))),
        Signatures(signing.standing[:_MOST_SIGNATURES]),
        Text(say("Further signers in the full report: {more:count}.", more=more), "note") if more else None,
        Entries(signing.terms, "run-in"),
    )
    if request.by_reply:
        parts.append(Entries([Entry(say("Reason or conditions"), ""), Entry(say("Review by"), "")], "blanks"))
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
