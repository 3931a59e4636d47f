"""The configuration and state of one review server, and its reasons for turning a visitor away."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from reportgen.approval.approvers import has_left
from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.record_types import DEFAULT_ALIAS, Policy, champion_alias
from reportgen.approval.version_history import VersionHistory
from reportgen.mail.sending import Outbox
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.signoff import Required
from reportgen.settings.load import overridden
from reportgen.settings.model import Settings
from reportgen.tracking.records.model_records import ModelRecords, every_model
from reportgen.tracking.records.session import Cache, Session, session
from reportgen.tracking.records.version_records import VersionRecords, open_version
from reportgen.tracking.uris import is_mlflow_uri, parse, version_uri
from reportgen.workflows.mail_approvers import Sender

Reason = Literal[
    "bad_link",
    "expired",
    "replaced",
    "misses_policy",
    "not_approver",
    "other_person",
    "other_origin",
    "too_large",
    "private",
    "not_found",
    "damaged",
    "rejected_unseen",
    "unavailable",
    "not_recorded",
    "maybe_recorded",
]
_ABOUT_ONE_MODEL = ("model.name", "model.purpose", "model.intended_use", "champion.name")


class RefusedError(Exception):
    """A visitor is turned away. The server's pages word each reason in the visitor's language."""

    def __init__(self, reason: Reason, cause: object = "") -> None:
        """`cause` goes to the server's log and is not shown to the visitor."""
        super().__init__(str(cause))
        self.reason = reason


@dataclass(frozen=True)
class Service:
    settings: Settings
    """The server's own settings, which also apply to models that have no policy."""
    models: tuple[str, ...] = ()
    """The models that the server covers. If this is empty, it covers every registered model."""
    tracking_uri: str | None = None
    local_url: str | None = None
    """The address that the server listens on, if it can be reached only from this machine."""
    cache: Cache = field(default_factory=Cache)
    outbox: Outbox = field(default_factory=Outbox)
    problems: dict[tuple[str, str], str] = field(default_factory=dict)
    """For each model and version whose report could not be made or sent, the reason."""

    @property
    def templates_folder(self) -> Path | None:
        return Path(folder) if (folder := self.settings.report.templates) else None

    @property
    def templates(self) -> OwnTemplates:
        return OwnTemplates.read(self.templates_folder)

    def session(self) -> AbstractContextManager[Session]:
        return session(self.tracking_uri, self.cache)

    def records(self, model: str, version: str) -> AbstractContextManager[VersionRecords]:
        return open_version(version_uri(model, version), self.tracking_uri, self.cache)

    def covers(self, model: str) -> bool:
        return model in self.models or not self.models

    def covered(self, opened: Session) -> list[ModelRecords]:
        """Return the models by name, each with a session of its own."""
        named = [ModelRecords(Session(opened.client, opened.cache), name) for name in sorted(self.models)]
        return named or every_model(opened)

    def sender(self, policy: Policy | None) -> Sender:
        """Return the server as a sender of mail. Links lead to the server's own address, never a policy's.

        A local address is not used if the policy names a public one, as the approvers could not reach it.
        """
        named = policy and policy.parsed.approval.url
        local_hosts = ("localhost", urlsplit(self.local_url or "").hostname)
        is_local = not named or urlsplit(named).hostname in local_hosts
        url = self.settings.approval.url or (self.local_url if is_local else None)
        return Sender(url=url, email=self.settings.email, is_server=True, outbox=self.outbox)

    def settings_for(self, model: str) -> Settings:
        """Return the server's settings for a model that has no policy.

        If the settings describe another model, its name and texts are dropped, and the champion becomes this
        model's.
        """
        settings = self.settings
        source = settings.champion.source if settings.champion else None
        champions_model = parse(source).name if is_mlflow_uri(source) else None
        described = {settings.model.name, champions_model} - {None}
        if len(self.models) == 1 or not described or model in described:
            return settings
        own: dict[str, object] = {
            **dict.fromkeys(_ABOUT_ONE_MODEL),
            "model.limitations": (),
            "report.sections": (),
        }
        if champions_model:
            own["champion.source"] = f"models:/{model}@{champion_alias(settings) or DEFAULT_ALIAS}"
        return overridden(settings, own)

    def accepts(self, history: VersionHistory, report: AttachedReport, role: str, address: str) -> bool:
        """Return whether this server takes answers from the address in the role.

        Without a policy, whoever attaches a report chooses its approvers and URL, so the server's own
        settings limit both.
        """
        if not role or history.rules.policy:
            return bool(role) and not has_left(history.rules, role, address)
        own = Required.by(self.settings)
        urls = [report.summary.settings.approval.url, *(each.required.url for each in report.requests)]
        return (own.lists(role, address) or not own.is_personal(role)) and own.url in (None, *urls)
