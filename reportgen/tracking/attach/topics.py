"""The part of a record's file name that answers a common question without a download."""

from typing import Literal

from reportgen.bundle.manifest import digest

Mail = Literal["link", "copy", "notice"]
Step = Literal["begun", "done", "withdrawn", "displaced"]
"""Of a promotion. `displaced` is recorded for the version that lost the alias."""


def of_mail(kind: Mail, address: str, edition: str | None = None) -> str:
    """Without an edition, how the topic of every such mail to that address begins."""
    return f"{kind}-{short(address.lower())}-{'' if edition is None else short(edition)}"


def of_promotion(step: Step, alias: str) -> str:
    return f"{step}-{short(alias)}"


def short(text: str) -> str:
    return digest(text.encode())[:12]
