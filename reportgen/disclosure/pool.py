"""Which groups of a slice the documents show as one line."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from reportgen.report.figures import WITHHELD, Estimate, Figures, Results
from reportgen.report.judgements import value_of
from reportgen.report.model import Group, Report, Slice

FEWEST_CASES = 10
_COUNTS = ("rows", "labelled", "positives")


@dataclass(frozen=True)
class Pool:
    small: Sequence[Group]
    """The figures of these would tell of single cases."""
    host: Group | None = None
    """The next smallest group, if the small ones are too few even together."""

    @property
    def members(self) -> list[Group]:
        return [*self.small, *filter(None, [self.host])]

    def line(self, results: Results, *, is_small: bool) -> Group:
        """It has the host's name, as it is mostly that group."""
        name, missing = (self.host.name, self.host.missing) if self.host else ("", False)
        return Group(name=name, missing=missing, pooled=len(self.small), small=is_small, candidate=results)

    def line_in(self, one: Slice) -> Group:
        """The measured one. Where these rows were not measured together, only their numbers are known."""
        if one.pooled and one.pooled.name == (self.host.name if self.host else ""):
            return one.pooled
        return self.line(_added([group.candidate for group in self.members]), is_small=False)


def pools_of(report: Report) -> dict[str, Pool]:
    """For each slice that has a group of under ten cases."""
    quoted = {(gate.slice, name) for gate in report.gates for name in (gate.group, gate.other_group)}
    for values in (finding.values for finding in report.findings):
        quoted |= {(str(values.get("slice")), str(values.get(key))) for key in ("group", "other")}
    return {one.name: pool for one in report.slices if (pool := _pool(one, quoted)).small}


def _pool(one: Slice, quoted: Collection[tuple[str | None, str | None]]) -> Pool:
    small = [group for group in one.groups if _cases([group]) < FEWEST_CASES]
    if not small or _cases(small) >= FEWEST_CASES:
        return Pool(small)

    def rank(group: Group) -> tuple[bool, bool, float, str]:
        # A figure that is shown for the host alone could be subtracted from the pool's.
        return (one.name, group.name) in quoted, group.name == one.reference, _cases([group]), group.name

    larger = (group for group in one.groups if _cases([group]) >= FEWEST_CASES)
    hosts = (group for group in larger if _cases([*small, group]) >= FEWEST_CASES)
    return Pool(small, min(hosts, key=rank, default=None))


def _cases(groups: Sequence[Group]) -> float:
    """In a recheck, those whose outcome is known, unless none is."""
    figures = [group.candidate.overall for group in groups]
    labelled, rows = (sum(value_of(each, key) or 0.0 for each in figures) for key in ("labelled", "rows"))
    return labelled or rows


def _added(parts: Sequence[Results]) -> Results:
    def added(each: Sequence[Figures]) -> Figures:
        values = {key: [figures[key].value or 0.0 for figures in each] for key in _COUNTS if key in each[0]}
        unknown = dict.fromkeys(each[0], Estimate(note=WITHHELD))
        return unknown | {key: Estimate(sum(found)) for key, found in values.items()}

    at = {name: added([part.at[name] for part in parts]) for name in parts[0].at}
    return Results(overall=added([part.overall for part in parts]), at=at)
