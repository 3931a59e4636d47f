"""The people who answer through a personal link: who may, who has yet to, and when the outcome is news."""

from collections.abc import Sequence

from reportgen.approval.answer import Answer
from reportgen.approval.clock import has_lapsed
from reportgen.approval.terms import Terms
from reportgen.report.signoff import (
    Decisions,
    SignOff,
    addresses_in,
    folded,
    rejections,
    signoff_state,
    standing,
)


def approvers(decisions: Decisions, terms: Terms) -> list[tuple[str, str]]:
    """Each role with each of its addresses, once. Whoever has rejected is among them, even in a shed role."""
    present = terms.policy.required.approvers if terms.policy else {}
    pairs = [
        (role, address)
        for role, addresses in decisions.required.approvers.items()
        for address in addresses_in(present, role) or addresses
    ]
    pairs += [(each.role, each.address) for each in rejections(decisions.signoffs) if each.address]
    distinct = {(folded(role), address.lower()): (role, address) for role, address in pairs}
    return [each for each in distinct.values() if not has_left(terms, *each)]


def has_left(terms: Terms, role: str, address: str) -> bool:
    """Whether the policy names approvers for the role, and this address is not among them."""
    required = terms.policy.required if terms.policy else None
    return required is not None and required.is_personal(role) and not required.lists(role, address)


def last_answer_of(signoffs: Sequence[SignOff], role: str, address: str) -> SignOff | None:
    own = [each for each in signoffs if _is_same(each.role, each.address, role, address)]
    return own[-1] if own else None


def answer_of(signoffs: Sequence[SignOff], role: str, address: str) -> SignOff | None:
    """Their latest, unless it has run past its review date."""
    last = last_answer_of(signoffs, role, address)
    return last if last and not has_lapsed(last) else None


def is_repeat(answer: Answer, decisions: Decisions) -> bool:
    """Whether they have said just that already, as by a double click, and it still stands."""
    given = answer_of(decisions.own, answer.role, answer.address or "")
    if given is None or given not in standing(decisions.signoffs):
        return False
    may_lift = answer.override and may_override(decisions, answer.role, answer.address or "")
    return _gist(answer) == _gist(given) and not may_lift


def yet_to_answer(decisions: Decisions, terms: Terms) -> list[tuple[str, str]]:
    """Those without an answer on this report, in a role that is not settled."""
    unsettled = [*rejections(decisions.signoffs), *filter(has_lapsed, standing(decisions.signoffs))]
    open_roles = {folded(role) for role in (*decisions.waiting, *(each.role for each in unsettled))}
    return [
        (role, address)
        for role, address in approvers(decisions, terms)
        if folded(role) in open_roles and answer_of(decisions.own, role, address) is None
    ]


def may_override(decisions: Decisions, role: str, address: str) -> bool:
    """Whether a colleague's rejection stands in the role."""
    return any(
        folded(each.role) == folded(role) and not _is_same(each.role, each.address, role, address)
        for each in rejections(decisions.signoffs)
    )


def deciding(decisions: Decisions) -> SignOff | None:
    """The latest rejection since the report was attached, or the approval that it last lacked."""
    latest, was_approved = None, False
    signoffs = sorted(decisions.signoffs, key=lambda each: each.at)
    for count, signoff in enumerate(signoffs, 1):
        is_approved = signoff_state(signoffs[:count], decisions.required) == "approved"
        is_rejection = signoff.decision == "reject" and signoff not in decisions.earlier
        if is_rejection or (is_approved and not was_approved):
            latest = signoff
        was_approved = is_approved
    return latest


def _gist(said: Answer | SignOff) -> list[str]:
    texts = (said.decision, folded(said.by), said.note, said.review_by, *(said.conditions or ()))
    return [" ".join(str(text or "").split()) for text in texts]


def _is_same(role: str, address: str | None, other_role: str, other_address: str) -> bool:
    return folded(role) == folded(other_role) and (address or "").lower() == other_address.lower()
