"""What page 1 and the mail ask of their reader, and how to answer."""

from dataclasses import dataclass

from reportgen.rendering.words.user_text import around, short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.signoff import SignOffState
from reportgen.resources import translatable as _

_HEADLINES = {
    "approve": (
        _("You are asked to approve {model}"),
        _("You are asked to approve {model}, to replace {current}"),
    ),
    "decide": (
        _("You are asked whether to approve {model}"),
        _("You are asked whether to approve {model}, to replace {current}"),
    ),
    "approved": (_("{model} has been approved"), _("{model} has been approved to replace {current}")),
    "rejected": (
        _("{model} has been rejected"),
        _("{model} has been rejected as a replacement for {current}"),
    ),
}
_EXCEPTIONS = {
    "fail": _("To approve it anyway is an exception (a waiver), and needs a reason."),
    "inconclusive": _(
        "Reject it until there is more evidence, or approve it as an exception (a waiver), with a reason."
    ),
    "not_assessed": _("To approve it without criteria is an exception (a waiver), and needs a reason."),
}


@dataclass(frozen=True)
class Request:
    headline: str
    parts: tuple[str, str, str]
    """The headline before the model's name, that name, and the rest."""
    is_open: bool
    """Someone has yet to answer."""
    choice: str
    """What approving means, given the verdict."""
    by_link: bool
    """Someone who has yet to answer does so through a personal link."""
    by_reply: bool
    """Someone who has yet to answer tells the sender."""


def request(words: Wording, state: SignOffState, *, by_link: bool, by_reply: bool) -> Request:
    report, say, is_open = words.report, words.say, by_link or by_reply
    is_decided = state in ("approved", "rejected")
    alone, replacing = _HEADLINES[
        state if is_decided else "approve" if report.verdict == "pass" else "decide"
    ]
    current = current_model(words) or say("the current model")
    headline = say(replacing if report.comparison else alone, model=words.model_and_version, current=current)
    if words.own.request and not is_decided:
        headline = shortened(words.own.request, 200)
    choice = _EXCEPTIONS.get(report.verdict, _("The report checks the criteria; the decision is yours."))
    parts = around(headline, words.model_and_version)
    return Request(headline, parts, is_open, say(choice) if is_open else "", by_link, by_reply)


def current_model(words: Wording) -> str:
    """The champion's name, if it has one."""
    champion, origin = words.report.settings.champion, words.report.data.origins.get("champion")
    if champion and champion.name:
        return short_name(champion.name, 40)
    if origin and origin.version:
        return f"{short_name(origin.version.name, 32)} {short_name(origin.version.version, 20)}"
    return ""
