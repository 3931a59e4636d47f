"""The settings that say what an approval takes."""

from reportgen.settings.section import Section


class ApprovalSettings(Section):
    """What an approval takes, beyond the roles in `report.signers`."""

    distinct_signers: bool = False
    """One person may approve in one role only."""
