"""The mail server that the environment names. There is no default host."""

import smtplib
import ssl
from collections.abc import Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from email.message import EmailMessage
from ipaddress import ip_address

from reportgen.errors import DeliveryError, ReportgenError, quoted, suggestion

_PREFIX = "REPORTGEN_SMTP_"
_PORTS = {"starttls": 587, "ssl": 465, "none": 25}
_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    security: str
    user: str
    password: str = field(repr=False)

    def send(self, message: EmailMessage, sender: str, recipients: Sequence[str]) -> dict[str, str]:
        """The recipients that were refused, each with the server's reason."""
        try:
            with closing(self._connect()) as session:
                if self.security == "starttls":
                    session.starttls(context=ssl.create_default_context())
                if self.user:
                    session.login(self.user, self.password)
                refused = session.send_message(message, sender, recipients)
                # The mail is accepted by now, however the server takes its leave.
                with suppress(OSError):
                    session.quit()
        except smtplib.SMTPRecipientsRefused as error:
            # Raised for a 421 too, when those accepted so far are not served either.
            unsent = (421, b"the server closed the connection")
            refused = {address: error.recipients.get(address, unsent) for address in recipients}
        except (OSError, UnicodeError) as error:
            raise DeliveryError(f"Mail server {self.host}:{self.port}: {self._explain(error)}") from None
        return {address: self._reply(*reply) for address, reply in refused.items()}

    def _connect(self) -> smtplib.SMTP:
        if self.security == "ssl":
            context = ssl.create_default_context()
            return smtplib.SMTP_SSL(self.host, self.port, timeout=_TIMEOUT_SECONDS, context=context)
        return smtplib.SMTP(self.host, self.port, timeout=_TIMEOUT_SECONDS)

    def _explain(self, error: Exception) -> str:
        match error:
            case ssl.SSLCertVerificationError():
                return (
                    f"its certificate is not trusted ({error.verify_message}). "
                    "For a private authority, name its certificate in SSL_CERT_FILE."
                )
            case smtplib.SMTPAuthenticationError():
                return f"it refused the login ({error.smtp_code}). Check {_PREFIX}USER and {_PREFIX}PASSWORD."
            case smtplib.SMTPNotSupportedError():
                return f"{error} Check {_PREFIX}SECURITY, {_PREFIX}PORT and {_PREFIX}USER."
            case smtplib.SMTPResponseException():
                return f"it refused the mail ({self._reply(error.smtp_code, error.smtp_error)})."
            case smtplib.SMTPServerDisconnected():
                return "the connection was lost before it confirmed the mail. Run the command again."
        return f"{error}. Check {_PREFIX}HOST, {_PREFIX}PORT and {_PREFIX}SECURITY."

    def _reply(self, code: int, text: bytes | str) -> str:
        reply = text.decode(errors="replace") if isinstance(text, bytes) else text
        return " ".join(
            [str(code), *(reply.replace(self.password, "***") if self.password else reply).split()]
        )


def server_from(environment: Mapping[str, str]) -> Server:
    host, port, security, user = (
        environment.get(_PREFIX + name, "").strip() for name in ("HOST", "PORT", "SECURITY", "USER")
    )
    security, password = security.lower() or "starttls", environment.get(_PREFIX + "PASSWORD", "")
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
        raise ReportgenError(f"Only one of {_PREFIX}USER and {_PREFIX}PASSWORD is set. Set both or neither.")
    if not (user + password).isascii():
        raise ReportgenError(f"{_PREFIX}USER and {_PREFIX}PASSWORD take ASCII only. Use an app password.")
    if password and security == "none" and not _is_this_machine(host):
        raise ReportgenError(
            f"{_PREFIX}SECURITY is none, so the password would travel to {quoted(host)} unencrypted. "
            f"Use starttls or ssl, or unset {_PREFIX}USER and {_PREFIX}PASSWORD."
        )
    return Server(host, int(port or _PORTS[security]), security, user, password)


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
