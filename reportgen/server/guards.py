"""What a request must be before anything is read for it, and the headers that every answer carries."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import Request

from reportgen.workflows.review.refusal import RefusedError

MAX_FORM_BYTES = 256_000
MAX_EVENT_BYTES = 1_000_000
HEADERS = {
    "Cache-Control": "no-store",
    # Under `no-referrer`, a browser would name the origin of our own form as `null`.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "X-Robots-Tag": "noindex",
}
_PROXY_HEADERS = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def content_policy(scripts: Iterable[str] = ()) -> dict[str, str]:
    """Only these scripts run. Anyone can attach templates, and a script in them could send the form."""
    hashes = " ".join(f"'sha256-{b64encode(sha256(each.encode()).digest()).decode()}'" for each in scripts)
    allowed = hashes or "'none'"
    return {
        "Content-Security-Policy": (
            "default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'; "
            f"script-src {allowed}; form-action 'self'; frame-ancestors 'none'; base-uri 'none'"
        )
    }


def is_loopback(host: str | None) -> bool:
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"


def is_loopback_url(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname)
    except ValueError:
        return False


def comes_directly(request: Request) -> bool:
    """Not through a proxy that owns up to it, nor under a stranger's name that leads to this machine."""
    is_proxied = any(name in request.headers for name in _PROXY_HEADERS)
    return not is_proxied and is_loopback_url(f"//{request.headers.get('host', '')}")


def check_origin(request: Request, url: str | None) -> None:
    """A request that tells of no origin comes from no browser, so no other site can have caused it."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin", "").lower()
    host = request.headers.get("host", "").lower()
    ours = {"", f"http://{host}", f"https://{host}"}
    if url:
        ours.add(_origin_of(url))
    if site == "same-origin":
        ours.add("null")  # A proxy may have set a stricter Referrer-Policy.
    if site not in (None, "same-origin", "none") or origin not in ours:
        raise RefusedError("other_origin")


def identity(request: Request, header: str | None) -> str | None:
    """A second value means that the proxy passed on one that the visitor wrote."""
    values = request.headers.getlist(header) if header else []
    if len(values) != 1 or "," in values[0]:
        return None
    # Google's identity proxy puts this before the address.
    return values[0].strip().removeprefix("accounts.google.com:") or None


async def body_within(request: Request, limit: int) -> bytes:
    """Counted as it arrives: a body need not state its length."""
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise RefusedError("too_large")
    return bytes(body)


def _origin_of(url: str) -> str:
    parts = urlsplit(url.lower())
    return f"{parts.scheme}://{parts.netloc.removesuffix(':443' if parts.scheme == 'https' else ':80')}"
