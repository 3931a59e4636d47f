"""Mail through a real SMTP server on the loopback address."""

import resource
import ssl
from dataclasses import replace
from email import message_from_bytes, policy
from io import BytesIO

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult
from pypdf import PdfReader

import reportgen as api
from reportgen.approval.seal import is_sealed
from reportgen.bundle.folder import open_bundle
from reportgen.bundle.theme import Theme
from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.mail.message import Mailing, Parties, compose
from reportgen.mail.smtp import server_from
from reportgen.rendering.tasks import wording
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.rendering.words.summary import summary_of
from reportgen.settings.data_sections import ModelSettings
from tests.approval.seal_keys import seal_key
from tests.command.running import reportgen
from tests.mail.mailbox import Mailbox
from tests.tracking.servers import free_port

pytestmark = [pytest.mark.xdist_group("bundles"), pytest.mark.filterwarnings("ignore:Session.login_data")]

PASSWORD = "s3cret-of-the-test"
BOTH = ["ann@example.com", "bo@example.com"]


@pytest.fixture
def serve(monkeypatch, tmp_path):
    controllers = []

    def start(security="none", *, trusted=True, name="127.0.0.1"):
        authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        authority.issue_cert(name).configure_cert(context)
        (authority if trusted else trustme.CA()).cert_pem.write_to_path(tmp_path / "authority.pem")
        options = {
            "none": {},
            "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
            "ssl": {"ssl_context": context, "auth_require_tls": False},
        }[security]
        mailbox, port = Mailbox(), free_port()
        controller = Controller(mailbox, "127.0.0.1", port, authenticator=check_login, **options)
        controller.start()
        controllers.append(controller)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
        login = {"USER": "", "PASSWORD": ""} if security == "none" else {"USER": "me", "PASSWORD": PASSWORD}
        chosen = "" if security == "starttls" else security
        for key, value in {"HOST": "127.0.0.1", "PORT": port, "SECURITY": chosen, **login}.items():
            monkeypatch.setenv(f"REPORTGEN_SMTP_{key}", str(value))
        return mailbox

    yield start
    for controller in controllers:
        controller.stop()


def check_login(server, session, envelope, mechanism, login):
    return AuthResult(success=(login.login, login.password) == (b"me", PASSWORD.encode()), handled=False)


@pytest.mark.parametrize("security", ["starttls", "ssl", "none"])
def test_the_mail_gives_the_verdict_and_carries_the_pdf(serve, folder, report, security):
    mailbox = serve(security)
    assert reportgen("send", folder).code == 0
    assert mailbox.recipients == [BOTH]
    mail = message_from_bytes(mailbox.mails[0].content, policy=policy.default)
    sentences = summary_of(wording(report, Language()))
    for kind in ("plain", "html"):
        body = " ".join(mail.get_body(kind).get_content().split())
        assert sentences.verdict in body
        assert sentences.outcome in body
    assert "<b>" not in mail.get_body("html").get_content().partition("spy@")[2][:80]
    assert [part.get_content() for part in mail.iter_attachments()] == [(folder / "report.pdf").read_bytes()]
    # The model's name holds line breaks, plain and encoded.
    assert "Bcc" not in mail
    assert "Fraud" in mail["Subject"]
    assert "\n" not in mail["Subject"]


def test_a_retry_skips_those_served(serve, folder):
    mailbox = serve()
    mailbox.replies["bo@example.com"] = "550 No such user"
    outcome = reportgen("send", folder)
    assert (outcome.code, "bo@example.com: 550 No such user" in outcome.said) == (1, True)
    assert reportgen("send", folder).code == 1
    mailbox.replies.clear()
    assert api.send(folder) == ["bo@example.com"]
    assert "Already sent to ANN@example.com" in reportgen("send", folder, "--to", "ANN@example.com").said
    assert reportgen("send", folder, "--again").code == 0
    assert mailbox.recipients == [BOTH[:1], BOTH[1:], BOTH]
    assert reportgen("verify", folder).code == 0


