"""List the approvers, who are the people that answer through a personal link, and make their links."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from hmac import compare_digest

from itsdangerous import BadData, Signer, base64_decode, base64_encode

from reportgen.approval.clock import has_lapsed
from reportgen.approval.policy_comparison import ModelRules
from reportgen.approval.signer_answer import Answer
from reportgen.errors import ReportgenError
from reportgen.report.signoff import (
    Decisions,
    SignOff,
    addresses_in,
    folded,
    rejections,
    signoff_state,
    standing,
)

SECRET = "REPORTGEN_LINK_SECRET"
PATH = "/review"
_SHORTEST_SECRET = 16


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


@dataclass(frozen=True)
class Invitation:
    """The content of a personal link, which lets one address answer in one role on one set of report files.

    An invitation with an empty role only allows reading.
    """

    model: str
    version: str
    report_id: str
    files: str
    address: str
    role: str
    language: str
    """The language of the page that refuses the link, since that page is shown without reading the report."""
    expires: int
    """The moment when the link stops working, in seconds since 1970."""
    records: str | None = None
    """The id of the model's own run, by which the model can still be found after a rename."""

    @property
    def ends(self) -> datetime:
        return datetime.fromtimestamp(self.expires, UTC)

    @property
    def is_expired(self) -> bool:
        return self.ends <= datetime.now(UTC)


class Links:
    """Turns invitations into signed tokens and back. A token carries all its data, so none is stored."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        secret = environment.get(SECRET, "").strip()
        if len(secret) < _SHORTEST_SECRET:
            raise ReportgenError(
                f"{SECRET} is {'too short' if secret else 'not set'}. It signs the approvers' links, so send "
                "and serve need the same one. Make one, and keep it with your other secrets:\n"
                f"  export {SECRET}=$(python3 -c 'import secrets; print(secrets.token_urlsafe())')"
            )
        self._signer = Signer(secret, salt="reportgen.link.1", key_derivation="hmac", digest_method=sha256)

    def token(self, invitation: Invitation) -> str:
        fields = json.dumps(astuple(invitation), separators=(",", ":"), ensure_ascii=False)
        return self._signer.sign(base64_encode(fields)).decode()

    def read(self, token: str) -> Invitation | None:
        """Return the invitation in a token, or None if we did not make the token. Expiry is not checked."""
        try:
            fields = self._signer.unsign(token.encode())
        except (BadData, UnicodeError):
            return None
        # Several Base64 strings decode to the same signature, and only the one that we made is accepted.
        is_as_made = compare_digest(self._signer.sign(fields), token.encode())
        return Invitation(*json.loads(base64_decode(fields))) if is_as_made else None


def expiry(days: int) -> int:
    """Return the time when a link that is valid for so many days expires: the end of its last day in UTC."""
    return int((datetime.now(UTC).replace(hour=23, minute=59, second=59) + timedelta(days)).timestamp())
