"""A decision on a report, and where several decisions leave it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, Self
from unicodedata import normalize

from pydantic import AwareDatetime

from reportgen.report.figures import Part
from reportgen.settings.model import Settings

Decision = Literal["approve", "reject"]
KnownBy = Literal["typed", "link", "sign_in"]
SignOffState = Literal["unsigned", "pending", "approved", "rejected"]


class SignOff(Part):
    """One person's decision on one report. Fields at their default are left out of the record's hash."""

    by: str
    role: str
    decision: Decision
    note: str | None = None
    waiver: bool
    """An approval although the verdict is not `pass`."""
    at: AwareDatetime
    report_sha256: str
    conditions: tuple[str, ...] = ()
    review_by: date | None = None
    """The last day on which the approval holds."""
    override: bool = False
    """An approval that lifts the earlier rejections of colleagues in the same role."""
    known_by: KnownBy = "typed"
    """How the signer was known: a typed name, a personal link, or the company's sign-in."""
    address: str | None = None
    """The address that the link or the sign-in gave."""


@dataclass(frozen=True)
class Required:
    """Whose approval is needed. With no roles, any one person's will do."""

    roles: tuple[str, ...] = ()
    distinct: bool = False
    personal: tuple[str, ...] = ()
    """The roles that have approvers."""

    @classmethod
    def by(cls, *settings: Settings) -> Self:
        """All that any of the settings ask for."""
        personal = [role for each in settings for role in each.approval.approvers]
        roles = {folded(role): role for each in settings for role in each.report.signers}
        roles |= {folded(role): role for role in personal if folded(role) not in roles}
        distinct = any(each.approval.distinct_signers for each in settings)
        return cls(tuple(roles.values()), distinct, tuple(personal))

    def is_personal(self, role: str) -> bool:
        """Whether it is signed through a link or a sign-in, and never by typing a name."""
        return folded(role) in map(folded, self.personal)


def folded(name: str) -> str:
    """A person's or a role's name, whatever its capitals and spacing."""
    return " ".join(normalize("NFKC", name).casefold().split())


def same_person(one: SignOff, other: SignOff) -> bool:
    if one.address and other.address:
        return one.address.lower() == other.address.lower()
    return folded(one.by) == folded(other.by)


def standing(signoffs: Iterable[SignOff]) -> list[SignOff]:
    """Each person's latest decision in a role, less the rejections that were overridden. Oldest first."""
    left: list[SignOff] = []
    for signoff in signoffs:
        left = [*(earlier for earlier in left if not _supersedes(signoff, earlier)), signoff]
    return left


def _supersedes(later: SignOff, earlier: SignOff) -> bool:
    overrides = later.override and earlier.decision == "reject"
    return folded(later.role) == folded(earlier.role) and (overrides or same_person(later, earlier))


def rejections(signoffs: Iterable[SignOff]) -> list[SignOff]:
    return [signoff for signoff in standing(signoffs) if signoff.decision == "reject"]


def approvals(signoffs: Iterable[SignOff]) -> list[SignOff]:
    return [signoff for signoff in standing(signoffs) if signoff.decision == "approve"]


def yet_to_sign(signoffs: Sequence[SignOff], required: Required) -> list[str]:
    """Where signers must be distinct, a person's approval fills only the first open role that they signed."""
    waiting = {folded(role): role for role in required.roles}
    counted: list[SignOff] = []
    for signoff in approvals(signoffs):
        if signoff.known_by == "typed" and required.is_personal(signoff.role):
            continue
        has_a_role = required.distinct and any(same_person(signoff, other) for other in counted)
        if not has_a_role and folded(signoff.role) in waiting:
            del waiting[folded(signoff.role)]
            counted.append(signoff)
    rejecting = {folded(signoff.role) for signoff in rejections(signoffs)}
    return [role for key, role in waiting.items() if key not in rejecting]


def signoff_state(signoffs: Sequence[SignOff], required: Required) -> SignOffState:
    if not signoffs:
        return "unsigned"
    if rejections(signoffs):
        return "rejected"
    return "pending" if yet_to_sign(signoffs, required) else "approved"


def conditions(signoffs: Iterable[SignOff]) -> list[str]:
    return list(dict.fromkeys(text for signoff in approvals(signoffs) for text in signoff.conditions))


def review_date(signoffs: Iterable[SignOff]) -> date | None:
    """The earliest that any standing approval names."""
    return min((signoff.review_by for signoff in approvals(signoffs) if signoff.review_by), default=None)
