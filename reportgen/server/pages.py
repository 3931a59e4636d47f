"""The server's pages: the overview, the error pages, and a report with its answer form."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Self, cast
from urllib.parse import quote, urlencode

from fastapi.datastructures import FormData

from reportgen.approval.approvers import PATH, Invitation, answer_of, last_answer_of, may_override
from reportgen.approval.clock import has_lapsed, is_overdue, today
from reportgen.approval.signer_answer import MAX_CONDITION, MAX_CONDITIONS, MAX_NAME, MAX_NOTE, Answer, Fault
from reportgen.bundle.manifest import PDF
from reportgen.bundle.theme import theme_of
from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.rendering.fonts import FAMILY, embedded_fonts
from reportgen.rendering.palette import palette
from reportgen.rendering.renderer import Renderer
from reportgen.rendering.standing_table import versions_table
from reportgen.rendering.templating.sandbox import Templates
from reportgen.rendering.words.standing_text import report_name, what_is_live
from reportgen.report.signoff import Decision, SignOff, standing
from reportgen.report.standing import ModelStanding, Standing, most_urgent_first
from reportgen.resources import translatable as _
from reportgen.workflows.serve.review import Review
from reportgen.workflows.serve.service import Reason, Service


@dataclass(frozen=True)
class PageLinks:
    """Builds the links on one page. They are relative, so that a proxy may serve the site under any path."""

    depth: int
    """How many path segments below the overview the page is."""
    token: str | None = None
    """The token of the visitor's personal link. It is added to each link, so that it opens that page too."""

    def overview(self) -> str:
        return self._to("")

    def model(self, name: str) -> str:
        return self._to(f"models/{quote(name, safe='')}")

    def report(self, name: str, version: str, report_id: str | None = None) -> str:
        return self._to(f"models/{quote(name, safe='')}/{version}", report=report_id)

    def pdf(self, name: str, version: str, report_id: str) -> str:
        return self._to(f"models/{quote(name, safe='')}/{version}/report.pdf", report=report_id)

    def review(self, token: str) -> str:
        return f"{self._root}{PATH[1:]}/{token}"

    @property
    def _root(self) -> str:
        return "../" * self.depth or "./"

    def _to(self, path: str, **query: str | None) -> str:
        given = urlencode({key: value for key, value in (query | {"link": self.token}).items() if value})
        return f"{self._root}{path}{'?' if given else ''}{given}"


def _language(service: Service, code: str | None = None) -> Language:
    """Return the language with this code, or else that of the settings. Without a catalogue, use English."""
    try:
        return service.templates.language(code or service.settings.report.language)
    except ReportgenError:
        return Language()


def _page(service: Service, language: Language, template: str, **context: object) -> str:
    """Render one of the pages that belong to no single report."""
    return Templates(language).render(
        f"serve/{template}",
        **context,
        medium="html",
        typeface={"family": FAMILY, "urls": embedded_fonts()},
        colours=palette(service.settings.report.accent),
    )


def overview_page(
    service: Service, standings: Sequence[ModelStanding], to: PageLinks, code: str | None, *, for_team: bool
) -> str:
    """Render the overview. Only the team sees errors, since one can quote a cell, a path or a server."""
    language = _language(service, code)

    def links(version: Standing) -> list[tuple[str, str]]:
        return [
            (report_name(each, version, language), to.report(version.model, version.version, each.id))
            for each in version.reports[: 2 if version.newer_report else 1]
        ]

    models = [
        {
            "name": each.name,
            "is_unreadable": bool(each.problem),
            "problem": each.problem if for_team else "",
            "live": what_is_live(each, language),
            "table": versions_table(each, language, links),
            "remedies": list(_remedies(service, each)) if for_team else [],
            "all": to.model(each.name) if each.older else None,
        }
        for each in most_urgent_first(standings)
    ]
    return _page(service, language, "overview.html", models=models, date=language.date(today()))


def _remedies(service: Service, model: ModelStanding) -> Iterator[tuple[str, str]]:
    """Yield the messages that tell the model's team what to do, each with the number of its version."""
    for each in model.versions:
        failure = service.problems.get((model.name, each.version))
        absent = [one.message for one in each.blockers if one.kind == "no_report"]
        told = dict.fromkeys([*([failure] if failure else absent), *each.alarms, *each.remarks])
        yield from ((each.version, text) for text in told)


# Each reason for a refusal has an HTTP status, a title and a remedy.
_NOTICES: dict[Reason, tuple[int, str, str]] = {
    "bad_link": (
        403,
        _("This link is not valid"),
        _("It may have been cut short. Open it again from the mail, or ask the sender for a new one."),
    ),
    "expired": (410, _("This link has expired"), _("Ask the sender for a new one.")),
    "replaced": (
        410,
        _("This report has been replaced"),
        _("Look for a newer mail about this model, or ask the sender for a new link."),
    ),
    "misses_policy": (
        409,
        _("This report does not follow the model's policy"),
        _("It cannot be approved. Ask the sender for a new one."),
    ),
    "not_approver": (
        403,
        _("This link cannot be used here"),
        _("The list of approvers or the address of this site has changed. Ask the sender for a new link."),
    ),
    "other_person": (
        403,
        _("This link is for someone else"),
        _("You are signed in under another address. Use the link in your own mail."),
    ),
    "other_origin": (
        403,
        _("This answer came from another site"),
        _("Open the link in your mail, and answer there."),
    ),
    "too_large": (413, _("This answer is too long"), _("Go back, shorten it and send it again.")),
    "private": (
        403,
        _("This page is private"),
        _("Open the personal link in your mail, or sign in if your company provides for that."),
    ),
    "not_found": (
        404,
        _("There is no such report"),
        _("Check the address, or ask the sender whether the model was removed."),
    ),
    "damaged": (
        409,
        _("This report cannot be trusted"),
        _("Its stored files are missing or have changed. Please tell the sender."),
    ),
    "rejected_unseen": (
        200,
        _("Your rejection is recorded."),
        _("Its stored files are missing or have changed. Please tell the sender."),
    ),
    "unavailable": (
        503,
        _("The reports cannot be read just now"),
        _("Try again in a few minutes. If it still fails, tell the sender."),
    ),
    "not_recorded": (
        503,
        _("Your answer could not be saved"),
        _("Try again in a few minutes. If it still fails, tell the sender."),
    ),
    "maybe_recorded": (
        503,
        _("Your answer may not have been saved"),
        _("Open your link again in a few minutes. If it does not show your answer, answer again."),
    ),
}


def notice_page(service: Service, reason: Reason, code: str | None, *, was_answer: bool) -> tuple[str, int]:
    """Return the page that tells a refused visitor what happened and what to do, and its HTTP status."""
    language, (status, title, remedy) = _language(service, code), _NOTICES[reason]
    view = {
        "title": language.say(title),
        "remedy": language.say(remedy),
        "unrecorded": was_answer and reason != "maybe_recorded",
    }
    return _page(service, language, "notice.html", view=view), status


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
