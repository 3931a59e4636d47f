"""Show or set the settings that are kept with a registered model."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from operator import or_
from typing import Any

from reportgen.approval.record_types import Policy, champion_alias, login
from reportgen.approval.signer_answer import MAX_NOTE, one_line
from reportgen.approval.version_history import VersionHistory
from reportgen.errors import ReportgenError, listed, quoted
from reportgen.mail.message import parties, plain_mail
from reportgen.mail.sending import Outbox
from reportgen.rendering import notices
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.figures import Part
from reportgen.report.own_sections import FiguresInRun
from reportgen.report.signoff import Required
from reportgen.settings.load import SettingsLike, load_settings, overridden
from reportgen.settings.model import EmailSettings, Settings
from reportgen.sources.own_sections.drafts import read_drafts
from reportgen.tracking.errors import faults_explained
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.session import session
from reportgen.tracking.records.version_records import VersionRecords
from reportgen.tracking.records.write_tags import write_tags
from reportgen.tracking.uris import is_mlflow_uri, parse
from reportgen.workflows.load_inputs import read_logo

# These keys are not stored in a policy. The first two describe a single version, and the others hold paths
# whose content is stored instead.
_NOT_STORED = {
    **dict.fromkeys(["model.uri", "model.version", "report.logo", "report.templates"]),
    "report.sections": (),
}


class Revision(Part):
    """One policy in a model's history, as it was set."""

    settings: dict[str, Any]
    by: str
    at: datetime
    reason: str
    templates: list[str]
    """The names of the templates that are stored with it."""
    has_logo: bool
    sections: list[str]
    """The titles of the sections that are stored with it."""


class ModelPolicy(Revision):
    """A model's present policy, with all its earlier ones, oldest first."""

    model: str
    earlier: list[Revision]


@dataclass(frozen=True)
class Change:
    policy: ModelPolicy | None
    is_new: bool = False
    remarks: tuple[str, ...] = ()


def show_or_set(name: str, settings: SettingsLike, reason: str | None, tracking_uri: str | None) -> Change:
    if is_mlflow_uri(name):
        raise ReportgenError(f"{quoted(name)} is a URI. A policy belongs to a model: give its name alone.")
    if settings is not None and reason is None:
        raise ReportgenError("--reason: not given. Say why the policy is set: that is kept with it.")
    if settings is None and reason is not None:
        raise ReportgenError(
            "--reason goes with -c FILE, which sets the policy. Leave it out to show the policy."
        )
    if reason is not None:
        return _set(name, load_settings(settings, {}), reason, tracking_uri)
    with session(tracking_uri) as opened:
        model = ModelRecords(opened, name)
        return Change(_described(model) if model.readable_policy() else None)


def _set(name: str, settings: Settings, reason: str, tracking_uri: str | None) -> Change:
    """Store a new policy, mail the approvers whose roles it drops, and update the versions' tags.

    Setting the same policy again changes nothing, unless a version has come to require more than the policy
    does.
    """
    reason, content = one_line(reason, "--reason", MAX_NOTE, "note"), _content(settings)
    with session(tracking_uri) as opened:
        model = ModelRecords(opened, name)
        if faults := model.faults():
            raise ReportgenError("\n".join(faults))
        before, every = model.policy([]), model.policies([])
        versions = [VersionRecords.from_search(model, each) for each in model.versions().values()]
        histories = {each: history for each in versions if (history := each.history()).reports}
        former = next((each.every_approver for each in reversed(every) if _is_readable(each)), {})
        policy = Policy(**content, by=login(), at=model.now(), reason=reason, former_approvers=former)
        asked = reduce(or_, [*_asked(histories), before.required if before else Required()])
        dropped_roles = [role for role in asked.roles if not policy.required.has(role)]
        is_same = before is not None and all(getattr(before, key) == value for key, value in content.items())
        if is_same and not _is_stricter(asked, policy.required):
            return Change(_described(model))
        model.add_policy(policy)
        emails = [each.parsed.email for each in (policy, before) if each]
        emails += [each.reports[-1].summary.settings.email for each in reversed(histories.values())]
        remarks = [
            *_about_champion(name, settings),
            *_about_columns(settings),
            *_about_figures(policy),
            *_notify_dropped_roles(name, policy, asked, dropped_roles, emails),
        ]
        for records in histories:
            # A failure to write tags is ignored, because the next write repairs them.
            with suppress(ReportgenError), faults_explained(opened.client.tracking_uri):
                write_tags(records)
        return Change(_described(model), True, tuple(remarks))


