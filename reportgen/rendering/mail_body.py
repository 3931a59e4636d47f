"""The mail that carries the PDF: page 1 in a few lines, for a phone."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from reportgen.language import Language
from reportgen.rendering.tasks import wording
from reportgen.rendering.template_context import template_context
from reportgen.rendering.templates import Templates, templates_folder
from reportgen.rendering.words.conclusions import champion_conclusion
from reportgen.rendering.words.findings import risks
from reportgen.rendering.words.signatures import signatures
from reportgen.rendering.words.summary import VERDICT_WORDS
from reportgen.rendering.words.user_text import shortened
from reportgen.report.model import Report
from reportgen.report.signoff import Required, SignOff


@dataclass(frozen=True)
class MailBody:
    subject: str
    text: str
    html: str


def mail_body(
    report: Report,
    *,
    language: str | None = None,
    templates: Path | None = None,
    signoffs: Sequence[SignOff] = (),
    required: Required | None = None,
) -> MailBody:
    settings = report.settings.report
    folder = templates_folder(templates, settings.templates)
    words = wording(report, Language(language or settings.language, folder))
    findings, more_findings = risks(words)
    view = {
        "title": words.title,
        "model": words.model,
        "purpose": shortened(words.own.purpose or "", 240),
        "champion": champion_conclusion(words),
        "findings": findings,
        "more_findings": more_findings,
        "limitations": [shortened(text, 240) for text in words.own.limitations],
        "signatures": signatures(words, signoffs, required),
        "confidentiality": shortened(words.own.confidentiality or "", 200),
    }
    context = template_context(words, signoffs) | {"view": view}
    render = Templates(words.language, folder).render
    subject = words.say(
        "{verdict}: {model}", verdict=words.say(VERDICT_WORDS[report.verdict]), model=words.model
    )
    return MailBody(subject, render("mail.txt", **context), render("mail.html", **context))
