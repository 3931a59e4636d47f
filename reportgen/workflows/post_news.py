"""Tell chat channels of a report, once when it goes out and once for each outcome."""

from collections.abc import Sequence
from urllib.parse import urlsplit

from reportgen.approval.approvers import deciding_signoff
from reportgen.approval.record_types import Receipt
from reportgen.bundle.manifest import HTML, PDF, REPORT_JSON, SIGNED_PDF
from reportgen.errors import DeliveryError
from reportgen.mail.chat import Channel, post_once
from reportgen.mail.from_folder import post_from_folder
from reportgen.mail.message import Mailing
from reportgen.mail.sending import Sent
from reportgen.rendering.chat_note import chat_note
from reportgen.report.model import Report
from reportgen.report.signoff import Decisions
from reportgen.tracking.errors import StoreError, faults_explained
from reportgen.tracking.records.run_files import mail_label
from reportgen.tracking.uris import parse
from reportgen.workflows.mail_approvers import ReportMailer


def post_about_folder(mailing: Mailing, channels: Sequence[Channel], *, again: bool) -> Sent:
    bundle, decisions, theme = mailing.bundle, mailing.decisions, mailing.theme
    note = chat_note(bundle.report, theme.templates.language(theme.language), decisions, None)
    return post_from_folder(note, channels, _news(bundle.report, decisions), bundle.folder, again=again)


def post_about_version(
    mailer: ReportMailer,
    channels: Sequence[Channel],
    *,
    again: bool = False,
    from_folder: Sequence[Receipt] = (),
) -> Sent:
    """`from_folder` has the receipts of what was posted before it was attached. The version takes them on."""
    records, unrecorded = mailer.mails.records, mailer.mails.sender.outbox.without_receipt
    report = records.bundles.read(mailer.report.latest_upload).report
    news = _news(report, mailer.decisions)

    def store_receipt(channel: Channel) -> None:
        # If a receipt cannot be stored, the server retries for a day. It must not post each time.
        unrecorded.add(posted := (records.uri, news, channel.key))
        try:
            with faults_explained(records.client.tracking_uri):
                records.add(channel.receipt(news), mail_label("notice", channel.key, news))
        except StoreError as error:
            raise DeliveryError(
                f"{error}\nSent to {channel.name}, but without a receipt: a retry posts again."
            ) from None
        unrecorded.discard(posted)

    def has_receipt(channel: Channel) -> bool:
        return mailer.mails.has_had("notice", channel.key, news)

    told = {each.to for each in from_folder if each.edition == news}
    for channel in channels:
        if (records.uri, news, channel.key) in unrecorded or (
            channel.key in told and not has_receipt(channel)
        ):
            store_receipt(channel)
    note = chat_note(report, mailer.language, mailer.decisions, _link(mailer))
    return post_once(note, channels, lambda each: not again and has_receipt(each), store_receipt)


def _news(report: Report, decisions: Decisions) -> str:
    """Return the key under which receipts are kept. An approval that leaves others to sign is no news."""
    deciding = deciding_signoff(decisions) if decisions.is_decided else None
    return f"chat {report.id} {report.verdict} {deciding.at.isoformat() if deciding else 'asked'}"


def _link(mailer: ReportMailer) -> str | None:
    """Return the report's address in MLflow's pages, or else that of `serve`. Neither holds a token."""
    records, report = mailer.mails.records, mailer.report
    fresh = report.up_to_date_upload(mailer.decisions)
    upload, server = fresh or report.latest_upload, urlsplit(records.client.tracking_uri)
    names = (*([SIGNED_PDF] if fresh else []), PDF, HTML, REPORT_JSON)
    name = next(each for each in names if each in upload.manifest.files)
    for place in upload.places if server.scheme in ("http", "https") else ():
        if (files := records.session.run_of(place)) and files.is_live:
            page = records.session.link(files, f"{parse(place).path}/{name}")
            return f"{server.scheme}://{server.netloc.rpartition('@')[2]}{server.path.rstrip('/')}/{page}"
    return mailer.url
