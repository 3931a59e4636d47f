"""Settings are frozen, so what reading finds out goes into a copy."""

from typing import Literal

from reportgen.settings.model import Settings


def changed(
    settings: Settings, section: Literal["model", "data", "tuning", "champion"], **values: object
) -> Settings:
    return settings.model_copy(update={section: getattr(settings, section).model_copy(update=values)})
