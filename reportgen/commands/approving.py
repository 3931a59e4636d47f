"""The commands of the approval process: `policy`, `signoff`, `verify`, `status`, `promote` and `serve`."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from reportgen.commands import flags
from reportgen.commands.terminal import say, say_all, show, step
from reportgen.errors import NotApprovedError, ReportgenError

if TYPE_CHECKING:
    from reportgen.workflows.set_policy import ModelPolicy, Revision


def policy(
    name: Annotated[str, Argument(metavar="MODEL_NAME", help="A model in the MLflow registry.")],
    config: Annotated[
        Path | None, Option("-c", "--config", metavar="FILE", help="Make these settings the model's policy.")
    ] = None,
    reason: Annotated[
        str | None, Option(metavar="TEXT", help="Why. Needed with -c, and kept with it.")
    ] = None,
    as_json: Annotated[
        bool, Option("--json", help="Print it as one object, or null if there is none.")
    ] = False,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Show or set the settings that are kept with a model.

    They say how each version is judged and who must sign. Reports on its versions start from them, and
    promote always checks them. Every earlier policy is kept.
    """
    from reportgen.workflows.set_policy import show_or_set

    with step("Setting the policy" if config else "Reading the policy"):
        change = show_or_set(name, config, reason, tracking_uri)
    if as_json:
        print(change.policy.model_dump_json(indent=2) if change.policy else "null")
    elif change.policy is None:
        say(f"{name} has no policy. Set one with: reportgen policy {name} -c FILE --reason TEXT")
    elif config is None:
        show("\n".join(_policy_lines(change.policy)))
    if config:
        say(f"The policy of {name} is {'set' if change.is_new else 'unchanged'}.", "green")
    say_all(change.remarks)


def _policy_lines(found: "ModelPolicy") -> Iterator[str]:
    """Yield the policy as valid YAML, so that the output can be saved, edited and set again."""
    from reportgen.rendering.sections.audit import as_yaml

    yield f"# The policy of {found.model}"
    yield f"# It was {_who_set_it(found)}"
    yield from (f"# Before that: {_who_set_it(each)}" for each in reversed(found.earlier))
    sections = [f"the section {title!r}" for title in found.sections]
    if stored := [*found.templates, *(["the logo"] if found.has_logo else []), *sections]:
        yield f"# Stored with it: {', '.join(stored)}. To keep them in a new policy, name their files again."
    yield as_yaml(found.settings).rstrip()


def _who_set_it(revision: "Revision") -> str:
    return f"set on {revision.at:%Y-%m-%d %H:%M} UTC by {revision.by}: {revision.reason}"


