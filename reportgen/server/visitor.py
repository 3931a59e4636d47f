"""Who is asking, and what they may read."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from fastapi import Request

from reportgen.approval.link import Invitation, Links
from reportgen.server.guards import comes_directly, identity, is_loopback, is_loopback_url
from reportgen.settings.approval import ApprovalSettings
from reportgen.workflows.review.refusal import RefusedError


@dataclass(frozen=True)
class Visitor:
    address: str | None
    """As the company's sign-in gave it."""
    token: str | None
    invitation: Invitation | None
    is_local: bool

    @property
    def only_model(self) -> str | None:
        """A link opens its own model and no other."""
        return self.invitation.model if self.invitation and not (self.address or self.is_local) else None


class Door:
    def __init__(
        self, links: Links, approval: ApprovalSettings, host: str, locate: Callable[[Invitation], Invitation]
    ) -> None:
        self._links, self._approval, self._locate = links, approval, locate
        self._is_private = is_loopback(host) and (approval.url is None or is_loopback_url(approval.url))

    def invited(self, request: Request, token: str) -> Invitation:
        if (invitation := self._links.read(token)) is None:
            raise RefusedError("bad_link")
        request.state.language = invitation.language
        if invitation.is_expired:
            raise RefusedError("expired")
        address = self.address(request)
        if address and invitation.role and address.lower() != invitation.address.lower():
            raise RefusedError("other_person")
        return self._locate(invitation)

    def address(self, request: Request) -> str | None:
        return identity(request, self._approval.identity_header)

    def reader(self, request: Request, model: str | None = None) -> Visitor:
        token = request.query_params.get("link")
        invitation = self.invited(request, token) if token else None
        # Without an `approval.url` to go by, a link's own limits are the safer guide.
        is_local = self._is_private and comes_directly(request) and bool(self._approval.url or not invitation)
        visitor = Visitor(self.address(request), token, invitation, is_local)
        is_known = visitor.address or visitor.is_local or invitation
        if not is_known or (model and visitor.only_model not in (None, model)):
            raise RefusedError("private")
        return visitor

    def check_not_proxied(self, visitor: Visitor, urls: Iterable[str | None]) -> None:
        """Where our settings have no `approval.url`, a report's may show that a proxy leads here."""
        is_vouched_for = self._approval.url or visitor.address or visitor.invitation
        if not is_vouched_for and not all(is_loopback_url(url) for url in urls if url):
            raise RefusedError("private")
