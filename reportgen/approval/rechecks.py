"""Where a version's rechecks leave it. A failure stands until newer cases have passed."""

from collections.abc import Sequence

from reportgen.approval.attached_report import AttachedReport
from reportgen.report.gates import Verdict


def recheck_state(
    rechecks: Sequence[AttachedReport], reports: Sequence[AttachedReport], record: AttachedReport | None
) -> Verdict | None:
    """A failure if one stands; else the verdict of the newest recheck since the report of record."""
    for failed in (each for each in rechecks if each.outline.verdict == "fail"):
        if not any(_clears(each, failed, rechecks, reports) for each in rechecks):
            return "fail"
    since = [
        each.outline.verdict
        for each in rechecks
        if record is None or each.outline.rechecks == record.id or each.since > record.since
    ]
    return next((verdict for verdict in reversed(since) if verdict != "fail"), None)


def _clears(
    passed: AttachedReport,
    failed: AttachedReport,
    rechecks: Sequence[AttachedReport],
    reports: Sequence[AttachedReport],
) -> bool:
    now, then = passed.outline, failed.outline
    # The criteria of an unsigned trial could be any.
    criteria = {then.rechecks, *(each.id for each in reports if each.signoffs)}
    if now.verdict != "pass" or now.rechecks not in criteria:
        return False
    signed = [each.outline for each in reports if each.id == now.rechecks]
    if any(now.cases.are_those_of(each.cases) for each in signed):
        return False
    if then.period:
        return now.period is not None and now.period[1] > then.period[1]
    earlier = (each.outline.cases for each in rechecks if each.since < passed.since)
    return passed.since > failed.since and not any(map(now.cases.may_be_those_of, earlier))
