"""The people in `approval.approvers`: who may answer, who has yet to, and when the outcome is news."""

from collections.abc import Sequence
from datetime import date

from reportgen.approval.answer import Answer
from reportgen.approval.decisions import Decisions, today
from reportgen.report.signoff import SignOff, folded, rejections, signoff_state, standing
from reportgen.settings.approval import ApprovalSettings


def approvers(approval: ApprovalSettings) -> list[tuple[str, str]]:
    """Each role with each of its addresses, once."""
    pairs = ((role, address) for role, addresses in approval.approvers.items() for address in addresses)
    return list({(folded(role), address.lower()): (role, address) for role, address in pairs}.values())


def is_approver(approval: ApprovalSettings, role: str, address: str | None) -> bool:
    return any(_is_same(role, address, *each) for each in approvers(approval))


def answer_of(signoffs: Sequence[SignOff], role: str, address: str) -> SignOff | None:
    """Their latest, unless it has run past its review date."""
    own = [each for each in signoffs if _is_same(each.role, each.address, role, address)]
    return own[-1] if own and not _has_lapsed(own[-1]) else None


def is_repeat(answer: Answer, own: Sequence[SignOff], decisions: Decisions) -> bool:
    """Whether they have said just that already, as by a double click, and it still stands."""
    given = answer_of(own, answer.role, answer.address or "")
    if given is None or given not in standing(decisions.signoffs):
        return False
    may_lift = answer.override and may_override(decisions, answer.role, answer.address or "")
    return _gist(answer) == _gist(given) and not may_lift


def yet_to_answer(
    approval: ApprovalSettings, own: Sequence[SignOff], decisions: Decisions
) -> list[tuple[str, str]]:
    """Those without an answer among the report's `own` sign-offs, in a role that is not settled."""
    unsettled = [*rejections(decisions.signoffs), *filter(_has_lapsed, standing(decisions.signoffs))]
    open_roles = {folded(role) for role in (*decisions.waiting, *(each.role for each in unsettled))}
    return [
        (role, address)
        for role, address in approvers(approval)
        if folded(role) in open_roles and answer_of(own, role, address) is None
    ]


def may_override(decisions: Decisions, role: str, address: str) -> bool:
    """Whether a colleague's rejection stands in the role."""
    return any(
        folded(each.role) == folded(role) and not _is_same(each.role, each.address, role, address)
        for each in rejections(decisions.signoffs)
    )


def deciding(own: Sequence[SignOff], decisions: Decisions) -> SignOff | None:
    """The report's latest rejection, or the approval that it last lacked."""
    carried = [each for each in decisions.signoffs if each not in own]
    latest, was_approved = None, False
    for count, signoff in enumerate(own, 1):
        is_approved = signoff_state([*own[:count], *carried], decisions.required) == "approved"
        if signoff.decision == "reject" or (is_approved and not was_approved):
            latest = signoff
        was_approved = is_approved
    return latest


def _gist(said: Answer | SignOff) -> list[str]:
    texts = (said.decision, folded(said.by), said.note, said.review_by, *said.conditions)
    return [" ".join(str(text or "").split()) for text in texts]


def _has_lapsed(signoff: SignOff) -> bool:
    return (signoff.review_by or date.max) < today()


def _is_same(role: str, address: str | None, other_role: str, other_address: str) -> bool:
    return folded(role) == folded(other_role) and (address or "").lower() == other_address.lower()
