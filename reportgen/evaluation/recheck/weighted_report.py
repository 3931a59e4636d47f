"""The Report of a weighted sample of labels, mended where the weights alone would mislead."""

from collections.abc import Collection

from reportgen.evaluation.recheck.signed_report import unjudged
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Group, Report, Slice

THIN = "labels-thin"
Places = Collection[tuple[str, str]]
"""Groups, each as the name of its slice and its own name."""


def with_plain_precision(weighted: Report, plain: Report) -> Report:
    """Take the precision at the operating threshold from the unweighted rows.

    The value is the same. The weighted interval would allow for a heavy flagged case, and there is none.
    """

    def figures(ours: Figures, theirs: Figures, threshold: str | None) -> Figures:
        return {
            key: theirs[key] if _is_of_flagged(key, threshold, plain) else each for key, each in ours.items()
        }

    def results(ours: Results, theirs: Results) -> Results:
        at = {name: figures(each, theirs.at[name], name) for name, each in ours.at.items()}
        return Results(overall=figures(ours.overall, theirs.overall, None), at=at)

    def groups(ours: Slice, theirs: Slice) -> tuple[Group, ...]:
        known = {group.name: group.candidate for group in theirs.groups}
        return tuple(
            group.model_copy(update={"candidate": results(group.candidate, known[group.name])})
            for group in ours.groups
        )

    update = {
        "candidate": results(weighted.candidate, plain.candidate),
        "slices": tuple(
            ours.model_copy(update={"groups": groups(ours, theirs)})
            for ours, theirs in zip(weighted.slices, plain.slices, strict=True)
        ),
        "gates": tuple(
            theirs if _is_of_flagged(ours.metric, ours.threshold, plain) and not ours.of_bands else ours
            for ours, theirs in zip(weighted.gates, plain.gates, strict=True)
        ),
    }
    return weighted.model_copy(update=update)


def without_thin_groups(report: Report, thin: Places) -> Report:
    """Withhold what the labels say of these groups, and every gate and finding that could rest on that."""

    def figures(found: Figures, threshold: str | None) -> Figures:
        return {
            key: Estimate(note=THIN)
            if report.metric(key).needs_label and not _is_of_flagged(key, threshold, report)
            else each
            for key, each in found.items()
        }

    def group(one: Group, slice_name: str) -> Group:
        if (slice_name, one.name) not in thin:
            return one
        at = {name: figures(each, name) for name, each in one.candidate.at.items()}
        return one.model_copy(
            update={"candidate": Results(overall=figures(one.candidate.overall, None), at=at)}
        )

    slices = {name for name, _group in thin}
    update = {
        "slices": tuple(
            one.model_copy(update={"groups": tuple(group(each, one.name) for each in one.groups)})
            for one in report.slices
        ),
        "gates": tuple(
            gate if _is_of_flagged(gate.metric, gate.threshold, report) else _gate(gate, thin)
            for gate in report.gates
        ),
        "findings": tuple(each for each in report.findings if each.values.get("slice") not in slices),
    }
    return report.model_copy(update=update)


def _is_of_flagged(key: str, threshold: str | None, report: Report) -> bool:
    """Tell whether a figure rests on the flagged cases alone, which all have the same added weight."""
    return key == "precision" and threshold == report.operating


def _gate(gate: Gate, thin: Places) -> Gate:
    groups = {group for name, group in thin if name == gate.slice}
    if not (groups and gate.definition.needs_label):
        return gate
    # A failure in a group that was well sampled is a failure still.
    is_settled = gate.status == "fail" or (gate.one_group and not gate.is_between_groups)
    if is_settled and not groups & {gate.group, gate.other_group}:
        return gate
    return unjudged(gate, THIN)
