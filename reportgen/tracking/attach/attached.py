"""All that is attached to one version, or to a run alone, read from the files and verified."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError

from reportgen.approval.history import AttachedReport, Edition, History, reports_from
from reportgen.approval.promotion import Promotion
from reportgen.bundle.verified import Bundle, unverified
from reportgen.errors import DeliveryError, ReportgenError, quoted
from reportgen.report.signoff import SignOff
from reportgen.tracking.attach.description import linked_places
from reportgen.tracking.attach.files import INVITATIONS, PROMOTIONS, RECORDS, RunFiles
from reportgen.tracking.attach.ledger import Attachment, read_ledger
from reportgen.tracking.attach.subject import mismatch, unbound, version_judged
from reportgen.tracking.attach.tags import FOLDER_TAG
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import StoreError
from reportgen.tracking.registry import version_tags
from reportgen.tracking.targets import Target, resolve
from reportgen.tracking.uris import parse

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion

_Note = TypeVar("_Note", bound=BaseModel)


class Attached:
    """Each call reads the store afresh, but for bundles, which do not change."""

    def __init__(self, client: "MlflowClient", target: Target, scratch: Path) -> None:
        self.client, self.target, self.scratch = client, target, scratch
        self._own_runs = [target.run.info.run_id] if target.run else []
        self._files: dict[str, RunFiles] = {}

    @property
    def version(self) -> "ModelVersion":
        assert self.target.version is not None
        return self.target.version

    def beside(self, uri: str) -> "Attached":
        return Attached(self.client, resolve(self.client, uri), self.scratch)

    def files(self, place: str) -> RunFiles:
        """Those of the run in a `runs:/` URI."""
        uri = f"runs:/{parse(place).run_id}"
        if uri not in self._files:
            run = resolve(self.client, uri).run
            assert run is not None
            self._files[uri] = RunFiles(self.client, run, self.scratch)
        return self._files[uri]

    def tags(self) -> dict[str, str]:
        if self.target.version:
            return version_tags(self.client, self.target.version)
        return dict(self.client.get_run(self._own_runs[0]).data.tags)

    def description(self) -> str:
        version = self.target.version
        return (
            self.client.get_model_version(version.name, str(version.version)).description or ""
            if version
            else ""
        )

    def marked_places(self, tags: dict[str, str], linked: list[str]) -> list[str]:
        """Those that the view points at."""
        return [*linked, *(f"runs:/{run}/{tags[FOLDER_TAG]}" for run in self._own_runs if FOLDER_TAG in tags)]

    def history(self) -> History:
        tags, linked = self.tags(), linked_places(self.description())
        ledger, faults = read_ledger(tags)
        expected = [*(each.place for each in ledger), *linked]
        # reportgen 1.0 kept no ledger, and its tags name only the last report. The run's folder has them all.
        found = [files.place(folder) for files in self._runs(expected) for folder in files.folders()]
        claimed = [*expected, *self.marked_places(tags, linked)]
        editions, remarks = [], []
        for place in dict.fromkeys([*expected, *found]):
            entries = [each for each in ledger if each.place == place]
            with _noting(faults):
                if (bundle := self._bundle(place, entries, is_expected=place in expected)) is None:
                    continue
                if self.target.version and (why := mismatch(bundle.report, self.target)):
                    remarks += [why] if place in claimed else []
                elif place in claimed or version_judged(bundle.report) or not self.target.version:
                    editions.append(Edition(place, _time(bundle, place, entries, linked), bundle))
        every = list(map(self._with_invitations, reports_from(editions, self._records(editions, faults))))
        history = History(
            self.target.uri,
            tuple(each for each in every if each.report.kind == "signoff"),
            tuple(dict.fromkeys(faults)),
            tuple(dict.fromkeys(remarks)),
            others=tuple(each for each in every if each.report.kind != "signoff"),
        )
        doubt = unbound(self.client, history.of_record.report, self.target) if history.of_record else None
        return replace(history, doubts=(doubt,)) if doubt else history

    def notes(self, report: AttachedReport, folder: str, kind: type[_Note]) -> list[_Note]:
        """What is kept beside a report, such as its receipts."""
        faults: list[str] = []
        runs = dict.fromkeys(self.files(each.place) for each in report.editions)
        notes = [
            note for files in runs for note in _notes(files, f"{report.report.id}/{folder}", kind, faults)
        ]
        if faults:
            raise DeliveryError("\n".join(faults))
        return notes

    def add_note(self, report: AttachedReport, folder: str, note: BaseModel) -> None:
        self.files(report.current.place).add_note(
            f"{report.report.id}/{folder}", note.model_dump_json().encode()
        )

    def promotions(self) -> list[Promotion]:
        """This version's, oldest first."""
        version, places = self.version, [each.place for each in read_ledger(self.tags())[0]]
        notes = [note for files in self._runs(places) for note in _notes(files, PROMOTIONS, Promotion, [])]
        ours = [each for each in notes if (each.model, each.version) == (version.name, str(version.version))]
        return sorted(ours, key=lambda each: each.at)

    def _runs(self, places: list[str]) -> list[RunFiles]:
        """Its own, and those that hold the places. A run that is gone shows when its place is read."""
        runs = []
        for place in [*(f"runs:/{run}" for run in self._own_runs), *places]:
            with _noting([]):
                runs.append(self.files(place))
        return list(dict.fromkeys(runs))

    def _bundle(self, place: str, entries: list[Attachment], *, is_expected: bool) -> Bundle | None:
        bundle = self.files(place).bundle(place.rpartition("/")[2])
        if bundle is None and is_expected:
            raise unverified(place, ["it was attached, and is gone or has lost its manifest"])
        if bundle and not all(each.matches(bundle) for each in entries):
            raise unverified(place, ["it is not the bundle that was attached there"])
        return bundle

    def _with_invitations(self, report: AttachedReport) -> AttachedReport:
        if not report.report.settings.approval.approvers:
            return report
        runs, folder = (
            {self.files(each.place) for each in report.editions},
            f"{report.report.id}/{INVITATIONS}",
        )
        return replace(report, is_with_approvers=any(files.has_notes(folder) for files in runs))

    def _records(self, editions: list[Edition], faults: list[str]) -> dict[str, list[SignOff]]:
        records: dict[str, list[SignOff]] = {each.bundle.report.id: [] for each in editions}
        for files, report_id in dict.fromkeys(
            (self.files(each.place), each.bundle.report.id) for each in editions
        ):
            records[report_id] += _notes(files, f"{report_id}/{RECORDS}", SignOff, faults)
        return records