def signoff(
    place: flags.Place,
    by: Annotated[str, Option(metavar="NAME", help="Who decides.")],
    role: Annotated[str, Option("--role", metavar="ROLE", help="One of report.signers, if those are set.")],
    decision: Annotated[Literal["approve", "reject"], Option(help="What they decide.")],
    note: Annotated[
        str | None, Option(metavar="TEXT", help="Why. Needed to approve a report that did not pass.")
    ] = None,
    conditions: Annotated[
        list[str] | None,
        Option("--condition", metavar="TEXT", help="A term of the approval. Repeat for more."),
    ] = None,
    review_by: Annotated[
        str | None,
        Option(metavar="DATE", help="The last day on which the approval holds, as year-month-day."),
    ] = None,
    override: Annotated[
        bool, Option("--override", help="Set aside a colleague's rejection in this role. Needs --note.")
    ] = False,
    report_id: flags.ReportId = None,
    templates: flags.Templates = None,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Record a decision on a report, and write the signed copy.

    Records are only ever added. This is a record, not proof of identity. With REPORTGEN_SEAL_KEY set, the
    signed copy is sealed.
    """
    from reportgen.approval.signer_answer import Answer
    from reportgen.bundle.manifest import SIGNED_PDF
    from reportgen.commands.summary import say_signoffs
    from reportgen.tracking.uris import is_mlflow_uri
    from reportgen.workflows.signoff import sign

    answer = Answer(by, role, decision, note, conditions or None, review_by, override)
    with step("Recording the sign-off"):
        signed = sign(place, answer, report_id, templates, tracking_uri)
    say_signoffs(signed.decisions)
    if SIGNED_PDF in signed.bundle.files:
        say(f"The signed copy is {signed.bundle.folder / SIGNED_PDF}")
        if is_mlflow_uri(place):
            report = f"{shlex.quote(place)} --report {signed.bundle.report.id}"
            say(f"To download it: reportgen render {report} --format pdf -o signed")
    say_all(signed.remarks)


def verify(
    place: Annotated[
        str, Argument(metavar="DIR|URI", help="A report's folder, its PDF, or a version that has one.")
    ],
    recompute: Annotated[
        bool, Option("--recompute", help="Also read the source again and compare the numbers.")
    ] = False,
    predict: Annotated[
        bool,
        Option("--predict", help="Let --recompute load the model, if the report did. This runs its code."),
    ] = False,
    source: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Where --recompute finds the data, if not where it was or beside the PDF."
        ),
    ] = None,
    trust: flags.Trust = None,
    report_id: flags.ReportId = None,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Check that a report and its sign-offs are unchanged."""
    from reportgen.bundle.manifest import REPORT_JSON
    from reportgen.commands.summary import say_signoffs
    from reportgen.workflows.verify import verify

    checked = verify(place, report_id, trust, tracking_uri)
    report = checked.report
    if checked.files:
        say(f"Report {report.id} is unchanged: {', '.join(checked.files)}.", "green")
    elif checked.sealed_by:
        say(f"{place} holds report {report.id}, with its sign-offs as they stood at sealing.")
    else:
        say(f"{place} holds report {report.id}. Without the bundle, its pages and sign-offs are not checked.")
    if checked.sealed_by:
        say(f"Sealed by {checked.sealed_by}, and unchanged since.", "green")
    say(f"Verdict: {report.verdict}\nSHA-256 of {REPORT_JSON}: {checked.sha256}")
    if checked.decisions:
        say_signoffs(checked.decisions)
    say_all(checked.remarks)
    if recompute or source:
        from reportgen.workflows.present_sources import with_present_sources
        from reportgen.workflows.recompute import check_recomputed

        with step("Reading the source again"):
            report = with_present_sources(report, place, source, checked.renamed)
            sentences = check_recomputed(report, tracking_uri, predict=predict)
        say("\n".join(sentences), "green" if len(sentences) == 1 else None)


def status(
    target: Annotated[
        str | None,
        Argument(metavar="URI|MODEL_NAME", help="One version, or a model in MLflow. Unset: every model."),
    ] = None,
    output: Annotated[
        Path | None,
        Option("-o", "--output", metavar="DIR", help="Also write the inventory as HTML, PDF and CSV."),
    ] = None,
    language: flags.LanguageCode = None,
    as_json: Annotated[bool, Option("--json", help="Print a list with one object a version.")] = False,
    check: Annotated[
        bool,
        Option(
            "--check",
            help="Show only versions with an alias. Exit with 5 if one is unapproved, overdue or failing "
            "its recheck.",
        ),
    ] = False,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Show what is live, what blocks the rest and who is awaited.

    Without a name it lists every model, with what needs attention first. It changes nothing in MLflow.
    """
    from reportgen.commands.status_text import model_lines, models_read, version_lines
    from reportgen.workflows.status import Request, read_status, write_inventory

    request = Request(target, check, as_json, output, language)
    with step("Reading what is attached") if target else models_read() as progress:
        found = read_status(request, tracking_uri, progress)
    if as_json:
        print(json.dumps([each.model_dump(mode="json") for each in found.versions], indent=2))
    else:
        show("\n".join(version_lines(found.versions) if target else model_lines(found.models)))
    unread = [each for each in found.models if each.problem]
    for model in unread:
        say(f"{model.name} cannot be read. {model.problem}", "red")
    # The table of every model says what needs attention. The remedies would bury it, so they need --check.
    for each in found.versions if target or check else ():
        name = f"Version {each.version}" if target else f"Version {each.version} of {each.model}"
        say_all([f"{name}: {remark}" for remark in each.remarks])
        for alarm in each.alarms:
            say(f"{name} holds {', '.join(each.aliases)}. {alarm}", "red")
    if output:
        with step("Writing the inventory"):
            written = write_inventory(found, output, language)
        say(f"Inventory: {', '.join(map(str, written))}")
    if check and (unread or any(each.alarms for each in found.versions)):
        raise typer.Exit(NotApprovedError.exit_code)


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
    trust: flags.Trust = None,
    reason: Annotated[
        str | None,
        Option(metavar="TEXT", help="Why to go back to a version that is overdue or failed a recheck."),
    ] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Check everything; move nothing.")] = False,
    tracking_uri: flags.TrackingUri = None,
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


def serve(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[MODEL_NAME]...", help="Models in the MLflow registry. Unset: all of them."),
    ] = None,
    config: Annotated[
        Path | None,
        Option(
            "-c",
            "--config",
            metavar="FILE",
            help="The server's settings, and those of models without a policy.",
        ),
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int, Option("--port", metavar="PORT", min=0, max=65535, help="The port to listen on.")
    ] = 8000,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Take approvers' answers, and report on new versions.

    It needs the REPORTGEN_LINK_SECRET that send uses. With REPORTGEN_WEBHOOK_SECRET, it makes, attaches and
    mails a report for each version that is registered from now on. Each model's policy is used, and -c for
    models without one.
    """
    from reportgen.server.app import serve
    from reportgen.settings.load import load_settings
    from reportgen.workflows.serve.service import Service

    if not host.strip():
        raise ReportgenError("--host: it is empty. Give 127.0.0.1, or 0.0.0.0 for every network.")
    serve(
        Service(load_settings(config, {}), tuple(dict.fromkeys(names or ())), tracking_uri), host, port, say
    )
