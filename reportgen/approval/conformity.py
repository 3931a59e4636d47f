"""Whether a report was made as a policy says, so that its verdict means what the policy means."""

from collections.abc import Iterator

from pydantic import JsonValue

from reportgen.approval.outline import Outline
from reportgen.errors import quoted
from reportgen.predictions import USUAL_CUTS
from reportgen.report.signoff import Required
from reportgen.settings.criteria import Rule, Tolerance
from reportgen.settings.keys import binding
from reportgen.settings.model import Settings

# Where the policy leaves one of these unset, the report may name whatever reads its table.
_OPEN_IF_UNSET = (
    *("task", "champion.score", "champion.predicted"),
    *(f"data.{key}" for key in ("label", "score", "predicted", "classes", "id", "interval", "date_format")),
)
_INFERRED_IF_UNSET = ("data.positive", "data.scale", "champion.scale")
_JUDGED_APART = ("gates", "thresholds", "operating", "slices")


def missed_keys(report: Outline, policy: Settings, *, needs_comparison: bool) -> Iterator[str]:
    """One line for each key. Further gates, thresholds and slices are no fault."""
    wanted, used = binding(policy), binding(report.settings)
    given = used | (report.as_given or {})
    for key in dict.fromkeys([*wanted, *used]):
        section = key.partition(".")[0]
        if section in _JUDGED_APART or (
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
    # A self-reported run has no thresholds, and its gates are never met.
    if report.task is not None:
        yield from _missed_thresholds(report, policy)


def missed_signers(required: Required, settings: Settings) -> Iterator[str]:
    """For a settings file that is not the policy, and so adds no role by itself."""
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


def _is_met(key: str, wanted: JsonValue, used: JsonValue, given: JsonValue, report: Outline) -> bool:
    if _canonical(key, wanted) in (_canonical(key, used), _canonical(key, given)):
        return True
    if wanted is not None:
        return False
    return key in _OPEN_IF_UNSET or (key in _INFERRED_IF_UNSET and _could_be_inferred(key, used, report))


def _could_be_inferred(key: str, used: JsonValue, report: Outline) -> bool:
    """For a value that was given though it need not have been, or by a release that did not record which."""
    is_unrecorded = report.as_given is None
    if key != "data.positive":
        return used == "probability" or is_unrecorded
    usual = [name for name in report.classes if _canonical(key, name) == "1"]
    return _canonical(key, used) == "1" or (is_unrecorded and not usual)


def _canonical(key: str, value: JsonValue) -> object:
    """What all spellings of one value share."""
    if key == "tolerance" and isinstance(value, str | float | int):
        return Tolerance.of(value)
    if key in ("data.positive", "data.ignore_labels") and value:
        from reportgen.sources.classification.classes import class_key

        return {class_key(str(each)) for each in value} if isinstance(value, list) else class_key(str(value))
    return None if value in ([], {}) else value


def _missed_gates(report: Outline, policy: Settings, *, needs_comparison: bool) -> Iterator[str]:
    for name, gate in policy.gates.items():
        if name in report.settings.gates:
            if report.settings.gates[name].model_dump() != gate.model_dump():
                yield f"gates: the report defines {quoted(name)} otherwise."
        elif gate.max_worsening is None or needs_comparison or report.is_comparing:
            yield f"gates: the report has no gate {quoted(name)}."


def _missed_thresholds(report: Outline, policy: Settings) -> Iterator[str]:
    """Only those that page 1, a gate or a band uses."""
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


def _operating(settings: Settings, report: Outline) -> float | Rule | None:
    if name := settings.operating or next(iter(settings.thresholds), None):
        return _threshold(settings, name)
    if report.settings.data.predicted:
        return None
    return USUAL_CUTS.get(report.scale)


def _threshold(settings: Settings, name: str) -> float | Rule | None:
    """A default threshold is named by its number."""
    if settings.thresholds or not name.replace(".", "", 1).isdecimal():
        return settings.thresholds.get(name)
    return float(name)


def _groups(slice_: JsonValue) -> object:
    """No gate depends on the group that the others are shown against."""
    return slice_ | {"reference": None} if isinstance(slice_, dict) else slice_


def _shown(value: object) -> str:
    if isinstance(value, Rule):
        value = value.model_dump(exclude_defaults=True)
    return "none" if value in (None, [], {}) else quoted(value)