@contextmanager
def attached_to(uri: str, tracking_uri: str | None) -> Iterator[Attached]:
    """An alias is resolved once, here."""
    if parse(uri).name is None:
        raise ReportgenError(
            f"{quoted(uri)} is no registered version. Write models:/NAME/7 or models:/NAME@alias."
        )
    with connect(tracking_uri) as client, TemporaryDirectory(prefix="reportgen-") as scratch:
        yield Attached(client, resolve(client, uri), Path(scratch))


def _time(bundle: Bundle, place: str, entries: list[Attachment], linked: list[str]) -> datetime:
    """Without a ledger entry, the report's own date. That is to the second: the links' order breaks ties."""
    position = linked.index(place) if place in linked else 0
    return min(
        (each.at for each in entries), default=bundle.report.created + timedelta(microseconds=position)
    )


def _notes(files: RunFiles, folder: str, kind: type[_Note], faults: list[str]) -> list[_Note]:
    notes = []
    for name, content in files.notes(folder).items():
        try:
            notes.append(kind.model_validate_json(content))
        except ValidationError:
            faults.append(f"{files.place(folder)}/{name} is damaged.")
    return notes


@contextmanager
def _noting(faults: list[str]) -> Iterator[None]:
    """A store that fails to answer says nothing about its files, and is not noted but raised."""
    try:
        yield
    except StoreError:
        raise
    except ReportgenError as error:
        faults.append(str(error))
