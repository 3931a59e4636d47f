"""The work behind the server's pages: open a report, record an approver's answer, and list the versions."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from reportgen.approval.approvers import answer_of, approvers, is_repeat
from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.links import Invitation, expiry
from reportgen.approval.signer_answer import Answer, AnswerError
from reportgen.approval.version_history import VersionHistory
from reportgen.bundle.manifest import PDF, SIGNED_PDF
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.signoff import Decisions, KnownBy
from reportgen.report.standing import ModelStanding
from reportgen.tracking.errors import AbsentError, StoreError
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.read_standing import model_standings
from reportgen.tracking.records.signed_copies import up_to_date_bundle
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.workflows.serve.service import RefusedError, Service
from reportgen.workflows.signoff import MaybeRecordedError, record_decision


@dataclass(frozen=True)
class Review:
    """One report as a visitor sees it."""

    model: str
    version: str
    history: VersionHistory
    report: AttachedReport
    files: Bundle
    """The report's own files, without the signed PDF."""

    @property
    def decisions(self) -> Decisions:
        return self.history.decisions(self.report)

    @property
    def replacement(self) -> AttachedReport | None:
        return self.history.replacement_of(self.report)

    @property
    def missed_keys(self) -> list[str]:
        return self.history.missed_keys(self.report)


def with_present_model_name(service: Service, invitation: Invitation) -> Invitation:
    """Return the invitation with its model's present name, in case the model has been renamed.

    The model is recognised by its own run, so a new model that took over the old name does not match.
    """
    if invitation.records is None:
        return invitation
    with service.session() as opened:
        with suppress(AbsentError):
            if invitation.records in ModelRecords(opened, invitation.model).run_ids:
                return invitation
        for model in service.covered(opened):
            with suppress(AbsentError):
                if invitation.records in model.run_ids:
                    return replace(invitation, model=model.name)
    raise RefusedError("not_found")


def urls_in(history: VersionHistory) -> set[str]:
    """Return the server addresses to which the version's approvers are sent."""
    named = [each.summary.settings.approval.url for each in history.reports]
    return set(filter(None, [*named, history.required(None).url]))


def review_of(service: Service, model: str, version: str, report_id: str | None) -> Review:
    with _opened(service, model, version) as (records, history):
        if not history.reports or report_id not in (None, *(each.id for each in history.reports)):
            history.check_readable()
            raise RefusedError("not_found")
        report = history.find(report_id)
        return Review(model, version, history, report, records.bundles.files_of(report))


def review_for(service: Service, invitation: Invitation) -> Review:
    with _opened(service, invitation.model, invitation.version) as (records, history):
        report = _invited(service, invitation, history)
        try:
            files = records.bundles.files_of(report)
        except DeliveryError as error:
            given = answer_of(report.signoffs, invitation.role, invitation.address)
            has_rejected = given and given.decision == "reject"
            raise RefusedError("rejected_unseen" if has_rejected else "damaged", error) from None
    return Review(invitation.model, invitation.version, history, report, files)


def pdf_of(service: Service, review: Review) -> tuple[str, bytes]:
    """Return the name and content of the report's PDF. An outdated signed PDF is printed again."""
    with _opened(service, review.model, review.version) as (records, history):
        report = history.reloaded(review.report)
        contents = up_to_date_bundle(records, history, report, service.templates_folder).contents
    if (name := SIGNED_PDF if SIGNED_PDF in contents else PDF) not in contents:
        raise RefusedError("not_found")
    return name, contents[name]


def invitation_for(service: Service, review: Review, address: str) -> Invitation | None:
    """Make an invitation for an approver who has signed in, preferring a role not yet answered."""
    report = review.report
    roles = [
        role
        for role, listed in approvers(review.decisions, review.history.rules)
        if listed.lower() == address.lower() and service.accepts(review.history, report, role, address)
    ]
    if not roles:
        return None
    role = min(roles, key=lambda each: answer_of(report.signoffs, each, address) is not None)
    about = (review.model, review.version, report.id, report.files)
    return Invitation(*about, address, role, review.files.manifest.language, expiry(days=1))


def is_open_to(service: Service, review: Review, invitation: Invitation) -> bool:
    """Return whether the invitation lets its holder answer on this report."""
    shown = (review.model, review.version, review.report.files)
    is_theirs = shown == (invitation.model, invitation.version, invitation.files)
    return is_theirs and service.accepts(review.history, review.report, invitation.role, invitation.address)


def record_answer(
    service: Service, invitation: Invitation, answer: Answer, known_by: KnownBy
) -> tuple[str, ...]:
    """Record an answer and return lines for the log. Role and address are taken from the invitation."""
    answer = replace(answer, role=invitation.role, address=invitation.address, known_by=known_by)
    with _opened(service, invitation.model, invitation.version) as (records, history):
        report = _invited(service, invitation, history)
        if is_repeat(answer, history.decisions(report)):
            return ()
        if answer.decision == "approve":
            _check_approvable(history, report)
        try:
            remarks = record_decision(records, history, report, answer)
        except MaybeRecordedError as error:
            raise RefusedError("maybe_recorded", error) from None
        except (AnswerError, DeliveryError):
            raise
        except ReportgenError as error:
            raise RefusedError("not_recorded", error) from None
    return (f"Recorded {answer.decision} from {answer.address} as {answer.role}.", *remarks)


def _check_approvable(history: VersionHistory, report: AttachedReport) -> None:
    history.check_readable()
    if history.replacement_of(report):
        raise RefusedError("replaced")
    if missed := history.missed_keys(report):
        raise RefusedError("misses_policy", " ".join(missed))


def _invited(service: Service, invitation: Invitation, history: VersionHistory) -> AttachedReport:
    """Return the report with the files that the approver was sent, even if other files came later."""
    if not invitation.role:
        raise RefusedError("not_approver")
    report = next(filter(None, (each.as_sent(invitation.files) for each in history.reports)), None)
    if report is None:
        history.check_readable()
        raise RefusedError("replaced")
    if not service.accepts(history, report, invitation.role, invitation.address):
        raise RefusedError("not_approver")
    return report


@contextmanager
def _opened(service: Service, model: str, version: str) -> Iterator[tuple[VersionRecords, VersionHistory]]:
    """Open a version that this server covers, and turn failures into reasons to show the visitor."""
    if not (service.covers(model) and version.isdecimal()):
        raise RefusedError("not_found")
    try:
        with service.records(model, version) as records:
            yield records, records.history()
    except (StoreError, AnswerError):
        raise
    except DeliveryError as error:
        raise RefusedError("damaged", error) from None
    except ReportgenError as error:
        raise RefusedError("not_found", error) from None


def check_models(service: Service) -> None:
    """Raise if a model that the server was told to cover does not exist."""
    with service.session() as opened:
        for model in service.covered(opened):
            model.session.model(model.name)


def overview_of(
    service: Service, only: str | None, newest: int | None
) -> tuple[list[ModelStanding], set[str]]:
    """Return where each model stands, and the server addresses to which its versions send their approvers."""
    with service.session() as opened:
        models = [ModelRecords(opened, only)] if only else service.covered(opened)
        standings = model_standings(models, newest)
        shown = (
            VersionRecords(model.session, (model, model.version(each.version)))
            for model, standing in zip(models, standings, strict=True)
            for each in standing.versions
        )
        return standings, {url for each in shown for url in urls_in(each.history())}
