"""A decision on a report, and where several decisions leave it."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from reportgen.report.figures import Part

Decision = Literal["approve", "reject"]
SignOffState = Literal["unsigned", "pending", "approved", "rejected"]


class SignOff(Part):
    """One person's decision on one report. A record, not proof of identity."""

    by: str
    role: str
    decision: Decision
    note: str | None = None
    waiver: bool
    """An approval although the verdict is not `pass`."""
    at: datetime
    report_sha256: str


def standing(signoffs: Sequence[SignOff]) -> list[SignOff]:
    """A person's latest decision in a role counts, so that only whoever rejected can lift a rejection."""
    return list({(signoff.role, signoff.by): signoff for signoff in signoffs}.values())


def signoff_state(signoffs: Sequence[SignOff], signers: Sequence[str]) -> SignOffState:
    if not signoffs:
        return "unsigned"
    if any(signoff.decision == "reject" for signoff in standing(signoffs)):
        return "rejected"
    return "pending" if yet_to_sign(signoffs, signers) else "approved"


def yet_to_sign(signoffs: Sequence[SignOff], signers: Sequence[str]) -> list[str]:
    return [role for role in signers if all(signoff.role != role for signoff in signoffs)]
