"""Work out from a version's records which report counts, whose approval it needs and where it stands."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from heapq import merge
from operator import or_

from reportgen.approval.attached_report import AttachedReport, Upload, in_order, reports_from
from reportgen.approval.policy_comparison import ModelRules
from reportgen.approval.record_types import ApprovalRecords, Promotion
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
class VersionHistory:
    """All that is known about the approval of one version. It is computed from records and reads no store."""

    uri: str
    records: ApprovalRecords
    rules: ModelRules = field(default_factory=ModelRules)
    promotions: tuple[Promotion, ...] = ()
    """The promotions that gave this version an alias or took one away from it."""
    faults: tuple[str, ...] = ()
    """A message for each record that cannot be read. Any such record might be a rejection or the policy."""
    remarks: tuple[str, ...] = ()
    """A message for each report that is attached to this version but is about another one."""

    @cached_property
    def every_report(self) -> list[AttachedReport]:
        """All attached reports, including rechecks and comparisons, in the order of their first upload."""
        return reports_from(self.records)

    @cached_property
    def reports(self) -> list[AttachedReport]:
        """The reports that can be signed, which excludes rechecks and comparisons."""
        return [each for each in self.every_report if each.summary.kind == "signoff"]

    @property
    def uploads(self) -> list[Upload]:
        return [upload for report in self.every_report for upload in report.uploads]

    @cached_property
    def signoffs(self) -> list[SignOff]:
        """The sign-offs on all of the version's reports, oldest first."""
        return [each.signoff for each in in_order(each for _at, each in self.records.decisions)]

    @cached_property
    def of_record(self) -> AttachedReport | None:
        """The report of record, which decides the version's state.

        It is the newest signed report, preferring one that could be promoted. If none is signed, it is the
        newest report with gates, or else simply the newest.
        """
        signed = self.prefer_promotable([each for each in self.reports if each.signoffs])
        judged = [each for each in self.reports if each.summary.settings.gates]
        return (signed or judged or self.reports)[-1] if self.reports else None

    def prefer_promotable(self, reports: list[AttachedReport]) -> list[AttachedReport]:
        """Return those of the reports that could lead to a promotion, or all of them if none could."""
        return [each for each in reports if len(reports) > 1 and each in self._promotable] or reports

    @cached_property
    def _promotable(self) -> list[AttachedReport]:
        return [each for each in self.reports if not (self.missed_keys(each) or self.why_not_compared(each))]

    def _outranks(self, one: AttachedReport, other: AttachedReport) -> bool:
        """Return whether `one` takes precedence over the newer `other` because only `one` can be promoted.

        A newer report that misses the policy, or that compared with a former champion, must not block a good
        one.
        """
        fit = [each.since for each in self._promotable] if one.since < other.since else []
        return one.since in fit and other.since not in fit

    @property
    def state(self) -> SignOffState:
        """The version's sign-off state. It is never `approved` while a record cannot be read."""
        state = self.decisions(self.of_record).state
        return "pending" if state == "approved" and self.faults else state

    @property
    def recheck(self) -> Verdict | None:
        return self.deciding_recheck.summary.verdict if self.deciding_recheck else None

    @cached_property
    def deciding_recheck(self) -> AttachedReport | None:
        """The newest failed recheck that stands, or else the newest recheck since the report of record."""
        rechecks = [each for each in self.every_report if each.summary.kind == "recheck"]
        return _deciding_recheck(rechecks, self.reports, self.of_record)

    @property
    def held_before(self) -> bool:
        """True if this version was once promoted to the alias in question, or lost it to a promotion."""
        return any(each.alias == self.rules.alias for each in self.promotions)

    @property
    def in_force(self) -> AttachedReport | None:
        """The report that a promotion rests on.

        Normally this is the report of record. For a version that returns to an alias, it is the newest report
        that was fully approved.
        """
        return next((each for each in reversed(self.reports) if self.approved_under(each)), self.of_record)

    @property
    def newer_report_out(self) -> AttachedReport | None:
        """The report that replaces the one in force, as long as its signers have not decided on it."""
        newer = self.replacement_of(self.in_force) if self.in_force else None
        return newer if newer and not self.decisions(newer).is_decided else None

    @property
    def newer_failing(self) -> list[AttachedReport]:
        """The reports since the report of record that fail their criteria."""
        newer = self.newer_than(self.of_record) if self.of_record else ()
        return [each for each in newer if each.summary.verdict == "fail"]

    @property
    def reports_by_weight(self) -> list[AttachedReport]:
        """The report in force, any that is out to replace it, and then the others from the newest."""
        first = filter(None, (self.in_force, self.newer_report_out, self.of_record))
        return list(dict.fromkeys([*first, *reversed(self.reports)]))

    def decisions(self, report: AttachedReport | None) -> Decisions:
        """Return the decisions that bear on a report: its own, and other reports' standing rejections."""
        if report is not None and report.summary.kind != "signoff":
            return Decisions()
        carried = tuple(self._rejections_beside(report))
        if report is None:
            return Decisions((), self.required(None), carried)
        outranked = [one for each in self.reports if self._outranks(report, each) for one in each.signoffs]
        earlier = tuple(each for each in carried if each.at < report.since or each in outranked)
        return Decisions(report.signoffs, self.required(report), carried, earlier)

    def required(self, report: AttachedReport | None) -> Required:
        """Return the approvals that a report needs.

        A report's own settings add signers only while it is unsent, unsigned and no older than the policy.
        After that, its records say what was asked for.
        """
        policy = self.rules.policy
        if report is None:
            return self.required_with(Required())
        if report.decision_records or report.requests or (policy and report.since < policy.at):
            return self.approved_under(report) or self.required_with(Required())
        return self.required_with(Required.by(report.summary.settings))

    def required_with(self, own: Required) -> Required:
        """Return the approvals that the version needs, together with `own`.

        Whatever was required in a request or a decision stays required until a new policy is set.
        """
        policy = self.rules.policy
        records = sorted([*self.records.requests, *self.records.decisions], key=lambda each: each[0])
        asked = (each.required for at, each in records if policy is None or at > policy.at)
        of_policy = policy.required if policy else Required()
        # The policy is merged in twice: first to set the order of the roles, and last so that its addresses
        # win.
        return reduce(or_, [of_policy, self.rules.inherited, *asked, own, of_policy])

    def approved_by(self) -> Required:
        """Return the roles that approved this version, which its successor inherits if there is no policy."""
        required = self.required(self.in_force)
        roles = (one.role for each in self.reports for one in each.signoffs if one.decision == "approve")
        signed = Required() | Required(roles=tuple(roles))
        approvers = {role: each for role, each in required.approvers.items() if signed.has(role)}
        return required.model_copy(update={"roles": signed.roles, "approvers": approvers, "eligible": {}})

    def missed_keys(self, report: AttachedReport, settings: Settings | None = None) -> list[str]:
        """Return how the report differs from the given settings, which default to the policy's."""
        policy = self.rules.policy
        if (settings := settings or (policy.parsed if policy else None)) is None:
            return []
        return min((list(self.rules.missed_keys(each, settings)) for each in report.summaries), key=len)

    def why_not_compared(self, report: AttachedReport, also: Settings | None = None) -> str | None:
        reasons = [self.rules.why_not_compared(each, also) for each in report.summaries]
        return reasons[-1] if all(reasons) else None

    def newer_than(self, report: AttachedReport) -> Sequence[AttachedReport]:
        return [each for each in self.reports if each.since > report.since]

    def replacement_of(self, report: AttachedReport) -> AttachedReport | None:
        """Return the report that supersedes this one: the newest later one that was signed or sent out."""
        newer = (each for each in reversed(self.newer_than(report)) if each.is_under_review)
        return next((each for each in newer if not self._outranks(report, each)), None)

    def reloaded(self, report: AttachedReport) -> AttachedReport:
        """Given a report from an earlier reading of the store, return the same report in this history."""
        found = (each.as_sent(report.files) for each in self.every_report if each.id == report.id)
        return next(filter(None, found))

    def report_at(self, place: str) -> AttachedReport | None:
        """Return the signable report that is stored at a `runs:/` URI."""
        return next((each for each in self.reports if any(place in one.places for one in each.uploads)), None)

    def find(self, report_id: str | None) -> AttachedReport:
        """Return the report with this id, or the report of record if no id is given."""
        if (record := self.of_record) is None:
            self.check_readable()
            raise ReportgenError(" ".join([self.no_report, *self.remarks]))
        for each in [record, *reversed(self.every_report)]:
            if report_id in (None, each.id):
                return each
        raise ReportgenError(f"--report: {self.uri} has no report {quoted(report_id)}. It has:{self.listing}")

    def find_if_readable(self, report_id: str | None) -> AttachedReport:
        """Find a report as `find` does, but raise if any of the version's records cannot be read."""
        self.check_readable()
        return self.find(report_id)

    def check_readable(self) -> None:
        if self.faults:
            raise DeliveryError("\n".join(self.faults))

    @property
    def problems(self) -> list[str]:
        """The faults, each on one line, plus a warning if the report of record names no version."""
        texts, record = list(self.faults), self.of_record
        if record and not any(each.record.is_bound for each in record.uploads):
            texts.append(f"Report {record.id} does not name this version. Make one with --model {self.uri}.")
        return [text.replace(":\n  ", ": ").replace("\n  ", "; ") for text in texts]

    def remarks_on(self, report: AttachedReport) -> list[str]:
        """Return a remark that names the report of record, if the given report is not that one."""
        if (record := self.of_record) is None or record.since == report.since:
            return []
        verdict = record.summary.verdict
        return [
            f"The report of record of {self.uri} is {record.id}: verdict {verdict}, sign-off {self.state}."
        ]

    @property
    def no_report(self) -> str:
        return f"{self.uri} has no report. Make one with: reportgen run {self.uri} --attach"

    @property
    def listing(self) -> str:
        return "".join(
            f"\n  {each.id}  {each.summary.created:%Y-%m-%d %H:%M} UTC  {each.summary.verdict}"
            f"{'  (report of record)' if each is self.of_record else ''}"
            for each in self.reports
        )

    def approved_under(self, report: AttachedReport) -> Required | None:
        """Return the requirements under which the report was fully approved, for going back to an alias.

        The result is None if the version never held the alias or the report was never fully approved.
        """
        if not (self.held_before and (approving := approvals(report.signoffs))):
            return None
        promoted = [
            each.required
            for each in self.promotions
            if (each.alias, each.report) == (self.rules.alias, report.id)
        ]
        last, policy = report.decision_records[-1], self.rules.policy
        is_since_policy = any(
            policy and at > policy.at and each == last for at, each in self.records.decisions
        )
        # A folder can be signed offline, where the policy is not checked, and then be attached. Such
        # approvals do not count if the report missed the policy that was already in force.
        as_signed = None if is_since_policy and self.missed_keys(report) else last.required
        for required in filter(None, [*reversed(promoted), as_signed]):
            if not yet_to_sign(approving, required):
                return required
        return None

    def _rejections_beside(self, report: AttachedReport | None) -> Iterator[SignOff]:
        """Yield the rejections on the version's other reports that still stand.

        An approval can lift a rejection that was given on an older report, or on a newer one that cannot be
        promoted.
        """

        def standing(log: Sequence[SignOff], lifting: Iterable[AttachedReport]) -> Iterator[SignOff]:
            in_time = merge(log, *(each.signoffs for each in lifting), key=lambda each: each.at)
            return (each for each in rejections(in_time) if each in log)

        # A rejection counts even if its report is unknown, as when the upload failed after it was recorded.
        known = {one.signoff for each in self.reports for one in each.decision_records}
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


