"""Each kind of document. A full report's sections come from its task; the others are briefs."""

from collections.abc import Callable
from typing import NamedTuple

from reportgen.rendering.briefs import comparison, recheck, self_reported
from reportgen.rendering.briefs.brief import Brief
from reportgen.rendering.sections import sections
from reportgen.rendering.sections.audit import audit
from reportgen.rendering.sections.criteria import criteria
from reportgen.rendering.sections.decision import statement
from reportgen.rendering.sections.findings import listed_findings
from reportgen.rendering.words.signatures import nothing_to_sign, signatures
from reportgen.rendering.words.summary import Summary, summary_of
from reportgen.rendering.words.wording import Wording
from reportgen.report.signoff import Decisions


class _Kind(NamedTuple):
    summary: Callable[[Wording], Summary]
    brief: Callable[[Wording], Brief] | None = None
    headline: Callable[[Wording], str] | None = None
    """In place of a request to approve."""


_KINDS = {
    "signoff": _Kind(summary_of),
    "comparison": _Kind(comparison.summary, comparison.brief, comparison.headline),
    "recheck": _Kind(recheck.summary, recheck.brief, recheck.headline),
}
_SELF_REPORTED = _Kind(self_reported.summary, self_reported.brief)


def summary(words: Wording) -> Summary:
    return _kind(words).summary(words)


def signing(words: Wording, decisions: Decisions) -> dict[str, object]:
    headline = _kind(words).headline
    return nothing_to_sign(headline(words), words) if headline else signatures(words, decisions)


def template_and_view(words: Wording, decisions: Decisions) -> tuple[str, dict[str, object]]:
    signed = {"signatures": signing(words, decisions)}
    if (build := _kind(words).brief) is None:
        return "report.html", sections(words) | signed
    brief = build(words)
    return "brief.html", signed | {
        "brief": brief,
        "decision": statement(words)
        | {"model": brief.subject, "title": words.title if words.own.title else brief.title},
        "findings": listed_findings(words),
        "criteria": criteria(words) if brief.has_criteria else None,
        "audit": audit(words, brief.metrics),
    }


def _kind(words: Wording) -> _Kind:
    return _KINDS[words.report.kind] if words.report.data.task else _SELF_REPORTED
