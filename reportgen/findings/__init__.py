"""What a signer should know, each kind under a stable code."""

from types import MappingProxyType
from typing import Any

from reportgen.earlier_releases.reports import unrecorded_losses
from reportgen.findings import (
    about_data,
    about_datasets,
    about_grades,
    about_model,
    about_own_metrics,
    about_recheck,
    about_runs,
    about_time,
    about_traces,
)
from reportgen.findings.kind import Kind
from reportgen.report.model import Finding, Report

KINDS = MappingProxyType(
    {
        entry.code: entry
        for module in (
            about_model,
            about_time,
            about_datasets,
            about_data,
            about_runs,
            about_traces,
            about_recheck,
            about_own_metrics,
            about_grades,
        )
        for entry in vars(module).values()
        if isinstance(entry, Kind)
    }
)
"""Every kind that the `about_` modules define, by its code."""


def all_findings(report: Report) -> list[Finding]:
    """Return the findings that a document shows: the stored ones, and any that an earlier release omitted."""
    # Only release 1.0 stored no method codes. A later one may have left a loss out as possible luck.
    if report.method_codes:
        return list(report.findings)
    whole = {"overall", "at"}
    needed: dict[str, Any] = {"gates": True, "operating": True, "findings": True, "candidate": whole}
    stored = report.model_dump(include=needed | {"comparison": {"champion": whole, "difference": whole}})
    losses = (about_model.WORSE_THAN_CHAMPION(**values) for values in unrecorded_losses(stored))
    return [*losses, *report.findings]
