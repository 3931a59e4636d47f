"""The server's background jobs: report on a new version, follow up a decision, and find missed work.

Every job can safely be repeated, because the records say what has been done.
"""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.approval.approvers import deciding_signoff
from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.record_types import REQUEST_HANDLED, DecisionRecord, Promotion, RequestRecord
from reportgen.approval.sign_and_promote_rules import report_to_send
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.folder import write_bundle
from reportgen.bundle.manifest import PDF
from reportgen.earlier_releases.registry import tags_show_signoff
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.mail.chat import VARIABLE, channels_from
from reportgen.mail.sending import Sent
from reportgen.predictions import Claims
from reportgen.rendering import notices
from reportgen.report.signoff import SignOff
from reportgen.tracking.account.read_account import with_account
from reportgen.tracking.errors import StoreError, UnreachableError, faults_explained
from reportgen.tracking.records.attach_bundle import attach_bundle
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.run_files import RecordEntry, short_hash
from reportgen.tracking.records.signed_copies import trying_every_step, update_pdfs_and_tags
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.records.write_tags import write_tags_of_copies
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.mail_approvers import ReportMailer, VersionMailer
from reportgen.workflows.post_news import post_about_version
from reportgen.workflows.report_setup import ReportSetup, setup_by_version, setup_from_policy
from reportgen.workflows.run import read_inputs
from reportgen.workflows.serve.service import Service
from reportgen.workflows.sync import repeated_report

# The owner is told of a missing report only at this age of the version. Predictions often arrive some minutes
# late, and after a day the version is old news.
_TELL_OWNER_BETWEEN = (timedelta(hours=1), timedelta(days=1))
# A new policy has every version followed up again, and must not bring their old outcomes into chat.
_OUTCOME_IS_NEWS_FOR = timedelta(days=7)


class StillRunningError(ReportgenError):
    """The version's training run has not ended. Training can take days, so the server keeps waiting."""


def report_on(service: Service, model: str, version: str, log: list[str]) -> None:
    with service.records(model, version) as records:
        if records.is_marked_done(REQUEST_HANDLED, records.entries()):
            return
        history = records.history()
        history.check_readable()
        try:
            mailer, begun = _request(service, records, history, log)
            sent = mailer.ask(resuming=begun) if mailer else Sent()
        except (StoreError, DeliveryError):
            raise
        except ReportgenError:
            with suppress(ReportgenError):
                _tell_owner(service, records, history)
            raise
        try:
            _logged(sent, "the report", log)
        finally:
            # An address that the mail server refuses does not hold back the note.
            if mailer:
                _post(service, history, mailer, log)
        records.mark_done(REQUEST_HANDLED)


def _request(
    service: Service, records: VersionRecords, history: VersionHistory, log: list[str]
) -> tuple[ReportMailer | None, RequestRecord | None]:
    """Return the mailer of any report to send for approval, made now if need be, and any request to finish.

    Once people have been sent a report, no restart, new champion or change of settings sends them another.
    """
    sender = service.sender(history.rules.policy)
    own = [each for entry, each in records.read(RequestRecord) if entry.owner == records.key]
    if begun := next((each for each in own if each.by_server), None):
        report = history.find(begun.report).as_sent(begun.files)
        if report is None or history.replacement_of(report) or history.missed_keys(report):
            return None, None
        return ReportMailer(records, history, report, sender), begun
    kinds = (RequestRecord.kind, DecisionRecord.kind, Promotion.kind)
    if any(each.kind in kinds and each.owner == records.key for each in records.entries()):
        return None, None
    setup = _setup(service, records, history)
    if any(each.requests or each.decision_records for each in history.reports):
        # The version is a copy that inherited a report. If that report is good enough, only the roles that
        # this model's policy adds are asked.
        report = report_to_send(history, None)
        if history.state == "rejected":
            return None, None
        if not (history.missed_keys(report, setup.settings) or history.why_not_compared(report)):
            is_waiting = history.rules.policy and history.decisions(report).waiting
            return ReportMailer(records, history, report, sender) if is_waiting else None, None
    report = _report(service, records, history, setup, log)
    records.session.refresh()
    history = records.history()
    return ReportMailer(records, history, history.reloaded(report), sender), None


def _post(service: Service, history: VersionHistory, mailer: ReportMailer, log: list[str]) -> None:
    """Post where the report stands to chat, if the policy or else the server's own settings allow it."""
    policy = history.rules.policy
    if not (policy.parsed if policy else service.settings).report.notify:
        return
    if os.environ.get(VARIABLE, "").strip():
        _logged(post_about_version(mailer, channels_from(os.environ)), "a note", log)
    else:
        log.append(f"report.notify is set, but {VARIABLE} is not, so nothing is posted to chat.")


