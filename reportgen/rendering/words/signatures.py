"""The signature block: who has decided what, on which terms, and who has yet to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime

from reportgen.rendering.words.request import Request, request
from reportgen.rendering.words.user_text import around, short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.signoff import Decisions, SignOff, conditions, review_date, standing

_MOST_LINES = 5
_MOST_CONDITIONS = 5
_WHOLE = 4_000


@dataclass(frozen=True)
class Line:
    role: str
    decision: str
    by: str = ""
    status: str = ""
    remarks: str = ""
    at: str = ""
    by_link: bool = False


def signatures(words: Wording, decisions: Decisions) -> dict[str, object]:
    """Page 1 has the decisions that stand, rejections first; the audit section has every record."""
    required, signoffs, earlier = decisions.required, decisions.signoffs, decisions.earlier
    roles = decisions.waiting if required.roles or signoffs else [words.say("Approver")]
    roles = list(dict.fromkeys([*roles, *(each.role for each in earlier)]))
    latest = sorted(standing(signoffs), key=lambda each: each.decision != "reject")
    waiting = words.say("Yet to sign")
    lines = [_line(each, words, 32, _reason(each, words)) for each in latest if each not in earlier]
    lines += [Line(short_name(role, 32), waiting, by_link=required.is_personal(role)) for role in roles]
    record = [_line(each, words, 200, _in_full(each, words)) for each in sorted(signoffs, key=_time)]
    record += [Line(short_name(role, 200), waiting, by_link=required.is_personal(role)) for role in roles]
    personal = [required.is_personal(role) for role in roles]
    state = decisions.state if decisions.is_decided else "pending"
    return {
        "request": request(words, state, by_link=any(personal), by_reply=not all(personal)),
        "everyone": lines,
        "lines": lines[:_MOST_LINES],
        "more": len(lines[_MOST_LINES:]),
        "earlier": [_earlier_rejection(each, words) for each in earlier],
        "terms": list(terms_of(conditions(signoffs), review_date(signoffs), words)),
        "record": record if signoffs or len(lines) > _MOST_LINES else [],
    }


def nothing_to_sign(headline: str, words: Wording) -> dict[str, object]:
    told = Request(headline, around(headline, words.model_and_version), False, "", False, False)
    parts = ("everyone", "lines", "earlier", "terms", "record")
    return {"request": told, "more": 0} | {part: [] for part in parts}


def terms_of(every: Sequence[str], day: date | None, words: Wording) -> Iterator[tuple[str, str]]:
    """The conditions and the review date, each with its name."""
    for condition in every[:_MOST_CONDITIONS]:
        yield words.say("Condition"), shortened(condition, 240)
    if left := len(every[_MOST_CONDITIONS:]):
        yield words.say("Condition"), words.say("{more:count} more are in the sign-off record.", more=left)
    if day:
        yield words.say("Review by"), words.language.date(day)


def _line(signoff: SignOff, words: Wording, width: int, remarks: str) -> Line:
    if signoff.decision == "reject":
        status, decision = "rejected", words.say("Rejected")
    elif signoff.waiver:
        status, decision = "waiver", words.say("Approved with a waiver")
    else:
        status, decision = "approved", words.say("Approved")
    if signoff.override:
        remarks = words.sentences(words.say("Overrides a colleague's rejection."), remarks)
    at = f"{signoff.at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    return Line(short_name(signoff.role, width), decision, short_name(signoff.by, width), status, remarks, at)


def _time(signoff: SignOff) -> datetime:
    return signoff.at


def _reason(signoff: SignOff, words: Wording) -> str:
    """Whoever reads of a rejection needs its whole reason, to act on it."""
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
