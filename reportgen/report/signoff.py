"""A decision on a report."""

from datetime import datetime
from typing import Literal

from reportgen.report.figures import Part


class SignOff(Part):
    """One person's decision on one report. A record, not proof of identity."""

    by: str
    role: str
    decision: Literal["approve", "reject"]
    note: str | None = None
    waiver: bool
    """An approval although the verdict is not `pass`."""
    at: datetime
    report_sha256: str
