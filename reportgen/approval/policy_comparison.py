"""Compare a report with its model's policy, and check that it was compared with the right champion."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

from reportgen.approval.record_types import DEFAULT_ALIAS, Policy, ReportSummary, champion_alias
from reportgen.earlier_releases.registry import is_same_model
from reportgen.errors import quoted
from reportgen.predictions import USUAL_CUTS
from reportgen.report.signoff import Required
from reportgen.settings.criteria import Rule, Tolerance
from reportgen.settings.keys import binding
from reportgen.settings.model import Settings

# If the policy leaves one of these keys unset, the report may give it any value that its table needs.
_OPEN_IF_UNSET = (
    *("task", "champion.score", "champion.predicted", "data.grades"),
    *(
        f"data.{key}"
        for key in ("label", "score", "predicted", "classes", "id", "interval", "date", "date_format")
    ),
)
_INFERRED_IF_UNSET = ("data.positive", "data.scale", "champion.scale")
_COMPARED_SEPARATELY = ("gates", "thresholds", "operating", "slices", "datasets")


def missed_keys(report: ReportSummary, policy: Settings, *, needs_comparison: bool) -> Iterator[str]:
    """Yield a line for each setting in which the report differs from the policy.

    The report may have more gates, thresholds, slices, metrics and data sets than the policy.
    """
    wanted, used = binding(policy), binding(report.settings)
    given = used | (report.as_given or {})
    for key in dict.fromkeys([*wanted, *(key for key in used if not key.startswith("metrics."))]):
        section = key.partition(".")[0]
        if section in _COMPARED_SEPARATELY or (
            section == "champion" and not (policy.champion and report.is_comparing)
        ):
            continue
        if not _is_met(key, wanted.get(key), used.get(key), given.get(key), report):
            yield f"{key}: the report has {_shown(used.get(key))}, not {_shown(wanted.get(key))}."
    yield from _missed_gates(report, policy, needs_comparison=needs_comparison)
    for name in dict.fromkeys(gate.slice for gate in policy.gates.values() if gate.slice):
        key = f"slices.{name}"
        is_logged = name not in policy.slices and (report.as_given is None or given.get(key) is None)
        if not is_logged and _groups(wanted.get(key)) != _groups(used.get(key)):
            yield f"{key}: the report forms other groups."
    gated = (name for gate in policy.gates.values() for name in gate.datasets)
    for key in (f"datasets.{name}" for name in dict.fromkeys([*policy.datasets, *gated])):
        if key not in used:
            yield f"{key}: the report has no such data set."
        elif not _is_met(key, wanted.get(key), used[key], given.get(key), report):
            yield f"{key}: the report has {_shown(used[key])}, not {_shown(wanted.get(key))}."
    # A self-reported run has no task and no thresholds to compare. It can never pass its gates anyway.
    if report.task is not None:
        yield from _missed_thresholds(report, policy)


def missed_signers(required: Required, settings: Settings) -> Iterator[str]:
    """Yield a line for each demand about signers in `settings` that `required` does not include.

    This is for `promote -c FILE`. Unlike the policy's roles, that file's roles are not added to the version.
    """
    asked = Required.by(settings)
    for role in asked.roles:
        if not required.has(role):
            yield f"report.signers: the report does not ask {quoted(role)} to sign."
    if asked.distinct and not required.distinct:
        yield "approval.distinct_signers: the report was made without it."
    for role in asked.approvers:
        if not required.is_personal(role):
            yield f"approval.approvers: the report names nobody for {quoted(role)}."
    for role, addresses in required.approvers.items():
        for address in addresses:
            if asked.is_personal(role) and not asked.lists(role, address):
                yield f"approval.approvers: the report also lets {quoted(address)} sign as {quoted(role)}."


def _is_met(key: str, wanted: JsonValue, used: JsonValue, given: JsonValue, report: ReportSummary) -> bool:
    """Return whether one setting meets the policy. `given` is its value before anything was inferred."""
    if _canonical(key, wanted) in (_canonical(key, used), _canonical(key, given)):
        return True
    if wanted is not None:
        return False
    return key in _OPEN_IF_UNSET or (key in _INFERRED_IF_UNSET and _could_be_inferred(key, used, report))


def _could_be_inferred(key: str, used: JsonValue, report: ReportSummary) -> bool:
    """Return whether the report's value is the one that would have been inferred had it been left unset.

    Releases before `as_given` existed did not store which values were inferred, so their reports get the
    benefit of the doubt.
    """
    is_unrecorded = report.as_given is None
    if key != "data.positive":
        return used == "probability" or is_unrecorded
    usual = [name for name in report.classes if _canonical(key, name) == "1"]
    return _canonical(key, used) == "1" or (is_unrecorded and not usual)


def _canonical(key: str, value: JsonValue) -> object:
    """Normalise a setting, so that different spellings of the same value compare as equal."""
    if key == "tolerance" and isinstance(value, str | float | int):
        return Tolerance.of(value)
    if key in ("data.positive", "data.ignore_labels") and value:
        from reportgen.sources.classification.classes import class_key

        return {class_key(str(each)) for each in value} if isinstance(value, list) else class_key(str(value))
    if key == "data.grades" and isinstance(value, list):
        return set(map(str, value)) or None
    return None if value in ([], {}) else value


def _missed_gates(report: ReportSummary, policy: Settings, *, needs_comparison: bool) -> Iterator[str]:
    for name, gate in policy.gates.items():
        if name in report.settings.gates:
            if report.settings.gates[name].model_dump() != gate.model_dump():
                yield f"gates: the report defines {quoted(name)} otherwise."
        elif not gate.needs_champion or needs_comparison or report.is_comparing:
            yield f"gates: the report has no gate {quoted(name)}."


def _missed_thresholds(report: ReportSummary, policy: Settings) -> Iterator[str]:
    """Yield the differences in those thresholds that page 1, a gate or a band uses."""
    used = report.settings
    if policy.tuning and not used.tuning:
        yield "tuning: the report's thresholds were solved without the tuning data."
    given = {name for name in used.thresholds if f"thresholds.{name}" not in (report.as_given or {})}
    if not (policy.thresholds or given) and policy.operating == used.operating:
        return
    if (ours := _operating(used, report)) != (theirs := _operating(policy, report)):
        yield f"thresholds: the report operates at {_shown(ours)}, not at {_shown(theirs)}."
    for name in dict.fromkeys([*(gate.threshold for gate in policy.gates.values()), *policy.bands[:-1]]):
        if name and _threshold(used, name) != _threshold(policy, name):
            yield f"thresholds.{name}: the report has another value or rule."


def _operating(settings: Settings, report: ReportSummary) -> float | Rule | None:
    """Return the threshold at which the model operates under these settings."""
    if name := settings.operating or next(iter(settings.thresholds), None):
        return _threshold(settings, name)
    if report.settings.data.predicted:
        return None
    return USUAL_CUTS.get(report.scale)


def _threshold(settings: Settings, name: str) -> float | Rule | None:
    """Look up a threshold by name. If the settings define none, a name such as "0.5" is its own value."""
    if settings.thresholds or not name.replace(".", "", 1).isdecimal():
        return settings.thresholds.get(name)
    return float(name)


def _groups(slice_: JsonValue) -> object:
    """Return a slice's settings without its reference group, which cannot affect a gate."""
    return slice_ | {"reference": None} if isinstance(slice_, dict) else slice_


