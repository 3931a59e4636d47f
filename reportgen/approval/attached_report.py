"""One report on a version: its editions, who was asked about it, and what they decided."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from reportgen.approval.outline import Outline
from reportgen.approval.records import Asked, Attachment, Decided, Records, fingerprint
from reportgen.bundle.manifest import PDF, Manifest
from reportgen.report.signoff import Decisions, SignOff


@dataclass(frozen=True)
class Edition:
    """One attached bundle. A report gains an edition with each sign-off, language or look."""

    attachment: Attachment
    at: datetime
    places: tuple[str, ...]
    """Where its copies lie: on the training run first, and then on the model's own."""

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.model_validate_json(self.attachment.manifest)

    @property
    def name(self) -> str:
        return self.places[0].rpartition("/")[2]


@dataclass(frozen=True, eq=False)
class AttachedReport:
    editions: tuple[Edition, ...]
    """Oldest first, as are the rest."""
    decided: tuple[Decided, ...]
    asks: tuple[Asked, ...]
    chosen_files: str | None = None
    """Set for someone who was sent certain files, though an edition in another language has come since."""

    @property
    def id(self) -> str:
        return self.outline.id

    @property
    def outline(self) -> Outline:
        return self.current.attachment.outline

    @property
    def outlines(self) -> list[Outline]:
        """They have the same figures, but may name their champion and their columns in different ways."""
        return [each.attachment.outline for each in self.editions]

    @property
    def since(self) -> datetime:
        return self.editions[0].at

    @cached_property
    def signoffs(self) -> tuple[SignOff, ...]:
        """Without approvals that did not fill their role when recorded, such as a name typed on a copy."""
        return tuple(
            each.signoff
            for each in self.decided
            if each.signoff.decision == "reject" or each.required.is_filled_by(each.signoff)
        )

    @property
    def is_with_approvers(self) -> bool:
        """Someone was sent a personal link to it."""
        return any(each.invited for each in self.asks)

    @property
    def is_under_review(self) -> bool:
        return bool(self.signoffs) or self.is_with_approvers

    @cached_property
    def files(self) -> str:
        """The hash of the files that most people have signed; of equals, the newest with a PDF."""

        def rank(edition: Edition) -> tuple[int, bool, datetime]:
            return (
                len(self._decided_on(edition.manifest.files_sha256)),
                PDF in edition.manifest.files,
                edition.at,
            )

        return self.chosen_files or max(self.editions, key=rank).manifest.files_sha256

    @cached_property
    def current(self) -> Edition:
        """The fullest edition of those files. Its signed copy may lag behind the decisions."""
        return max(self.editions_of_its_files, key=lambda each: (len(each.attachment.signoffs), each.at))

    @property
    def log(self) -> tuple[Decided, ...]:
        """The decisions that were given for those very files."""
        return self._decided_on(self.files)

    def showing(self, decisions: Decisions) -> Edition | None:
        """The edition that is up to date with the decisions, if there is one. A sealed one comes first."""
        log, shows = tuple(each.signoff for each in self.log), fingerprint(decisions)
        needs_signed_copy = bool(log) and PDF in self.current.manifest.files
        found = [
            each
            for each in self.editions_of_its_files
            if each.attachment.signoffs == log and (each.attachment.shows == shows or not needs_signed_copy)
        ]
        return max(found, key=lambda each: (each.attachment.is_sealed, each.at), default=None)

    def as_sent(self, files: str) -> "AttachedReport | None":
        has_them = any(each.manifest.files_sha256 == files for each in self.editions)
        return replace(self, chosen_files=files) if has_them else None

    @property
    def editions_of_its_files(self) -> list[Edition]:
        return [each for each in self.editions if each.manifest.files_sha256 == self.files]

    def _decided_on(self, files: str) -> tuple[Decided, ...]:
        return tuple(each for each in self.decided if each.files == files)


def reports_from(records: Records) -> list[AttachedReport]:
    """In the order in which they were first attached."""
    editions: dict[tuple[str, str], dict[tuple[str, str | None], Edition]] = {}
    for at, attachment in records.attachments:
        of_report = editions.setdefault((attachment.outline.id, attachment.outline.verdict), {})
        key = (attachment.manifest, attachment.shows)
        first = of_report.get(key, Edition(attachment, at, ()))
        of_report[key] = replace(first, places=tuple(dict.fromkeys([*first.places, *attachment.places])))
    return [
        AttachedReport(
            tuple(of_report.values()),
            in_order(each for _at, each in records.decisions if (each.report, each.verdict) == key),
            tuple(each for _at, each in records.asks if (each.report, each.verdict) == key),
        )
        for key, of_report in editions.items()
    ]


def in_order(decided: Iterable[Decided]) -> tuple[Decided, ...]:
    """Each decision once, though two people may have attached it. In a tie, a rejection comes last."""
    distinct = {(each.signoff, each.order): each for each in reversed(list(decided))}
    return tuple(sorted(distinct.values(), key=lambda each: (each.order, each.signoff.decision == "reject")))
