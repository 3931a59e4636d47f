"""From settings to a Report."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from reportgen.errors import ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.evaluation.self_reported import self_reported
from reportgen.language import Language
from reportgen.predictions import Claims
from reportgen.rendering.templates import templates_folder
from reportgen.report.model import Report
from reportgen.settings.model import Settings
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.inputs import load_or_claims

Step = Callable[[str], AbstractContextManager[object]]
"""Shows what is being done for as long as the block runs."""


def evaluate(settings: Settings, data: object, tracking_uri: str | None, step: Step = nullcontext) -> Report:
    with step("Reading the predictions"):
        inputs = load_or_claims(settings, data, tracking_uri)
    if isinstance(inputs, Claims):
        return self_reported(inputs)
    with step(f"Evaluating {len(inputs.test.label):,} rows"):
        return assess(inputs)


def check_runnable(settings: Settings, *, attach: bool) -> None:
    """What can be refused without the data is refused before it is read."""
    if not (settings.data.source or settings.model.uri):
        raise ReportgenError(
            "No predictions are named. Give a source, as in reportgen run predictions.csv, "
            "or settings with data.source, as in reportgen run -c reportgen.yaml."
        )
    Language(settings.report.language, templates_folder(None, settings.report.templates))
    if attach and not (settings.model.uri or is_mlflow_uri(settings.data.source)):
        raise ReportgenError(
            "--attach: the predictions come from no MLflow run or model. Name one with --model runs:/ID or "
            "--model models:/NAME/7, or leave out --attach."
        )
