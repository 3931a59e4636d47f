"""The request that a new version starts: its report is made, attached and sent, once."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.records import Asked, Decided, Promotion
from reportgen.approval.requests import to_send
from reportgen.bundle.folder import write_bundle
from reportgen.bundle.manifest import PDF
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.mail.sending import Sent
from reportgen.predictions import Claims
from reportgen.rendering import notices
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.attachment import attach_bundle
from reportgen.tracking.attach.legacy import ANNOUNCED
from reportgen.tracking.errors import StoreError
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.basis import Basis, of_policy
from reportgen.workflows.outbox import Mails, Outbox
from reportgen.workflows.review.service import Service
from reportgen.workflows.run import read_inputs
from reportgen.workflows.sync import repeated_report
from reportgen.workflows.versions import basis_by_version

# Predictions often come some minutes late. After a day, a version is no longer news.
_TELL_OWNER_BETWEEN = (timedelta(hours=1), timedelta(days=1))


class StillRunningError(ReportgenError):
    """Training can go on for days, so this is waited for without a limit."""


def report_on(service: Service, model: str, version: str, log: list[str]) -> None:
    with service.attached(model, version) as attached:
        if attached.has_note(ANNOUNCED, attached.entries()):
            return
        history = attached.history()
        history.check_whole()
        try:
            sent = _request(service, attached, history, log)
        except (StoreError, DeliveryError):
            raise
        except ReportgenError:
            with suppress(ReportgenError):
                _tell_owner(service, attached, history)
            raise
        log += [f"Sent the report to {', '.join(sent.served)}."] if sent.served else []
        sent.check_none_refused()
        attached.note(ANNOUNCED)


def _request(service: Service, attached: Attached, history: History, log: list[str]) -> Sent:
    """Once people have a report, no restart, new champion or change of settings puts another to them."""
    sender = service.sender(history.terms.policy)
    own = [each for entry, each in attached.read(Asked) if entry.subject == attached.key]
    if begun := next((each for each in own if each.by_server), None):
        report = history.named(begun.report).as_sent(begun.files)
        is_current = report is not None and not (
            history.replacement_of(report) or history.missed_keys(report)
        )
        return (
            Outbox(attached, history, report, sender).ask(resuming=begun) if report and is_current else Sent()
        )
    kinds = (Asked.kind, Decided.kind, Promotion.kind)
    if any(each.kind in kinds and each.subject == attached.key for each in attached.entries()):
        return Sent()
    basis = _basis(service, attached, history)
    if any(each.asks or each.decided for each in history.reports):
        # This is a copy. If its source's report will do, only the roles that the policy adds are asked.
        report = to_send(history, None)
        if history.state == "rejected":
            return Sent()
        if not (history.missed_keys(report, basis.settings) or history.uncompared(report)):
            is_waiting = history.terms.policy and history.decisions(report).waiting
            return Outbox(attached, history, report, sender).ask() if is_waiting else Sent()
    report = _report(service, attached, history, basis, log)
    attached.session.refresh()
    history = attached.history()
    return Outbox(attached, history, history.again(report), sender).ask()


def _basis(service: Service, attached: Attached, history: History) -> Basis:
    model, policy = attached.model, history.terms.policy
    if policy is None:
        return Basis.of(service.settings_for(model.name))
    settings = (basis := of_policy(model, policy)).settings
    sources = {
        "data.labels_from": settings.data.labels_from,
        "tuning.source": settings.tuning and settings.tuning.source,
    }
    for key, source in (
        sources | {"champion.source": settings.champion and settings.champion.source}
    ).items():
        if source and not is_mlflow_uri(source):
            raise ReportgenError(
                f"{key}: the policy names a local file, and serve reads none that a policy names. Log the "
                f"table in MLflow, or make the report yourself: reportgen run {attached.uri} --attach"
            )
    return basis


def _report(
    service: Service, attached: Attached, history: History, asked: Basis, log: list[str]
) -> AttachedReport:
    """The report that the model's settings give. Any other that is attached is a trial, and is not sent."""
    run = attached.target.live_run("A report has nowhere to go. Register a model that was logged in a run.")
    if run.info.status in ("RUNNING", "SCHEDULED"):
        raise StillRunningError(f"Its run {run.info.run_id} is still going. The report is made when it ends.")
    basis = basis_by_version(attached.model, asked, may_lack_champion=True)(attached.number)
    inputs = read_inputs(basis, None, service.tracking_uri)
    if isinstance(inputs, Claims):
        raise ReportgenError(
            "Its run holds metrics but no predictions. Log them with reportgen.log_predictions. To ask for a "
            f"waiver on the metrics alone: reportgen run {attached.uri} --attach, and then reportgen send."
        )
    report = repeated_report(history, inputs)
    if report and PDF in report.current.manifest.files and not history.replacement_of(report):
        return report
    with TemporaryDirectory(prefix="reportgen-") as folder:
        bundle = write_bundle(basis.completed(assess(inputs)), Path(folder))
        place, history = attach_bundle(bundle, None, service.tracking_uri, service.cache)
    log.append(f"Attached a report: {bundle.report.verdict.replace('_', ' ')}.")
    report = history.holding(place)
    assert report is not None
    return report


def _tell_owner(service: Service, attached: Attached, history: History) -> None:
    """Nobody else would hear of it, and the mail's link is their way to the overview."""
    age = datetime.now(UTC) - datetime.fromtimestamp(attached.version.creation_timestamp / 1000, UTC)
    policy, sender = history.terms.policy, service.sender(history.terms.policy)
    basis = Basis.of(policy.parsed, policy) if policy else Basis.of(service.settings)
    settings, email = basis.settings, sender.email_for(basis.settings)
    if email.to and _TELL_OWNER_BETWEEN[0] <= age <= _TELL_OWNER_BETWEEN[1]:
        mails, language = Mails(attached, sender), basis.templates.language(settings.report.language)
        token = mails.reading_token(language.code, settings.approval.link_days)
        overview = f"{sender.url}/?link={token}" if sender.url else None
        notice = notices.no_report(language, attached.version.name, attached.number, overview)
        mails.notify(notice, email, email.to, "no report", token)
