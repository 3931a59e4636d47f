"""Make and read the signed links that let a person answer, or only read, on the pages of `serve`."""

import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from hmac import compare_digest

from itsdangerous import BadData, Signer, base64_decode, base64_encode

from reportgen.errors import ReportgenError

SECRET_VARIABLE = "REPORTGEN_LINK_SECRET"
REVIEW_PATH = "/review"
_SHORTEST_SECRET = 16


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
        secret = environment.get(SECRET_VARIABLE, "").strip()
        if len(secret) < _SHORTEST_SECRET:
            raise ReportgenError(
                f"{SECRET_VARIABLE} is {'too short' if secret else 'not set'}. It signs the approvers' "
                "links, so send and serve need the same one. Make one, and keep it with your other secrets:\n"
                f"  export {SECRET_VARIABLE}=$(python3 -c 'import secrets; print(secrets.token_urlsafe())')"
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
