"""List the approvers, who are the people that answer through a personal link, and find their answers."""

from collections.abc import Sequence

from reportgen.approval.clock import has_lapsed
from reportgen.approval.policy_comparison import ModelRules
from reportgen.approval.signer_answer import Answer
from reportgen.report.signoff import (
    Decisions,
    SignOff,
    addresses_in,
    folded,
    rejections,
    signoff_state,
    standing,
)


def approvers(decisions: Decisions, rules: ModelRules) -> list[tuple[str, str]]:
    """Return each approver as a pair of role and address.

    Someone whose rejection stands is included even if their role is not required any more, so that they can
    lift it.
    """
    present = rules.policy.required.approvers if rules.policy else {}
    pairs = [
        (role, address)
        for role, addresses in decisions.required.approvers.items()
        for address in addresses_in(present, role) or addresses
    ]
    pairs += [(each.role, each.address) for each in rejections(decisions.signoffs) if each.address]
    distinct = {(folded(role), address.lower()): (role, address) for role, address in pairs}
    return [each for each in distinct.values() if not has_left(rules, *each)]


def has_left(rules: ModelRules, role: str, address: str) -> bool:
    """Return whether the policy names approvers for the role and this address is not one of them."""
    required = rules.policy.required if rules.policy else None
    return required is not None and required.is_personal(role) and not required.lists(role, address)


def last_answer_of(signoffs: Sequence[SignOff], role: str, address: str) -> SignOff | None:
    own = [each for each in signoffs if _is_same(each.role, each.address, role, address)]
    return own[-1] if own else None


def answer_of(signoffs: Sequence[SignOff], role: str, address: str) -> SignOff | None:
    """Return this person's latest answer in the role, unless its review date has passed."""
    last = last_answer_of(signoffs, role, address)
    return last if last and not has_lapsed(last) else None


def is_repeat(answer: Answer, decisions: Decisions) -> bool:
    """Return whether the approver has already given this same answer, as after a double click."""
    given = answer_of(decisions.own, answer.role, answer.address or "")
    if given is None or given not in standing(decisions.signoffs):
        return False
    may_lift = answer.override and may_override(decisions, answer.role, answer.address or "")
    return _comparable(answer) == _comparable(given) and not may_lift


def yet_to_answer(decisions: Decisions, rules: ModelRules) -> list[tuple[str, str]]:
    """Return the approvers who have not answered on this report and whose role still has to approve."""
    unsettled = [*rejections(decisions.signoffs), *filter(has_lapsed, standing(decisions.signoffs))]
    open_roles = {folded(role) for role in (*decisions.waiting, *(each.role for each in unsettled))}
    return [
        (role, address)
        for role, address in approvers(decisions, rules)
        if folded(role) in open_roles and answer_of(decisions.own, role, address) is None
    ]


def may_override(decisions: Decisions, role: str, address: str) -> bool:
    """Return whether another person's rejection stands in the role, which this approver could override."""
    return any(
        folded(each.role) == folded(role) and not _is_same(each.role, each.address, role, address)
        for each in rejections(decisions.signoffs)
    )


def deciding_signoff(decisions: Decisions) -> SignOff | None:
    """Return the sign-off that settled the outcome: the latest new rejection, or the final approval."""
    latest, was_approved = None, False
    signoffs = sorted(decisions.signoffs, key=lambda each: each.at)
    for count, signoff in enumerate(signoffs, 1):
        is_approved = signoff_state(signoffs[:count], decisions.required) == "approved"
        is_rejection = signoff.decision == "reject" and signoff not in decisions.earlier
        if is_rejection or (is_approved and not was_approved):
            latest = signoff
        was_approved = is_approved
    return latest


def _comparable(said: Answer | SignOff) -> list[str]:
    """Return the parts of an answer that tell whether two answers say the same."""
    texts = (said.decision, folded(said.by), said.note, said.review_by, *(said.conditions or ()))
    return [" ".join(str(text or "").split()) for text in texts]


def _is_same(role: str, address: str | None, other_role: str, other_address: str) -> bool:
    return folded(role) == folded(other_role) and (address or "").lower() == other_address.lower()
