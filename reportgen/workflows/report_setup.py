"""Choose the settings that a report is made from: those that the user gave, or else the model's policy."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from reportgen.approval.record_types import Policy, champion_alias
from reportgen.disclosure.prompts import without_prompts
from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.gate_judging import as_asked
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.report.figures import Estimate
from reportgen.report.model import Report
from reportgen.report.own_sections import DraftSection
from reportgen.settings.criteria import GateSettings
from reportgen.settings.keys import as_given
from reportgen.settings.load import SettingsLike, load_settings, overridden
from reportgen.settings.model import Settings
from reportgen.sources.own_sections.drafts import read_drafts
from reportgen.tracking.account.read_account import with_account
from reportgen.tracking.records.model_records import ModelRecords
from reportgen.tracking.records.session import session
from reportgen.tracking.records.version_records import open_version
from reportgen.tracking.uris import Target, is_mlflow_uri, parse, resolve, version_uri

_WAIVED = {"estimate": Estimate(note="no-champion"), "note": "no-champion"}


@dataclass(frozen=True)
class ReportSetup:
    """The settings for one report, with the facts about their origin that the report has to record."""

    settings: Settings
    policy: Policy | None = None
    """The policy that the settings came from, if any. It also holds their logo, templates and sections."""
    champion_alias: str | None = None
    """The champion's alias, kept here because the settings may name the champion by number or drop it."""
    waived_gates: Mapping[str, GateSettings] = field(default_factory=dict)
    given_sections: object = None
    """The `sections` of a call from Python, which may hold figures and tables that settings cannot."""

    @classmethod
    def of(cls, settings: Settings, policy: Policy | None = None) -> Self:
        return cls(settings, policy, champion_alias(settings))

    @property
    def templates(self) -> OwnTemplates:
        if self.settings.report.templates or self.policy is None:
            return OwnTemplates.read(self.settings.report.templates)
        return OwnTemplates(self.policy.templates)

    def drafts(self) -> tuple[DraftSection, ...]:
        """Read the team's own sections."""
        kept = self.policy.sections if self.policy else ()
        return read_drafts(self.settings.report.sections, kept, self.given_sections)

    def changed(self, values: Mapping[str, object]) -> Self:
        return replace(self, settings=overridden(self.settings, values))

    def without_champion(self) -> Self:
        """Return the setup without a champion, and with the gates against the champion waived."""
        gates = self.settings.gates
        waived = {name: gate for name, gate in gates.items() if gate.needs_champion}
        left = {name: gate for name, gate in gates.items() if name not in waived}
        settings = self.settings.model_copy(update={"champion": None, "gates": left})
        return replace(self, settings=settings, waived_gates=waived)

    def completed(self, report: Report, tracking_uri: str | None) -> Report:
        """Add waived gates, branding and the model's account to a fresh report, and hash logged prompts."""
        waived = (
            as_asked(name, gate, self.settings, report.operating, report.metrics)
            for name, gate in self.waived_gates.items()
        )
        known = {
            "as_given": as_given(self.settings, report.settings),
            "champion_alias": self.champion_alias,
            "waived_gates": tuple(gate.model_copy(update=_WAIVED) for gate in waived),
        }
        branded = self.with_branding(report.model_copy(update=known))
        return without_prompts(with_account(branded, tracking_uri))

    def with_branding(self, report: Report) -> Report:
        """Return the report with the policy's logo and templates."""
        if self.policy is None:
            return report
        return report.model_copy(
            update={"logo": report.logo or self.policy.logo, "policy_templates": self.policy.templates}
        )


def setup_for_report(
    settings: SettingsLike, overrides: Mapping[str, object], tracking_uri: str | None
) -> ReportSetup:
    """Return the setup for `run`. Without settings, a registered version starts from its model's policy."""
    uri = _version_named(overrides) if settings is None else None
    if uri is None:
        return ReportSetup.of(load_settings(settings, overrides))
    with open_version(uri, tracking_uri) as records:
        if (policy := records.model.readable_policy()) is None:
            return ReportSetup.of(load_settings(None, overrides))
        start = setup_from_policy(records.model, policy, overrides)
        own_rows = {"tuning.source": records.uri} if _is_own_tuning(start.settings) else {}
        setup = ReportSetup.of(load_settings(start.changed(own_rows).settings, overrides), policy)
        # The gates against the policy's champion are waived while no other version holds its alias.
        alias = setup.champion_alias if _has_same_champion(start, setup) else None
        is_vacant = alias and records.model.holder_of(alias) in (None, records.number)
        return setup.without_champion() if is_vacant else setup


