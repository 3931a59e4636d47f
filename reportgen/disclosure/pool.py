"""Which groups of a slice the documents show as one line."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.model import Group, Slice

FEWEST_CASES = 10
WITHHELD = "withheld"
_COUNTS = ("rows", "labelled", "positives")


@dataclass(frozen=True)
class Pool:
    small: Sequence[Group] = ()
    """The figures of these would tell of single cases."""
    host: Group | None = None
    """The next smallest group, if the small ones are too few even together."""

    @classmethod
    def of(cls, one: Slice) -> "Pool":
        small = [group for group in one.groups if _cases(group) < FEWEST_CASES]
        if not small or sum(map(_cases, small)) >= FEWEST_CASES:
            return cls(small)
        # Every other group's gap is taken from the reference, so it is the last to be used.
        larger = (group for group in one.groups if _cases(group) >= FEWEST_CASES)
        return cls(
            small,
            min(larger, key=lambda each: (each.name == one.reference, _cases(each), each.name), default=None),
        )

    @property
    def members(self) -> list[Group]:
        return [*self.small, *filter(None, [self.host])]

    def line(self, results: Results, *, is_small: bool) -> Group:
        """It has the host's name, as it is mostly that group."""
        name, missing = (self.host.name, self.host.missing) if self.host else ("", False)
        return Group(name=name, missing=missing, pooled=len(self.small), small=is_small, candidate=results)

    def counted_line(self) -> Group:
        """Where the rows were not measured together, only their numbers are known."""
        return self.line(_added([group.candidate for group in self.members]), is_small=False)


def _cases(group: Group) -> float:
    """In a recheck, those whose outcome is known, unless none is."""
    figures = group.candidate.overall
    return figures.get("labelled", Estimate()).value or figures["rows"].value or 0.0


def _added(parts: Sequence[Results]) -> Results:
    def added(each: Sequence[Figures]) -> Figures:
        values = {key: [figures[key].value or 0.0 for figures in each] for key in _COUNTS if key in each[0]}
        unknown = dict.fromkeys(each[0], Estimate(note=WITHHELD))
        return unknown | {key: Estimate(sum(found)) for key, found in values.items()}

    at = {name: added([part.at[name] for part in parts]) for name in parts[0].at}
    return Results(overall=added([part.overall for part in parts]), at=at)
