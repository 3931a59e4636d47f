"""What a report starts from: the settings that were given, or else its model's policy."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

from reportgen.approval.policy import Policy, champion_alias
from reportgen.evaluation.gates import as_asked
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.figures import Estimate
from reportgen.report.model import Report
from reportgen.settings.criteria import GateSettings
from reportgen.settings.keys import as_given
from reportgen.settings.load import SettingsLike, load_settings, overridden
from reportgen.settings.model import Settings
from reportgen.tracking.uris import is_mlflow_uri, parse

if TYPE_CHECKING:
    from reportgen.tracking.attach.model_records import ModelRecords

_WAIVED = {"estimate": Estimate(note="no-champion"), "note": "no-champion"}


@dataclass(frozen=True)
class Basis:
    settings: Settings
    policy: Policy | None = None
    """That which the settings came from. It holds their logo and their templates."""
    champion_alias: str | None = None
    """Kept apart, as the settings may by now name the champion by its number, or not at all."""
    waived_gates: Mapping[str, GateSettings] = field(default_factory=dict)

    @classmethod
    def of(cls, settings: Settings, policy: Policy | None = None) -> Self:
        return cls(settings, policy, champion_alias(settings))

    @property
    def templates(self) -> OwnTemplates:
        if self.settings.report.templates or self.policy is None:
            return OwnTemplates.read(self.settings.report.templates)
        return OwnTemplates(self.policy.templates)

    def changed(self, values: Mapping[str, object]) -> Self:
        return replace(self, settings=overridden(self.settings, values))

    def without_champion(self) -> Self:
        gates = self.settings.gates
        waived = {name: gate for name, gate in gates.items() if gate.max_worsening is not None}
        left = {name: gate for name, gate in gates.items() if name not in waived}
        settings = self.settings.model_copy(update={"champion": None, "gates": left})
        return replace(self, settings=settings, waived_gates=waived)

    def completed(self, report: Report) -> Report:
        """With all that the evaluation, which saw only the settings, could not know."""
        waived = (
            as_asked(name, gate, self.settings, report.operating) for name, gate in self.waived_gates.items()
        )
        known = {
            "as_given": as_given(self.settings, report.settings),
            "champion_alias": self.champion_alias,
            "waived_gates": tuple(gate.model_copy(update=_WAIVED) for gate in waived),
        }
        return self.dressed(report.model_copy(update=known))

    def dressed(self, report: Report) -> Report:
        """With the policy's logo and templates."""
        if self.policy is None:
            return report
        return report.model_copy(
            update={"logo": report.logo or self.policy.logo, "policy_templates": self.policy.templates}
        )


def basis_for(settings: SettingsLike, overrides: Mapping[str, object], tracking_uri: str | None) -> Basis:
    """With no settings, a report on a registered version starts from its model's policy."""
    uri = _version_named(overrides) if settings is None else None
    if uri is None:
        return Basis.of(load_settings(settings, overrides))
    from reportgen.tracking.attach.attached import attached_to

    with attached_to(uri, tracking_uri) as attached:
        if (policy := attached.model.readable_policy()) is None:
            return Basis.of(load_settings(None, overrides))
        start = of_policy(attached.model, policy, overrides)
        own_rows = {"tuning.source": attached.uri} if _is_own_tuning(start.settings) else {}
        basis = Basis.of(load_settings(start.changed(own_rows).settings, overrides), policy)
        return for_version(basis, attached.model, attached.number) if _is_as_in(start, basis) else basis


def basis_for_comparing(
    sources: Iterable[object],
    settings: SettingsLike,
    overrides: Mapping[str, object],
    tracking_uri: str | None,
) -> Basis:
    """Versions of one model are ranked under its policy, against each other and not against a champion."""
    names = (
        {parse(each).name if is_mlflow_uri(each) else None for each in sources} if settings is None else set()
    )
    if len(names) != 1 or (name := names.pop()) is None:
        return Basis.of(load_settings(settings, overrides))
    from reportgen.tracking.attach.model_records import ModelRecords
    from reportgen.tracking.attach.session import session

    with session(tracking_uri) as opened:
        policy = (model := ModelRecords(opened, name)).readable_policy()
        start = of_policy(model, policy, overrides).without_champion().settings if policy else None
    return Basis.of(load_settings(start, overrides), policy)


def of_policy(model: "ModelRecords", policy: Policy, overrides: Mapping[str, object] | None = None) -> Basis:
    """A table that the policy names holds rows to score. Otherwise each version has its own predictions."""
    is_predicting = overrides and (overrides.get("predict") or overrides.get("data.predict"))
    settings = policy.parsed if is_predicting else overridden(policy.parsed, {"data.source": None})
    return Basis.of(with_own_champion(settings, model.name), policy)


def with_own_champion(settings: Settings, name: str) -> Settings:
    """An alias means that of this model, whatever the model was called when the settings were written."""
    alias = champion_alias(settings)
    return overridden(settings, {"champion.source": f"models:/{name}@{alias}"}) if alias else settings


def for_version(basis: Basis, model: "ModelRecords", number: str) -> Basis:
    """While no other version holds the champion's alias, the gates against the champion are waived."""
    alias = basis.champion_alias
    return basis.without_champion() if alias and model.holder_of(alias) in (None, number) else basis


def _version_named(overrides: Mapping[str, Any]) -> str | None:
    model = overrides.get("model")
    named = (model.get("uri") if isinstance(model, Mapping) else model, overrides.get("model.uri"))
    sources = (overrides.get("data.source"), overrides.get("source"))
    uri = next((each for each in (*named, *sources) if each), None)
    return uri if is_mlflow_uri(uri) and parse(uri).name else None


def _is_own_tuning(settings: Settings) -> bool:
    """In a policy, a version's URI there stands for each version's own run."""
    source = settings.tuning.source if settings.tuning else None
    return is_mlflow_uri(source) and parse(source).name is not None


def _is_as_in(start: Basis, basis: Basis) -> bool:
    """Whether the champion is still the policy's. One that a flag names must exist."""
    ours, theirs = basis.settings.champion, start.settings.champion
    return ours is not None and theirs is not None and ours.source == theirs.source
