"""Open an attached report for a visitor, and record an approver's answer."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from reportgen.approval.answer import Answer, AnswerError
from reportgen.approval.approvers import answer_of, approvers, is_repeat
from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.link import Invitation, expiry
from reportgen.bundle.manifest import PDF, SIGNED_PDF
from reportgen.bundle.verification import Bundle
from reportgen.errors import DeliveryError, ReportgenError
from reportgen.report.signoff import Decisions, KnownBy
from reportgen.tracking.attach.attached import Attached
from reportgen.tracking.attach.editions import current_copy
from reportgen.tracking.attach.model_records import ModelRecords
from reportgen.tracking.errors import AbsentError, StoreError
from reportgen.workflows.review.refusal import RefusedError
from reportgen.workflows.review.service import Service
from reportgen.workflows.signoff import MaybeRecordedError, record_decision


@dataclass(frozen=True)
class Review:
    model: str
    version: str
    history: History
    report: AttachedReport
    files: Bundle
    """The report's own, without any signed copy."""

    @property
    def decisions(self) -> Decisions:
        return self.history.decisions(self.report)

    @property
    def replacement(self) -> AttachedReport | None:
        return self.history.replacement_of(self.report)

    @property
    def missed_keys(self) -> list[str]:
        return self.history.missed_keys(self.report)


def located(service: Service, invitation: Invitation) -> Invitation:
    """With its model's present name. A new model that took the name is not the one that the link is for."""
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


def urls_in(history: History) -> set[str]:
    """Where the version's approvers are sent."""
    named = [each.outline.settings.approval.url for each in history.reports]
    return set(filter(None, [*named, history.required(None).url]))


def review_of(service: Service, model: str, version: str, report_id: str | None) -> Review:
    with _attached(service, model, version) as (attached, history):
        return Review(
            model, version, history, report := _named(history, report_id), attached.bundles.files_of(report)
        )


def review_for(service: Service, invitation: Invitation) -> Review:
    with _attached(service, invitation.model, invitation.version) as (attached, history):
        report = _invited(service, invitation, history)
        try:
            return Review(
                invitation.model, invitation.version, history, report, attached.bundles.files_of(report)
            )
        except DeliveryError as error:
            given = answer_of(report.signoffs, invitation.role, invitation.address)
            raise RefusedError(
                "rejected_unseen" if given and given.decision == "reject" else "damaged", error
            ) from None


def pdf_of(service: Service, review: Review) -> tuple[str, bytes]:
    """Its name and content. A signed copy that lags behind the decisions is made anew."""
    with _attached(service, review.model, review.version) as (attached, history):
        contents = current_copy(
            attached, history, history.again(review.report), service.templates_folder
        ).contents
    if (name := SIGNED_PDF if SIGNED_PDF in contents else PDF) not in contents:
        raise RefusedError("not_found")
    return name, contents[name]


def invitation_for(service: Service, review: Review, address: str) -> Invitation | None:
    """For someone who has signed in: in the first of their roles in which they have yet to answer."""
    report = review.report
    roles = [
        role
        for role, listed in approvers(review.decisions, review.history.terms)
        if listed.lower() == address.lower() and service.accepts(review.history, report, role, address)
    ]
    if not roles:
        return None
    role = min(roles, key=lambda each: answer_of(report.signoffs, each, address) is not None)
    about = (review.model, review.version, report.id, report.files)
    return Invitation(*about, address, role, review.files.manifest.language, expiry(days=1))


def is_open_to(service: Service, review: Review, invitation: Invitation) -> bool:
    is_theirs = (review.model, review.version, review.report.files) == (
        invitation.model,
        invitation.version,
        invitation.files,
    )
    return is_theirs and service.accepts(review.history, review.report, invitation.role, invitation.address)


def record_answer(
    service: Service, invitation: Invitation, answer: Answer, known_by: KnownBy
) -> tuple[str, ...]:
    """It returns lines for the log. Who answers, and in which role, is the invitation's to say."""
    answer = replace(answer, role=invitation.role, address=invitation.address, known_by=known_by)
    with _attached(service, invitation.model, invitation.version) as (attached, history):
        report = _invited(service, invitation, history)
        if is_repeat(answer, history.decisions(report)):
            return ()
        if answer.decision == "approve":
            _check_approvable(history, report)
        try:
            remarks = record_decision(attached, history, report, answer)
        except MaybeRecordedError as error:
            raise RefusedError("maybe_recorded", error) from None
        except (AnswerError, DeliveryError):
            raise
        except ReportgenError as error:
            raise RefusedError("not_recorded", error) from None
    return (f"Recorded {answer.decision} from {answer.address} as {answer.role}.", *remarks)


def _check_approvable(history: History, report: AttachedReport) -> None:
    history.check_whole()
    if history.replacement_of(report):
        raise RefusedError("replaced")
    if missed := history.missed_keys(report):
        raise RefusedError("misses_policy", " ".join(missed))


def _named(history: History, report_id: str | None) -> AttachedReport:
    if not history.reports or report_id not in (None, *(each.id for each in history.reports)):
        history.check_whole()
        raise RefusedError("not_found")
    return history.named(report_id)


def _invited(service: Service, invitation: Invitation, history: History) -> AttachedReport:
    """People sign the edition that they were sent, though one in another language may have come since."""
    if not invitation.role:
        raise RefusedError("not_approver")
    report = next(filter(None, (each.as_sent(invitation.files) for each in history.reports)), None)
    if report is None:
        history.check_whole()
        raise RefusedError("replaced")
    if not service.accepts(history, report, invitation.role, invitation.address):
        raise RefusedError("not_approver")
    return report


@contextmanager
def _attached(service: Service, model: str, version: str) -> Iterator[tuple[Attached, History]]:
    if not (service.covers(model) and version.isdecimal()):
        raise RefusedError("not_found")
    try:
        with service.attached(model, version) as attached:
            yield attached, attached.history()
    except (StoreError, AnswerError):
        raise
    except DeliveryError as error:
        raise RefusedError("damaged", error) from None
    except ReportgenError as error:
        raise RefusedError("not_found", error) from None
