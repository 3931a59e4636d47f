"""Every report that was attached to one version, and which of them counts."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import merge
from itertools import accumulate

from reportgen.approval.decisions import Decisions
from reportgen.bundle.manifest import PDF
from reportgen.bundle.verified import Bundle
from reportgen.errors import DeliveryError, ReportgenError, quoted
from reportgen.report.gates import Verdict
from reportgen.report.model import Report
from reportgen.report.signoff import Required, SignOff, SignOffState, rejections


@dataclass(frozen=True)
class Edition:
    """One attached bundle. A report gains an edition with each sign-off, language or look."""

    place: str
    at: datetime
    bundle: Bundle

    @property
    def name(self) -> str:
        return self.place.rpartition("/")[2]


@dataclass(frozen=True, eq=False)
class AttachedReport:
    editions: tuple[Edition, ...]
    signoffs: tuple[SignOff, ...]
    """Those of every edition, oldest first."""
    is_with_approvers: bool = False
    """Someone was sent a personal link to it."""

    @property
    def current(self) -> Edition:
        return max(self.editions, key=lambda each: (len(each.bundle.log), PDF in each.bundle.files, each.at))

    @property
    def since(self) -> datetime:
        return self.editions[0].at

    @property
    def report(self) -> Report:
        return self.current.bundle.report

    @property
    def copy(self) -> Bundle:
        """The current edition, marked as somebody else's work."""
        bundle = self.current.bundle
        return bundle.listed_in(bundle.manifest.model_copy(update={"fetched": True}), {})

    @property
    def signoffs_on_copy(self) -> tuple[SignOff, ...]:
        """Those that were given for the current edition's very files."""
        files = self.current.bundle.manifest.report_files
        return _in_order(
            each.bundle.signoffs for each in self.editions if each.bundle.manifest.report_files == files
        )

    @property
    def is_forked(self) -> bool:
        return len(self.signoffs_on_copy) > len(self.current.bundle.log)


@dataclass(frozen=True)
class History:
    uri: str
    reports: tuple[AttachedReport, ...]
    """In the order in which they were first attached."""
    faults: tuple[str, ...] = ()
    """What was attached and cannot be read. It may hold a rejection."""
    remarks: tuple[str, ...] = ()
    """What is attached here, but is about another version."""
    doubts: tuple[str, ...] = ()
    """Why the report of record may be about another version."""
    others: tuple[AttachedReport, ...] = ()
    """Rechecks and comparisons, which are never among `reports`."""

    @property
    def recheck(self) -> Verdict | None:
        """That of the newest since the report of record. A failure stands until a later recheck passes."""
        record = self.of_record
        verdict: Verdict | None = None
        for each in self.others:
            if (found := each.report.recheck) is None:
                continue
            if record is None or found.signed.id == record.report.id or each.since > record.since:
                verdict = (
                    "fail" if verdict == "fail" and each.report.verdict != "pass" else each.report.verdict
                )
        return verdict

    @property
    def editions(self) -> list[Edition]:
        return [edition for report in (*self.reports, *self.others) for edition in report.editions]

    @property
    def of_record(self) -> AttachedReport | None:
        """The newest signed report; else the newest with criteria; else the newest."""
        signed = [each for each in self.reports if each.signoffs]
        judged = [each for each in self.reports if each.report.gates]
        return (signed or judged or self.reports)[-1] if self.reports else None

    @property
    def problems(self) -> list[str]:
        """The faults and doubts, each on one line."""
        return [text.replace(":\n  ", ": ").replace("\n  ", "; ") for text in (*self.faults, *self.doubts)]

    @property
    def state(self) -> SignOffState:
        state = self.decisions(self.of_record).state
        return "pending" if state == "approved" and self.faults else state

    def decisions(self, report: AttachedReport | None) -> Decisions:
        """What a signed report asked for, and each rejection, stands whichever report comes after."""
        if report is None or report in self.others:
            return Decisions()
        asking = [each for each in self.reports if each.signoffs or each is report]
        carried = [signoff for each in asking if each is not report for signoff in self._rejections(each)]
        required = Required.by(*(each.report.settings for each in asking))
        return Decisions((*report.signoffs, *carried), required)

    def newer_than(self, report: AttachedReport) -> Sequence[AttachedReport]:
        return self.reports[self.reports.index(report) + 1 :] if report in self.reports else ()

    def replacement_of(self, report: AttachedReport) -> AttachedReport | None:
        """The newest report after it that is signed, or was sent to approvers."""
        newer = reversed(self.newer_than(report))
        return next((each for each in newer if each.signoffs or each.is_with_approvers), None)

    def check_not_replaced(self, report: AttachedReport, remedy: str) -> None:
        if newer := self.replacement_of(report):
            raise ReportgenError(
                f"Report {report.report.id} is replaced by {newer.report.id}, which is newer and "
                f"{'signed' if newer.signoffs else 'was sent to approvers'}. {remedy}"
            )

    def holding(self, place: str) -> AttachedReport | None:
        return next((each for each in self.reports if place in (one.place for one in each.editions)), None)

    def remarks_on(self, report: AttachedReport) -> list[str]:
        """For whoever deals with a report that does not decide the version's state."""
        if (record := self.of_record) is None or record is report:
            return []
        return [
            f"The report of record of {self.uri} is {record.report.id}: "
            f"verdict {record.report.verdict}, sign-off {self.state}."
        ]

    def check_whole(self) -> None:
        if self.faults:
            remedy = (
                "Restore what was attached from a copy or a backup, or register the model from a new run."
            )
            raise DeliveryError("\n".join([*self.faults, remedy]))

    def chosen(self, report_id: str | None) -> AttachedReport:
        """The report with that id, or else the report of record. All that is attached must be whole."""
        self.check_whole()
        if (record := self.of_record) is None:
            raise ReportgenError(" ".join([self.no_report, *self.remarks]))
        for each in [record, *reversed(self.reports), *reversed(self.others)]:
            if report_id in (None, each.report.id):
                return each
        raise ReportgenError(
            f"--report: {self.uri} has no report {quoted(report_id)}. It has:{self._listing}"
        )

    def to_sign(self, report_id: str | None, *, approving: bool) -> AttachedReport:
        """People sign a report, never whatever is there. A replaced one can still be rejected."""
        check_signable((report := self.chosen(report_id)).report)
        if report_id is None and len(self.reports) > 1:
            raise ReportgenError(
                f"{self.uri} has {len(self.reports)} reports. "
                f"Name the one that you read with --report ID:{self._listing}"
            )
        if approving:
            self.check_not_replaced(report, "Read that one, and sign it.")
        return report

    @property
    def no_report(self) -> str:
        return f"{self.uri} has no report. Make one with: reportgen run {self.uri} --attach"

    @property
    def _listing(self) -> str:
        return "".join(
            f"\n  {each.report.id}  {each.report.created:%Y-%m-%d %H:%M} UTC  {each.report.verdict}"
            f"{'  (report of record)' if each is self.of_record else ''}"
            for each in self.reports
        )

    def _rejections(self, report: AttachedReport) -> list[SignOff]:
        """An approval lifts a rejection of the same or an older report, never of a newer one."""
        since = merge(*(each.signoffs for each in (report, *self.newer_than(report))), key=lambda one: one.at)
        return [signoff for signoff in rejections(since) if signoff in report.signoffs]