def _deciding_recheck(
    rechecks: Sequence[AttachedReport], reports: Sequence[AttachedReport], record: AttachedReport | None
) -> AttachedReport | None:
    for failed in (each for each in reversed(rechecks) if each.summary.verdict == "fail"):
        if not any(_clears(each, failed, rechecks, reports) for each in rechecks):
            return failed
    since = [
        each
        for each in rechecks
        if record is None or each.summary.rechecks == record.id or each.since > record.since
    ]
    return next((each for each in reversed(since) if each.summary.verdict != "fail"), None)


def _clears(
    passed: AttachedReport,
    failed: AttachedReport,
    rechecks: Sequence[AttachedReport],
    reports: Sequence[AttachedReport],
) -> bool:
    """Return whether one recheck clears the failure of another. It must pass, and on newer cases."""
    now, then = passed.summary, failed.summary
    # Only a recheck of the same report or of a signed one counts, as an unsigned trial can have any gates.
    criteria = {then.rechecks, *(each.id for each in reports if each.signoffs)}
    if now.verdict != "pass" or now.rechecks not in criteria:
        return False
    signed = [each.summary for each in reports if each.id == now.rechecks]
    if any(now.cases.are_those_of(each.cases) for each in signed):
        return False
    if then.period:
        return now.period is not None and now.period[1] > then.period[1]
    earlier = (each.summary.cases for each in rechecks if each.since < passed.since)
    return passed.since > failed.since and not any(map(now.cases.may_be_those_of, earlier))
