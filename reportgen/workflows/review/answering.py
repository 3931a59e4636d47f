"""Open an attached report for a visitor, and record an approver's answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from reportgen.approval.answer import Answer, AnswerError
from reportgen.approval.approvers import answer_of, approvers, is_repeat
from reportgen.approval.decisions import Decisions
from reportgen.approval.history import AttachedReport, History
from reportgen.approval.link import Invitation, files_of
from reportgen.approval.sign import sign_attached
from reportgen.errors import ReportgenError
from reportgen.report.signoff import KnownBy
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.attachment import check_writable
from reportgen.tracking.errors import StoreError
from reportgen.tracking.uris import version_uri
from reportgen.workflows.review.refusal import RefusedError
from reportgen.workflows.review.service import Service
from reportgen.workflows.signoff import attach_signed


@dataclass(frozen=True)
class Review:
    model: str
    version: str
    history: History
    report: AttachedReport

    @property
    def decisions(self) -> Decisions:
        return self.history.decisions(self.report)

    @property
    def replacement(self) -> AttachedReport | None:
        return self.history.replacement_of(self.report)


def review_of(service: Service, model: str, version: str, report_id: str | None) -> Review:
    with _attached(service, model, version) as (_attached_files, history):
        if not history.reports or report_id not in (None, *(each.report.id for each in history.reports)):
            raise RefusedError("not_found")
        return Review(model, version, history, history.chosen(report_id))


def review_for(service: Service, invitation: Invitation) -> Review:
    with _attached(service, invitation.model, invitation.version) as (_attached_files, history):
        return _invited(service, invitation, history)


def invitation_for(service: Service, review: Review, address: str) -> Invitation | None:
    """For someone who has signed in: in the first of their roles in which they have yet to answer."""
    asked = review.report.report.settings.approval
    roles = [
        role
        for role, listed in approvers(asked)
        if listed.lower() == address.lower() and service.accepts(asked, role, address)
    ]
    if not roles or review.replacement:
        return None
    role = min(roles, key=lambda each: answer_of(review.report.signoffs, each, address) is not None)
    return Invitation.to(review.report.copy, review.model, review.version, role, address, days=1)


def is_open_to(service: Service, review: Review, invitation: Invitation) -> bool:
    shown = (review.model, review.version, files_of(review.report.copy))
    is_theirs = shown == (invitation.model, invitation.version, invitation.files) and not review.replacement
    return is_theirs and service.accepts(
        review.report.report.settings.approval, invitation.role, invitation.address
    )


def record_answer(
    service: Service, invitation: Invitation, answer: Answer, known_by: KnownBy
) -> tuple[str, ...]:
    """It returns lines for the log. Who answers, and in which role, is the invitation's to say."""
    answer = replace(answer, role=invitation.role, address=invitation.address, known_by=known_by)
    with _attached(service, invitation.model, invitation.version) as (attached, history):
        review = _invited(service, invitation, history)
        report, decisions = review.report, review.decisions
        if is_repeat(answer, report.signoffs, decisions):
            return ()
        try:
            check_writable(attached, report.current.place)
            signed = sign_attached(report, decisions, answer, service.templates)
        except AnswerError:
            raise
        except ReportgenError as error:
            raise RefusedError("not_recorded", error) from None
        try:
            remarks = attach_signed(attached, signed, report.current.place, service.templates).remarks
        except Exception as error:  # noqa: BLE001 - whatever failed, a part may have arrived
            cause = error if isinstance(error, ReportgenError) else type(error).__name__
            raise RefusedError("maybe_recorded", cause) from None
    return (f"Recorded {answer.decision} from {answer.address} as {answer.role}.", *remarks)


def _invited(service: Service, invitation: Invitation, history: History) -> Review:
    """People sign the edition that they were sent, though one in another language may have come since."""
    for position, whole in enumerate(history.reports):
        if sent := tuple(each for each in whole.editions if files_of(each.bundle) == invitation.files):
            report = replace(whole, editions=sent)
            history = replace(
                history, reports=(*history.reports[:position], report, *history.newer_than(whole))
            )
            break
    else:
        raise RefusedError("replaced")
    if history.replacement_of(report):
        raise RefusedError("replaced")
    if not service.accepts(report.report.settings.approval, invitation.role, invitation.address):
        raise RefusedError("not_approver")
    return Review(invitation.model, invitation.version, history, report)


@contextmanager
def _attached(service: Service, model: str, version: str) -> Iterator[tuple[Attached, History]]:
    if not (service.covers(model) and version.isdecimal()):
        raise RefusedError("not_found")
    try:
        with attached_to(version_uri(model, version), service.tracking_uri) as attached:
            if (history := attached.history()).faults:
                raise RefusedError("damaged", " ".join(history.problems))
            yield attached, history
    except (StoreError, AnswerError):
        raise
    except ReportgenError as error:
        raise RefusedError("not_found", error) from None
