"""A personal link. It carries all that it stands for, signed, so nothing about it is stored anywhere."""

import json
from collections.abc import Mapping
from dataclasses import astuple, dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from hmac import compare_digest

from itsdangerous import BadData, Signer, base64_decode, base64_encode

from reportgen.errors import ReportgenError

SECRET = "REPORTGEN_LINK_SECRET"
PATH = "/review"
_SHORTEST_SECRET = 16


@dataclass(frozen=True)
class Invitation:
    """Lets one address answer in one role, on one report's very files. With no role, it can only read."""

    model: str
    version: str
    report_id: str
    files: str
    address: str
    role: str
    language: str
    """For the page that turns the link away, which is shown without reading the report."""
    expires: int
    """In seconds since 1970."""
    records: str | None = None
    """The model's own run, by which the model is found after a rename."""

    @property
    def ends(self) -> datetime:
        return datetime.fromtimestamp(self.expires, UTC)

    @property
    def is_expired(self) -> bool:
        return self.ends <= datetime.now(UTC)


class Links:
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
        """None unless it is, letter for letter, a token made with this secret. It may have expired."""
        try:
            fields = self._signer.unsign(token.encode())
        except (BadData, UnicodeError):
            return None
        # Base64 has several spellings of one signature.
        is_as_made = compare_digest(self._signer.sign(fields), token.encode())
        return Invitation(*json.loads(base64_decode(fields))) if is_as_made else None


def expiry(days: int) -> int:
    """A link lasts to the end of its last day, in UTC."""
    return int((datetime.now(UTC).replace(hour=23, minute=59, second=59) + timedelta(days)).timestamp())
