"""No criterion is met under a critical finding, whatever its own figure says."""

from collections.abc import Collection

from reportgen.report.gates import Gate
from reportgen.report.methods import METHODS, methods_in
from reportgen.report.model import Report

_USUAL_METHOD, _METHOD = "earned-passes", "withheld-passes"


def with_passes_withheld(report: Report, allowed_for: Collection[str] = ()) -> Report:
    """Call it once the report has all its findings. A failure stays a failure."""
    is_critical = any(
        each.severity == "critical" and each.code not in allowed_for for each in report.findings
    )
    if not (is_critical and any(gate.status == "pass" for gate in report.gates)):
        return report
    # The other code tells `verify --recompute` that an earlier release judged these gates by another rule.
    methods = dict(
        (_METHOD, METHODS[_METHOD]) if code == _USUAL_METHOD else (code, sentence)
        for code, sentence in methods_in(report).items()
    )
    update = {
        "gates": tuple(_withheld(gate) if gate.status == "pass" else gate for gate in report.gates),
        "verdict": "inconclusive" if report.verdict == "pass" else report.verdict,
        "methods": tuple(methods.values()),
        "method_codes": tuple(methods),
    }
    return report.model_copy(update=update)


def _withheld(gate: Gate) -> Gate:
    statuses = {"inconclusive": sum(gate.statuses.values())} if gate.statuses else {}
    return gate.model_copy(
        update={"status": "inconclusive", "note": "critical-finding", "statuses": statuses}
    )
