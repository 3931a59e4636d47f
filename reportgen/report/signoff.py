"""People's decisions on a report, and the state of approval that follows from several of them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal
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
    """Whether this is an approval although the verdict is not `pass`."""
    at: AwareDatetime
    report_sha256: str
    conditions: tuple[str, ...] = ()
    review_by: date | None = None
    """The last day on which the approval holds."""
    override: bool = False
    """Whether this approval lifts the earlier rejections of colleagues in the same role."""
    known_by: KnownBy = "typed"
    """How the signer was known: a typed name, a personal link, or the company's sign-in."""
    address: str | None = None
    """The address that the link or the sign-in gave."""


class Required(Part):
    """Whose approval is needed. With no roles, any one person's will do."""

    roles: tuple[str, ...] = ()
    distinct: bool = False
    approvers: dict[str, tuple[str, ...]] = {}
    """The addresses of each role that signs through a link or a sign-in, and never by typing a name."""
    eligible: dict[str, tuple[str, ...]] = {}
    """Everyone whom a policy has ever named for each role. No one else's approval fills that role."""
    url: str | None = None
    """Where the approvers' links lead."""

    @classmethod
    def by(cls, settings: Settings) -> "Required":
        approval = settings.approval
        personal = Required(
            roles=tuple(approval.approvers),
            distinct=approval.distinct_signers,
            approvers=approval.approvers,
            url=approval.url,
        )
        return Required(roles=settings.report.signers) | personal

    def __or__(self, later: "Required") -> "Required":
        """Return all that either asks for. Where both give addresses for a role, the later ones are used."""
        spellings = {folded(role): role for role in reversed((*self.roles, *later.roles))}
        return Required(
            roles=tuple(dict.fromkeys(spellings[folded(role)] for role in (*self.roles, *later.roles))),
            distinct=self.distinct or later.distinct,
            approvers=_updated(self.approvers, later.approvers),
            eligible=_updated(self.eligible, later.eligible),
            url=later.url or self.url,
        )

    def has(self, role: str) -> bool:
        return folded(role) in map(folded, self.roles)

    def is_personal(self, role: str) -> bool:
        return bool(addresses_in(self.approvers, role))

    def lists(self, role: str, address: str | None) -> bool:
        return (address or "").lower() in map(str.lower, addresses_in(self.approvers, role))

    def is_filled_by(self, approval: SignOff) -> bool:
        if approval.known_by == "typed":
            return not self.is_personal(approval.role)
        eligible = addresses_in(self.eligible, approval.role)
        return not eligible or (approval.address or "").lower() in map(str.lower, eligible)


@dataclass(frozen=True)
class Decisions:
    """All that bears on one report's approval."""

    own: tuple[SignOff, ...] = ()
    """The decisions on the report itself, oldest first."""
    required: Required = field(default_factory=Required)
    carried: tuple[SignOff, ...] = ()
    """The rejections that stand from the version's other reports."""
    earlier: tuple[SignOff, ...] = ()
    """The rejections in `carried` that this report answers, as they were given on one that it replaces."""

    @property
    def signoffs(self) -> tuple[SignOff, ...]:
        return (*self.own, *self.carried)

    @property
    def state(self) -> SignOffState:
        return signoff_state(self.signoffs, self.required)

    @property
    def waiting(self) -> list[str]:
        return yet_to_sign(self.signoffs, self.required)

    @property
    def is_decided(self) -> bool:
        """Whether the report is approved or rejected.

        A rejection that this report answers does not decide it.
        """
        is_rejected = any(each not in self.earlier for each in rejections(self.signoffs))
        return is_rejected or self.state == "approved"


def addresses_in(by_role: Mapping[str, tuple[str, ...]], role: str) -> tuple[str, ...]:
    return tuple(
        address for name, listed in by_role.items() if folded(name) == folded(role) for address in listed
    )


def _updated(
    first: Mapping[str, tuple[str, ...]], later: Mapping[str, tuple[str, ...]]
) -> dict[str, tuple[str, ...]]:
    return {role: listed for role, listed in first.items() if not addresses_in(later, role)} | dict(later)


def folded(name: str) -> str:
    """Return a person's or a role's name in a form that ignores capitals and spacing."""
    return " ".join(normalize("NFKC", name).casefold().split())


def same_person(one: SignOff, other: SignOff) -> bool:
    if one.address and other.address:
        return one.address.lower() == other.address.lower()
    return folded(one.by) == folded(other.by)


def standing(signoffs: Iterable[SignOff]) -> list[SignOff]:
    """Return each person's latest decision in each role, oldest first, less overridden rejections."""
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
    """Return the roles that still have to decide.

    Where signers must be distinct, a person's approval fills only the first open role that they signed in.
    """
    waiting = {folded(role): role for role in required.roles}
    counted: list[SignOff] = []
    for signoff in approvals(signoffs):
        if not required.is_filled_by(signoff):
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
    """Return the earliest review date that any standing approval names."""
    return min((signoff.review_by for signoff in approvals(signoffs) if signoff.review_by), default=None)