def _setup(service: Service, records: VersionRecords, history: VersionHistory) -> ReportSetup:
    model, policy = records.model, history.rules.policy
    if policy is None:
        return ReportSetup.of(service.settings_for(model.name))
    settings = (setup := setup_from_policy(model, policy)).settings
    sources = {
        "data.labels_from": settings.data.labels_from,
        "tuning.source": settings.tuning and settings.tuning.source,
        **{f"datasets.{name}.source": one.source for name, one in settings.datasets.items()},
        "champion.source": settings.champion and settings.champion.source,
    }
    for key, source in sources.items():
        if source and not is_mlflow_uri(source):
            raise ReportgenError(
                f"{key}: the policy names a local file, and serve reads none that a policy names. Log the "
                f"table in MLflow, or make the report yourself: reportgen run {records.uri} --attach"
            )
    return setup


def _report(
    service: Service, records: VersionRecords, history: VersionHistory, asked: ReportSetup, log: list[str]
) -> AttachedReport:
    """Return the report that the model's settings give, and make and attach it if it is not there yet.

    Any other attached report is someone's trial, which the server does not send.
    """
    run = records.target.live_run("A report has nowhere to go. Register a model that was logged in a run.")
    if run.info.status in ("RUNNING", "SCHEDULED"):
        raise StillRunningError(f"Its run {run.info.run_id} is still going. The report is made when it ends.")
    setup = setup_by_version(records.model, asked, may_lack_champion=True)(records.number)
    inputs = read_inputs(setup, None, service.tracking_uri)
    if isinstance(inputs, Claims):
        raise ReportgenError(
            "Its run holds metrics but no predictions. Log them with reportgen.log_predictions. To ask for a "
            f"waiver on the metrics alone: reportgen run {records.uri} --attach, and then reportgen send."
        )
    report = repeated_report(history, inputs)
    if report and PDF in report.latest_upload.manifest.files and not history.replacement_of(report):
        return report
    with TemporaryDirectory(prefix="reportgen-") as folder:
        made = with_account(setup.completed(assess(inputs)), service.tracking_uri)
        bundle = write_bundle(made, Path(folder))
        place, history = attach_bundle(bundle, None, service.tracking_uri, service.cache)
    log.append(f"Attached a report: {bundle.report.verdict.replace('_', ' ')}.")
    report = history.report_at(place)
    assert report is not None
    return report


def _tell_owner(service: Service, records: VersionRecords, history: VersionHistory) -> None:
    """Mail the model's team that a version has no report, with a link to the overview that says why."""
    age = datetime.now(UTC) - datetime.fromtimestamp(records.version.creation_timestamp / 1000, UTC)
    policy, sender = history.rules.policy, service.sender(history.rules.policy)
    setup = ReportSetup.of(policy.parsed if policy else service.settings, policy)
    settings, email = setup.settings, sender.email_for(setup.settings)
    if email.to and _TELL_OWNER_BETWEEN[0] <= age <= _TELL_OWNER_BETWEEN[1]:
        mails, language = VersionMailer(records, sender), setup.templates.language(settings.report.language)
        token = mails.reading_token(language.code, settings.approval.link_days)
        overview = f"{sender.url}/?link={token}" if sender.url else None
        notice = notices.no_report(language, records.version.name, records.number, overview)
        mails.notify(notice, email, email.to, "no report", token)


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
                if _has_fresh_outcome(records, mailer):
                    attempt(lambda: _post(service, history, mailer, log))
        if marker:
            records.mark_done(marker)


def _own_decisions(records: VersionRecords) -> list[tuple[RecordEntry, DecisionRecord]]:
    """Return the decisions made on this version. Those that a copy inherits are mailed for its source."""
    return [(entry, each) for entry, each in records.read(DecisionRecord) if entry.owner == records.key]


def _outcome(records: VersionRecords, mailer: ReportMailer) -> tuple[SignOff | None, list[RecordEntry]]:
    """Return the decision that settled the report, and its record if it was made on this version."""
    last = deciding_signoff(mailer.decisions) if mailer.decisions.is_decided else None
    return last, [entry for entry, each in _own_decisions(records) if each.signoff == last]


def _has_fresh_outcome(records: VersionRecords, mailer: ReportMailer) -> bool:
    _last, recorded = _outcome(records, mailer)
    return bool(recorded) and datetime.now(UTC) - recorded[0].at <= _OUTCOME_IS_NEWS_FOR


def _tell_outcome(records: VersionRecords, mailer: ReportMailer) -> Sent:
    """Mail the readers once an answer through a link has settled the report."""
    last, recorded = _outcome(records, mailer)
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
            about = f"override {entry.digest}"
            sent += mailer.mails.notify(notice, mailer.email, [str(rejection.address)], about)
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
            started = min([started, *filter(None, (each.watched_since(with_all=True) for each in models))])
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
    since = (model.watched_since() or started) if started else None
    for number, version in model.versions().items():
        records = VersionRecords.from_search(model, version)
        entries = records.entries() if records.is_copy else records.own_entries()
        is_signed_by_earlier_release = not entries and tags_show_signoff(records.tags)
        marker = follow_up_marker(entries, model)
        if is_signed_by_earlier_release or (marker and not records.is_marked_done(marker, entries)):
            found.untold[model.name, number] = marker
        is_new = since is not None and version.creation_timestamp >= since.timestamp() * 1000
        if is_new and not records.is_marked_done(REQUEST_HANDLED, entries):
            found.new.append((model.name, number))
    if started:
        model.mark_watched(started, with_all=with_all)
