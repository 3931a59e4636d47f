"""A report with the decisions beside it, and the form for someone who may answer."""

from dataclasses import dataclass, field

from reportgen.approval.answer import MAX_CONDITION, MAX_CONDITIONS, MAX_NAME, MAX_NOTE, Fault
from reportgen.approval.approvers import answer_of, last_answer_of, may_override
from reportgen.approval.clock import is_overdue, today
from reportgen.approval.link import Invitation
from reportgen.bundle.look import look_of
from reportgen.bundle.manifest import PDF
from reportgen.rendering.renderer import Renderer
from reportgen.report.signoff import standing
from reportgen.resources import translatable as _
from reportgen.server.form import Form
from reportgen.server.pages.addresses import Addresses
from reportgen.workflows.review.answering import Review
from reportgen.workflows.review.service import Service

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
class Asking:
    invitation: Invitation
    token: str
    form: Form = field(default_factory=Form)
    fault: Fault | None = None


def report_page(
    service: Service, review: Review, to: Addresses, asking: Asking | None
) -> tuple[str, list[str]]:
    """With the scripts in it that are ours."""
    bundle, decisions, newer = review.files, review.decisions, review.replacement
    look, version = look_of(bundle, service.templates_folder), (review.model, review.version)
    document = Renderer(bundle.report, language=look.language, templates=look.templates, decisions=decisions)
    panel = {
        "state": decisions.state,
        "is_overdue": is_overdue(decisions),
        "overview": to.overview(),
        "pdf": to.pdf(*version, bundle.report.id) if PDF in bundle.files else None,
        "is_signed": bool(review.report.log),
        "newer": newer and to.report(*version, newer.id),
        "missed_keys": review.missed_keys if asking and not newer else [],
        "asking": asking and _asking(review, asking, to),
    }
    return document.served(panel), document.shipped_scripts()


def _asking(review: Review, asking: Asking, to: Addresses) -> dict[str, object]:
    role, address, form = asking.invitation.role, asking.invitation.address, asking.form
    given = answer_of(review.report.signoffs, role, address)
    if not asking.fault and (last := last_answer_of(review.history.signoffs, role, address)):
        form = Form.after(last, on_this_report=last in review.report.signoffs)
    return {
        "role": role,
        "address": address,
        "action": to.review(asking.token),
        "given": given,
        "was_overridden": given and given not in standing(review.decisions.signoffs),
        "form": form,
        "may_approve": not (review.replacement or review.missed_keys),
        "fault": asking.fault and _FAULTS[asking.fault],
        "may_override": may_override(review.decisions, role, address),
        "limits": _LIMITS,
        "today": today().isoformat(),
    }
