"""What the server's jobs share in telling people: the note to chat, and the log of who was served."""

import os

from reportgen.approval.version_history import VersionHistory
from reportgen.mail.chat import CHANNELS_VARIABLE, channels_from
from reportgen.mail.sending import Sent
from reportgen.workflows.mail_approvers import ReportMailer
from reportgen.workflows.post_news import post_about_version
from reportgen.workflows.serve.service import Service


def post_if_allowed(service: Service, history: VersionHistory, mailer: ReportMailer, log: list[str]) -> None:
    """Post where the report stands to chat, if the policy or else the server's own settings allow it."""
    policy = history.rules.policy
    if not (policy.parsed if policy else service.settings).report.notify:
        return
    if os.environ.get(CHANNELS_VARIABLE, "").strip():
        log_sent(post_about_version(mailer, channels_from(os.environ)), "a note", log)
    else:
        log.append(f"report.notify is set, but {CHANNELS_VARIABLE} is not, so nothing is posted to chat.")


def log_sent(sent: Sent, what: str, log: list[str]) -> None:
    """Log who was served, and then raise if anyone was refused."""
    log += [f"Sent {what} to {', '.join(sent.served)}."] if sent.served else []
    sent.check_none_refused()