def test_nobody_is_mailed_without_room_for_the_receipts(serve, folder):
    mailbox = serve()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        outcome = reportgen("send", folder)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (outcome.code, "Nothing was sent" in outcome.said, mailbox.mails) == (1, True, [])
    assert [api.send(folder), api.send(folder)] == [BOTH, []]
    assert len((folder / "report-receipts.jsonl").read_text().splitlines()) == 2


def test_receipts_saved_without_a_last_line_end_are_kept(serve, folder):
    serve()
    api.send(folder, to=BOTH[0])
    path = folder / "report-receipts.jsonl"
    path.write_text(path.read_text().strip())
    assert [api.send(folder), api.send(folder)] == [BOTH[1:], []]


def test_a_signed_copy_is_news_to_everyone(serve, folder):
    serve()
    assert api.send(folder) == BOTH
    reportgen("signoff", folder, "--by", "A", "--role", "Risk", "--decision", "approve")
    assert [api.send(folder), api.send(folder)] == [BOTH, []]


def test_given_recipients_replace_those_of_the_settings(serve, folder):
    mailbox = serve()
    api.send(folder, to="J. Müller <j@bücher.example>, k@example.com, K@example.com", sender="me@example.com")
    assert mailbox.recipients == [["j@xn--bcher-kva.example", "K@example.com"]]
    assert mailbox.mails[0].mail_from == "me@example.com"


def test_a_dropped_connection_leaves_no_receipt(serve, folder):
    mailbox = serve()
    mailbox.drops = "data"
    outcome = reportgen("send", folder)
    assert (outcome.code, "connection was lost" in outcome.said) == (1, True)
    mailbox.drops, mailbox.replies = None, {"bo@example.com": "421 Closing"}
    assert "Sent to nobody" in reportgen("send", folder).said
    mailbox.drops, mailbox.replies = "quit", {}
    assert [api.send(folder), api.send(folder)] == [BOTH, []]


@pytest.mark.parametrize("security", ["starttls", "ssl"])
@pytest.mark.parametrize("certificate", [{"trusted": False}, {"name": "other.example"}])
def test_certificates_are_checked(serve, folder, security, certificate):
    mailbox = serve(security, **certificate)
    outcome = reportgen("send", folder)
    assert (outcome.code, "certificate" in outcome.said, mailbox.mails) == (1, True, [])


def test_a_server_without_tls_is_not_used_by_default(serve, folder, monkeypatch):
    mailbox = serve()
    monkeypatch.delenv("REPORTGEN_SMTP_SECURITY")
    outcome = reportgen("send", folder)
    assert (outcome.code, "STARTTLS" in outcome.said, mailbox.mails) == (1, True, [])


def test_the_password_reaches_no_message(serve, folder, monkeypatch):
    mailbox = serve("starttls")
    mailbox.replies["bo@example.com"] = f"550 not for {PASSWORD}"
    assert "550 not for ***" in reportgen("send", folder).said
    monkeypatch.setenv("REPORTGEN_SMTP_PASSWORD", "wrong-one")
    outcome = reportgen("send", folder)
    assert (outcome.code, "login" in outcome.said, "wrong-one" in outcome.said) == (1, True, False)


@pytest.mark.parametrize(
    ("given", "says"),
    [
        ({"HOST": ""}, "HOST is not set"),
        ({"HOST": f"smtp://me:{PASSWORD}@mail.invalid"}, "host name alone"),
        ({"SECURITY": "none"}, "unencrypted"),
        ({"SECURITY": "tls"}, "starttls"),
        ({"PORT": "70000"}, "PORT"),
        ({"USER": ""}, "both or neither"),
    ],
)
def test_the_environment_is_checked_without_connecting(given, says):
    given = {"HOST": "mail.invalid", "USER": "me", "PASSWORD": PASSWORD} | given
    with pytest.raises(ReportgenError, match=says) as refusal:
        server_from({f"REPORTGEN_SMTP_{key}": value for key, value in given.items()})
    assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize(
    "address",
    ["ann", "ann@", "", "a@example.com\nBcc: b@example.com", "a@example.com b@example.com", "a@b;c@d"],
)
def test_a_bad_address_is_named(folder, address):
    outcome = reportgen("send", folder, "--dry-run", "--to", address)
    assert (outcome.code, "to: found" in outcome.said) == (2, True)


