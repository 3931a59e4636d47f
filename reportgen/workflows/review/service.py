"""What one server is responsible for, and what it keeps while it runs."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from reportgen.approval.approvers import has_left
from reportgen.approval.attached_report import AttachedReport
from reportgen.approval.history import History
from reportgen.approval.policy import DEFAULT_ALIAS, Policy, champion_alias
from reportgen.mail.sending import Mailer
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.signoff import Required
from reportgen.settings.load import overridden
from reportgen.settings.model import Settings
from reportgen.tracking.attach.attached import Attached, attached_to
from reportgen.tracking.attach.cache import Cache
from reportgen.tracking.attach.model_records import ModelRecords
from reportgen.tracking.attach.session import Session, session
from reportgen.tracking.registry import is_unity_catalog
from reportgen.tracking.targets import registered_models
from reportgen.tracking.uris import is_mlflow_uri, parse, version_uri
from reportgen.workflows.outbox import Sender

_ABOUT_ONE_MODEL = ("model.name", "model.purpose", "model.intended_use", "champion.name")


@dataclass(frozen=True)
class Service:
    settings: Settings
    """For the server itself, and for the models that have no policy."""
    models: tuple[str, ...] = ()
    """None named: every registered model."""
    tracking_uri: str | None = None
    local_url: str | None = None
    """The address that it listens on, if that is on this machine alone."""
    cache: Cache = field(default_factory=Cache)
    post: Mailer = field(default_factory=Mailer)
    problems: dict[tuple[str, str], str] = field(default_factory=dict)
    """By model and version: why its report has not been made or sent."""

    @property
    def templates_folder(self) -> Path | None:
        return Path(folder) if (folder := self.settings.report.templates) else None

    @property
    def templates(self) -> OwnTemplates:
        return OwnTemplates.read(self.templates_folder)

    @contextmanager
    def session(self) -> Iterator[Session]:
        with session(self.tracking_uri, self.cache) as opened:
            yield opened

    @contextmanager
    def attached(self, model: str, version: str) -> Iterator[Attached]:
        with attached_to(version_uri(model, version), self.tracking_uri, self.cache) as attached:
            yield attached

    def covers(self, model: str) -> bool:
        return model in self.models or not self.models

    def covered(self, opened: Session) -> list[ModelRecords]:
        names = list(self.models)
        for model in () if names else registered_models(opened.client):
            names.append(model.name)
            # On Unity Catalog, a model that a search found has neither tags nor aliases.
            if not is_unity_catalog(opened.client):
                opened.models[model.name] = model
        return [ModelRecords(opened, name) for name in sorted(names)]

    def sender(self, policy: Policy | None) -> Sender:
        """A policy cannot choose where links lead. If it names a public address, a local one will not do."""
        named = policy and policy.parsed.approval.url
        is_local = not named or urlsplit(named).hostname in (
            "localhost",
            urlsplit(self.local_url or "").hostname,
        )
        url = self.settings.approval.url or (self.local_url if is_local else None)
        return Sender(url=url, email=self.settings.email, is_server=True, post=self.post)

    def settings_for(self, model: str) -> Settings:
        """For a model without a policy. A file that serves several describes at most one of them."""
        settings = self.settings
        source = settings.champion.source if settings.champion else None
        champions_model = parse(source).name if is_mlflow_uri(source) else None
        described = {settings.model.name, champions_model} - {None}
        if len(self.models) == 1 or not described or model in described:
            return settings
        own: dict[str, object] = {**dict.fromkeys(_ABOUT_ONE_MODEL), "model.limitations": ()}
        if champions_model:
            own["champion.source"] = f"models:/{model}@{champion_alias(settings) or DEFAULT_ALIAS}"
        return overridden(settings, own)

    def accepts(self, history: History, report: AttachedReport, role: str, address: str) -> bool:
        """Without a policy, whoever attaches a report chooses its approvers and its URL. Ours limit both."""
        if not role or history.terms.policy:
            return bool(role) and not has_left(history.terms, role, address)
        own = Required.by(self.settings)
        urls = [report.outline.settings.approval.url, *(each.required.url for each in report.asks)]
        return (own.lists(role, address) or not own.is_personal(role)) and own.url in (None, *urls)
