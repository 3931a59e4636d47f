"""Mail servers on the loopback address that refuse, hang up or keep silent."""

import ssl
import threading
from base64 import b64decode, b64encode
from contextlib import contextmanager, suppress
from email.message import EmailMessage
from socketserver import StreamRequestHandler, ThreadingTCPServer

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from reportgen.errors import DeliveryError
from reportgen.mail import smtp
from reportgen.mail.sending import Outbox
from tests.mail.mailbox import Mailbox
from tests.tracking.servers import free_port

PASSWORD = "s3cret-of-the-test"
REPLIES = {"EHLO": "250-here\r\n250 AUTH PLAIN LOGIN", "AUTH": "235 Welcome", "DATA": "354 Go on"}


@contextmanager
def listening(talk):
    class Handler(StreamRequestHandler):
        def handle(self):
            with suppress(OSError):
                talk(self)

    with ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_address[1]
        finally:
            server.shutdown()


def replying(replies, hangs_up=False):
    def talk(client):
        client.wfile.write(b"220 Hello\r\n")
        for line in client.rfile:
            verb = line[:4].strip().decode().upper()
            client.wfile.write((REPLIES | replies).get(verb, "250 OK").encode() + b"\r\n")
            if verb == "DATA":
                while client.rfile.readline() not in (b".\r\n", b""):
                    pass
                client.wfile.write(replies.get(".", "250 OK").encode() + b"\r\n")
            if hangs_up and verb in replies:
                return

    return talk


def send(talk, security="none"):
    with listening(talk) as port:
        server = smtp.Server("127.0.0.1", port, security, "me", PASSWORD)
        return server.send(EmailMessage(), "me@example.com", ["a@example.com", "b@example.com"])


@pytest.mark.parametrize("hangs_up", [False, True])
@pytest.mark.parametrize(
    ("verb", "reply", "said"),
    [
        (
            "AUTH",
            "535-5.7.139 Basic login\r\n535 is disabled",
            r"login \(535 5.7.139 Basic login is disabled\)",
        ),
        ("MAIL", "553 Not your address\x1b[2J", r"mail \(553 Not your address\[2J\)"),
        (".", "552 Too large", r"mail \(552 Too large\)"),
    ],
)
def test_the_servers_reason_is_given(verb, reply, said, hangs_up):
    with pytest.raises(DeliveryError, match=said):
        send(replying({verb: reply}, hangs_up))


def test_the_reason_outlives_a_hang_up_between_recipients():
    with pytest.raises(DeliveryError, match="554 Relaying denied"):
        send(replying({"RCPT": "554 Relaying denied"}, hangs_up=True))


def test_an_echoed_login_is_hidden():
    echoes = [PASSWORD, *(b64encode(sent.encode()).decode() for sent in (PASSWORD, f"\0me\0{PASSWORD}"))]
    with pytest.raises(DeliveryError, match=r"\(535 Bad: \*{3} \*{3} \*{3}\)"):
        send(replying({"AUTH": f"535 Bad: {' '.join(echoes)}"}))


@pytest.mark.parametrize("security", ["starttls", "none"])
def test_a_port_that_expects_tls_is_recognised(security, monkeypatch):
    monkeypatch.setattr(smtp, "_GREETING_SECONDS", 1)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(context)
    with pytest.raises(DeliveryError, match="Set REPORTGEN_SMTP_SECURITY to ssl"):
        send(lambda client: context.wrap_socket(client.connection.dup(), server_side=True).close(), security)


def test_a_port_that_does_not_is_recognised_too():
    with pytest.raises(DeliveryError, match="set REPORTGEN_SMTP_SECURITY to starttls"):
        send(lambda client: (client.wfile.write(b"220 Hello\r\n"), client.rfile.read()), "ssl")


def test_a_server_that_is_slow_to_greet_still_gets_the_mail(monkeypatch):
    def slow(client):
        threading.Event().wait(0.4)
        replying({})(client)

    monkeypatch.setattr(smtp, "_GREETING_SECONDS", 0.1)
    assert send(slow) == {}


class OAuthMailbox(Mailbox):
    logins = 0

    async def auth_XOAUTH2(self, server, arguments):  # noqa: N802
        self.logins += 1
        if b64decode(arguments[1]) == b"user=me\1auth=Bearer good-token\1\1":
            return AuthResult(success=True)
        assert await server.challenge_auth('{"status":"401"}') == b""
        return AuthResult(success=False, handled=False, message=f"535 Refused {arguments[1]}")


def send_with_token(token, port):
    given = {"HOST": "127.0.0.1", "PORT": str(port), "SECURITY": "none", "USER": "me", "TOKEN": token}
    server = smtp.server_from({f"REPORTGEN_SMTP_{key}": value for key, value in given.items()})
    return server.send(EmailMessage(), "me@example.com", ["a@example.com"])


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
def test_a_token_logs_in_with_xoauth2():
    controller = Controller(
        box := OAuthMailbox(), "127.0.0.1", free_port(), auth_required=True, auth_require_tls=False
    )
    controller.start()
    try:
        send_with_token("good-token", controller.port)
        with pytest.raises(DeliveryError, match=r"\(535 Refused \*{3}\).*SMTP_TOKEN"):
            send_with_token("stale-token", controller.port)
    finally:
        controller.stop()
    assert box.recipients == [["a@example.com"]]


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_a_token_file_is_read_for_each_mail_and_a_refused_login_is_not_repeated(monkeypatch, tmp_path):
    port, file, mailbox = free_port(), tmp_path / "token", OAuthMailbox()
    controller = Controller(mailbox, "127.0.0.1", port, auth_require_tls=False)
    given = {"HOST": "127.0.0.1", "PORT": port, "SECURITY": "none", "USER": "me", "TOKEN_FILE": file}
    for name, value in given.items():
        monkeypatch.setenv(f"REPORTGEN_SMTP_{name}", str(value))
    file.write_text("stale\n")
    post = Outbox()
    controller.start()
    try:
        for _try in range(3):
            with pytest.raises(DeliveryError, match="refused the login"):
                post.send(EmailMessage(), "a@example.com", ["b@example.com"])
        file.write_text("good-token\n")
        assert post.send(EmailMessage(), "a@example.com", ["b@example.com"]).served == ["b@example.com"]
    finally:
        controller.stop()
    assert mailbox.logins == 2


def test_a_token_is_not_offered_as_a_password():
    with listening(replying({})) as port, pytest.raises(DeliveryError, match="offers no XOAUTH2"):
        send_with_token("good-token", port)
