"""The commands that bring reports to their readers: `render`, `attach`, `sync` and `send`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from reportgen.commands import flags
from reportgen.commands.terminal import say, say_all, step
from reportgen.errors import ReportgenError

if TYPE_CHECKING:
    from reportgen.bundle.verification import Bundle


def render(
    source: Annotated[
        str,
        Argument(metavar="DIR|REPORT_JSON|URI", help="A report.json, its folder, or a version that has one."),
    ],
    output: Annotated[
        Path | None,
        Option(
            "-o", "--output", metavar="DIR", help="The folder to write. Unset: the same; for a URI, report."
        ),
    ] = None,
    formats: Annotated[
        str | None,
        Option("--format", metavar="LIST", help=f"{flags.FORMATS} Unset: html, pdf and any that it has."),
    ] = None,
    language: flags.LanguageCode = None,
    templates: flags.Templates = None,
    report_id: flags.ReportId = None,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Make the documents again from report.json, without the data.

    From a version, it downloads them with their sign-offs, unless you ask for another language,
    other templates or a format that it lacks.
    """
    from reportgen.bundle.formats import parse_formats
    from reportgen.bundle.rebuild import formats_to_render
    from reportgen.commands.summary import say_files
    from reportgen.workflows.stored_reports import render_stored

    with step("Writing the report"):
        bundle = render_stored(
            source,
            output,
            formats_to_render(source) if formats is None else parse_formats(formats),
            language=language,
            templates=templates,
            report_id=report_id,
            tracking_uri=tracking_uri,
        )
    say_files(bundle)


def attach(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that reportgen run wrote.")],
    uri: Annotated[
        str | None,
        Argument(metavar="URI", help="runs:/ID or models:/NAME/7. Unset: the one the report is about."),
    ] = None,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Upload a report and its sign-offs to MLflow."""
    from reportgen.bundle.folder import open_bundle

    attach_and_say(open_bundle(folder), uri, tracking_uri)


def attach_and_say(bundle: "Bundle", uri: str | None, tracking_uri: str | None) -> None:
    """Attach the bundle and print its sign-offs.

    The sign-offs of every attached copy are printed, so that a signer learns of a rejection on another copy.
    """
    from reportgen.approval.sign_and_promote_rules import policy_refusal
    from reportgen.commands.summary import say_signoffs
    from reportgen.tracking.records.attach_bundle import attach_bundle

    with step("Attaching the report in MLflow"):
        place, history = attach_bundle(bundle, uri, tracking_uri)
    say(f"Attached: {place}")
    if report := history.report_at(place):
        if (decisions := history.decisions(report)).signoffs:
            say_signoffs(decisions)
        say_all(history.remarks_on(report))
        if missed := history.missed_keys(report):
            say("\n  ".join(policy_refusal(history.uri, report.id, missed)), "yellow")
    say_all(history.problems)


def sync(
    name: Annotated[str, Argument(metavar="MODEL_NAME", help="A model in the MLflow registry.")],
    config: flags.Config = None,
    output: flags.Output = flags.FOLDER,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Report on every registered version that lacks a report.

    Without -c it uses the model's policy. A signed version is left alone. It also writes an index.
    It is safe to interrupt and to run again.
    """
    from reportgen.approval.sign_and_promote_rules import newer_failures
    from reportgen.bundle.manifest import INDEX
    from reportgen.settings.load import load_settings
    from reportgen.workflows.sync import sync

    # The exit code says whether every version has a report, whatever the reports' verdicts are.
    exit_code = 0
    for version, outcome in sync(
        name, load_settings(config, {}) if config else None, output, tracking_uri, step
    ):
        if isinstance(outcome, ReportgenError):
            say(f"Version {version}: no report. {' '.join(str(outcome).split())}", "red")
            exit_code = max(exit_code, outcome.exit_code)
        else:
            say(f"Version {version}: {outcome.record.summary.verdict.replace('_', ' ')} ({outcome.outcome})")
            say_all(newer_failures(outcome.history))
    say(f"Index: {output / INDEX}")
    raise typer.Exit(exit_code)


def send(
    place: flags.Place,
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
    notify: Annotated[
        bool,
        Option("--notify", help="Also post a note, with no file, to the chat channels in REPORTGEN_NOTIFY."),
    ] = False,
    report_id: flags.ReportId = None,
    templates: flags.Templates = None,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Mail the PDF, or its signed copy, to stakeholders.

    Each of approval.approvers gets a mail of their own, with a link that REPORTGEN_LINK_SECRET signs. The
    server comes from REPORTGEN_SMTP_HOST, _PORT, _SECURITY (starttls, ssl or none), _USER, and _PASSWORD, or
    for OAuth _TOKEN or _TOKEN_FILE.
    """
    from reportgen.workflows import send as workflow

    request = workflow.Request(place, to or [], sender, report_id, templates, tracking_uri, notify)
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
