"""A report in a few lines for a chat channel: the answer, the main risk and where to read the rest."""

from reportgen.language import Language
from reportgen.rendering.notices import Notice
from reportgen.rendering.outline import summary
from reportgen.rendering.tasks import task_view, wording
from reportgen.rendering.words.inert_text import inert
from reportgen.rendering.words.risks import risks
from reportgen.rendering.words.user_text import short_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import is_evaluation
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions

# Slack, Teams and Feishu write mentions and links as tags, and no way of escaping them suits all three.
_WIDE_BRACKETS = str.maketrans("<>", "＜＞")


def chat_note(report: Report, language: Language, decisions: Decisions, link: str | None) -> Notice:
    words = wording(report, language)
    say, sentences = words.say, summary(words)
    headline = say("Model evaluation") if is_evaluation(report) else sentences.verdict
    if decisions.is_decided:
        headline = say("Approved") if decisions.state == "approved" else say("Rejected")
    is_open = report.kind == "signoff" and decisions.waiting and not decisions.is_decided
    roles = language.listed([short_name(role, 32) for role in decisions.waiting]) if is_open else ""
    lines = [
        words.sentences(words.with_full_stop(sentences.verdict), sentences.reason, _usual_error(words)),
        say("{role}: {decision}", role=say("Yet to sign"), decision=roles) if roles else "",
        say("Report {id}", id=report.id),
    ]
    text = "\n".join([*map(_plain, filter(None, lines)), *filter(None, [link])])
    return Notice(_plain(say("{verdict}: {model}", verdict=headline, model=words.model)), text)


def _usual_error(words: Wording) -> str:
    """Return the main risk that page 1 gives when the checks found none."""
    report = words.report
    if report.kind != "signoff" or not report.data.task or risks(words).main:
        return ""
    risk = task_view(report).highlights(words).plain_risk
    return risk and words.say("{role}: {decision}", role=words.say("Main risk"), decision=risk)


def _plain(text: str) -> str:
    return inert(text).translate(_WIDE_BRACKETS)
