"""Say in words where a version stands. The terminal, the pages and MLflow's description share them."""

from collections.abc import Iterator
from datetime import UTC

from reportgen.language import Language
from reportgen.rendering.words.user_text import short_name, shortened
from reportgen.report.signoff import SignOff
from reportgen.report.standing import BlockerKind, ModelStanding, ReportStanding, Stage, Standing
from reportgen.resources import translatable as _

STAGE_WORDS: dict[Stage, str] = {
    "unapproved": _("Live without a valid approval"),
    "unreadable": _("Cannot be read"),
    "failed_recheck": _("Live, failed its recheck"),
    "overdue": _("Live, review overdue"),
    "review_due": _("Live, review due soon"),
    "live": _("Live and approved"),
    "ready": _("Approved, may go live"),
    "former": _("No longer live"),
    "awaiting": _("Not yet approved"),
    "rejected": _("Rejected"),
    "blocked": _("Cannot go live"),
    "no_report": _("No report"),
}
_BLOCKER_WORDS: dict[BlockerKind, str] = {
    "unreadable": _("Some of its records cannot be read."),
    "files": _("The stored files of its report are missing or have changed."),
    "other_version": _("Its report does not name this version."),
    "no_report": _("It has no report."),
    "unsigned": _("Nobody has signed its report."),
    "policy": _("Its report does not follow the model's policy."),
    "not_compared": _("Its report does not compare it with the live version."),
}
_LONGEST_NAME, _LONGEST_NOTE = 60, 500


def obstacles(version: Standing, language: Language) -> list[str]:
    """Return a sentence for each thing that blocks the version, and for each that it is waiting for."""
    return list(dict.fromkeys([*_blockers(version, language), *_next_step(version, language)]))


def _blockers(version: Standing, language: Language) -> Iterator[str]:
    say, kinds = language.say, [each.kind for each in version.blockers]
    for each in version.rejections:
        yield say("{signer} rejected it on {date}.", signer=signer(each, language), date=day(each, language))
        if each.note:
            yield say(
                "The reason: {reason}", reason=say("“{note}”", note=shortened(each.note, _LONGEST_NOTE))
            )
    if version.is_evaluation:
        yield say("Its report is an evaluation, with no criteria.")
    if version.stage != "no_report":
        yield from (say(_BLOCKER_WORDS[kind]) for kind in kinds if kind in _BLOCKER_WORDS)
    if "recheck" in kinds and version.rechecked_on:
        yield say("It failed a recheck on {date}.", date=language.date(version.rechecked_on))
    if "overdue" in kinds and version.review_by:
        yield say("Its review was due by {date}.", date=language.date(version.review_by))


def _next_step(version: Standing, language: Language) -> Iterator[str]:
    say, kinds = language.say, [each.kind for each in version.blockers]
    if version.stage == "former" and kinds:
        yield say("Going back to it needs a reason.")
    if version.has_newer_failure:
        yield say("A newer, unsigned report fails its criteria.")
    roles = language.listed([short_name(role, _LONGEST_NAME) for role in version.waiting_for])
    if roles and version.newer_report:
        yield say("A newer report awaits the sign-off of {roles}.", roles=roles)
    elif "policy" in kinds or "not_compared" in kinds:
        yield say("It needs a new report.")
    elif roles and not version.rejections:
        yield say("It awaits the sign-off of {roles}.", roles=roles)


def terms(version: Standing, language: Language) -> Iterator[str]:
    """Yield a line for each approval and each condition, the review date and a recheck that did not fail."""
    say = language.say
    for each in version.approvals:
        told = (
            _("{signer} approved it with a waiver on {date}.")
            if each.waiver
            else _("{signer} approved it on {date}.")
        )
        yield say(told, signer=signer(each, language), date=day(each, language))
    for text in version.conditions:
        yield say("{role}: {decision}", role=say("Condition"), decision=shortened(text, 2 * _LONGEST_NOTE))
    if version.review_by and all(each.kind != "overdue" for each in version.blockers):
        yield say("{role}: {decision}", role=say("Review by"), decision=language.date(version.review_by))
    if version.rechecked_on and version.recheck != "fail":
        told = (
            _("It passed a recheck on {date}.")
            if version.recheck == "pass"
            else _("A recheck on {date} reached no conclusion.")
        )
        yield say(told, date=language.date(version.rechecked_on))


def what_is_live(model: ModelStanding, language: Language) -> str:
    alias = short_name(model.live_alias, _LONGEST_NAME)
    if model.is_live_unknown:
        return language.say("Its records cannot be read, so it is unknown whether it is live.")
    if model.live is None:
        return language.say("No version is live: none holds the alias “{alias}”.", alias=alias)
    return language.say("Version {version} is live as “{alias}”.", version=model.live.version, alias=alias)


def report_name(report: ReportStanding, version: Standing, language: Language) -> str:
    """Return the words of a link to one of the version's reports."""
    if report is version.reports[0]:
        if not report.is_signed:
            return language.say("Unsigned report")
        is_partial = not version.rejections and any(each.kind == "waiting" for each in version.blockers)
        return language.say("Partly signed report") if is_partial else language.say("Signed report")
    return language.say("Newer report") if report.id == version.newer_report else language.say("Other report")


def signer(signoff: SignOff, language: Language) -> str:
    by, role = (short_name(each, _LONGEST_NAME) for each in (signoff.by, signoff.role))
    return language.say("{by} ({role})", by=by, role=role)


def day(signoff: SignOff, language: Language) -> str:
    return language.date(signoff.at.astimezone(UTC))