def _shown(value: object) -> str:
    if isinstance(value, Rule):
        value = value.model_dump(exclude_defaults=True)
    return "none" if value in (None, [], {}) else quoted(value)


@dataclass(frozen=True)
class AliasHolder:
    """Another version of the same model that holds an alias at present."""

    model: str
    number: str
    run: str | None
    copy_chain: tuple[tuple[str, int], ...]
    """The number and time of registration of this version, and of each version that it was copied from."""

    def was_compared_in(self, report: ReportSummary) -> bool:
        """Return whether this version was the champion in the report."""
        if (champion := report.champion) is None:
            return False
        if champion.registered is not None:
            return (champion.version, champion.registered) in self.copy_chain
        is_same = is_same_model(champion.name, report.champion_run, self.model, self.run)
        return is_same and champion.version in dict(self.copy_chain)


@dataclass(frozen=True)
class ModelRules:
    """What a model demands of one of its versions, through its policy and the holders of its aliases."""

    model: str = ""
    policy: Policy | None = None
    alias: str = DEFAULT_ALIAS
    """The alias that the version would take: the one that is being moved, or else the live alias."""
    live_alias: str = DEFAULT_ALIAS
    holders: Mapping[str, AliasHolder] = field(default_factory=dict)
    """The other versions that hold the relevant aliases, keyed by the alias in lower case."""
    is_copy: bool = False
    inherited: Required = field(default_factory=Required)
    """The roles that approved the version to be replaced. They are inherited only if there is no policy."""

    def holder_of(self, alias: str | None) -> AliasHolder | None:
        return self.holders.get((alias or "").lower())

    def missed_keys(self, report: ReportSummary, settings: Settings) -> Iterator[str]:
        """Yield a line for each way in which the report differs from the settings, its champion included."""
        alias = champion_alias(settings)
        holder, is_by_alias = self.holder_of(alias), _is_same(report.champion_alias, alias)
        # A report still meets the policy if its champion gates were waived because nobody held the alias. If
        # a version has taken the alias since, `why_not_compared` objects.
        is_waived = is_by_alias and not report.is_comparing
        needs_comparison = settings.champion is not None and not is_waived and bool(holder or not alias)
        yield from missed_keys(report, settings, needs_comparison=needs_comparison)
        if needs_comparison and not report.is_comparing:
            yield "champion: the report makes no comparison."
        elif (
            alias and report.is_comparing and not (is_by_alias or (holder and holder.was_compared_in(report)))
        ):
            yield f"champion.source: the report does not compare with the alias {quoted(alias)}."
        elif not alias and report.is_comparing and _names_other_version(settings, report.settings):
            yield "champion.source: the report compares with another version."

    def why_not_compared(self, report: ReportSummary, also: Settings | None = None) -> str | None:
        """Return a complaint if the report should have compared with the alias's holder but did not."""
        holder = self.holder_of(self.alias)
        if holder is None or holder.was_compared_in(report):
            return None
        settings = filter(None, [self.policy.parsed if self.policy else None, also])
        is_named = any(
            _is_same(each, self.alias) for each in (report.champion_alias, *map(champion_alias, settings))
        )
        champion = report.champion
        is_own = champion is not None and (
            champion.name == self.model or (report.compares_own and not self.is_copy)
        )
        # A report that compared with any version of this model must have compared with the holder of the live
        # alias, however it named its champion.
        if not (is_named or (is_own and (self.alias == self.live_alias or report.champion_alias is None))):
            return None
        if champion is None:
            compared = "with no version"
        else:
            compared = f"with version {champion.version}" + ("" if is_own else f" of {quoted(champion.name)}")
        return f"Its report compared it {compared}, but version {holder.number} holds the alias now."


def _is_same(alias: str | None, other: str | None) -> bool:
    return alias is not None and other is not None and alias.lower() == other.lower()


def _names_other_version(policy: Settings, used: Settings) -> bool:
    """Return whether the policy names its champion by a version number and the report used another."""
    wanted, found = (each.champion.source or "" if each.champion else "" for each in (policy, used))
    number = wanted.rpartition("/")[2]
    return wanted.startswith("models:/") and number.isdecimal() and not found.endswith(f"/{number}")
