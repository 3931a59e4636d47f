"""Where a model's versions stand: what is live, what blocks the rest and who is awaited.

`status`, the inventory, the overview of `serve`, the index of `sync` and MLflow's description all show this
one view. `approval/standing_rules.py` fills it from the rules that `promote` applies.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from typing import Literal

from pydantic import Field

from reportgen.report.figures import Part
from reportgen.report.gates import Verdict
from reportgen.report.signoff import SignOff, SignOffState

BlockerKind = Literal[
    "unreadable",
    "other_version",
    "rejected",
    "no_report",
    "waiting",
    "unsigned",
    "policy",
    "not_compared",
    "settings",
    "overdue",
    "recheck",
    "files",
]
EXCUSABLE: frozenset[BlockerKind] = frozenset({"overdue", "recheck"})
"""The blockers that `--reason` excuses when a version goes back to an alias."""
Stage = Literal[
    "unapproved",
    "unreadable",
    "failed_recheck",
    "overdue",
    "review_due",
    "live",
    "ready",
    "former",
    "awaiting",
    "rejected",
    "blocked",
    "no_report",
]
NEEDS_ATTENTION: tuple[Stage, ...] = ("unapproved", "unreadable", "failed_recheck", "overdue", "review_due")
"""The stages of a live version that someone must act on, the most urgent first."""
REVIEW_NOTICE_DAYS = 30


@dataclass(frozen=True)
class Blocker:
    """One reason for which `promote` refuses a version."""

    kind: BlockerKind
    message: str
    """The refusal in English, with its remedy. It may name a run or a file, so no document shows it."""


@dataclass(frozen=True)
class ReportStanding:
    """One of a version's reports."""

    id: str
    verdict: Verdict
    created: date
    is_signed: bool
    signed_copy: str | None = None
    """The `runs:/` URI of the PDF that shows the present decisions, if one is stored."""


class Standing(Part):
    """Where one version stands. The fields that are not excluded are those of `status --json`."""

    model: str
    version: str
    id: str | None = None
    """The id of the report of record, if the version has a report. `verdict` is that report's too."""
    verdict: Verdict | None = None
    signoff: SignOffState = "unsigned"
    waiting_for: list[str] = []
    """The roles that have yet to sign. Once a newer report is out, they are that report's."""
    aliases: list[str] = []
    live: bool = False
    """True if the version holds the live alias, which is `champion` unless the policy names another."""
    conditions: list[str] = []
    review_by: date | None = None
    recheck: Verdict | None = None

    blockers: tuple[Blocker, ...] = Field((), exclude=True)
    """Why `promote` would refuse to give the version the live alias."""
    alarms: list[str] = Field([], exclude=True)
    """The reasons why the version should not hold the aliases that it has."""
    remarks: list[str] = Field([], exclude=True)
    reports: tuple[ReportStanding, ...] = Field((), exclude=True)
    """The report that a promotion rests on, and then the others from the newest."""
    newer_report: str | None = Field(None, exclude=True)
    """The id of a later report that is still with its signers."""
    is_evaluation: bool = Field(False, exclude=True)
    """True if its report has no criteria or signers, and nobody was asked to approve it."""
    has_newer_failure: bool = Field(False, exclude=True)
    approvals: tuple[SignOff, ...] = Field((), exclude=True)
    rejections: tuple[SignOff, ...] = Field((), exclude=True)
    rechecked_on: date | None = Field(None, exclude=True)
    is_review_near: bool = Field(False, exclude=True)
    was_live: bool = Field(False, exclude=True)

    @property
    def stage(self) -> Stage:
        """The one word for the version's state. Only `live` and `review_due` go with a valid live version."""
        kinds = {each.kind for each in self.blockers}
        if "rejected" in kinds:
            return "unapproved" if self.live else "rejected"
        if "unreadable" in kinds:
            return "unreadable"
        if self.live and kinds - EXCUSABLE - {"files"}:
            return "unapproved"
        if "files" in kinds:
            return "unreadable"
        return self._stage_if_live(kinds) if self.live else self._stage_if_not_live(kinds)

    def _stage_if_live(self, kinds: set[BlockerKind]) -> Stage:
        if kinds:
            return "failed_recheck" if "recheck" in kinds else "overdue"
        return "review_due" if self.is_review_near else "live"

    def _stage_if_not_live(self, kinds: set[BlockerKind]) -> Stage:
        if self.was_live and kinds <= EXCUSABLE:
            return "former"
        if not kinds:
            return "ready"
        if "no_report" in kinds:
            return "no_report"
        return "awaiting" if kinds <= {"waiting", "unsigned"} else "blocked"


@dataclass(frozen=True)
class ModelStanding:
    """Where one registered model stands."""

    name: str
    versions: tuple[Standing, ...] = ()
    """The versions that were read, newest first. They include each one that holds an alias."""
    older: int = 0
    """The number of older versions that were not read."""
    live_alias: str = ""
    is_policy_lost: bool = False
    """True if the policy cannot be read. It may name another live alias."""
    owner: str | None = None
    risk_tier: str | None = None
    problem: str | None = None
    """Why the model cannot be read. It may name a server, so no document shows it."""

    @property
    def live(self) -> Standing | None:
        return next((each for each in self.versions if each.live), None)

    @property
    def is_live_unknown(self) -> bool:
        """True if the model may be live although no version is known to be."""
        is_any_held = any(each.aliases for each in self.versions)
        return bool(self.problem) or (self.is_policy_lost and is_any_held and self.live is None)

    @property
    def candidate(self) -> Standing | None:
        """The newest version, unless that is the live one."""
        return next((each for each in self.versions[:1] if not each.live), None)

    @property
    def attention(self) -> Stage | None:
        """What is wrong with the model as it is used, if anything is."""
        if self.is_live_unknown:
            return "unreadable"
        return self.live.stage if self.live and self.live.stage in NEEDS_ATTENTION else None


def most_urgent_first(models: Iterable[ModelStanding]) -> list[ModelStanding]:
    """Sort the models that need attention to the front, then the live ones, and each group by name."""
    order = (*NEEDS_ATTENTION, None)
    return sorted(models, key=lambda each: (order.index(each.attention), not each.live, each.name.casefold()))
