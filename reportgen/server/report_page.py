"""The page that shows a report, with the form on which an approver answers."""

from dataclasses import dataclass, field, fields, replace
from typing import Self, cast

from fastapi.datastructures import FormData

from reportgen.approval.approvers import answer_of, last_answer_of, may_override
from reportgen.approval.clock import has_lapsed, is_overdue, today
from reportgen.approval.links import Invitation
from reportgen.approval.signer_answer import MAX_CONDITION, MAX_CONDITIONS, MAX_NAME, MAX_NOTE, Answer, Fault
from reportgen.bundle.manifest import PDF
from reportgen.bundle.theme import theme_of
from reportgen.rendering.renderer import Renderer
from reportgen.report.signoff import Decision, SignOff, standing
from reportgen.resources import translatable as _
from reportgen.server.page_links import PageLinks
from reportgen.workflows.serve.review import Review
from reportgen.workflows.serve.service import Service


@dataclass(frozen=True)
class Form:
    """The fields of the answer form, as they were typed."""

    name: str = ""
    decision: str = ""
    note: str = ""
    conditions: str | None = ""
    """The conditions, one to a line, or None if the request did not have this field."""
    review_by: str = ""
    override: str = ""

    @classmethod
    def posted(cls, given: FormData) -> Self:
        """Read a submitted form. A repeated field is joined, so that two decisions are refused as invalid."""
        typed = ("\n".join(map(str, given.getlist(each.name))) for each in fields(cls))
        form = cls(*(text.replace("\r\n", "\n") for text in typed))
        return form if "conditions" in given else replace(form, conditions=None)

    @classmethod
    def after(cls, given: SignOff, *, on_this_report: bool) -> Self:
        """Return the form filled in from this person's earlier answer.

        The conditions are carried over, so that none is dropped unnoticed. The reason must be given afresh.
        """
        is_standing = on_this_report and not has_lapsed(given)
        review_by = "" if has_lapsed(given) else str(given.review_by or "")
        return cls(
            given.by, given.decision if is_standing else "", "", "\n".join(given.conditions), review_by
        )

    def answer(self, role: str) -> Answer:
        """Return the form as an Answer in this role. The Answer is validated later, when it is recorded."""
        lines = None if self.conditions is None else list(filter(str.strip, self.conditions.splitlines()))
        decision, review_by = cast(Decision, self.decision), self.review_by.strip() or None
        if decision == "reject":
            # The form may still hold the terms of an earlier approval, which must not stop a rejection.
            return Answer(self.name, role, decision, self.note)
        return Answer(self.name, role, decision, self.note, lines, review_by, self.override == "yes")


_FAULTS: dict[Fault, str] = {
    "decision": _("Choose to approve or to reject."),
    "name": _("Give your name, in at most {name:count} characters."),
    "role": _("This link cannot be used here"),
    "note": _("Keep the reason to {note:count} characters of plain text."),
    "conditions": _(
        "Give at most {conditions:count} conditions, each of at most {condition:count} characters."
    ),
    "review_by": _("The review date must be today or later, written as year-month-day."),
    "no_reason": _("Give a reason for this decision."),
    "override": _("There is no rejection to override any more."),
    "distinct": _("You have approved in another role, so someone else must approve in this one."),
}
_LIMITS = {"name": MAX_NAME, "note": MAX_NOTE, "conditions": MAX_CONDITIONS, "condition": MAX_CONDITION}


@dataclass(frozen=True)
class Approver:
    """A visitor who may answer: their invitation, its link's token, and any refused form with its fault."""

    invitation: Invitation
    token: str
    form: Form = field(default_factory=Form)
    fault: Fault | None = None


def report_page(
    service: Service, review: Review, to: PageLinks, approver: Approver | None
) -> tuple[str, list[str]]:
    """Return the page's HTML, and the text of the shipped scripts, which are the only ones allowed to run."""
    bundle, decisions, newer = review.files, review.decisions, review.replacement
    theme, version = theme_of(bundle, service.templates_folder), (review.model, review.version)
    document = Renderer(
        bundle.report, language=theme.language, templates=theme.templates, decisions=decisions
    )
    panel = {
        "state": decisions.state,
        "is_overdue": is_overdue(decisions),
        "overview": to.overview(),
        "pdf": to.pdf(*version, bundle.report.id) if PDF in bundle.files else None,
        "is_signed": bool(review.report.log),
        "newer": newer and to.report(*version, newer.id),
        "missed_keys": review.missed_keys if approver and not newer else [],
        "asking": approver and _form_view(review, approver, to),
    }
    return document.served(panel), document.shipped_scripts()


def _form_view(review: Review, approver: Approver, to: PageLinks) -> dict[str, object]:
    """Return the values that the template of the answer form shows."""
    role, address, form = approver.invitation.role, approver.invitation.address, approver.form
    given = answer_of(review.report.signoffs, role, address)
    if not approver.fault and (last := last_answer_of(review.history.signoffs, role, address)):
        form = Form.after(last, on_this_report=last in review.report.signoffs)
    return {
        "role": role,
        "address": address,
        "action": to.review(approver.token),
        "given": given,
        "was_overridden": given and given not in standing(review.decisions.signoffs),
        "form": form,
        "may_approve": not (review.replacement or review.missed_keys),
        "fault": approver.fault and _FAULTS[approver.fault],
        "may_override": may_override(review.decisions, role, address),
        "limits": _LIMITS,
        "today": today().isoformat(),
    }
