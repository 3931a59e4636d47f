"""The records that are stored about a model and its versions.

Records are only ever added, and the state of a version is always worked out from them. The names of their
fields and their `kind` are a stored format, so they must not be renamed.
"""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from functools import cached_property
from getpass import getuser
from typing import Any, ClassVar, Self

from pydantic import AwareDatetime, Field, JsonValue

from reportgen.approval.seal import is_sealed
from reportgen.bundle.manifest import MANIFEST, SIGNED_PDF, digest
from reportgen.bundle.verification import Bundle
from reportgen.evaluation.recheck.signed_report import cases_of
from reportgen.report.figures import Part
from reportgen.report.gates import Verdict
from reportgen.report.model import ModelVersion, Report, ReportKind
from reportgen.report.own_sections import DraftSection
from reportgen.report.recheck import Cases
from reportgen.report.signoff import Decisions, Required, SignOff, addresses_in
from reportgen.settings.data_sections import Scale
from reportgen.settings.keys import StoredSettings
from reportgen.settings.load import load_settings
from reportgen.settings.model import Settings, TaskName

REQUEST_HANDLED = "announced"
"""The text of the `DoneMarker` which says that no server should start a request for the version."""
DEFAULT_ALIAS = "champion"
# GITHUB_TRIGGERING_ACTOR comes first because in a rerun of a job, GITHUB_ACTOR is whoever ran it first.
_LOGINS = ("GITHUB_TRIGGERING_ACTOR", "GITHUB_ACTOR", "GITLAB_USER_LOGIN", "MLFLOW_TRACKING_USERNAME")


class ReportSummary(Part):
    """The few facts about a report that approval needs, stored so that a large report need not be read."""

    id: str
    kind: ReportKind
    verdict: Verdict
    created: datetime
    task: TaskName | None
    scale: Scale | None
    classes: tuple[str, ...]
    """The two classes of a binary model. It is empty for every other task."""
    settings: StoredSettings
    as_given: dict[str, JsonValue] | None
    is_comparing: bool
    champion: ModelVersion | None
    champion_run: str | None
    champion_alias: str | None
    """The alias that named the champion, unless that is an alias of another model."""
    compares_own: bool = False
    """True if the champion is a version of the same model, even if the model has been renamed since."""
    period: tuple[date, date] | None
    cases: Cases
    rechecks: str | None
    """In a recheck, the id of the signed report that was rechecked."""
    headline: dict[str, float]
    """The figures that are logged as metrics on the MLflow run."""

    @classmethod
    def of(cls, report: Report) -> Self:
        from reportgen.rendering.tasks import task_words

        origins, figures = report.data.origins, report.candidate.figures(report.operating)
        champion, names = origins.get("champion"), _model_names(report)
        alias = report.champion_alias or (champion.version.alias if champion and champion.version else None)
        headline = {key: figures[key].value for key in task_words(report).run_metrics if key in figures}
        return cls(
            **{name: getattr(report, name) for name in ("id", "kind", "verdict", "created", "settings")},
            task=report.data.task,
            scale=report.data.scale,
            classes=report.data.classes if report.data.task == "binary" else (),
            as_given=report.as_given,
            is_comparing=report.comparison is not None,
            champion=champion.version if champion else None,
            champion_run=champion.run.id if champion and champion.run else None,
            champion_alias=alias if len(set(names)) < 2 else None,
            compares_own=len(names) == 2 and len(set(names)) == 1,
            period=report.data.period,
            cases=cases_of(report),
            rechecks=report.recheck.signed.id if report.recheck else None,
            headline={key: value for key, value in headline.items() if value is not None},
        )


def _model_names(report: Report) -> list[str]:
    """Return the registered names of the judged model and of its champion, as far as they have one."""
    versions = {role: origin.version for role, origin in report.data.origins.items() if origin.version}
    both = (versions.get("model") or versions.get("test"), versions.get("champion"))
    return [each.name for each in both if each]


class Record(Part):
    kind: ClassVar[str]
    """The word for this type of record in the name of its file."""


class UploadRecord(Record):
    """A bundle was uploaded to MLflow. Its field `outline` holds the summary of the bundle's report."""

    kind = "attached"
    outline: ReportSummary
    manifest: str
    """The text of the bundle's manifest, which is used to verify the uploaded files and to repair them."""
    places: tuple[str, ...]
    signoffs: tuple[SignOff, ...] = ()
    shows: str | None = None
    """The `fingerprint` of the decisions that the bundle's signed PDF shows, if it has one."""
    is_sealed: bool = False
    is_bound: bool = True
    """False if nothing in the report proves that it is about this version."""

    @classmethod
    def of(cls, bundle: Bundle, places: Iterable[str], shown: Decisions, *, is_bound: bool) -> Self:
        signed = bundle.contents.get(SIGNED_PDF)
        return cls(
            outline=ReportSummary.of(bundle.report),
            manifest=bundle.contents[MANIFEST].decode(),
            places=tuple(places),
            signoffs=bundle.signoffs,
            shows=fingerprint(shown) if signed else None,
            is_sealed=signed is not None and is_sealed(signed),
            is_bound=is_bound,
        )


