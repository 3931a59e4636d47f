"""Every report that was attached to one version, which of them counts, and whose approval it needs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from heapq import merge
from operator import or_

from reportgen.approval.attached_report import AttachedReport, Edition, in_order, reports_from
from reportgen.approval.policy import Policy
from reportgen.approval.rechecks import recheck_state
from reportgen.approval.records import Promotion, Records
from reportgen.approval.terms import Terms
from reportgen.errors import DeliveryError, ReportgenError, quoted
from reportgen.report.gates import Verdict
from reportgen.report.model import ReportKind
from reportgen.report.signoff import (
    Decisions,
    Required,
    SignOff,
    SignOffState,
    approvals,
    rejections,
    yet_to_sign,
)
from reportgen.settings.model import Settings


@dataclass(frozen=True)
class History:
    uri: str
    records: Records
    terms: Terms = field(default_factory=Terms)
    promotions: tuple[Promotion, ...] = ()
    """Those that gave the version an alias, and those that took one from it."""
    faults: tuple[str, ...] = ()
    """What cannot be read. It may hold a rejection, or the policy."""
    remarks: tuple[str, ...] = ()
    """What is attached here, but is about another version."""

    @cached_property
    def every_report(self) -> list[AttachedReport]:
        """With rechecks and comparisons, in the order in which they were first attached."""
        return reports_from(self.records)

    @cached_property
    def reports(self) -> list[AttachedReport]:
        """Those that can be signed."""
        return [each for each in self.every_report if each.outline.kind == "signoff"]

    @property
    def editions(self) -> list[Edition]:
        return [edition for report in self.every_report for edition in report.editions]

    @cached_property
    def signoffs(self) -> list[SignOff]:
        """On all its reports, oldest first."""
        return [each.signoff for each in in_order(each for _at, each in self.records.decisions)]

    @cached_property
    def of_record(self) -> AttachedReport | None:
        """The newest signed report that can be promoted; else the newest signed, with criteria, or at all."""
        signed = self.fittest([each for each in self.reports if each.signoffs])
        judged = [each for each in self.reports if each.outline.settings.gates]
        return (signed or judged or self.reports)[-1] if self.reports else None

    def fittest(self, reports: list[AttachedReport]) -> list[AttachedReport]:
        """Those that could lead to a promotion, or else all."""
        return [each for each in reports if len(reports) > 1 and each in self._fit] or reports

    @cached_property
    def _fit(self) -> list[AttachedReport]:
        return [each for each in self.reports if not (self.missed_keys(each) or self.uncompared(each))]

    def _outranks(self, one: AttachedReport, other: AttachedReport) -> bool:
        """A newer report that misses the policy, or compared with a former champion, must block no other."""
        fit = [each.since for each in self._fit] if one.since < other.since else []
        return one.since in fit and other.since not in fit

    @property
    def state(self) -> SignOffState:
        state = self.decisions(self.of_record).state
        return "pending" if state == "approved" and self.faults else state

    @property
    def recheck(self) -> Verdict | None:
        rechecks = [each for each in self.every_report if each.outline.kind == "recheck"]
        return recheck_state(rechecks, self.reports, self.of_record)

    @property
    def held_before(self) -> bool:
        """Whether it was once promoted to the alias at stake, or lost that alias to a promotion."""
        return any(each.alias == self.terms.alias for each in self.promotions)

    @property
    def in_force(self) -> AttachedReport | None:
        """What a promotion rests on. For going back, that is the newest report that was fully approved."""
        return next((each for each in reversed(self.reports) if self.approved_under(each)), self.of_record)

    def decisions(self, report: AttachedReport | None) -> Decisions:
        """Each rejection stands whichever report comes after."""
        if report is not None and report.outline.kind != "signoff":
            return Decisions()
        carried = tuple(self._rejections_beside(report))
        if report is None:
            return Decisions((), self.required(None), carried)
        outranked = [one for each in self.reports if self._outranks(report, each) for one in each.signoffs]
        earlier = tuple(each for each in carried if each.at < report.since or each in outranked)
        return Decisions(report.signoffs, self.required(report), carried, earlier)

    def required(self, report: AttachedReport | None) -> Required:
        policy = self.terms.policy
        if report is None or report.decided or report.asks or (policy and report.since < policy.at):
            approved_under = report and self.approved_under(report)
            return approved_under or self.required_with(Required())
        return self.required_with(Required.by(report.outline.settings))

    def required_with(self, own: Required) -> Required:
        """What was asked stays asked, until a policy is set. The policy's addresses win over all others."""
        policy = self.terms.policy
        records = sorted([*self.records.asks, *self.records.decisions], key=lambda each: each[0])
        asked = (each.required for at, each in records if policy is None or at > policy.at)
        of_policy = policy.required if policy else Required()
        # The policy comes first for the order of roles, and last so that its addresses win.
        return reduce(or_, [of_policy, self.terms.inherited, *asked, own, of_policy])

    def approved_by(self) -> Required:
        """The roles that approved this version, with their need for links: what its successor inherits."""
        required = self.required(self.in_force)
        roles = (one.role for each in self.reports for one in each.signoffs if one.decision == "approve")
        signed = Required() | Required(roles=tuple(roles))
        approvers = {role: each for role, each in required.approvers.items() if signed.has(role)}
        return required.model_copy(update={"roles": signed.roles, "approvers": approvers, "eligible": {}})

    def missed_keys(self, report: AttachedReport, settings: Settings | None = None) -> list[str]:
        """Where the report differs from these settings, or else from the policy."""
        policy: Policy | None = self.terms.policy
        if (settings := settings or (policy.parsed if policy else None)) is None:
            return []
        return min((list(self.terms.missed_keys(each, settings)) for each in report.outlines), key=len)

    def uncompared(self, report: AttachedReport, also: Settings | None = None) -> str | None:
        reasons = [self.terms.uncompared(each, also) for each in report.outlines]
        return reasons[-1] if all(reasons) else None

    def newer_than(self, report: AttachedReport) -> Sequence[AttachedReport]:
        return [each for each in self.reports if each.since > report.since]

    def replacement_of(self, report: AttachedReport) -> AttachedReport | None:
        """The newest report after it that is signed, or was sent to approvers."""
        newer = (each for each in reversed(self.newer_than(report)) if each.is_under_review)
        return next((each for each in newer if not self._outranks(report, each)), None)

    def again(self, report: AttachedReport) -> AttachedReport:
        """A report from an earlier reading, as it stands in this one."""
        found = (each.as_sent(report.files) for each in self.every_report if each.id == report.id)
        return next(filter(None, found))

    def holding(self, place: str) -> AttachedReport | None:
        return next(
            (each for each in self.reports if any(place in one.places for one in each.editions)), None
        )

    def named(self, report_id: str | None) -> AttachedReport:
        """The report with that id, or else the report of record."""
        if (record := self.of_record) is None:
            self.check_whole()
            raise ReportgenError(" ".join([self.no_report, *self.remarks]))
        for each in [record, *reversed(self.every_report)]:
            if report_id in (None, each.id):
                return each
        raise ReportgenError(f"--report: {self.uri} has no report {quoted(report_id)}. It has:{self.listing}")

    def chosen(self, report_id: str | None) -> AttachedReport:
        """Like `named`, but all the records must be whole."""
        self.check_whole()
        return self.named(report_id)

    def check_whole(self) -> None:
        if self.faults:
            raise DeliveryError("\n".join(self.faults))

    @property
    def problems(self) -> list[str]:
        """The faults, and any doubt that the report of record is about this version, each on one line."""
        texts, record = list(self.faults), self.of_record
        if record and not any(each.attachment.is_bound for each in record.editions):
            texts.append(f"Report {record.id} does not name this version. Make one with --model {self.uri}.")
        return [text.replace(":\n  ", ": ").replace("\n  ", "; ") for text in texts]

    def remarks_on(self, report: AttachedReport) -> list[str]:
        """For whoever deals with a report that does not decide the version's state."""
        if (record := self.of_record) is None or record.since == report.since:
            return []
        verdict = record.outline.verdict
        return [
            f"The report of record of {self.uri} is {record.id}: verdict {verdict}, sign-off {self.state}."
        ]

    @property
    def no_report(self) -> str:
        return f"{self.uri} has no report. Make one with: reportgen run {self.uri} --attach"

    @property
    def listing(self) -> str:
        return "".join(
            f"\n  {each.id}  {each.outline.created:%Y-%m-%d %H:%M} UTC  {each.outline.verdict}"
            f"{'  (report of record)' if each is self.of_record else ''}"
            for each in self.reports
        )

    def approved_under(self, report: AttachedReport) -> Required | None:
        """For a version that has held the alias: what the report needed when it was fully approved."""
        if not (self.held_before and (approving := approvals(report.signoffs))):
            return None
        promoted = [
            each.required
            for each in self.promotions
            if (each.alias, each.report) == (self.terms.alias, report.id)
        ]
        last, policy = report.decided[-1], self.terms.policy
        is_since_policy = any(
            policy and at > policy.at and each == last for at, each in self.records.decisions
        )
        # A folder can be signed far from the policy, and attached with its approvals.
        as_signed = None if is_since_policy and self.missed_keys(report) else last.required
        for required in filter(None, [*reversed(promoted), as_signed]):
            if not yet_to_sign(approving, required):
                return required
        return None

    def _rejections_beside(self, report: AttachedReport | None) -> Iterator[SignOff]:
        """An approval lifts a rejection of the same or an older report, or of one that it outranks."""

        def standing(log: Sequence[SignOff], lifting: Iterable[AttachedReport]) -> Iterator[SignOff]:
            in_time = merge(log, *(each.signoffs for each in lifting), key=lambda each: each.at)
            return (each for each in rejections(in_time) if each in log)

        # A report's files may have failed to arrive after its sign-offs were recorded.
        known = {one.signoff for each in self.reports for one in each.decided}
        loose = [each for each in self.signoffs if each not in known and each.decision == "reject"]
        yield from standing(loose, self.reports)
        for other in self.reports:
            if rejections(other.signoffs) and not (report and other.since == report.since):
                later = (
                    each for each in self.reports if each.since > other.since or self._outranks(each, other)
                )
                yield from standing(other.signoffs, later)


def check_signable(report_id: str, kind: ReportKind) -> None:
    if kind != "signoff":
        raise ReportgenError(
            f"Report {report_id} is a {kind}, which approves nothing and is not signed. "
            "Sign the report that reportgen run makes."
        )
