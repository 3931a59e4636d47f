"""The mail that carries the PDF: page 1 in a few lines, for a phone."""

from dataclasses import dataclass
from datetime import date

from reportgen.errors import ReportgenError
from reportgen.rendering.outline import signing, summary
from reportgen.rendering.sections.first_page import short_purpose
from reportgen.rendering.tasks import wording
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.rendering.templating.sandbox import Templates, documented_names
from reportgen.rendering.words.risks import risks
from reportgen.rendering.words.summary import champion_conclusion
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import is_evaluation
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions, Required


@dataclass(frozen=True)
class MailBody:
    subject: str
    text: str
    html: str


@dataclass(frozen=True)
class PersonalLink:
    url: str
    role: str
    ends: date


def mail_body(
    report: Report,
    *,
    language: str | None = None,
    templates: OwnTemplates | None = None,
    decisions: Decisions | None = None,
    link: PersonalLink | None = None,
    overview: str | None = None,
    pages_only: bool = False,
) -> MailBody:
    """Return the subject and both forms of the body.

    `overview` is the address of a page that shows where the model's versions stand.
    """
    own = templates or OwnTemplates.of(report)
    decisions = decisions or Decisions(required=Required.by(report.settings))
    words = wording(report, own.language(language or report.settings.report.language))
    found = risks(words)
    view = {
        "title": words.title,
        "purpose": short_purpose(words),
        "champion": champion_conclusion(words),
        "findings": found.further,
        "more_findings": found.others,
        "limitations": [shortened(text, 240) for text in words.own.limitations],
        "overview": overview,
        "confidentiality": shortened(words.own.confidentiality or "", 200),
        "attached": words.say(
            "The report is attached without its embedded data or any seal, as the whole file is too large "
            "to mail. The sender has that file."
        )
        if pages_only
        else words.say("The full report is attached."),
    }
    context = documented_names(words, decisions.signoffs)
    context |= {"view": view, "signing": signing(words, decisions), "link": link and _worded(link, words)}
    render = Templates(words.language, own).render
    text, html = render("mail.txt", **context), render("mail.html", **context)
    if link and not (link.url in text and link.url in html):
        raise ReportgenError(
            f"{own.folder}: mail.txt and mail.html must both show the approver's link. Add "
            "{{ link.url }}, within {% if link %}."
        )
    return MailBody(_subject(words, decisions, link), text, html)


def _subject(words: Wording, decisions: Decisions, link: PersonalLink | None) -> str:
    verdict = summary(words).verdict
    if link:
        return words.say("Your decision is needed: {model} ({verdict})", model=words.model, verdict=verdict)
    if is_evaluation(words.report):
        verdict = words.say("Model evaluation")
    if decisions.is_decided and (decisions.required.approvers or decisions.state == "rejected"):
        verdict = words.say("Approved") if decisions.state == "approved" else words.say("Rejected")
    return words.say("{verdict}: {model}", verdict=verdict, model=words.model)


def _worded(link: PersonalLink, words: Wording) -> dict[str, str]:
    terms = words.say(
        "This link signs in your name, as {role}, so do not forward this mail. It works until {date}.",
        role=short_name(link.role, 60),
        date=words.language.date(link.ends),
    )
    return {"url": link.url, "terms": terms}
