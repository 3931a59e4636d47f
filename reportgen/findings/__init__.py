"""What a signer should know, each kind under a stable code."""

from types import MappingProxyType

from reportgen.findings import (
    about_data,
    about_errors,
    about_groups,
    about_labels,
    about_model,
    about_recheck,
    about_runs,
)
from reportgen.findings.kind import Kind

KINDS = MappingProxyType(
    {
        entry.code: entry
        for module in (
            about_model,
            about_groups,
            about_errors,
            about_labels,
            about_data,
            about_runs,
            about_recheck,
        )
        for entry in vars(module).values()
        if isinstance(entry, Kind)
    }
)
