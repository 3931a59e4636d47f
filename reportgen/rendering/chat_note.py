"""A report in a few lines for a chat channel: the answer, the main risk and where to read the rest."""

from reportgen.language import Language
from reportgen.rendering.notices import Notice
from reportgen.rendering.outline import summary
from reportgen.rendering.tasks import wording
from reportgen.rendering.words.inert_text import inert
from reportgen.rendering.words.user_text import short_name
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions

# Slack, Teams and Feishu write mentions and links as tags, and no way of escaping them suits all three.
_WIDE_BRACKETS = str.maketrans("<>", "＜＞")


def chat_note(report: Report, language: Language, decisions: Decisions, link: str | None) -> Notice:
    words = wording(report, language)
    say, sentences = words.say, summary(words)
    headline = sentences.verdict
    if decisions.is_decided:
        headline = say("Approved") if decisions.state == "approved" else say("Rejected")
    is_open = report.kind == "signoff" and decisions.waiting and not decisions.is_decided
    roles = language.listed([short_name(role, 32) for role in decisions.waiting]) if is_open else ""
    lines = [
        words.sentences(words.with_full_stop(sentences.verdict), sentences.reason),
        say("{role}: {decision}", role=say("Yet to sign"), decision=roles) if roles else "",
        say("Report {id}", id=report.id),
    ]
    text = "\n".join([*map(_plain, filter(None, lines)), *filter(None, [link])])
    return Notice(_plain(say("{verdict}: {model}", verdict=headline, model=words.model)), text)


def _plain(text: str) -> str:
    return inert(text).translate(_WIDE_BRACKETS)
