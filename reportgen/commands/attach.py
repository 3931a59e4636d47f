"""`reportgen attach`."""

from reportgen.commands.terminal import say, step
from reportgen.delivery.attachment import attach_bundle
from reportgen.delivery.bundle import Bundle


def attach(bundle: Bundle, uri: str | None, tracking_uri: str | None) -> None:
    with step("Attaching the report in MLflow"):
        place = attach_bundle(bundle, uri, tracking_uri)
    say(f"Attached: {place}")
