"""What one server is responsible for."""

from dataclasses import dataclass
from pathlib import Path

from reportgen.approval.approvers import is_approver
from reportgen.rendering.templates import templates_folder
from reportgen.report.signoff import Required
from reportgen.settings.approval import ApprovalSettings
from reportgen.settings.model import Settings


@dataclass(frozen=True)
class Service:
    settings: Settings
    models: tuple[str, ...] = ()
    """None named: every registered model."""
    tracking_uri: str | None = None

    @property
    def templates(self) -> Path | None:
        return templates_folder(None, self.settings.report.templates)

    def covers(self, model: str) -> bool:
        return model in self.models or not self.models

    def accepts(self, asked: ApprovalSettings, role: str, address: str) -> bool:
        """Whoever attaches a report chooses its approvers and its URL. Our own settings limit both."""
        own = self.settings.approval
        is_listed = is_approver(own, role, address) or not Required.by(self.settings).is_personal(role)
        return is_approver(asked, role, address) and is_listed and own.url in (None, asked.url)
