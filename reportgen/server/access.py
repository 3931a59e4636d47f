"""Who may read a page or answer, the limits on a request, and the security headers of every response."""

from base64 import b64encode
from collections.abc import Callable, Iterable, MutableMapping
from dataclasses import dataclass
from hashlib import sha256
from typing import Any
from urllib.parse import urlsplit

from fastapi import Request

from reportgen.approval.links import Invitation, Links
from reportgen.mail.smtp import is_loopback
from reportgen.settings.report_sections import ApprovalSettings
from reportgen.workflows.serve.service import RefusedError

MAX_FORM_BYTES = 256_000
MAX_EVENT_BYTES = 1_000_000
HEADERS = {
    "Cache-Control": "no-store",
    # The stricter `no-referrer` would make a browser send `null` as the origin of our own form.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def content_policy(scripts: Iterable[str] = ()) -> dict[str, str]:
    """Return a Content-Security-Policy header that lets only the given scripts run.

    Anyone can attach a report with templates, and a script in those could otherwise submit the answer form.
    """
    hashes = " ".join(f"'sha256-{b64encode(sha256(each.encode()).digest()).decode()}'" for each in scripts)
    allowed = hashes or "'none'"
    return {
        "Content-Security-Policy": (
            "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'; "
            f"script-src {allowed}; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
        )
    }


def is_loopback_url(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False


def _comes_directly(request: Request) -> bool:
    """Return whether the request has no proxy's headers and names a loopback host.

    The host is checked because a stranger's domain can be made to resolve to this machine.
    """
    is_proxied = any(name in request.headers for name in _PROXY_HEADERS)
    return not is_proxied and is_loopback_url(f"//{request.headers.get('host', '')}")


def check_origin(request: Request, url: str | None) -> None:
    """Refuse a form that another site made the browser submit.

    A request that names no origin does not come from a browser, so no other site can have caused it.
    """
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin", "").lower()
    host = request.headers.get("host", "").lower()
    ours = {"", f"http://{host}", f"https://{host}"}
    if url:
        ours.add(_origin_of(url))
    if site == "same-origin":
        # Our own form has the origin `null` if a proxy has set a stricter Referrer-Policy.
        ours.add("null")
    if site not in (None, "same-origin", "none") or origin not in ours:
        raise RefusedError("other_origin")


def _signed_in_address(request: Request, header: str | None) -> str | None:
    """Return the visitor's address from the sign-in proxy's header, or None if there is not exactly one.

    A second value means that the proxy passed on one that the visitor wrote.
    """
    values = request.headers.getlist(header) if header else []
    if len(values) != 1 or "," in values[0]:
        return None
    # Google's identity-aware proxy puts this before the address.
    return values[0].strip().removeprefix("accounts.google.com:") or None


async def read_within(request: Request, limit: int) -> Request:
    """Return the request with its body read, or refuse it as soon as the body passes `limit` bytes.

    The bytes are counted as they arrive, because a request need not state its length.
    """
    received = 0

    async def receive() -> MutableMapping[str, Any]:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise RefusedError("too_large")
        return message

    limited = Request(request.scope, receive)
    await limited.body()
    return limited


def _origin_of(url: str) -> str:
    parts = urlsplit(url.lower())
    return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


@dataclass(frozen=True)
class Visitor:
    """What is known about the person who asks for a page."""

    address: str | None
    """The visitor's mail address, if the company's sign-in proxy gave one."""
    token: str | None
    invitation: Invitation | None
    is_local: bool
    """Whether the visitor is on this machine, and the server cannot be reached from any other."""

    @property
    def is_of_team(self) -> bool:
        """Whether the visitor is on this machine, or has the link that only the model's team is mailed."""
        return self.is_local or bool(self.invitation and not self.invitation.role)

    @property
    def only_model(self) -> str | None:
        """The one model that the visitor may read if they have only a link, and otherwise None."""
        return self.invitation.model if self.invitation and not (self.address or self.is_local) else None


class AccessControl:
    """Admits a visitor by a personal link, by the company's sign-in, or for being on this machine."""

    def __init__(
        self, links: Links, approval: ApprovalSettings, host: str, locate: Callable[[Invitation], Invitation]
    ) -> None:
        self._links, self._approval, self._locate = links, approval, locate
        self._is_private = is_loopback(host) and (approval.url is None or is_loopback_url(approval.url))

    def invited(self, request: Request, token: str) -> Invitation:
        """Return the invitation in a link. Refuse a link that is forged, expired or somebody else's."""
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
        return _signed_in_address(request, self._approval.identity_header)

    def reader(self, request: Request, model: str | None = None) -> Visitor:
        """Return the visitor, or refuse one who may not read this model's pages."""
        token = request.query_params.get("link")
        invitation = self.invited(request, token) if token else None
        # Without `approval.url` we cannot rule out a proxy, so a visitor with a link is held to that link's
        # limits even if the request looks local.
        is_local = (
            self._is_private and _comes_directly(request) and bool(self._approval.url or not invitation)
        )
        visitor = Visitor(self.address(request), token, invitation, is_local)
        is_known = visitor.address or visitor.is_local or invitation
        if not is_known or (model and visitor.only_model not in (None, model)):
            raise RefusedError("private")
        return visitor

    def check_not_proxied(self, visitor: Visitor, urls: Iterable[str | None]) -> None:
        """Refuse a visitor who only seems local, if a report's `approval.url` shows that a proxy leads here.

        This matters only when the server's own settings have no `approval.url`.
        """
        is_vouched_for = self._approval.url or visitor.address or visitor.invitation
        if not is_vouched_for and not all(is_loopback_url(url) for url in urls if url):
            raise RefusedError("private")
