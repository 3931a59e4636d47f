"""Fixture: a real SMTP server on the loopback address, and what it has received."""

import re
from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.tracking.servers import free_port

LINK_SECRET = "the-link-secret-of-the-test"


def link_in(mail):
    found = re.search(r"\S+/review/\S+", mail.get_body("plain").get_content())
    return found and found[0]


class Mailbox:
    def __init__(self):
        self.mails = []
        self.replies = {}
        self.asked = []
        self.drops = None

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        self.asked.append(address)
        if address not in self.replies:
            envelope.rcpt_tos.append(address)
        return self.replies.get(address, "250 OK")

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.drops == "data":
            server.transport.abort()
        else:
            self.mails.append(envelope)
        return "250 OK"

    async def handle_QUIT(self, server, session, envelope):  # noqa: N802
        if self.drops == "quit":
            server.transport.abort()
        return "221 Bye"

    @property
    def recipients(self):
        return [mail.rcpt_tos for mail in self.mails]

    def to(self, address):
        theirs = [mail for mail in self.mails if address in mail.rcpt_tos]
        return [message_from_bytes(mail.content, policy=policy.default) for mail in theirs]

    def link(self, address):
        """Return the newest link that was mailed to this address."""
        return list(filter(None, map(link_in, self.to(address))))[-1]


@pytest.fixture
def mailbox(monkeypatch):
    controller = Controller(box := Mailbox(), "127.0.0.1", free_port())
    controller.start()
    for key, value in {"HOST": "127.0.0.1", "PORT": controller.port, "SECURITY": "none"}.items():
        monkeypatch.setenv(f"REPORTGEN_SMTP_{key}", str(value))
    monkeypatch.setenv("REPORTGEN_LINK_SECRET", LINK_SECRET)
    yield box
    controller.stop()
