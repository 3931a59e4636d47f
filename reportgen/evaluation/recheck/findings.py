"""What someone who relies on the approval should know."""

from collections.abc import Iterator, Sequence

from reportgen.evaluation.recheck.signed import cases_of
from reportgen.findings import about_recheck
from reportgen.report.figures import Contrast
from reportgen.report.model import Finding, Report
from reportgen.report.recheck import Recheck, Signed
from reportgen.stats import catalogue


def recheck_findings(report: Report, recheck: Recheck, main_metrics: Sequence[str]) -> Iterator[Finding]:
    signed, labels = recheck.signed, recheck.labels
    if signed.state != "approved":
        yield about_recheck.NOT_APPROVED(report=signed.id)
    if _is_same_data(report, signed):
        yield about_recheck.SAME_DATA()
    if not labels.labelled:
        yield about_recheck.LABELS_PENDING(cases=labels.cases)
    elif labels.labelled < labels.cases:
        kind = about_recheck.LABELS_UNEVEN if labels.gaps else about_recheck.LABELS_MISSING
        yield kind(missing=labels.cases - labels.labelled, cases=labels.cases)
    if signed.review_by and signed.review_by < report.created.date():
        yield about_recheck.REVIEW_OVERDUE(day=signed.review_by.isoformat())
    yield from _losses(report, recheck, main_metrics)
    if shifted := [each.psi for each in recheck.outputs if each.is_shifted]:
        yield about_recheck.SCORES_SHIFTED(psi=max(shifted))
    for each in recheck.groups:
        if each.is_shifted:
            yield about_recheck.MIX_SHIFTED(slice=each.name, psi=each.psi)


def _is_same_data(report: Report, signed: Signed) -> bool:
    if signed.data_sha256 == report.data.sha256:
        return True
    return signed.cases is not None and signed.cases.are_those_of(cases_of(report))


def _losses(report: Report, recheck: Recheck, main_metrics: Sequence[str]) -> Iterator[Finding]:
    """On what is gated and has not failed already, and on the main metric. A search of all would find one."""
    gates = [gate for gate in report.gates if gate.class_name is None and gate.slice is None]
    main = [
        (key, report.operating) for key in main_metrics if key in report.candidate.figures(report.operating)
    ]
    failed = {gate.metric for gate in gates if gate.status == "fail"}
    for key, threshold in dict([*main[:1], *((gate.metric, gate.threshold) for gate in gates)]).items():
        sides = (each.figures(threshold) for each in (report.candidate, recheck.signed.results))
        found = Contrast.unpaired(key, *sides)
        # More work is no loss of skill, and its own gate says when it is too much.
        if found.reading == "worse" and key not in failed and key != catalogue.flag_rate.key:
            yield about_recheck.WORSE_THAN_SIGNED(metric=key)
