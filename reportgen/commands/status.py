"""`reportgen status`."""

import json
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from reportgen.commands.flags import (
    TrackingUri,
)
from reportgen.commands.terminal import say, say_all, show, step
from reportgen.errors import NotApprovedError

if TYPE_CHECKING:
    from reportgen.approval.status import Status

_HEAD = ("Version", "Aliases", "Report", "Verdict", "Sign-off", "Review by", "Recheck")


def status(
    target: Annotated[
        str, Argument(metavar="URI|MODEL_NAME", help="One version, or a model in the MLflow registry.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print a list with one object a version.")] = False,
    check: Annotated[
        bool,
        Option(
            "--check",
            help="Show only versions with an alias. Exit with 5 if one is unapproved, overdue or failing "
            "its recheck.",
        ),
    ] = False,
    tracking_uri: TrackingUri = None,
) -> None:
    """Show each version's verdict, sign-off and aliases."""
    from reportgen.workflows.status import statuses

    with step("Reading what is attached"):
        found = statuses(target, tracking_uri, only_with_alias=check)
    if as_json:
        print(json.dumps([each.model_dump(mode="json") for each in found], indent=2))
    else:
        show("\n".join(_table(found)))
    for each in found:
        say_all([f"Version {each.version}: {remark}" for remark in each.remarks])
        for alarm in each.alarms:
            say(f"Version {each.version} holds {', '.join(each.aliases)}. {alarm}", "red")
    if check and any(each.alarms for each in found):
        raise typer.Exit(NotApprovedError.exit_code)


def _table(found: Sequence["Status"]) -> Iterator[str]:
    """What can be long goes on lines of its own, below its version."""
    rows = [_HEAD, *map(_cells, found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    head, *lines = ("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
    yield head
    for each, line in zip(found, lines, strict=True):
        yield line
        if each.waiting_for:
            yield f"  Waiting for: {', '.join(each.waiting_for)}"
        yield from (f"  Condition: {text}" for text in each.conditions)


def _cells(each: "Status") -> tuple[str, ...]:
    cells = (
        each.version,
        ", ".join(each.aliases),
        each.id,
        each.verdict,
        each.signoff,
        each.review_by,
        each.recheck,
    )
    return tuple(str(cell or "-") for cell in cells)
