"""The settings that are kept with a registered model, and say what each of its versions must go through."""

from functools import cached_property
from typing import Any

from pydantic import AwareDatetime

from reportgen.approval.records import Record
from reportgen.report.signoff import Required, addresses_in
from reportgen.settings.load import load_settings
from reportgen.settings.model import Settings

DEFAULT_ALIAS = "champion"


class Policy(Record):
    kind = "policy"
    settings: dict[str, Any]
    """As in a settings file, but for the paths of the logo and the templates, whose content is kept here."""
    by: str
    at: AwareDatetime
    reason: str
    logo: str | None = None
    """A `data:` URI."""
    templates: dict[str, str] = {}
    former_approvers: dict[str, tuple[str, ...]] = {}
    """By role, the addresses that earlier policies named. Approvals that those people gave still count."""

    @cached_property
    def parsed(self) -> Settings:
        return load_settings(self.settings, {})

    @cached_property
    def required(self) -> Required:
        asked = Required.by(self.parsed)
        eligible = {
            role: tuple(dict.fromkeys([*listed, *addresses_in(self.former_approvers, role)]))
            for role, listed in asked.approvers.items()
        }
        return asked.model_copy(update={"eligible": eligible})

    @property
    def every_approver(self) -> dict[str, tuple[str, ...]]:
        """What the next policy takes as its `former_approvers`."""
        return (Required(eligible=self.former_approvers) | self.required).eligible


def champion_alias(settings: Settings) -> str | None:
    """The alias by which the settings name their champion, if they do."""
    source = settings.champion.source if settings.champion else None
    if not source or not source.startswith("models:/") or "@" not in source.rpartition("/")[2]:
        return None
    alias = source.rpartition("@")[2]
    return None if alias == "latest" else alias
