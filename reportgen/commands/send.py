"""`reportgen send`."""

from typing import Annotated

from typer import Option

from reportgen.commands.flags import Place, ReportId, Templates, TrackingUri
from reportgen.commands.terminal import say, say_all, step


def send(
    folder: Place,
    to: Annotated[
        list[str] | None,
        Option(metavar="ADDRESS", help="A recipient, in place of email.to and email.cc. Repeat for more."),
    ] = None,
    sender: Annotated[str | None, Option("--from", metavar="ADDRESS", help="Unset: email.from.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Write an .eml draft; contact no server.")] = False,
    again: Annotated[
        bool,
        Option(
            "--again",
            help="Also send to those who have this report. With approvers, remind those yet to answer.",
        ),
    ] = False,
    report_id: ReportId = None,
    templates: Templates = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Mail the PDF, or its signed copy, to stakeholders.

    Each of approval.approvers gets a mail of their own, with a link that REPORTGEN_LINK_SECRET signs. The
    server comes from REPORTGEN_SMTP_HOST, _PORT, _SECURITY (starttls, ssl or none), _USER, and _PASSWORD, or
    for OAuth _TOKEN or _TOKEN_FILE.
    """
    from reportgen.workflows import send as workflow

    request = workflow.Request(folder, to or [], sender, report_id, templates, tracking_uri)
    if dry_run:
        path, remarks = workflow.draft(request)
        say(f"Nothing was sent. Open the draft in a mail program: {path}")
    else:
        with step("Sending the report"):
            sent, remarks = workflow.send(request, again=again)
        if sent.served:
            say(f"Sent to {', '.join(sent.served)}.")
        if sent.skipped:
            say(f"Already sent to {', '.join(sent.skipped)}. To send it once more, add --again.")
        if not (sent.served or sent.skipped):
            say("Nothing was sent: no approver is awaited. To mail a copy, give --to.")
    say_all(remarks)