def _content(settings: Settings) -> dict[str, Any]:
    """Return what a policy stores: settings, logo, templates and sections, but never a table or code."""
    if settings.data.predict:
        raise ReportgenError(
            "data.predict: a policy cannot turn this on, as it runs a model's code for whoever makes a "
            "report. Remove the key, and give --predict to reportgen run."
        )
    templates = OwnTemplates.read(settings.report.templates)
    templates.language(settings.report.language)
    parties(settings.email, (), None)
    stored = overridden(settings, _NOT_STORED).model_dump(mode="json", exclude_defaults=True)
    return {
        "settings": stored,
        "logo": read_logo(settings.report.logo),
        "templates": dict(templates.files),
        "sections": read_drafts(settings.report.sections),
    }


def _is_readable(policy: Policy) -> bool:
    with suppress(ReportgenError):
        return policy.parsed is not None
    return False


def _asked(histories: Mapping[VersionRecords, VersionHistory]) -> Iterator[Required]:
    """Yield what is required of versions that are not promoted yet, and of the live one's successor."""
    for records, history in histories.items():
        is_live = records.model.holder_of(history.rules.live_alias) == records.number
        if is_live and not history.rules.policy:
            yield history.approved_by()
        elif not history.held_before:
            yield history.required(None)


def _is_stricter(asked: Required, policy: Required) -> bool:
    has_all = all(map(policy.has, asked.roles)) and all(map(policy.is_personal, asked.approvers))
    return not has_all or (asked.distinct and not policy.distinct)


def _about_champion(name: str, settings: Settings) -> list[str]:
    source = settings.champion.source if settings.champion else None
    if (alias := champion_alias(settings)) and parse(str(source)).name != name:
        return [f"champion.source: a policy's champion is always the alias {quoted(alias)} of its own model."]
    return []


def _about_columns(settings: Settings) -> list[str]:
    """Warn of column names, as settings that were written for a file do not fit logged predictions."""
    roles = ("label", "score", "predicted", "id")
    # A logged column is named after its role, so that name fits.
    if keys := [f"data.{role}" for role in roles if getattr(settings.data, role) not in (None, role)]:
        return [
            f"{', '.join(keys)}: every version's table must have the columns that are named here. If "
            "training calls reportgen.log_predictions, which names its own, set the policy without them."
        ]
    return []


def _about_figures(policy: Policy) -> list[str]:
    blocks = (block for section in policy.sections for block in section.blocks)
    if patterns := [block.pattern for block in blocks if isinstance(block, FiguresInRun)]:
        return [
            f"No local picture matches {listed(patterns)}, so each version's run must hold such artifacts."
        ]
    return []


def _notify_dropped_roles(
    name: str, policy: Policy, asked: Required, dropped_roles: list[str], emails: list[EmailSettings]
) -> list[str]:
    """Mail the approvers whose roles the policy drops, and return remarks. A failure undoes nothing."""
    if not dropped_roles:
        return []
    remarks, outbox = [f"No longer required: {listed(dropped_roles)}."], Outbox()
    roles_of: dict[str, list[str]] = {}
    for role, addresses in asked.approvers.items():
        for address in addresses if not policy.required.has(role) else ():
            roles_of.setdefault(address, []).append(role)
    language = OwnTemplates(policy.templates).language(policy.parsed.report.language)
    sender = next((each.from_ for each in emails if each.from_), None)
    for address, roles in roles_of.items():
        notice = notices.shed(language, name, roles, policy.by, policy.reason)
        try:
            people = parties(EmailSettings(), [address], sender)
            sent = outbox.send(plain_mail(*notice, people), people.envelope_sender, people.recipients)
            sent.check_none_refused()
        except ReportgenError as error:
            remarks.append(f"{address} could not be mailed, so please tell them. {error}")
        else:
            remarks.append(f"Mailed {address}.")
    return remarks


def _described(model: ModelRecords) -> ModelPolicy:
    *earlier, present = (
        Revision(
            **each.model_dump(include={"settings", "by", "at", "reason"}),
            templates=sorted(each.templates),
            has_logo=each.logo is not None,
            sections=[section.title for section in each.sections],
        )
        for each in model.policies([])
    )
    return ModelPolicy(**dict(present), model=model.name, earlier=earlier)
