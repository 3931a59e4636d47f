"""Validate a signer's answer and turn it into a sign-off. A sign-off can never be taken back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal
from unicodedata import category

from reportgen.approval import clock
from reportgen.approval.record_types import ReportSummary
from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.report.signoff import (
    Decision,
    Decisions,
    KnownBy,
    Required,
    SignOff,
    approvals,
    folded,
    rejections,
    same_person,
)

MAX_NAME = 200
MAX_NOTE = 2_000
MAX_CONDITION = 500
MAX_CONDITIONS = 20

Fault = Literal[
    "decision", "name", "role", "note", "conditions", "review_by", "no_reason", "override", "distinct"
]


class AnswerError(ReportgenError):
    """An answer is invalid. The message names command-line flags, so the web form words `fault` itself."""

    def __init__(self, message: str, fault: Fault) -> None:
        super().__init__(message)
        self.fault = fault


@dataclass(frozen=True)
class Answer:
    """What a signer entered, before it is validated."""

    by: str
    role: str
    decision: Decision
    note: str | None = None
    conditions: Sequence[str] | None = None
    """None means that the signer gave no conditions, in which case those of a lapsed approval are kept."""
    review_by: date | str | None = None
    override: bool = False
    known_by: KnownBy = "typed"
    address: str | None = None


def checked_signoff(
    answer: Answer, report: ReportSummary, report_sha256: str, so_far: Decisions, before: Sequence[SignOff]
) -> SignOff:
    """Validate an answer and return it as a sign-off.

    `so_far` holds the decisions that bear on this report. `before` holds the sign-offs on all of the
    version's reports, oldest first.
    """
    conditions = answer.conditions or ()
    if answer.decision not in ("approve", "reject"):
        raise AnswerError(f"--decision: found {quoted(answer.decision)}. Give approve or reject.", "decision")
    if len(conditions) > MAX_CONDITIONS:
        raise AnswerError(
            f"--condition: found {len(conditions):,}. Give at most {MAX_CONDITIONS}.", "conditions"
        )
    signoff = SignOff(
        by=_known_spelling(one_line(answer.by, "--by", MAX_NAME, "name"), [each.by for each in before]),
        role=_role(answer, report, so_far),
        decision=answer.decision,
        note=one_line(answer.note, "--note", MAX_NOTE, "note")
        if answer.note and answer.note.strip()
        else None,
        waiver=answer.decision == "approve" and report.verdict != "pass",
        at=clock.now_after(each.at for each in before),
        report_sha256=report_sha256,
        conditions=tuple(one_line(text, "--condition", MAX_CONDITION, "conditions") for text in conditions),
        review_by=None if answer.review_by is None else _review_date(answer.review_by),
        override=answer.override,
        known_by=answer.known_by,
        address=answer.address,
    )
    if signoff.decision == "approve":
        _check_approval(signoff, report, so_far)
        if answer.conditions is None and (last := last_answer(signoff, before)) and clock.has_lapsed(last):
            return signoff.model_copy(update={"conditions": last.conditions})
    elif signoff.conditions or signoff.review_by or signoff.override:
        raise AnswerError(
            "--condition, --review-by and --override go with an approval. Explain a rejection with --note.",
            "conditions",
        )
    elif signoff.known_by != "typed" and not signoff.note:
        raise AnswerError("A rejection needs a reason.", "no_reason")
    return signoff


def last_answer(signoff: SignOff, before: Sequence[SignOff]) -> SignOff | None:
    """Return the latest earlier sign-off by the same person in the same role."""
    theirs = [
        each for each in before if same_person(each, signoff) and folded(each.role) == folded(signoff.role)
    ]
    return theirs[-1] if theirs else None


def dropped_conditions(signoff: SignOff, before: Sequence[SignOff]) -> list[str]:
    """Return a remark for each condition of the signer's last approval that the new one leaves out."""
    last = last_answer(signoff, before) if signoff.decision == "approve" else None
    dropped = [text for text in (last.conditions if last else ()) if text not in signoff.conditions]
    return [f"This approval no longer has the condition: {text}" for text in dropped]


def _check_approval(signoff: SignOff, report: ReportSummary, so_far: Decisions) -> None:
    role = folded(signoff.role)
    if signoff.known_by == "typed" and so_far.required.is_personal(role):
        raise AnswerError(
            f"--role: {quoted(signoff.role)} is in approval.approvers, so it approves through a personal "
            "link. Mail the links with reportgen send.",
            "role",
        )
    if signoff.waiver and not signoff.note:
        raise AnswerError(
            f"The verdict is {quoted(report.verdict)}, so approving is a waiver. Say why with --note.",
            "no_reason",
        )
    if signoff.override and role not in {folded(each.role) for each in rejections(so_far.signoffs)}:
        raise AnswerError(
            f"--override: no rejection stands in the role {quoted(signoff.role)}. If there is one on another "
            "copy or report, sign the version: models:/NAME/7.",
            "override",
        )
    if signoff.override and not signoff.note:
        raise AnswerError("--override sets a colleague's rejection aside. Say why with --note.", "no_reason")
    for each in approvals(so_far.signoffs) if so_far.required.distinct else ():
        if same_person(each, signoff) and folded(each.role) != role:
            raise AnswerError(
                f"approval.distinct_signers: {quoted(each.by)} has approved as {quoted(each.role)}. "
                f"Another person must sign as {quoted(signoff.role)}.",
                "distinct",
            )


def _role(answer: Answer, report: ReportSummary, so_far: Decisions) -> str:
    """Return the answer's role in its known spelling, and refuse an approval in an unknown role.

    Any role can reject. A role that has rejected can also approve, or its rejection could never be lifted.
    """
    named = Required.by(report.settings).roles
    known = list(dict.fromkeys([*so_far.required.roles, *named, *(each.role for each in so_far.signoffs)]))
    role = _known_spelling(one_line(answer.role, "--role", MAX_NAME, "role"), known)
    if named and role not in known and answer.decision == "approve":
        raise AnswerError(
            f"--role: {quoted(role)} is not in report.signers. {suggestion(role, known)}", "role"
        )
    return role


def _review_date(given: date | str) -> date:
    try:
        day = date.fromisoformat(given.strip()) if isinstance(given, str) else date(*given.timetuple()[:3])
    except ValueError:
        raise AnswerError(
            f"--review-by: found {quoted(given)}. Give a date as year-month-day, such as {clock.today()}.",
            "review_by",
        ) from None
    if day < clock.today():
        raise AnswerError(
            f"--review-by: {day} has passed. Give {clock.today()} or a later date.", "review_by"
        )
    return day


def one_line(text: str, flag: str, longest: int, fault: Fault) -> str:
    """Collapse the text's whitespace, and refuse it if it is empty, too long or has control characters."""
    line = " ".join(text.split())
    if not 0 < len(line) <= longest or any(category(char) in ("Cc", "Cs") for char in line):
        raise AnswerError(
            f"{flag}: found {quoted(text)}. Give 1 to {longest:,} characters of plain text.", fault
        )
    return line


def _known_spelling(name: str, known: Sequence[str]) -> str:
    """Return the spelling of a name that is already in use, so that one person does not appear as two."""
    return name if name in known else next((each for each in known if folded(each) == folded(name)), name)