def test_a_changed_or_incomplete_bundle_is_not_sent(serve, folder, bare):
    mailbox = serve()
    (folder / "report.pdf").write_bytes(b"%PDF")
    assert [reportgen("send", path).code for path in (folder, bare)] == [1, 2]
    assert mailbox.mails == []


def test_a_dry_run_needs_no_server_and_writes_a_draft(folder, monkeypatch):
    monkeypatch.delenv("REPORTGEN_SMTP_HOST", raising=False)
    api.send(folder, dry_run=True)
    draft = api.send(folder, dry_run=True)
    mail = message_from_bytes(draft.read_bytes(), policy=policy.default)
    assert (mail["X-Unsent"], mail["To"], mail["Cc"], mail.defects) == ("1", *BOTH, [])
    assert next(mail.iter_attachments()).get_filename().endswith("-v7-report.pdf")
    assert not (folder / "report-receipts.jsonl").exists()
    draft.write_text("mine")
    assert (reportgen("send", folder, "--dry-run").code, draft.read_text()) == (2, "mine")


@pytest.mark.parametrize("sealed", [False, True])
def test_a_pdf_too_large_to_mail_goes_without_its_data(mailbox, folder, monkeypatch, sealed):
    if sealed:
        for name, value in seal_key(folder.parent).environment.items():
            monkeypatch.setenv(name, value)
        api.signoff(folder, by="A", role="Risk", decision="approve")
    whole = folder / ("report-signed.pdf" if sealed else "report.pdf")
    assert is_sealed(whole.read_bytes()) == sealed
    monkeypatch.setattr("reportgen.mail.message.MAX_PDF_BYTES", whole.stat().st_size - 1)
    api.send(folder)
    mail = mailbox.to(BOTH[0])[0]
    (part,) = mail.iter_attachments()
    sent, original = PdfReader(BytesIO(part.get_content()), strict=True), PdfReader(whole)
    assert [page.extract_text() for page in sent.pages] == [page.extract_text() for page in original.pages]
    assert [mark for mark in (b"/EmbeddedFile", b"/ByteRange") if mark in part.get_content()] == []
    assert part.get_filename().endswith(f"-v7-{whole.stem}-pages.pdf")
    assert "without its embedded data" in mail.get_body("plain").get_content()


@pytest.mark.parametrize(
    ("model", "name"),
    [
        ({"name": '../a\\b: "c"\r\nBcc: =?x?=\u202e', "version": "1.2/3"}, "a-b-c-Bcc-x-v1.2-3-report.pdf"),
        ({"name": "欺诈" * 60, "version": "beta"}, "欺诈" * 16 + "欺-beta-report.pdf"),
        ({"name": "Fraud detector", "version": "7"}, "Fraud-detector-v7-report.pdf"),
        ({"name": "nul.x"}, "nul-x-{id}-report.pdf"),
        ({"name": "///"}, "report-{id}.pdf"),
    ],
)
def test_the_attachment_is_named_after_the_model_whatever_that_is_called(folder, model, name):
    bundle = open_bundle(folder)
    settings = bundle.report.settings.model_copy(update={"model": ModelSettings(**model)})
    renamed = replace(bundle, report=bundle.report.model_copy(update={"settings": settings}))
    mail = compose(Mailing(renamed, bundle.decisions, Theme("en", OwnTemplates())), Parties(None, (), ()))
    (part,) = message_from_bytes(mail.as_bytes(), policy=policy.default).iter_attachments()
    assert part.get_filename() == name.format(id=bundle.report.id)
