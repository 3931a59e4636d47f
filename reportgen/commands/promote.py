"""`reportgen promote`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reportgen.commands.flags import (
    TrackingUri,
    Trust,
)
from reportgen.commands.terminal import say, say_all, step


def promote(
    uri: Annotated[str, Argument(metavar="URI", help="models:/NAME/7 or models:/NAME@alias.")],
    alias: Annotated[
        str | None,
        Option(metavar="NAME", help="The alias to move. Unset: champion, or the one the policy names."),
    ] = None,
    config: Annotated[
        Path | None,
        Option(
            "-c", "--config", metavar="FILE", help="Settings that the report must meet, beside the policy."
        ),
    ] = None,
    trust: Trust = None,
    reason: Annotated[
        str | None,
        Option(metavar="TEXT", help="Why to go back to a version that is overdue or failed a recheck."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check everything; move nothing.")] = False,
    tracking_uri: TrackingUri = None,
) -> None:
    """Move an alias to a version, if it is approved.

    It works from the policy, the records and the verified files, never from tags. A refusal gives every
    reason (exit code 5).
    """
    from reportgen.settings.load import load_settings
    from reportgen.workflows.promote import Request, promote

    request = Request(alias, load_settings(config, {}) if config else None, trust, reason)
    with step("Checking the approval"):
        promoted = promote(uri, request, dry_run=dry_run, tracking_uri=tracking_uri)
    done = promoted.promotion
    verb = "already holds" if promoted.held_already else "would take" if dry_run else "now holds"
    instead = f", in place of version {done.replaced}" if done.replaced and not promoted.held_already else ""
    say(f"Version {done.version} of {done.model} {verb} the alias {done.alias}{instead}.", "green")
    say(f"Approved report: {done.report}")
    for text in promoted.conditions:
        say(f"  Condition: {text}")
    say_all(promoted.remarks)
