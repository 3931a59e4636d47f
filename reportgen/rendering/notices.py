"""Short mails that carry no report: each tells one person of one thing that has happened."""

from collections.abc import Sequence
from typing import NamedTuple

from reportgen.language import Language
from reportgen.rendering.words.user_text import short_name, visible
from reportgen.report.signoff import SignOff


class Notice(NamedTuple):
    subject: str
    text: str


def overridden(language: Language, model: str, version: str, rejection: SignOff, override: SignOff) -> Notice:
    say, name = language.say, _named(language, model, version)
    return _notice(
        say("Your rejection was overridden: {model}", model=name),
        say(
            "{by} has approved {model} as {role}, and set your rejection aside.",
            by=override.by,
            model=name,
            role=override.role,
        ),
        say("Their reason: “{note}”", note=override.note),
        say("Your reason was: “{note}”", note=rejection.note) if rejection.note else "",
        say("If you still object, reject it again through your personal link."),
    )


def outcome(language: Language, model: str, version: str, deciding: SignOff) -> Notice:
    """Tell the sender of a decision, when the signed PDF for the usual mail cannot be made."""
    say, name = language.say, _named(language, model, version)
    decision = say("Approved") if deciding.decision == "approve" else say("Rejected")
    signer = f"{deciding.role} ({deciding.by})"
    return _notice(
        say("{verdict}: {model}", verdict=decision, model=name),
        say("{role}: {decision}", role=signer, decision=decision),
        say("The reason: {reason}", reason=say("“{note}”", note=deciding.note)) if deciding.note else "",
        say("The decision is recorded, but the signed copy of the report could not be made."),
    )


def shed(language: Language, model: str, roles: Sequence[str], by: str, reason: str) -> Notice:
    say, name = language.say, short_name(model, 120)
    return _notice(
        say("Your approval is no longer required: {model}", model=name),
        say(
            "{by} has changed the policy of {model}. Its versions can now go live without the approval of "
            "{roles}.",
            by=by,
            model=name,
            roles=language.listed(roles),
        ),
        say("Their reason: “{note}”", note=reason),
        say("Any rejection that you have recorded still stands."),
    )


def no_report(language: Language, model: str, version: str, overview: str | None) -> Notice:
    """The error can quote a cell or a path, so the mail only says where to read it."""
    say, name = language.say, _named(language, model, version)
    return _notice(
        say("No report yet: {model}", model=name),
        say(
            "{model} is registered, but its report could not be made. Nobody has been asked to approve it.",
            model=name,
        ),
        say("The overview of reportgen serve gives the cause."),
        overview or "",
    )


def _named(language: Language, model: str, version: str) -> str:
    return language.say("{name}, version {version}", name=short_name(model, 120), version=version)


def _notice(subject: str, *paragraphs: str) -> Notice:
    return Notice(subject, "\n\n".join(visible(each) for each in paragraphs if each) + "\n")
