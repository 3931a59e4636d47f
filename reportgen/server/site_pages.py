"""The overview of models and versions, the error pages, and the links between all pages."""

from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from reportgen.approval.approvers import PATH
from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.rendering.fonts import FAMILY, embedded_fonts
from reportgen.rendering.palette import palette
from reportgen.rendering.templating.sandbox import Templates
from reportgen.rendering.version_index import SIGNOFF_WORDS
from reportgen.rendering.words.summary import VERDICT_WORDS
from reportgen.resources import translatable as _
from reportgen.workflows.serve.review import ModelOverview
from reportgen.workflows.serve.service import Reason, Service
from reportgen.workflows.status import Status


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
        typeface={"family": FAMILY, "urls": embedded_fonts()},
        colours=palette(service.settings.report.accent),
    )


def overview_page(
    service: Service, standings: Sequence[ModelOverview], to: PageLinks, code: str | None
) -> str:
    language = _language(service, code)
    models = [
        {
            "name": each.model,
            "problem": each.problem,
            "has_rechecks": any(status.recheck for status in each.statuses),
            "rows": [
                _row(status, each, to.report(each.model, status.version), language)
                for status in each.statuses
            ],
            "all": to.model(each.model) if each.older else None,
        }
        for each in standings
    ]
    return _page(service, language, "overview.html", models=models)


def _row(status: Status, standing: ModelOverview, link: str, language: Language) -> dict[str, object]:
    say = language.say
    terms = [(say("Condition"), text) for text in status.conditions]
    terms += [(say("Review by"), language.date(status.review_by))] if status.review_by else []
    return {
        "status": status,
        "other_aliases": [each for each in status.aliases if each != standing.live_alias],
        "live_alias": standing.live_alias,
        "problem": standing.problems.get(status.version),
        "link": link if status.id else None,
        "verdict": say(VERDICT_WORDS[status.verdict]) if status.verdict else say("No report"),
        "signoff": say(SIGNOFF_WORDS[status.signoff]),
        "recheck": status.recheck and say(VERDICT_WORDS[status.recheck]),
        "waiting": language.listed(status.waiting_for),
        "terms": [say("{role}: {decision}", role=name, decision=text) for name, text in terms],
    }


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
