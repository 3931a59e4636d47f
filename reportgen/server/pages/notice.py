"""The page for a visitor who is turned away: what happened, and what to do."""

from reportgen.resources import translatable as _
from reportgen.server.pages.frame import language_of, page
from reportgen.workflows.review.refusal import Reason
from reportgen.workflows.review.service import Service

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
    """With its HTTP status."""
    language, (status, title, remedy) = language_of(service, code), _NOTICES[reason]
    view = {
        "title": language.say(title),
        "remedy": language.say(remedy),
        "unrecorded": was_answer and reason != "maybe_recorded",
    }
    return page(service, language, "notice.html", view=view), status
