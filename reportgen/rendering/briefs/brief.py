"""What a shorter document hands to `brief.html`."""

from collections.abc import Sequence
from dataclasses import dataclass

from reportgen.rendering.exhibits import Exhibit, Headline, Section


@dataclass(frozen=True)
class Block:
    """A part of page 1."""

    heading: str
    exhibits: Sequence[Exhibit] = ()
    numbers: Sequence[Headline] = ()
    lines: Sequence[tuple[str, str]] = ()
    """Each a name and a short text."""
    style: str = ""
    """The class of its tables."""


@dataclass(frozen=True)
class Brief:
    title: str
    subject: str
    """What each page's head says that it is about."""
    facts: Sequence[tuple[str, str]]
    status: str
    """The look of the answer, as that of a verdict."""
    blocks: Sequence[Block]
    sections: Sequence[Section]
    metrics: Sequence[str]
    """Those that the glossary explains."""
    closing: Block | None = None
    """After the risks."""
    risks: str = ""
    """Their heading, if not the usual one."""
    has_criteria: bool = False
    """Whether the appendix gives each in full."""
