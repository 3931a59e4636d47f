"""`reportgen attach`."""

from reportgen.bundle.folder import Bundle
from reportgen.commands.terminal import say, step
from reportgen.tracking.attach.attachment import attach_bundle


def attach(bundle: Bundle, uri: str | None, tracking_uri: str | None) -> None:
    with step("Attaching the report in MLflow"):
        place = attach_bundle(bundle, uri, tracking_uri)
    say(f"Attached: {place}")