def check_signable(report: Report) -> None:
    if report.kind != "signoff":
        raise ReportgenError(
            f"Report {report.id} is a {report.kind}, which approves nothing and is not signed. "
            "Sign the report that reportgen run makes."
        )


def reports_from(
    editions: Iterable[Edition], records: dict[str, list[SignOff]]
) -> tuple[AttachedReport, ...]:
    """`records` are the sign-offs kept one to a file, by report id.

    One that no edition vouches for, as after an interrupted upload, counts only if it is a rejection.
    """
    # Another release may reach another verdict under the same id. Whoever signed the one never saw the other.
    groups: dict[tuple[str, str], list[Edition]] = {}
    for edition in sorted(editions, key=lambda each: (each.at, each.place)):
        groups.setdefault((edition.bundle.report.id, edition.bundle.report.verdict), []).append(edition)
    vouched = {signoff for group in groups.values() for each in group for signoff in each.bundle.signoffs}
    reports = []
    for (report_id, _verdict), group in groups.items():
        loose = [(each,) for each in records[report_id] if each.decision == "reject" and each not in vouched]
        reports.append(
            AttachedReport(tuple(group), _in_order([*(each.bundle.signoffs for each in group), *loose]))
        )
    return tuple(reports)


def _in_order(logs: Iterable[Sequence[SignOff]]) -> tuple[SignOff, ...]:
    """Each sign-off once, by time, but never before one that it follows in a log. Ties: rejections last."""
    ranks: dict[tuple[SignOff, int], tuple[datetime, int, bool]] = {}
    for log in logs:
        # Records dated to the second can be alike, as in approve, reject, approve.
        seen: Counter[SignOff] = Counter()
        moments = accumulate((signoff.at for signoff in log), max)
        for position, (signoff, moment) in enumerate(zip(log, moments, strict=True)):
            seen[signoff] += 1
            key, rank = (signoff, seen[signoff]), (moment, position, signoff.decision == "reject")
            ranks[key] = min(rank, ranks.get(key, rank))
    return tuple(signoff for signoff, _repeat in sorted(ranks, key=ranks.__getitem__))
