"""The server's work after a decision: update PDFs and tags, mail the outcome, and catch up on missed events.

Every step can safely be repeated, because the records say what has been done.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from reportgen.approval.approvers import deciding_signoff
from reportgen.approval.record_types import REQUEST_HANDLED, DecisionRecord
from reportgen.earlier_releases.registry import tags_show_signoff
from reportgen.errors import ReportgenError
from reportgen.mail.sending import Sent
from reportgen.rendering import notices
from reportgen.tracking.errors import StoreError, UnreachableError, faults_explained
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.record_folder import (
    RecordEntry,
    short_hash,
)
from reportgen.tracking.records.signed_copies import trying_every_step, update_pdfs_and_tags
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.records.write_tags import (
    all_watched_since,
    mark_watched,
    watched_since,
    write_tags_of_copies,
)
from reportgen.workflows.mail_approvers import ReportMailer
from reportgen.workflows.serve.service import Service


def follow_up_marker(entries: Iterable[RecordEntry], model: ModelRecords) -> str:
    """Return the text that marks the version's present decisions, promotions and policy as followed up.

    The text changes with each of these, and is empty while there is no decision or promotion.
    """
    digests = {
        each.digest for each in entries if each.kind == DecisionRecord.kind or each.label.startswith("begun")
    }
    return f"followed up {short_hash(repr((sorted(digests), model.policy_count)))}" if digests else ""


def follow_up(service: Service, model: str, version: str, log: list[str]) -> None:
    """Update the version's signed PDF and tags, and mail the outcome of answers that came through a link."""
    with service.records(model, version) as records:
        marker = follow_up_marker(records.entries(), records.model)
        with trying_every_step(records) as attempt:
            attempt(lambda: update_pdfs_and_tags(records, service.templates_folder))
            attempt(lambda: write_tags_of_copies(records))
            history = records.history()
            if record := history.of_record:
                report = history.replacement_of(record) or record
                mailer = ReportMailer(records, history, report, service.sender(history.rules.policy))
                attempt(lambda: _logged(_tell_outcome(records, mailer), "the outcome", log))
                attempt(lambda: _logged(_tell_overridden(records, mailer), "word of the override", log))
        if marker:
            records.mark_done(marker)


def _own_decisions(records: VersionRecords) -> list[tuple[RecordEntry, DecisionRecord]]:
    """Return the decisions made on this version. Those that a copy inherits are mailed for its source."""
    return [(entry, each) for entry, each in records.read(DecisionRecord) if entry.owner == records.key]


def _tell_outcome(records: VersionRecords, mailer: ReportMailer) -> Sent:
    """Mail the readers once an answer through a link has settled the report."""
    last = deciding_signoff(mailer.decisions) if mailer.decisions.is_decided else None
    recorded = [entry for entry, each in _own_decisions(records) if each.signoff == last]
    if last is None or last.known_by == "typed" or not recorded:
        return Sent()
    since = recorded[0].at
    untold = [
        each for each in mailer.readers_at(since) if not mailer.mails.has_had("copy", each, since=since)
    ]
    if not untold:
        return Sent()
    # This write tests the store. If it took no receipt afterwards, the mail would be sent again and again.
    records.mark_done(f"telling {recorded[0].digest}")
    try:
        mailer.mailing.check_pdf()
    except StoreError:
        raise
    except ReportgenError:
        notice = notices.outcome(mailer.language, records.version.name, records.number, last)
        return mailer.mails.notify(notice, mailer.email, untold, f"outcome {recorded[0].digest}")
    return mailer.copies(untold, again=True)


def _tell_overridden(records: VersionRecords, mailer: ReportMailer) -> Sent:
    """Mail each person whose rejection was overridden by a colleague."""
    sent = Sent()
    for entry, decision in _own_decisions(records):
        for rejection in (each for each in decision.overridden if each.address):
            named = (records.version.name, records.number)
            notice = notices.overridden(mailer.language, *named, rejection, decision.signoff)
            sent += mailer.mails.notify(
                notice, mailer.email, [str(rejection.address)], f"override {entry.digest}"
            )
    return sent


def _logged(sent: Sent, what: str, log: list[str]) -> None:
    log += [f"Sent {what} to {', '.join(sent.served)}."] if sent.served else []
    sent.check_none_refused()


@dataclass
class Backlog:
    new: list[tuple[str, str]] = field(default_factory=list)
    """The versions that were registered since watching began and have not been handled yet."""
    untold: dict[tuple[str, str], str] = field(default_factory=dict)
    """The versions that still need a follow-up, each with its `follow_up_marker`."""
    faults: list[str] = field(default_factory=list)


def backlog(service: Service, started: datetime | None) -> Backlog:
    """Find the work that was missed while no server listened or because MLflow lost an event.

    New versions are looked for only if `started` is given. A fault in one model does not stop the others.
    """
    found = Backlog()
    with service.session() as opened:
        models = service.covered(opened)
        if started and not service.models:
            started = all_watched_since(opened.client, [opened.model(each.name) for each in models], started)
        for model in models:
            try:
                with faults_explained(opened.client.tracking_uri):
                    _add_backlog_of(found, model, started, with_all=not service.models)
            except UnreachableError:
                raise
            except ReportgenError as error:
                found.faults.append(f"{model.name}: {error}")
    return found


def _add_backlog_of(found: Backlog, model: ModelRecords, started: datetime | None, *, with_all: bool) -> None:
    client, registered = model.session.client, model.session.model(model.name)
    since = watched_since(client, registered, started).timestamp() * 1000 if started else None
    for number, version in model.versions().items():
        records = VersionRecords.from_search(model, version)
        entries = records.entries() if records.is_copy else records.own_entries()
        is_signed_by_earlier_release = not entries and tags_show_signoff(records.tags)
        marker = follow_up_marker(entries, model)
        if is_signed_by_earlier_release or (marker and not records.is_marked_done(marker, entries)):
            found.untold[model.name, number] = marker
        if (
            since is not None
            and version.creation_timestamp >= since
            and not records.is_marked_done(REQUEST_HANDLED, entries)
        ):
            found.new.append((model.name, number))
    if started:
        mark_watched(client, registered, started, with_all=with_all)
