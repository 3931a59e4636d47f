"""The list of models and versions."""

from collections.abc import Sequence

from reportgen.approval.status import Status
from reportgen.language import Language
from reportgen.rendering.version_index import SIGNOFF_WORDS
from reportgen.rendering.words.summary import VERDICT_WORDS
from reportgen.server.pages.addresses import Addresses
from reportgen.server.pages.frame import language_of, page
from reportgen.workflows.review.overview import Standing
from reportgen.workflows.review.service import Service


def overview_page(service: Service, standings: Sequence[Standing], to: Addresses, code: str | None) -> str:
    language = language_of(service, code)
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
    return page(service, language, "overview.html", models=models)


def _row(status: Status, standing: Standing, link: str, language: Language) -> dict[str, object]:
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
