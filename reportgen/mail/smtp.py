"""Talk to the SMTP server that the environment names. There is no default host."""

import smtplib
import ssl
from base64 import b64encode
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from ipaddress import ip_address
from pathlib import Path
from typing import Any

from reportgen.errors import DeliveryError, ReportgenError, quoted, suggestion

_PREFIX = "REPORTGEN_SMTP_"
_PORTS = {"starttls": 587, "ssl": 465, "none": 25}
_GREETING_SECONDS = 5
_TIMEOUT_SECONDS = 60
# RFC 5321 allows a server this long to confirm a mail. Giving up sooner could send the mail twice.
_CONFIRMATION_SECONDS = 600


class RefusedMailError(DeliveryError):
    """The server gave a 5xx reply to the mail as a whole, and not to single recipients."""

    def __init__(self, message: str, reply: str) -> None:
        super().__init__(message)
        self.reply = reply


class RefusedLoginError(DeliveryError):
    """The server gave a 5xx reply to the login. Repeating that login could lock the account."""


class _Session(smtplib.SMTP):
    """An SMTP session that reports a refusal even if the server then hangs up, which smtplib does not."""

    _last_reply = (0, b"")

    def getreply(self) -> tuple[int, bytes]:
        try:
            self._last_reply = super().getreply()
        except smtplib.SMTPServerDisconnected:
            self._raise_if_refused()
            raise
        return self._last_reply

    def send(self, s: Any) -> None:
        try:
            super().send(s)
        except smtplib.SMTPServerDisconnected:
            self._raise_if_refused()
            raise

    def data(self, msg: Any) -> tuple[int, bytes]:
        assert self.sock is not None
        self.sock.settimeout(_CONFIRMATION_SECONDS)
        try:
            return super().data(msg)
        finally:
            if self.sock:
                self.sock.settimeout(_TIMEOUT_SECONDS)

    def _raise_if_refused(self) -> None:
        if self._last_reply[0] >= 400:
            raise _HungUpError(*self._last_reply) from None


class _TlsSession(_Session, smtplib.SMTP_SSL):
    pass


class _HungUpError(smtplib.SMTPResponseException, smtplib.SMTPServerDisconnected):
    pass


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: str
    user: str
    password: str = field(repr=False)
    is_oauth: bool = False
    """Whether `password` is an OAuth access token."""

    def send(self, message: EmailMessage, sender: str, recipients: Sequence[str]) -> dict[str, str]:
        """Send the mail, and return the server's reason for each recipient that it refused."""
        try:
            with closing(self._connect()) as session:
                if self.security == "starttls":
                    session.starttls(context=ssl.create_default_context())
                if self.user:
                    self._log_in(session)
                refused = session.send_message(message, sender, recipients)
                # The mail is already accepted, so an error while closing the session does not matter.
                with suppress(OSError):
                    session.quit()
        except smtplib.SMTPRecipientsRefused as error:
            # smtplib also raises this for a 421 reply. The recipients accepted before it then get no mail
            # either.
            unsent = (421, b"the server closed the connection")
            refused = {address: error.recipients.get(address, unsent) for address in recipients}
        except (OSError, UnicodeError) as error:
            fault = self._fault(self._explain(error))
            if isinstance(error, smtplib.SMTPResponseException) and error.smtp_code >= 500:
                raise RefusedMailError(str(fault), self._reply(error.smtp_code, error.smtp_error)) from None
            raise fault from None
        return {address: self._reply(*reply) for address, reply in refused.items()}

    def _connect(self) -> smtplib.SMTP:
        if self.security == "ssl":
            context = ssl.create_default_context()
            return _TlsSession(self.host, self.port, timeout=_TIMEOUT_SECONDS, context=context)
        # A server that expects TLS never sends a greeting, but some others delay theirs on purpose. So after
        # a short wait we test for TLS, and then try again with a long wait.
        with suppress(TimeoutError, smtplib.SMTPServerDisconnected):
            session = _Session(self.host, self.port, timeout=_GREETING_SECONDS)
            assert session.sock is not None
            session.sock.settimeout(_TIMEOUT_SECONDS)
            return session
        if self._expects_tls():
            raise self._fault(f"it expects TLS from the first byte. Set {_PREFIX}SECURITY to ssl.")
        return _Session(self.host, self.port, timeout=_TIMEOUT_SECONDS)

    def _expects_tls(self) -> bool:
        try:
            ssl.get_server_certificate((self.host, self.port), timeout=_GREETING_SECONDS)
        except OSError:
            return False
        return True

    def _log_in(self, session: smtplib.SMTP) -> None:
        try:
            if self.is_oauth:
                self._present_token(session)
            else:
                session.login(self.user, self.password)
        except (smtplib.SMTPAuthenticationError, _HungUpError) as error:
            reason = self._reply(error.smtp_code, error.smtp_error)
            secret = "TOKEN, which may have expired" if self.is_oauth else "PASSWORD"
            raise self._fault(
                f"it refused the login ({reason}). Check {_PREFIX}USER and {_PREFIX}{secret}.",
                RefusedLoginError if error.smtp_code >= 500 else DeliveryError,
            ) from None

    def _present_token(self, session: smtplib.SMTP) -> None:
        session.ehlo_or_helo_if_needed()
        if "XOAUTH2" not in session.esmtp_features.get("auth", "").upper().split():
            raise self._fault(f"it offers no XOAUTH2 login. Unset {_PREFIX}TOKEN, and set {_PREFIX}PASSWORD.")
        # The server sends a refusal as a challenge, and gives its reason only after an empty answer.
        session.auth("XOAUTH2", lambda challenge=None: "" if challenge else self._bearer)

    @property
    def _bearer(self) -> str:
        return f"user={self.user}\1auth=Bearer {self.password}\1\1"

    def _fault(self, what: str, kind: type[DeliveryError] = DeliveryError) -> DeliveryError:
        return kind(f"Mail server {self.host}:{self.port}: {what}")

    def _explain(self, error: Exception) -> str:
        match error:
            case ssl.SSLCertVerificationError():
                return (
                    f"its certificate is not trusted ({error.verify_message}). "
                    "For a private authority, name its certificate in SSL_CERT_FILE."
                )
            case ssl.SSLError() if self.security == "ssl":
                return f"TLS failed ({error.reason}). If it uses STARTTLS, set {_PREFIX}SECURITY to starttls."
            case smtplib.SMTPNotSupportedError():
                return f"{error} Check {_PREFIX}SECURITY, {_PREFIX}PORT and {_PREFIX}USER."
            case smtplib.SMTPResponseException():
                return f"it refused the mail ({self._reply(error.smtp_code, error.smtp_error)})."
            case smtplib.SMTPServerDisconnected():
                return "the connection was lost before it confirmed the mail. Run the command again."
        return f"{error}. Check {_PREFIX}HOST, {_PREFIX}PORT and {_PREFIX}SECURITY."

    def _reply(self, code: int, text: bytes | str) -> str:
        """Return the server's reply on one line, with the password masked in case the server echoed it."""
        reply = text.decode(errors="replace") if isinstance(text, bytes) else text
        if self.password:
            logins = (f"\0{self.user}\0{self.password}", self._bearer, self.password)
            for secret in (*(b64encode(login.encode()).decode() for login in logins), self.password):
                reply = reply.replace(secret, "***")
        return "".join(filter(str.isprintable, " ".join([str(code), *reply.split()])))


