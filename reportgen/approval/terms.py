"""What a version's model asks of it: the policy, and whoever holds the alias that the version would take."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from reportgen.approval.conformity import missed_keys
from reportgen.approval.outline import Outline
from reportgen.approval.policy import DEFAULT_ALIAS, Policy, champion_alias
from reportgen.errors import quoted
from reportgen.report.signoff import Required
from reportgen.settings.model import Settings


@dataclass(frozen=True)
class Holder:
    """Another version of the model, which holds an alias."""

    model: str
    number: str
    run: str | None
    lineage: tuple[tuple[str, int], ...]
    """Its own number and time of registration, and those of each version that it was copied from."""

    def was_compared_in(self, report: Outline) -> bool:
        if (champion := report.champion) is None:
            return False
        if champion.registered is not None:
            return (champion.version, champion.registered) in self.lineage
        # Release 1.1 recorded only the name, which a rename changes, and the run.
        is_same_model = champion.name == self.model or (
            self.run is not None and report.champion_run == self.run
        )
        return is_same_model and champion.version in dict(self.lineage)


@dataclass(frozen=True)
class Terms:
    model: str = ""
    policy: Policy | None = None
    alias: str = DEFAULT_ALIAS
    """The one at stake: that which is being moved, or else the live one."""
    live_alias: str = DEFAULT_ALIAS
    holders: Mapping[str, Holder] = field(default_factory=dict)
    """By alias in small letters, for the aliases that matter."""
    is_copy: bool = False
    inherited: Required = field(default_factory=Required)
    """With no policy: the roles that approved the version which it would replace."""

    def holder_of(self, alias: str | None) -> Holder | None:
        return self.holders.get((alias or "").lower())

    def missed_keys(self, report: Outline, settings: Settings) -> Iterator[str]:
        """Where the report differs from the policy, or from other settings that stand in for one."""
        alias = champion_alias(settings)
        holder, is_by_alias = self.holder_of(alias), _is_same(report.champion_alias, alias)
        # Gates that were waived for want of a champion meet the policy. `uncompared` sees to a later one.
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

    def uncompared(self, report: Outline, also: Settings | None = None) -> str | None:
        """Why the report does not allow replacing whoever holds the alias, if it does not."""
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
        # A comparison with a version of this model counts for the live alias, however it named that version.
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
    """A file may lie anywhere, but a version's number says which model it is."""
    wanted, found = (each.champion.source or "" if each.champion else "" for each in (policy, used))
    number = wanted.rpartition("/")[2]
    return wanted.startswith("models:/") and number.isdecimal() and not found.endswith(f"/{number}")
