"""A mail of their own for each approver, with their personal link."""

import os
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from reportgen.approval.link import PATH, Invitation, Links
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.mail.message import Mailing, compose, parties
from reportgen.mail.receipts import Receipt
from reportgen.mail.send import Sent, check_none_refused
from reportgen.mail.smtp import server_from
from reportgen.rendering.mail_body import PersonalLink
from reportgen.report.signoff import folded


def invite(
    mailing: Mailing,
    invitations: Sequence[Invitation],
    sender: str | None,
    earlier: Sequence[Receipt],
    keep: Callable[[Receipt], None],
) -> Sent:
    """Each receipt is kept before the next mail leaves, so that an interruption can repeat only one."""
    done = {(each.edition, each.to.lower()) for each in earlier}
    skipped = [each for each in invitations if (_edition(each), each.address.lower()) in done]
    served: list[str] = []
    refused: dict[str, str] = {}
    for invitation in (each for each in invitations if each not in skipped):
        message_id, refusal = _send(mailing, invitation, sender)
        refused |= refusal
        if not refusal:
            edition, address = _edition(invitation), invitation.address
            keep(Receipt(edition=edition, to=address, at=datetime.now(UTC), message_id=message_id))
            served.append(address)
    check_none_refused(refused, served)
    return Sent(served, [each.address for each in skipped])


def _send(mailing: Mailing, invitation: Invitation, sender: str | None) -> tuple[str, dict[str, str]]:
    if not (url := mailing.bundle.report.settings.approval.url):
        raise ReportgenError(
            "approval.url: not set, so the approvers' links would lead nowhere. Give the address of "
            "reportgen serve and run again, or mail a copy without a link with --to."
        )
    token, people = Links(os.environ).token(invitation), parties(mailing.bundle, [invitation.address], sender)
    link = PersonalLink(f"{url}{PATH}/{token}", invitation.role, invitation.ends.date())
    message = compose(mailing, people, link)
    try:
        refused = server_from(os.environ).send(message, people.envelope_sender, people.recipients)
    except DeliveryError as error:
        # A spam filter quotes the link that it objects to.
        raise DeliveryError(str(error).replace(token, "***")) from None
    return str(message["Message-ID"]), refused


def _edition(invitation: Invitation) -> str:
    return f"{invitation.report_id} {invitation.files} {folded(invitation.role)}"
