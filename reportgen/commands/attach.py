"""`reportgen attach`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument

from reportgen.commands.flags import (
    TrackingUri,
)
from reportgen.commands.terminal import say, say_all, step

if TYPE_CHECKING:
    from reportgen.bundle.verified import Bundle


def attach(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that reportgen run wrote.")],
    uri: Annotated[
        str | None,
        Argument(metavar="URI", help="runs:/ID or models:/NAME/7. Unset: the one the report is about."),
    ] = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Upload a report and its sign-offs to MLflow."""
    from reportgen.bundle.folder import open_bundle

    attach_and_say(open_bundle(folder), uri, tracking_uri)


def attach_and_say(bundle: "Bundle", uri: str | None, tracking_uri: str | None) -> None:
    """The decisions shown are those on every copy, so that a signer learns of a rejection on another."""
    from reportgen.approval.requests import policy_refusal
    from reportgen.commands.summary import say_signoffs
    from reportgen.tracking.attach.attachment import attach_bundle

    with step("Attaching the report in MLflow"):
        place, history = attach_bundle(bundle, uri, tracking_uri)
    say(f"Attached: {place}")
    if report := history.holding(place):
        if (decisions := history.decisions(report)).signoffs:
            say_signoffs(decisions)
        say_all(history.remarks_on(report))
        if missed := history.missed_keys(report):
            say("\n  ".join(policy_refusal(history.uri, report.id, missed)), "yellow")
    say_all(history.problems)
