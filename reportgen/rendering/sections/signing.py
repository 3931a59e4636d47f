"""What page 1 and the mail ask of their reader, who has decided what, and who has yet to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date

from reportgen.rendering.document import Entry, Signature
from reportgen.rendering.words.user_text import short_name, shortened, split_at_name
from reportgen.rendering.words.wording import Wording
from reportgen.report.judgements import is_evaluation
from reportgen.report.signoff import Decisions, SignOff, SignOffState, conditions, review_date, standing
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
    """The words of the headline before the model's name, that name, and the words after it."""
    choice: str = ""
    """A sentence that says what approving means, given the verdict."""
    by_link: bool = False
    """Whether someone has yet to answer through a personal link."""
    by_reply: bool = False
    """Whether someone has yet to answer by telling the sender."""

    @property
    def is_open(self) -> bool:
        return self.by_link or self.by_reply


def _request(words: Wording, state: SignOffState, *, by_link: bool, by_reply: bool) -> Request:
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
    parts = split_at_name(headline, words.model_and_version)
    return Request(headline, parts, say(choice) if is_open else "", by_link, by_reply)


def current_model(words: Wording) -> str:
    """Return the champion's name, or an empty text if it has none."""
    champion, origin = words.report.settings.champion, words.report.data.origins.get("champion")
    if champion and champion.name:
        return short_name(champion.name, 40)
    if origin and origin.version:
        return f"{short_name(origin.version.name, 32)} {short_name(origin.version.version, 20)}"
    return ""


_MOST_CONDITIONS = 5
_WHOLE = 4_000


@dataclass(frozen=True)
class Signing:
    request: Request
    standing: Sequence[Signature] = ()
    """The decisions that stand, rejections first, and then the roles that have yet to sign."""
    record: Sequence[Signature] = ()
    """Every decision in order of time and in full, and then the roles that have yet to sign."""
    earlier: Sequence[str] = ()
    """A sentence for each rejection of an earlier report that still stands."""
    terms: Sequence[Entry] = ()


def signing_of(words: Wording, decisions: Decisions) -> Signing:
    required, signoffs, earlier = decisions.required, decisions.signoffs, decisions.earlier
    if is_evaluation(words.report) and not (required.roles or signoffs or words.own.request):
        return nothing_to_sign(words.say("An evaluation of {model}", model=words.model_and_version), words)
    roles = decisions.waiting if required.roles or signoffs else [words.say("Approver")]
    roles = list(dict.fromkeys([*roles, *(each.role for each in earlier)]))
    latest = sorted(standing(signoffs), key=lambda each: each.decision != "reject")
    waiting = words.say("Yet to sign")
    lines = [_line(each, words, 32, _reason(each, words)) for each in latest if each not in earlier]
    lines += [Signature(short_name(role, 32), waiting, by_link=required.is_personal(role)) for role in roles]
    record = [
        _line(each, words, 200, _in_full(each, words)) for each in sorted(signoffs, key=lambda each: each.at)
    ]
    record += [
        Signature(short_name(role, 200), waiting, by_link=required.is_personal(role)) for role in roles
    ]
    personal = [required.is_personal(role) for role in roles]
    state = decisions.state if decisions.is_decided else "pending"
    return Signing(
        _request(words, state, by_link=any(personal), by_reply=not all(personal)),
        lines,
        record,
        [_earlier_rejection(each, words) for each in earlier],
        terms_of(conditions(signoffs), review_date(signoffs), words),
    )


def nothing_to_sign(headline: str, words: Wording) -> Signing:
    return Signing(Request(headline, split_at_name(headline, words.model_and_version)))


def terms_of(every: Sequence[str], review_by: date | None, words: Wording) -> list[Entry]:
    """Return the conditions of an approval, and its review date."""
    say = words.say
    terms = [Entry(say("Condition"), shortened(condition, 240)) for condition in every[:_MOST_CONDITIONS]]
    if left := len(every[_MOST_CONDITIONS:]):
        terms.append(Entry(say("Condition"), say("{more:count} more are in the sign-off record.", more=left)))
    if review_by:
        terms.append(Entry(say("Review by"), words.language.date(review_by)))
    return terms


def _line(signoff: SignOff, words: Wording, width: int, remarks: str) -> Signature:
    if signoff.decision == "reject":
        status, decision = "rejected", words.say("Rejected")
    elif signoff.waiver:
        status, decision = "waiver", words.say("Approved with a waiver")
    else:
        status, decision = "approved", words.say("Approved")
    if signoff.override:
        remarks = words.sentences(words.say("Overrides a colleague's rejection."), remarks)
    at = f"{signoff.at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    return Signature(
        short_name(signoff.role, width), decision, short_name(signoff.by, width), status, remarks, at
    )


def _reason(signoff: SignOff, words: Wording) -> str:
    """Quote a signer's reason. A rejection's is given whole, since the team must act on all of it."""
    return _quoted(signoff.note, words, _WHOLE if signoff.decision == "reject" else 140)


def _earlier_rejection(signoff: SignOff, words: Wording) -> str:
    told = words.say(
        "{by} ({role}) rejected an earlier report on this version on {date}.",
        by=short_name(signoff.by, 60),
        role=short_name(signoff.role, 60),
        date=words.language.date(signoff.at.astimezone(UTC)),
    )
    reason = _reason(signoff, words)
    return words.sentences(told, words.say("The reason: {reason}", reason=reason) if reason else "")


def _in_full(signoff: SignOff, words: Wording) -> str:
    terms = [(words.say("Condition"), _quoted(text, words, _WHOLE)) for text in signoff.conditions]
    terms += [(words.say("Review by"), words.language.date(signoff.review_by))] if signoff.review_by else []
    said = (words.say("{role}: {decision}", role=name, decision=text) for name, text in terms)
    return " · ".join(filter(None, [_quoted(signoff.note, words, _WHOLE), *said, _how_known(signoff, words)]))


def _how_known(signoff: SignOff, words: Wording) -> str:
    address = short_name(signoff.address or "", 200)
    if signoff.known_by == "link":
        return words.say("Through the personal link sent to {address}", address=address)
    return words.say("Signed in as {address}", address=address) if signoff.known_by == "sign_in" else ""


def _quoted(text: str | None, words: Wording, width: int) -> str:
    return words.say("“{note}”", note=shortened(text, width)) if text else ""
