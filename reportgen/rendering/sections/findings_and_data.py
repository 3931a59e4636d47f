"""The section that lists what the checks found, and describes the test data."""

from collections.abc import Sequence

from reportgen.findings import all_findings
from reportgen.rendering.document import Entries, Entry, Heading, Part, Section, Text
from reportgen.rendering.sections.first_page import cuts_owners_text, headed
from reportgen.rendering.words.finding_text import finding_text
from reportgen.rendering.words.user_text import shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import by_consequence
from reportgen.report.model import Finding
from reportgen.resources import translatable as _

_MOST_ALIKE = 12
_LONGEST_TEXT = 4_000
_SEVERITY_WORDS = {"critical": _("Serious"), "warning": _("Caution"), "note": _("Note")}
_CODES_OF_LEFT_OUT_ROWS = (
    "rows-chosen",
    "rows-dropped",
    "zero-weight-rows",
    "labels-unused",
    "labels-ignored",
)


def findings_and_data(words: Wording) -> Section:
    data = headed(words.say("The test data"), _test_data(words))
    return Section.of(words.say("Findings and test data"), "", _listed(words), *data, *_owners_text(words))


def findings(words: Wording) -> Section:
    """Return the findings alone, for a kind of report that describes its data elsewhere."""
    lead = words.say("These are about the ranking and its best run.") if words.report.ranking else ""
    return Section.of(words.say("Findings"), lead, _listed(words), *_owners_text(words))


def lines_of_findings(words: Wording) -> int:
    """Return roughly how many lines the list of findings takes."""
    return sum(1 + len(alike[:_MOST_ALIKE]) for alike in by_consequence(all_findings(words.report)))


def _listed(words: Wording) -> Part:
    entries = [_entry(alike, words) for alike in by_consequence(all_findings(words.report))]
    return Entries(entries) or Text(words.say("The checks found nothing to report."))


def _entry(alike: Sequence[Finding], words: Wording) -> Entry:
    """Return the findings of one kind under one title. If there are several, each has a line of its own."""
    texts = [finding_text(finding, words) for finding in alike[:_MOST_ALIKE]]
    lines = [text.sentence for text in texts]
    if more := len(alike[_MOST_ALIKE:]):
        lines.append(words.more_in_json(more))
    severity, title = texts[0].severity, words.with_full_stop(texts[0].title)
    return Entry(words.say(_SEVERITY_WORDS[severity]), "\n".join(lines), title, status=severity)


def _test_data(words: Wording) -> Entries:
    report, data, say = words.report, words.report.data, words.say
    unstated = say("Not stated.")
    left_out = [
        finding_text(finding, words).sentence
        for finding in report.findings
        if finding.code in _CODES_OF_LEFT_OUT_ROWS
    ]
    facts = {
        say("Population"): shortened(words.own.description or unstated, _LONGEST_TEXT),
        say("Period"): words.period or unstated,
        words.rows_heading: words.task.cases(words),
        say("Outcome"): words.task.truth(words),
        say("Left out"): words.sentences(*left_out) or say("Nothing: every row that was supplied counts."),
        say("Weights"): say(words.task.weights) if data.weighted else "",
        say("Independent clusters"): "" if data.clusters is None else words.count(data.clusters),
        say("Model output"): words.task.output(words),
        say("Not covered"): say(words.task.not_covered),
    }
    return Entries([Entry(name, text) for name, text in facts.items() if text])


def _owners_text(words: Wording) -> list[Part]:
    """Return in full what page 1 had to cut short."""
    if not cuts_owners_text(words):
        return []
    say, own = words.say, words.own
    texts = {
        say("Purpose"): shortened(own.purpose or "", _LONGEST_TEXT),
        say("Intended use"): shortened(own.intended_use or "", _LONGEST_TEXT),
        say("Limits"): "\n".join(f"• {shortened(text, _LONGEST_TEXT)}" for text in own.limitations),
    }
    entries = [Entry(name, text) for name, text in texts.items() if text]
    return [Heading(say("The owner's statement in full")), Entries(entries)]