def server_from(environment: Mapping[str, str]) -> Server:
    """Read and check the REPORTGEN_SMTP_ variables."""
    host, port, security, user = (
        environment.get(_PREFIX + name, "").strip() for name in ("HOST", "PORT", "SECURITY", "USER")
    )
    token = _token(environment)
    security, password = security.lower() or "starttls", token or environment.get(_PREFIX + "PASSWORD", "")
    secret = "TOKEN" if token else "PASSWORD"
    if not host:
        raise ReportgenError(
            f"{_PREFIX}HOST is not set. Name the mail server, or write a draft with --dry-run."
        )
    if "@" in host or "/" in host or host.count(":") == 1:
        # The value is not shown: a URL may hold a password.
        raise ReportgenError(f"{_PREFIX}HOST takes a host name alone. Set _PORT, _USER and _PASSWORD apart.")
    if security not in _PORTS:
        raise ReportgenError(f"{_PREFIX}SECURITY: found {quoted(security)}. {suggestion(security, _PORTS)}")
    if port and not (port.isdecimal() and 0 < int(port[:6]) < 2**16):
        raise ReportgenError(f"{_PREFIX}PORT: found {quoted(port)}. Give a number, such as 587.")
    if bool(user) != bool(password):
        raise ReportgenError(f"Only one of {_PREFIX}USER and {_PREFIX}{secret} is set. Set both or neither.")
    if not (user + password).isascii():
        raise ReportgenError(f"{_PREFIX}USER and {_PREFIX}{secret} take ASCII only. Use an app password.")
    if password and security == "none" and not is_loopback(host):
        raise ReportgenError(
            f"{_PREFIX}SECURITY is none, so the {secret.lower()} would travel to {quoted(host)} unencrypted. "
            f"Use starttls or ssl, or unset {_PREFIX}USER and {_PREFIX}{secret}."
        )
    return Server(host, int(port or _PORTS[security]), security, user, password, is_oauth=bool(token))


def _token(environment: Mapping[str, str]) -> str:
    """Return the OAuth token. Its file is read again for every mail, as a token lasts only about an hour."""
    if not (path := environment.get(_PREFIX + "TOKEN_FILE", "").strip()):
        return environment.get(_PREFIX + "TOKEN", "").strip()
    try:
        token = Path(path).expanduser().read_text(encoding="utf-8-sig", errors="replace").strip()
    except OSError as error:
        # The value is not shown, because the user may have put the token itself in place of its path.
        raise ReportgenError(
            f"{_PREFIX}TOKEN_FILE: {error.strerror}. Give the path of a file with the token."
        ) from None
    if not token:
        raise ReportgenError(f"{_PREFIX}TOKEN_FILE: the file is empty. Write the token into it.")
    return token


def is_loopback(host: str) -> bool:
    """Return whether a host name or IP address stands for this machine."""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