def setup_for_comparison(
    sources: Iterable[object],
    settings: SettingsLike,
    overrides: Mapping[str, object],
    tracking_uri: str | None,
) -> ReportSetup:
    """Return the setup for `compare`. Versions of one model use its policy, but without its champion."""
    names = (
        {parse(each).name if is_mlflow_uri(each) else None for each in sources} if settings is None else set()
    )
    if len(names) != 1 or (name := names.pop()) is None:
        return ReportSetup.of(load_settings(settings, overrides))
    with session(tracking_uri) as opened:
        policy = (model := ModelRecords(opened, name)).readable_policy()
        start = setup_from_policy(model, policy, overrides).without_champion().settings if policy else None
    return ReportSetup.of(load_settings(start, overrides), policy)


def setup_from_policy(
    model: ModelRecords, policy: Policy, overrides: Mapping[str, object] | None = None
) -> ReportSetup:
    """Return the setup that a policy gives.

    The policy's `data.source` is used only as rows for `--predict`. Otherwise each version has its own
    predictions.
    """
    is_predicting = overrides and (overrides.get("predict") or overrides.get("data.predict"))
    settings = policy.parsed if is_predicting else overridden(policy.parsed, {"data.source": None})
    if alias := champion_alias(settings):
        # The alias is always this model's, which may have been renamed since the policy was set.
        settings = overridden(settings, {"champion.source": f"models:/{model.name}@{alias}"})
    return ReportSetup.of(settings, policy)


def _version_named(overrides: Mapping[str, Any]) -> str | None:
    """Return the URI of the registered version that the flags name, if they name one."""
    model = overrides.get("model")
    named = (model.get("uri") if isinstance(model, Mapping) else model, overrides.get("model.uri"))
    sources = (overrides.get("data.source"), overrides.get("source"))
    uri = next((each for each in (*named, *sources) if each), None)
    return uri if is_mlflow_uri(uri) and parse(uri).name else None


def _is_own_tuning(settings: Settings) -> bool:
    """Return whether `tuning.source` names a version, which in a policy means each version's own run."""
    source = settings.tuning.source if settings.tuning else None
    return is_mlflow_uri(source) and parse(source).name is not None


def _has_same_champion(start: ReportSetup, setup: ReportSetup) -> bool:
    """Return whether the champion is still the policy's. One that a flag names is never waived."""
    ours, theirs = setup.settings.champion, start.settings.champion
    return ours is not None and theirs is not None and ours.source == theirs.source


def setup_by_version(
    model: ModelRecords, setup: ReportSetup, *, may_lack_champion: bool
) -> Callable[[str], ReportSetup]:
    """Return a function that gives the setup for each version number of a model.

    The champion's alias is resolved once, so that all versions are compared with the same champion.
    """
    settings, champion = setup.settings, None
    if not settings.data.predict:
        _check_own_predictions(model.name, settings, is_policy=setup.policy is not None)
    if settings.champion and is_mlflow_uri(source := settings.champion.source):
        alias = setup.champion_alias if parse(source).name == model.name else None
        if alias and may_lack_champion and model.holder_of(alias) is None:
            setup = setup.without_champion()
        else:
            champion = resolve(model.session.client, source)
            setup = setup.changed({"champion.source": champion.uri})

    def of_version(number: str) -> ReportSetup:
        uri = version_uri(model.name, number)
        own = (
            [] if settings.data.predict else ["data.source", *(["tuning.source"] if settings.tuning else [])]
        )
        start = setup.without_champion() if champion and _is_itself(champion, model, number) else setup
        return start.changed({"model.uri": uri, "model.version": None, **dict.fromkeys(own, uri)})

    return of_version


def _is_itself(champion: Target, model: ModelRecords, number: str) -> bool:
    if champion.version:
        return champion.uri == version_uri(model.name, number)
    version = model.version(number)
    if champion.model_id:
        return champion.model_id in (version.source or "")
    return champion.path is None and champion.run is not None and champion.run.info.run_id == version.run_id


def _check_own_predictions(name: str, settings: Settings, *, is_policy: bool) -> None:
    """Refuse a fixed table of scores, which would be reported under the name of every version."""
    for key, one in settings.datasets.items():
        if one.source:
            raise ReportgenError(
                f"datasets.{key}.source: {quoted(one.source)} would give every version the same scores. "
                "Remove it to use each version's logged set of that name, or set data.predict."
            )
    sources = {
        "data.source": settings.data.source,
        "tuning.source": settings.tuning and settings.tuning.source,
    }
    for key, source in sources.items():
        # A policy may name the model differently, because it may have been written before a rename.
        named = parse(source).name if is_mlflow_uri(source) else None
        if source and not (named == name or (named and is_policy)):
            raise ReportgenError(
                f"{key}: {quoted(source)} would give every version the same scores. Write "
                f"models:/{name}/latest, which stands for each version's own run, or set data.predict."
            )
