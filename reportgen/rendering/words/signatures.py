"""The signature block: what is asked, who has decided what, and who has yet to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC

from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.rendering.words.wording import Wording
from reportgen.report.signoff import Required, SignOff, standing, yet_to_sign
from reportgen.resources import translatable as _

_REQUESTS = {
    "pass": _("Please approve or reject the model. The report checks the criteria; the decision is yours."),
    "fail": _(
        "Please approve or reject the model. To approve it anyway is an exception (a waiver): say why."
    ),
    "inconclusive": _(
        "Please approve the model, or reject it until there is more evidence. "
        "To approve it now is an exception (a waiver): say why."
    ),
    "not_assessed": _(
        "Please approve or reject the model. To approve it without criteria is an exception (a waiver): "
        "say why."
    ),
}
_MOST_LINES = 5


@dataclass(frozen=True)
class Line:
    role: str
    by: str = ""
    status: str = ""
    decision: str = ""
    note: str = ""
    at: str = ""


def signatures(
    words: Wording, signoffs: Sequence[SignOff], required: Required | None = None
) -> dict[str, object]:
    """Page 1 has each person's latest decision, rejections first; the audit section has every record."""
    latest = sorted(standing(signoffs), key=lambda each: each.decision != "reject")
    lines = [_line(each, words, 32, 140) for each in latest]
    waiting = words.say("Yet to sign") if signoffs else ""
    required = required or Required.by(words.report.settings)
    roles = yet_to_sign(signoffs, required) if required.roles or signoffs else [words.say("Approver")]
    lines += [Line(short_name(role, 32), decision=waiting) for role in roles]
    complete = [_line(signoff, words, 200, 4000) for signoff in signoffs]
    complete += [Line(short_name(role, 200), decision=words.say("Yet to sign")) for role in roles]
    return {
        "request": words.say(_REQUESTS[words.report.verdict]) if any(not line.by for line in lines) else "",
        "asks_reason": not signoffs,
        "lines": lines[:_MOST_LINES],
        "more": max(0, len(lines) - _MOST_LINES),
        "record": complete if signoffs or len(lines) > _MOST_LINES else [],
    }


def _line(signoff: SignOff, words: Wording, name_width: int, note_width: int) -> Line:
    if signoff.decision == "reject":
        status, decision = "fail", words.say("Rejected")
    elif signoff.waiver:
        status, decision = "waiver", words.say("Approved with a waiver")
    else:
        status, decision = "pass", words.say("Approved")
    return Line(
        short_name(signoff.role, name_width),
        short_name(signoff.by, name_width),
        status,
        decision,
        shortened(signoff.note or "", note_width),
        f"{signoff.at.astimezone(UTC):%Y-%m-%d %H:%M} UTC",
    )
