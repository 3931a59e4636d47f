"""Gather the account of a report's model. Whatever cannot be read is named in it, and stops nothing."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from reportgen.errors import ReportgenError
from reportgen.report.model import Report
from reportgen.report.model_account import Build, LoggedPicture, ModelAccount, Unread
from reportgen.report.own_sections import OwnFigure, every_block
from reportgen.tracking.account.build import build_of, changed_parameters
from reportgen.tracking.account.descriptions import descriptions_of
from reportgen.tracking.account.explanations import importances_in, picture_paths, read_logged_picture
from reportgen.tracking.account.learning_curves import learning_curves
from reportgen.tracking.account.run_listing import RunListing
from reportgen.tracking.account.saved_model import SavedModel, saved_model
from reportgen.tracking.account.trials import tuning_of
from reportgen.tracking.connection import connect
from reportgen.tracking.errors import UnreachableError, faults_explained
from reportgen.tracking.predictions.find_in_run import has_test_set
from reportgen.tracking.provenance import model_origin
from reportgen.tracking.uris import Target, is_mlflow_uri, logged_models, resolve

if TYPE_CHECKING:
    from mlflow import MlflowClient, entities

_Found = TypeVar("_Found")


def with_account(report: Report, tracking_uri: str | None) -> Report:
    """Return the report with the account of its model, if it is about one in MLflow."""
    if (origin := model_origin(report)) is None:
        return report
    with connect(tracking_uri) as client:
        account = _Reader(client).account(resolve(client, origin.location), report)
    return report.model_copy(update={"account": account})


@dataclass
class _Reader:
    client: "MlflowClient"
    unread: list[Unread] = field(default_factory=list)
    is_unreachable: bool = False

    def account(self, target: Target, report: Report) -> ModelAccount:
        client, run = self.client, target.run
        described = self._tried("description", lambda: descriptions_of(client, target)) or ((), ())
        files = self._tried("files", lambda: RunListing(client, run)) if run else None
        saved = self._tried("model", lambda: saved_model(client, target, files)) or SavedModel()
        build = build_of(run, saved)
        champion = self._tried("champion", lambda: self._champion(target, report))
        importances = files and self._tried("importances", lambda: importances_in(files, build.inputs))
        curves = run and self._tried("curves", lambda: learning_curves(client, run, build.datasets))
        tuning = run and self._tried("trials", lambda: tuning_of(client, run, files))
        pictures = self._pictures(files, report, has_chart=importances is not None) if files else ()
        models = (logged_models(run) if run else []) or (files.model_folders if files else [])
        return ModelAccount(
            build=build,
            description=described[0],
            version_description=described[1],
            curves=curves or (),
            importances=importances,
            pictures=pictures,
            tuning=tuning,
            champion=champion,
            changed_parameters=changed_parameters(build, champion) if champion else (),
            shares_its_run=len(models) > 1,
            can_be_scored=bool(report.data.task is None and build.flavour and run and has_test_set(run)),
            unread=tuple(dict.fromkeys(self.unread)),
        )

    def _champion(self, candidate: Target, report: Report) -> Build | None:
        origin = report.data.origins.get("champion")
        if origin is None or not is_mlflow_uri(origin.location):
            return None
        target = resolve(self.client, origin.location)
        # What one run logged cannot tell two of its models apart, and would say that nothing changed.
        if target.run and _id_of(target.run) == _id_of(candidate.run):
            return None
        files = RunListing(self.client, target.run) if target.run and not target.is_model else None
        saved = self._tried("champion", lambda: saved_model(self.client, target, files))
        return build_of(target.run, saved or SavedModel())

    def _pictures(self, files: RunListing, report: Report, *, has_chart: bool) -> tuple[LoggedPicture, ...]:
        """Return the figures that explain the model, but for those that the team's own sections show."""
        blocks = every_block(block for section in report.sections for block in section.blocks)
        shown = {block.picture.pixels_sha256 for block in blocks if isinstance(block, OwnFigure)}
        paths = picture_paths(files, has_chart=has_chart)
        read = (self._tried("pictures", partial(read_logged_picture, files, path)) for path in paths)
        return tuple(each for each in read if each and each.picture.pixels_sha256 not in shown)

    def _tried(self, part: Unread, read: Callable[[], _Found]) -> _Found | None:
        """Return what `read` gives, or note that this part is unread. Anyone may have written these files."""
        try:
            with faults_explained(self.client.tracking_uri, Exception):
                # A store that has stopped answering would make each further part wait for minutes.
                if not self.is_unreachable:
                    return read()
        except ReportgenError as error:
            self.is_unreachable = isinstance(error, UnreachableError)
        self.unread.append(part)
        return None


def _id_of(run: "entities.Run | None") -> str | None:
    return run.info.run_id if run else None
