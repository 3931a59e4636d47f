"""Read the predictions that the settings name, and evaluate them into a Report."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from reportgen.errors import ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.evaluation.self_reported import self_reported
from reportgen.predictions import Claims, Inputs
from reportgen.report.model import Report
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.basis import Basis
from reportgen.workflows.inputs import load_or_claims

Step = Callable[[str], AbstractContextManager[object]]
"""A progress display. It takes a description of some work and shows it while the `with` block runs."""


def evaluate(basis: Basis, data: object, tracking_uri: str | None, step: Step = nullcontext) -> Report:
    """Evaluate `data`, or else the settings' source. A run with no predictions is self-reported."""
    with step("Reading the predictions"):
        read = read_inputs(basis, data, tracking_uri)
    if isinstance(read, Claims):
        return basis.completed(self_reported(read))
    with step(f"Evaluating {len(read.test.label):,} rows"):
        return basis.completed(assess(read))


def read_inputs(basis: Basis, data: object, tracking_uri: str | None) -> Inputs | Claims:
    """Read the predictions, and add the logo of the model's policy if the settings name none."""
    read = load_or_claims(basis.settings, data, tracking_uri)
    return replace(read, logo=read.logo or (basis.policy.logo if basis.policy else None))


def check_runnable(basis: Basis, *, attach: bool) -> None:
    """Refuse the mistakes that show without the data, before time is spent on reading it."""
    settings = basis.settings
    if not (settings.data.source or settings.model.uri):
        raise ReportgenError(
            "No predictions are named. Give a source, as in reportgen run predictions.csv, "
            "or settings with data.source, as in reportgen run -c reportgen.yaml."
        )
    basis.templates.language(settings.report.language)
    if attach and not (settings.model.uri or is_mlflow_uri(settings.data.source)):
        raise ReportgenError(
            "--attach: the predictions come from no MLflow run or model. Name one with --model runs:/ID or "
            "--model models:/NAME/7, or leave out --attach."
        )
