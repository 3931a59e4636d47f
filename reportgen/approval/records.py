"""What is recorded about a version. Records are only ever added, and all else is worked out from them."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import ClassVar, Self

from pydantic import AwareDatetime

from reportgen.approval.outline import Outline
from reportgen.approval.seal import is_sealed
from reportgen.bundle.manifest import MANIFEST, SIGNED_PDF, digest
from reportgen.bundle.verification import Bundle
from reportgen.report.figures import Part
from reportgen.report.gates import Verdict
from reportgen.report.signoff import Decisions, Required, SignOff


class Record(Part):
    kind: ClassVar[str]
    """Part of the name of the record's file."""


class Attachment(Record):
    """A bundle was uploaded."""

    kind = "attached"
    outline: Outline
    manifest: str
    """The text of its manifest, against which the files are verified and from which they are repaired."""
    places: tuple[str, ...]
    signoffs: tuple[SignOff, ...] = ()
    shows: str | None = None
    """The `fingerprint` of the decisions on the pages of its signed copy."""
    is_sealed: bool = False
    is_bound: bool = True
    """False if nothing in the report shows that it is about this version."""

    @classmethod
    def of(cls, bundle: Bundle, places: Iterable[str], shown: Decisions, *, is_bound: bool) -> Self:
        signed = bundle.contents.get(SIGNED_PDF)
        return cls(
            outline=Outline.of(bundle.report),
            manifest=bundle.contents[MANIFEST].decode(),
            places=tuple(places),
            signoffs=bundle.signoffs,
            shows=fingerprint(shown) if signed else None,
            is_sealed=signed is not None and is_sealed(signed),
            is_bound=is_bound,
        )


class _OnReport(Record):
    report: str
    verdict: Verdict
    """Another release may reach another verdict under the same id. Whoever signed one never saw the other."""
    files: str
    """The hash of the very files that people were given."""
    required: Required
    """All that the report needed at that moment, which from then on stays on the version."""


class Asked(_OnReport):
    """A report is being sent out for a decision. This is recorded before the first mail leaves."""

    kind = "asked"
    invited: tuple[tuple[str, str], ...] = ()
    """The role and the address of each who gets a personal link."""
    readers: tuple[str, ...] = ()
    """Those who get a copy."""
    by_server: bool = False


class Decided(_OnReport):
    kind = "decided"
    signoff: SignOff
    order: AwareDatetime
    """The sign-off's time, moved on if need be so that it follows those before it in a bundle's log."""
    seal_mark: str | None = None
    overridden: tuple[SignOff, ...] = ()
    """The rejections that it set aside, whose authors are to be told."""


class Promotion(Record):
    kind = "promoted"
    model: str
    version: str
    alias: str
    replaced: str | None
    """The version that held the alias until then."""
    report: str
    by: str
    at: AwareDatetime
    reason: str | None = None
    required: Required | None = None
    """What the report was approved under. Release 1.1 did not record it."""


class Receipt(Record):
    """A mail server accepted a mail."""

    kind = "mailed"
    edition: str
    """What was sent: the report's id, and then its language and last sign-off, or its files and a role."""
    to: str
    at: datetime
    message_id: str


class Note(Record):
    """Something was done that must not be done again, such as a server's work on a new version."""

    kind = "noted"
    text: str


@dataclass(frozen=True)
class Records:
    """Those of one version, oldest first, each with the time at which it was recorded."""

    attachments: list[tuple[datetime, Attachment]] = field(default_factory=list)
    asks: list[tuple[datetime, Asked]] = field(default_factory=list)
    decisions: list[tuple[datetime, Decided]] = field(default_factory=list)


def fingerprint(decisions: Decisions) -> str:
    """Equal for two sets of decisions that a signed copy would show alike."""
    signoffs = [each.model_dump_json(exclude_defaults=True) for each in decisions.signoffs]
    return digest(repr((signoffs, decisions.waiting)).encode())[:16]


def decisions_in(bundle: Bundle, known: Iterable[SignOff], required: Required) -> Iterator[Decided]:
    """The records for those of a bundle's sign-offs that are not yet known."""
    # Release 1.0 dated sign-offs to the second, so two can be alike, as in approve, reject, approve.
    left, order = Counter(known), None
    for signoff in bundle.signoffs:
        order = max(signoff.at, order + timedelta(microseconds=1)) if order else signoff.at
        left[signoff] -= 1
        if left[signoff] < 0:
            yield Decided(
                report=bundle.report.id,
                verdict=bundle.report.verdict,
                files=bundle.manifest.files_sha256,
                required=required,
                signoff=signoff,
                order=order,
            )
