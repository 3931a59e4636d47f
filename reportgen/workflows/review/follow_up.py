"""What the server does unasked. Each step can be repeated: the attached receipts say what is done."""

from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.approval.approvers import deciding
from reportgen.approval.history import AttachedReport, History
from reportgen.mail.receipts import Receipt
from reportgen.mail.send import Sent
from reportgen.settings.model import Settings
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.files import RECEIPTS
from reportgen.tracking.uris import version_uri
from reportgen.workflows.review.service import Service
from reportgen.workflows.send import Outbox
from reportgen.workflows.sync import sync_version

_NOT_OURS = "Its report names other people than the settings do. Mail it with reportgen send."


def report_on(service: Service, model: str, version: str) -> list[str]:
    """Make, attach and send a new version's report. It returns lines for the log."""
    lines = []
    with attached_to(version_uri(model, version), service.tracking_uri) as attached:
        history = attached.history()
        # Once people have a report, a new champion or new settings must not put another in its place.
        if is_unsent := not any(_has_gone_out(attached, each) for each in history.reports):
            with TemporaryDirectory(prefix="reportgen-") as folder:
                synced = sync_version(model, version, service.settings, Path(folder), service.tracking_uri)
            history = synced.history
            if synced.is_new:
                lines.append(f"Attached a report: {history.reports[-1].report.verdict.replace('_', ' ')}.")
        if (report := _to_send(history, service.settings)) is None:
            return [*lines, _NOT_OURS] if is_unsent else lines
        outbox = Outbox(attached, history, report, service.templates)
        return [
            *lines,
            *_said(outbox.to_everyone(leave_out=[each.to for each in outbox.receipts()]), "report"),
        ]


def tell_outcome(service: Service, model: str, version: str) -> list[str]:
    """Mail `email.to` if an answer that was given here has decided the report."""
    with attached_to(version_uri(model, version), service.tracking_uri) as attached:
        history = attached.history()
        report = history.chosen(None)
        last, email = deciding(report.signoffs, history.decisions(report)), report.report.settings.email
        if last is None or last.known_by == "typed" or not (email.to or email.cc):
            return []
        outbox = Outbox(attached, history, report, service.templates)
        told = [each.to for each in outbox.receipts() if each.at >= last.at]
        return _said(outbox.copies(leave_out=told), "outcome")


def _has_gone_out(attached: Attached, report: AttachedReport) -> bool:
    return report.is_with_approvers or bool(attached.notes(report, RECEIPTS, Receipt))


def _to_send(history: History, own: Settings) -> AttachedReport | None:
    """Anyone can attach a report, so only one that is addressed as ours would be is mailed."""
    record = history.chosen(None)
    report = history.replacement_of(record) or record
    theirs = report.report.settings
    is_ours = (theirs.approval.url, theirs.approval.approvers) == (own.approval.url, own.approval.approvers)
    return report if is_ours and theirs.email.model_dump() == own.email.model_dump() else None


def _said(sent: Sent, what: str) -> list[str]:
    return [f"Sent the {what} to {', '.join(sent.served)}."] if sent.served else []
