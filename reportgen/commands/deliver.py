"""`reportgen attach` and `reportgen send`."""

from collections.abc import Sequence
from pathlib import Path

from reportgen.bundle.folder import Bundle
from reportgen.commands.terminal import say, step
from reportgen.mail.send import send_bundle, write_draft
from reportgen.tracking.attach.attachment import attach_bundle


def attach(bundle: Bundle, uri: str | None, tracking_uri: str | None) -> None:
    with step("Attaching the report in MLflow"):
        place = attach_bundle(bundle, uri, tracking_uri)
    say(f"Attached: {place}")


def send(folder: Path, to: Sequence[str], sender: str | None, dry_run: bool, again: bool) -> None:
    if dry_run:
        say(f"Nothing was sent. Open the draft in a mail program: {write_draft(folder, to, sender)}")
        return
    with step("Sending the report"):
        sent = send_bundle(folder, to, sender, again=again)
    if sent.served:
        say(f"Sent to {', '.join(sent.served)}.")
    if sent.skipped:
        say(f"Already sent to {', '.join(sent.skipped)}. To send it once more, add --again.")
