"""A Report without the name or any figure of a group of under ten cases."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from reportgen.disclosure.pool import FEWEST_CASES, Pool, pools_of
from reportgen.findings import about_groups
from reportgen.report.figures import WITHHELD, Estimate
from reportgen.report.gates import Gate
from reportgen.report.judgements import ranked
from reportgen.report.model import Finding, Report, Slice
from reportgen.report.recheck import Coverage, Recheck, Shift, Signed

_BySlice = Mapping[str, Collection[str]]


def small_groups(report: Report) -> dict[str, tuple[str, ...]]:
    """Their names, for each slice that has any."""
    return {name: tuple(group.name for group in pool.small) for name, pool in pools_of(report).items()}


def without_small_groups(report: Report) -> Report:
    pools = pools_of(report)
    small = {name: {group.name for group in pool.small} for name, pool in pools.items()}
    if ranking := report.ranking:
        runs = tuple(run.model_copy(update={"gates": _gates(run.gates, small)}) for run in ranking.runs)
        ranking = ranking.model_copy(update={"runs": runs})
    update = {
        "slices": tuple(_pooled(one, pools[one.name]) if one.name in pools else one for one in report.slices),
        "gates": _gates(report.gates, small),
        "findings": tuple(_findings(report.findings, small)),
        "profile": report.profile and report.profile.model_copy(update={"groups": {}}),
        "ranking": ranking,
        "recheck": report.recheck and _recheck(report.recheck, pools),
    }
    return report.model_copy(update=update)


def _pooled(one: Slice, pool: Pool) -> Slice:
    hidden = {group.name for group in pool.members}
    weakness = {
        "weak": any(group.weak for group in pool.members),
        "weak_on": pool.host.weak_on if pool.host else (),
    }
    line = pool.line_in(one).model_copy(update=weakness)
    kept = [group for group in one.groups if group is pool.host or group.name not in hidden]
    groups = [line if group is pool.host else group for group in kept] if pool.host else [*kept, line]
    unknown = dict.fromkeys(["pooled", "best", "worst", "gap", "gaps", "ratios"])
    if one.reference in hidden:
        groups = [group.model_copy(update={"gaps": None, "ratios": None}) for group in groups]
        unknown["reference"] = None
    return ranked(one.model_copy(update={"groups": tuple(groups), **unknown}))


def _gates(gates: Sequence[Gate], small: _BySlice) -> tuple[Gate, ...]:
    def withheld(gate: Gate) -> Gate:
        # The reason why a figure is undefined would tell the outcome too.
        update = {
            "estimate": Estimate(note=WITHHELD),
            "note": WITHHELD,
            "group": gate.group if gate.one_group else None,
            "other_group": None,
            "class_name": None if gate.every_class else gate.class_name,
            "more_cases": None,
        }
        return gate.model_copy(update=update)

    return tuple(
        withheld(gate) if _names_one(small.get(gate.slice or ""), gate.group, gate.other_group) else gate
        for gate in gates
    )


def _findings(findings: Sequence[Finding], small: _BySlice) -> Iterator[Finding]:
    """The signer still hears that there is something to ask about."""
    said = set()
    for finding in findings:
        name = str(finding.values.get("slice"))
        if any(finding.values.get("value") in groups for groups in small.values()):
            continue
        if not _names_one(small.get(name), finding.values.get("group"), finding.values.get("other")):
            yield finding
        elif name not in said:
            said.add(name)
            yield about_groups.SMALL_GROUP_STANDS_OUT(slice=name)


def _names_one(small: Collection[object] | None, *names: object) -> bool:
    return any(name in (small or ()) for name in names)


def _recheck(recheck: Recheck, pools: Mapping[str, Pool]) -> Recheck:
    signed, labels = recheck.signed, recheck.labels
    then = _small_then(signed)
    now = {name: {group.name for group in pool.members} for name, pool in pools.items()}
    signed_update = {
        "gates": _gates(signed.gates, then),
        "small_groups": dict.fromkeys(then, ()),
        "profile": signed.profile.model_copy(update={"groups": _but(signed.profile.groups, then)}),
        "champion_groups": _but(signed.champion_groups, then),
    }
    coverage = {"gaps": _coverage(labels.gaps, now), "coverage": _coverage(labels.coverage, now)}
    sizes = (signed.results.overall["rows"].value or 0.0, labels.cases)
    shifts = (
        _shift(each, {*then.get(each.name, ()), *now.get(each.name, ())}, sizes) for each in recheck.groups
    )
    update = {
        "signed": signed.model_copy(update=signed_update),
        "groups": tuple(shifts),
        "labels": labels.model_copy(update=coverage),
    }
    return recheck.model_copy(update=update)


def _small_then(signed: Signed) -> _BySlice:
    if signed.small_groups is not None:
        return signed.small_groups
    cases = signed.results.overall["rows"].value or 0.0
    found = {
        name: [group for group, share in shares.items() if round(share * cases) < FEWEST_CASES]
        for name, shares in signed.profile.groups.items()
    }
    return {name: groups for name, groups in found.items() if groups}


def _but(by_slice: Mapping[str, object], left_out: _BySlice) -> dict[str, object]:
    return {name: each for name, each in by_slice.items() if name not in left_out}


def _shift(shift: Shift, hidden: Collection[str], sizes: tuple[float, float]) -> Shift:
    """The last bin has no name. It holds the hidden ones, and is grown until neither side has under ten."""
    kept = [at for at, name in enumerate(shift.bins) if name not in hidden]
    if len(kept) == len(shift.bins):
        return shift

    def rest(shares: Sequence[float]) -> float:
        return max(1 - sum(shares[at] for at in kept), 0.0)

    sides = list(zip((shift.then, shift.now), sizes, strict=True))
    while kept and any(0 < round(rest(shares) * size) < FEWEST_CASES for shares, size in sides):
        kept.remove(min(kept, key=lambda at: shift.then[at] + shift.now[at]))
    then, now = ((*(shares[at] for at in kept), rest(shares)) for shares, _size in sides)
    return shift.model_copy(update={"bins": (*(shift.bins[at] for at in kept), ""), "then": then, "now": now})


def _coverage(kinds: Sequence[Coverage], hidden: _BySlice) -> tuple[Coverage, ...]:
    found: dict[tuple[str, str, str], Coverage] = {}
    for each in kinds:
        part = "" if each.by == "group" and each.part in hidden.get(each.name, ()) else each.part
        cases, labelled = each.cases, each.labelled
        if earlier := found.get(key := (each.by, each.name, part)):
            cases, labelled = cases + earlier.cases, labelled + earlier.labelled
        found[key] = Coverage(by=each.by, name=each.name, part=part, cases=cases, labelled=labelled)
    return tuple(found.values())
