"""Withhold the name and the figures of every group of under ten cases, by pooling it with others."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil

from reportgen.earlier_releases.bundles import small_groups_from_shares
from reportgen.findings import about_datasets, about_model
from reportgen.report.figures import WITHHELD, Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.judgements import ranked, value_of
from reportgen.report.model import FEWEST_CASES, DatasetFigures, Finding, Group, Report, Slice
from reportgen.report.recheck import Coverage, Recheck, Shift, Signed
from reportgen.stats.metrics.registry import Registry

_COUNTS = ("rows", "labelled", "positives")


@dataclass(frozen=True)
class Pool:
    """The groups of one slice that documents show together as a single line."""

    small: Sequence[Group]
    """The groups of under ten cases, whose figures would reveal individual cases."""
    host: Group | None = None
    """The larger group that joins the small ones if they have under ten cases even together."""

    @property
    def members(self) -> list[Group]:
        return [*self.small, *filter(None, [self.host])]

    def line(self, results: Results, *, is_small: bool) -> Group:
        """Return the pool as one group with these results. It is named after the host, its largest part."""
        name, missing = (self.host.name, self.host.missing) if self.host else ("", False)
        return Group(name=name, missing=missing, pooled=len(self.small), small=is_small, candidate=results)

    def line_in(self, one: Slice) -> Group:
        """Return the pool's line as measured in the slice, or only its counts if it was not measured."""
        if one.pooled and one.pooled.name == (self.host.name if self.host else ""):
            return one.pooled
        return self.line(_summed_counts([group.candidate for group in self.members]), is_small=False)


def pools_of(report: Report) -> dict[str, Pool]:
    """Return the pool of each slice that has a group of under ten cases, by the slice's name."""
    quoted = {(gate.slice, name) for gate in report.gates for name in (gate.group, gate.other_group)}
    for values in (finding.values for finding in report.findings):
        quoted |= {(str(values.get("slice")), str(values.get(key))) for key in ("group", "other")}
    fewest = FEWEST_CASES * _rows_per_case(report)
    sliced = [one for one in report.slices if any(_cases([group]) < fewest for group in one.groups)]
    return {one.name: _pool(one, quoted | _shown_elsewhere(one, report), fewest) for one in sliced}


def _shown_elsewhere(one: Slice, report: Report) -> set[tuple[str | None, str | None]]:
    """Return the slice's groups that another slice has too, as their equal figures show."""

    def figures(group: Group) -> tuple[float | None, ...]:
        return tuple(each.value for each in group.candidate.overall.values())

    others = {figures(group) for other in report.slices if other is not one for group in other.groups}
    return {(one.name, group.name) for group in one.groups if figures(group) in others}


def _rows_per_case(report: Report) -> int:
    """Return how often a repeated cross-validation predicted each case, and 1 for any other report."""
    for each in report.findings:
        if each.code == about_datasets.CROSS_VALIDATED.code and (cases := each.values.get("cases")):
            return ceil((value_of(report.candidate.overall, "rows") or 1) / float(cases))
    return 1


def _pool(one: Slice, quoted: Collection[tuple[str | None, str | None]], fewest: int) -> Pool:
    small = [group for group in one.groups if _cases([group]) < fewest]
    if _cases(small) >= fewest:
        return Pool(small)

    def rank(group: Group) -> tuple[bool, bool, float, str]:
        # A group whose own figures are shown elsewhere is the last choice of host. They could be subtracted
        # from the pool's, and so would have to be withheld.
        return (one.name, group.name) in quoted, group.name == one.reference, _cases([group]), group.name

    larger = (group for group in one.groups if _cases([group]) >= fewest)
    hosts = (group for group in larger if _cases([*small, group]) >= fewest)
    return Pool(small, min(hosts, key=rank, default=None))


def _cases(groups: Sequence[Group]) -> float:
    """Count the groups' cases. In a recheck only those with a known outcome count, unless there are none."""
    figures = [group.candidate.overall for group in groups]
    labelled, rows = (sum(value_of(each, key) or 0.0 for each in figures) for key in ("labelled", "rows"))
    return labelled or rows


def _summed_counts(parts: Sequence[Results]) -> Results:
    """Add up the counts of cases, and mark every other figure as withheld."""

    def added(each: Sequence[Figures]) -> Figures:
        values = {key: [figures[key].value or 0.0 for figures in each] for key in _COUNTS if key in each[0]}
        unknown = dict.fromkeys(each[0], Estimate(note=WITHHELD))
        return unknown | {key: Estimate(sum(found)) for key, found in values.items()}

    at = {name: added([part.at[name] for part in parts]) for name in parts[0].at}
    return Results(overall=added([part.overall for part in parts]), at=at)


_BySlice = Mapping[str, Collection[str]]


def small_groups(report: Report) -> dict[str, tuple[str, ...]]:
    """Return each slice's groups of under ten cases, with their host if a gate's figure is about it."""
    gated = {(gate.slice, name) for gate in report.gates for name in (gate.group, gate.other_group)}
    return {
        name: tuple(each.name for each in pool.members if each is not pool.host or (name, each.name) in gated)
        for name, pool in pools_of(report).items()
    }


