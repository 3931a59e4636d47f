"""Whether a report asked for all that a settings file asks for."""

from collections.abc import Iterator

from reportgen.approval.approvers import approvers, is_approver
from reportgen.errors import quoted
from reportgen.report.gates import Gate
from reportgen.report.model import Report
from reportgen.report.signoff import Required, folded
from reportgen.settings.model import Settings


def shortfalls(
    report: Report, required: Required, policy: Settings, *, needs_champion: bool
) -> Iterator[str]:
    """Further signers or gates are no fault. Nor is a missing comparison where there is no champion."""
    asked = Required.by(policy)
    for role in asked.roles:
        if folded(role) not in map(folded, required.roles):
            yield f"report.signers: the report does not ask {quoted(role)} to sign."
    if asked.distinct and not required.distinct:
        yield "approval.distinct_signers: the report was made without it."
    yield from _other_approvers(report.settings, policy)
    judged = {gate.name: gate for gate in report.gates}
    for name, gate in policy.gates.items():
        if name not in judged:
            if gate.max_worsening is None or needs_champion:
                yield f"gates: the report has no gate {quoted(name)}."
        elif report.settings.gates[name].model_dump() != gate.model_dump():
            yield f"gates: the report defines {quoted(name)} otherwise."
        elif key := _other_ground(judged[name], report.settings, policy):
            yield f"gates: {quoted(name)} was judged with other settings for {key}."


def _other_approvers(used: Settings, policy: Settings) -> Iterator[str]:
    asked = Required.by(policy)
    for role in asked.personal:
        if not Required.by(used).is_personal(role):
            yield f"approval.approvers: the report names nobody for {quoted(role)}."
    for role, address in approvers(used.approval):
        if asked.is_personal(role) and not is_approver(policy.approval, role, address):
            yield f"approval.approvers: the report also lets {quoted(address)} sign as {quoted(role)}."


def _other_ground(gate: Gate, used: Settings, policy: Settings) -> str | None:
    """The same limit means little at another threshold, or over other groups."""
    if gate.threshold and policy.thresholds:
        name = policy.gates[gate.name].threshold or policy.operating or next(iter(policy.thresholds))
        if used.thresholds.get(gate.threshold) != policy.thresholds[name]:
            return "thresholds"
    if gate.slice in policy.slices and used.slices.get(gate.slice) != policy.slices[gate.slice]:
        return "slices"
    return "costs" if gate.metric.startswith("cost") and used.costs != policy.costs else None
