"""The signature block: who has decided what, on which terms, and who has yet to."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, date

from reportgen.rendering.words.request import Request, request
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.signoff import (
    Required,
    SignOff,
    conditions,
    review_date,
    signoff_state,
    standing,
    yet_to_sign,
)

_MOST_LINES = 5
_MOST_CONDITIONS = 5


@dataclass(frozen=True)
class Line:
    role: str
    decision: str
    by: str = ""
    status: str = ""
    remarks: str = ""
    at: str = ""
    by_link: bool = False


def signatures(
    words: Wording, signoffs: Sequence[SignOff], required: Required | None = None
) -> dict[str, object]:
    """Page 1 has the decisions that stand, rejections first; the audit section has every record."""
    required = required or Required.by(words.report.settings)
    roles = yet_to_sign(signoffs, required) if required.roles or signoffs else [words.say("Approver")]
    latest = sorted(standing(signoffs), key=lambda each: each.decision != "reject")
    waiting = words.say("Yet to sign")
    lines = [_line(each, words, 32, _quoted(each.note, words, 140)) for each in latest]
    lines += [Line(short_name(role, 32), waiting, by_link=required.is_personal(role)) for role in roles]
    record = [_line(each, words, 200, _in_full(each, words)) for each in signoffs]
    record += [Line(short_name(role, 200), waiting, by_link=required.is_personal(role)) for role in roles]
    personal = [required.is_personal(role) for role in roles]
    state = signoff_state(signoffs, required)
    return {
        "request": request(words, state, by_link=any(personal), by_reply=not all(personal)),
        "everyone": lines,
        "lines": lines[:_MOST_LINES],
        "more": len(lines[_MOST_LINES:]),
        "terms": list(terms_of(conditions(signoffs), review_date(signoffs), words)),
        "record": record if signoffs or len(lines) > _MOST_LINES else [],
    }


def nothing_to_sign(headline: str, words: Wording) -> dict[str, object]:
    told = Request(headline, headline.partition(words.model_and_version), False, "", False, False)
    return {"request": told, "more": 0} | {part: [] for part in ("everyone", "lines", "terms", "record")}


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


def _in_full(signoff: SignOff, words: Wording) -> str:
    terms = [(words.say("Condition"), _quoted(text, words, 4000)) for text in signoff.conditions]
    terms += [(words.say("Review by"), words.language.date(signoff.review_by))] if signoff.review_by else []
    said = (words.say("{role}: {decision}", role=name, decision=text) for name, text in terms)
    return " · ".join(filter(None, [_quoted(signoff.note, words, 4000), *said, _how_known(signoff, words)]))


def _how_known(signoff: SignOff, words: Wording) -> str:
    address = short_name(signoff.address or "", 200)
    if signoff.known_by == "link":
        return words.say("Through the personal link sent to {address}", address=address)
    return words.say("Signed in as {address}", address=address) if signoff.known_by == "sign_in" else ""


def _quoted(text: str | None, words: Wording, width: int) -> str:
    return words.say("“{note}”", note=shortened(text, width)) if text else ""