class _OnReport(Record):
    """The fields that requests and decisions share, which say exactly what people were shown."""

    report: str
    verdict: Verdict
    """A later release may reach another verdict under the same id, and that counts as another report."""
    files: str
    """The hash of the report files that people were given."""
    required: Required
    """The approvals that the report needed at that moment. The version goes on needing them afterwards."""


class RequestRecord(_OnReport):
    """A report was sent out for a decision. This record is stored before the first mail leaves."""

    kind = "asked"
    invited: tuple[tuple[str, str], ...] = ()
    """The role and address of each person who gets a personal link."""
    readers: tuple[str, ...] = ()
    """The addresses that get a copy of the report without a personal link."""
    by_server: bool = False


class DecisionRecord(_OnReport):
    """Someone approved or rejected a report."""

    kind = "decided"
    signoff: SignOff
    order: AwareDatetime
    """The time to sort by. It is the sign-off's, moved later if needed to keep a bundle's log in order."""
    seal_mark: str | None = None
    overridden: tuple[SignOff, ...] = ()
    """The rejections that this approval overrode. Their authors are told by mail."""


class Promotion(Record):
    """An alias was moved to a version."""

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
    """The approvals that the report needed. Release 1.1 did not store this."""


class Receipt(Record):
    """A mail server accepted a mail."""

    kind = "mailed"
    edition: str
    """What was sent: the report's id, then its language and last sign-off, or its files and a role."""
    to: str
    at: datetime
    message_id: str


class DoneMarker(Record):
    """Marks a job as done so that it is not repeated, such as a server's handling of a new version."""

    kind = "noted"
    text: str


@dataclass(frozen=True)
class ApprovalRecords:
    """The records of one version, oldest first, each paired with the time at which it was stored."""

    uploads: list[tuple[datetime, UploadRecord]] = field(default_factory=list)
    requests: list[tuple[datetime, RequestRecord]] = field(default_factory=list)
    decisions: list[tuple[datetime, DecisionRecord]] = field(default_factory=list)


def fingerprint(decisions: Decisions) -> str:
    """Return a hash that changes whenever a signed PDF would have to show something different."""
    signoffs = [each.model_dump_json(exclude_defaults=True) for each in decisions.signoffs]
    return digest(repr((signoffs, decisions.waiting)).encode())[:16]


def decisions_in(bundle: Bundle, known: Iterable[SignOff], required: Required) -> Iterator[DecisionRecord]:
    """Yield a decision record for each sign-off in the bundle that is not among the known ones."""
    # Sign-offs are counted because two can be identical: release 1.0 dated them only to the second, and
    # someone may approve, reject and approve again within one.
    left, order = Counter(known), None
    for signoff in bundle.signoffs:
        order = max(signoff.at, order + timedelta(microseconds=1)) if order else signoff.at
        left[signoff] -= 1
        if left[signoff] < 0:
            yield DecisionRecord(
                report=bundle.report.id,
                verdict=bundle.report.verdict,
                files=bundle.manifest.files_sha256,
                required=required,
                signoff=signoff,
                order=order,
            )


class Policy(Record):
    """The settings that are kept with a registered model, which each of its versions has to meet."""

    kind = "policy"
    settings: dict[str, Any]
    """The content of a settings file, without the paths of the logo and templates, which are stored below."""
    by: str
    at: AwareDatetime
    reason: str
    logo: str | None = None
    """The logo as a `data:` URI."""
    templates: dict[str, str] = {}
    sections: tuple[DraftSection, ...] = Field((), exclude_if=lambda own: not own)
    former_approvers: dict[str, tuple[str, ...]] = {}
    """The addresses that earlier policies named for each role. Approvals by these people still count."""

    @cached_property
    def parsed(self) -> Settings:
        # Sections come only from the field above, so that no policy can have a local file read into a report.
        return load_settings(self.settings, {"report.sections": None})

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
        """The addresses that this or any earlier policy named, which become the next policy's former ones."""
        return (Required(eligible=self.former_approvers) | self.required).eligible


def champion_alias(settings: Settings) -> str | None:
    """Return the alias by which the settings name their champion, or None if they use no alias."""
    source = settings.champion.source if settings.champion else None
    if not source or not source.startswith("models:/") or "@" not in source.rpartition("/")[2]:
        return None
    alias = source.rpartition("@")[2]
    return None if alias == "latest" else alias


def login() -> str:
    """Return the name to store as the author of a policy or promotion. It is no proof of identity."""
    with suppress(KeyError, OSError):  # A container's user may have no name.
        return next(filter(None, map(os.environ.get, _LOGINS)), None) or getuser()
    return "unknown"
