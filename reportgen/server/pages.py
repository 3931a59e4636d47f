"""The server's pages that belong to no single report: the overview, and the notice of a refusal."""

from collections.abc import Iterator, Sequence

from reportgen.approval.clock import today
from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.rendering.fonts import FAMILY, embedded_fonts
from reportgen.rendering.palette import palette
from reportgen.rendering.standing_table import versions_table
from reportgen.rendering.templating.sandbox import Templates
from reportgen.rendering.words.standing_text import report_name, what_is_live
from reportgen.report.standing import ModelStanding, Standing, most_urgent_first
from reportgen.resources import translatable as _
from reportgen.server.page_links import PageLinks
from reportgen.workflows.serve.service import Reason, Service


def _language(service: Service, code: str | None = None) -> Language:
    """Return the language with this code, or else that of the settings. Without a catalogue, use English."""
    try:
        return service.templates.language(code or service.settings.report.language)
    except ReportgenError:
        return Language()


def _page(service: Service, language: Language, template: str, **context: object) -> str:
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
