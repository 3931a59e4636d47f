"""The job that reports on a new version and asks its approvers.

The job can safely be repeated, because the records say what has been done.
"""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.record_types import REQUEST_HANDLED, DecisionRecord, Promotion, RequestRecord
from reportgen.approval.sign_and_promote_rules import report_to_send
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.folder import write_bundle
from reportgen.bundle.manifest import PDF
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.mail.sending import Sent
from reportgen.predictions import Claims
from reportgen.rendering import notices
from reportgen.tracking.errors import StoreError
from reportgen.tracking.records.attach_bundle import attach_bundle
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.mail_approvers import ReportMailer, VersionMailer
from reportgen.workflows.report_setup import ReportSetup, setup_by_version, setup_from_policy
from reportgen.workflows.run import read_inputs
from reportgen.workflows.serve.service import Service
from reportgen.workflows.serve.telling import log_sent, post_if_allowed
from reportgen.workflows.sync import repeated_report

# The owner is told of a missing report only at this age of the version. Predictions often arrive some minutes
# late, and after a day the version is old news.
_TELL_OWNER_BETWEEN = (timedelta(hours=1), timedelta(days=1))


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
            log_sent(sent, "the report", log)
        finally:
            # An address that the mail server refuses does not hold back the note.
            if mailer:
                post_if_allowed(service, history, mailer, log)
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
        made = setup.completed(assess(inputs), service.tracking_uri)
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