def without_small_groups(report: Report) -> Report:
    pools = pools_of(report)
    pooled = {name: {group.name for group in pool.members} for name, pool in pools.items()}
    tiny = {each.name for each in report.datasets if each.distinct_cases < FEWEST_CASES}
    if ranking := report.ranking:
        runs = tuple(run.model_copy(update={"gates": _gates(run.gates, pooled)}) for run in ranking.runs)
        ranking = ranking.model_copy(update={"runs": runs})
    update = {
        "slices": tuple(
            _pooled(one, pools[one.name], report.metrics) if one.name in pools else one
            for one in report.slices
        ),
        "gates": _gates(report.gates, pooled),
        "datasets": tuple(_only_counts(each) if each.name in tiny else each for each in report.datasets),
        # Any shift may have been measured against the tiny set.
        "shifts": {} if tiny else report.shifts,
        "findings": tuple(_findings(report.findings, pools)),
        "profile": report.profile and report.profile.model_copy(update={"groups": {}}),
        "ranking": ranking,
        "recheck": report.recheck and _recheck(report.recheck, pools),
    }
    return report.model_copy(update=update)


def _only_counts(dataset: DatasetFigures) -> DatasetFigures:
    """Return a data set of under ten cases with nothing but its size."""
    figures = dict.fromkeys(dataset.results.overall, Estimate(note=WITHHELD))
    results = Results(overall=figures | {"rows": dataset.results.overall["rows"]})
    unknown = dict.fromkeys(["period", "champion", "profile", "curve", "label_mean"])
    return dataset.model_copy(update={"results": results, "findings": (), **unknown})


def _pooled(one: Slice, pool: Pool, metrics: Registry) -> Slice:
    """Return the slice with the pool's members replaced by one line, and no comparison that reveals them."""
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
    return ranked(one.model_copy(update={"groups": tuple(groups), **unknown}), metrics)


def _gates(gates: Sequence[Gate], small: _BySlice) -> tuple[Gate, ...]:
    """Withhold the result of each gate that would reveal a small group. Its status stays."""

    def withheld(gate: Gate) -> Gate:
        # The note is withheld too, because the reason why a figure is undefined can reveal the outcomes.
        update = {
            "estimate": Estimate(note=WITHHELD),
            "note": WITHHELD,
            "group": gate.group if gate.one_group else None,
            "other_group": None,
            "class_name": None if gate.every_class else gate.class_name,
            "more_cases": None,
            "supported_limit": None,
        }
        return gate.model_copy(update=update)

    return tuple(
        withheld(gate) if _names_one(small.get(gate.slice or ""), gate.group, gate.other_group) else gate
        for gate in gates
    )


def _findings(findings: Sequence[Finding], pools: Mapping[str, Pool]) -> Iterator[Finding]:
    """Replace the findings about a small group, or with a host's figures, by one that has no figure."""
    small = {name: {group.name for group in pool.small} for name, pool in pools.items()}
    hosts = {name: {pool.host.name} for name, pool in pools.items() if pool.host}
    said = []
    for finding in findings:
        name = str(finding.values.get("slice"))
        if any(finding.values.get("value") in groups for groups in small.values()):
            continue
        group, other = finding.values.get("group"), finding.values.get("other")
        has_figures = any(isinstance(value, float) for value in finding.values.values())
        if _names_one(small.get(name), group, other):
            instead = about_model.SMALL_GROUP_STANDS_OUT(slice=name)
        elif has_figures and _names_one(hosts.get(name), group, other):
            instead = about_model.SMALL_GROUP_STANDS_OUT(slice=name, beside=str(group))
        else:
            yield finding
            continue
        if instead not in said:
            said.append(instead)
            yield instead


def _names_one(small: Collection[object] | None, *names: object) -> bool:
    return any(name in (small or ()) for name in names)


def _recheck(recheck: Recheck, pools: Mapping[str, Pool]) -> Recheck:
    """Withhold the groups that were small in the signed report, and those that are small in the new data."""
    signed, labels = recheck.signed, recheck.labels
    then = _small_when_signed(signed)
    now = {name: {group.name for group in pool.members} for name, pool in pools.items()}
    signed_update = {
        "gates": _gates(signed.gates, then),
        "small_groups": dict.fromkeys(then, ()),
        "profile": signed.profile.model_copy(update={"groups": _without_slices(signed.profile.groups, then)}),
        "champion_groups": _without_slices(signed.champion_groups, then),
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


def _small_when_signed(signed: Signed) -> _BySlice:
    if signed.small_groups is not None:
        return signed.small_groups
    cases = signed.results.overall["rows"].value or 0.0
    return small_groups_from_shares(signed.profile.groups, cases, FEWEST_CASES)


def _without_slices(by_slice: Mapping[str, object], left_out: _BySlice) -> dict[str, object]:
    return {name: each for name, each in by_slice.items() if name not in left_out}


def _shift(shift: Shift, hidden: Collection[str], sizes: tuple[float, float]) -> Shift:
    """Merge the hidden groups of a shift into one last bin that has no name.

    The smallest other groups join that bin until it is empty or has at least ten cases, both in the signed
    data and in the new data.
    """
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
    """Merge the label counts of each slice's hidden groups into one entry that has no name."""
    found: dict[tuple[str, str, str], Coverage] = {}
    for each in kinds:
        part = "" if each.by == "group" and each.part in hidden.get(each.name, ()) else each.part
        cases, labelled = each.cases, each.labelled
        if earlier := found.get(key := (each.by, each.name, part)):
            cases, labelled = cases + earlier.cases, labelled + earlier.labelled
        found[key] = Coverage(by=each.by, name=each.name, part=part, cases=cases, labelled=labelled)
    return tuple(found.values())
