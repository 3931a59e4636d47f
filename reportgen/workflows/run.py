"""Read the predictions that the settings name, and evaluate them into a Report."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

from reportgen.errors import ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.evaluation.self_reported import self_reported
from reportgen.predictions import Claims, Inputs
from reportgen.report.model import Report
from reportgen.settings.functions import Functions
from reportgen.tracking.errors import OnlyClaimsError
from reportgen.tracking.uris import is_mlflow_uri
from reportgen.workflows.load_inputs import load, read_logo
from reportgen.workflows.load_sections import finished_sections
from reportgen.workflows.own_functions import with_functions
from reportgen.workflows.report_setup import ReportSetup

Step = Callable[[str], AbstractContextManager[object]]
"""A progress display. It takes a description of some work and shows it while the `with` block runs."""


def evaluate(
    setup: ReportSetup,
    data: object,
    tracking_uri: str | None,
    step: Step = nullcontext,
    functions: Functions | None = None,
) -> Report:
    """Evaluate `data`, or else the settings' source. A run with no predictions is self-reported."""
    with step("Reading the predictions"):
        read = read_inputs(setup, data, tracking_uri)
    if isinstance(read, Claims):
        return setup.completed(self_reported(read), tracking_uri)
    with step(f"Evaluating {len(read.test.label):,} rows"):
        return setup.completed(assess(with_functions(read, functions)), tracking_uri)


def read_inputs(setup: ReportSetup, data: object, tracking_uri: str | None) -> Inputs | Claims:
    """Read the predictions, or the run's self-reported metrics if it holds none.

    The logo and the sections of the model's policy are added if the settings name none.
    """
    # The sections are read first, so that a mistake in them shows before time is spent on the data.
    drafts = setup.drafts()
    # From here on their content stands for them, so no report holds their paths or needs their files.
    settings = setup.changed({"report.sections": ()}).settings if drafts else setup.settings
    try:
        read: Inputs | Claims = load(settings, data, tracking_uri)
    except OnlyClaimsError as found:
        read = replace(found.claims, logo=read_logo(settings.report.logo))
    origins = (
        [read.origin] if isinstance(read, Claims) else [read.origins.get(of) for of in ("model", "test")]
    )
    return replace(
        read,
        logo=read.logo or (setup.policy.logo if setup.policy else None),
        sections=finished_sections(drafts, origins, tracking_uri),
    )


def check_runnable(setup: ReportSetup, *, attach: bool) -> None:
    """Refuse the mistakes that show without the data, before time is spent on reading it."""
    settings = setup.settings
    if not (settings.data.source or settings.model.uri):
        raise ReportgenError(
            "No predictions are named. Give a source, as in reportgen run predictions.csv, "
            "or settings with data.source, as in reportgen run -c reportgen.yaml."
        )
    setup.templates.language(settings.report.language)
    if attach and not (settings.model.uri or is_mlflow_uri(settings.data.source)):
        raise ReportgenError(
            "--attach: the predictions come from no MLflow run or model. Name one with --model runs:/ID or "
            "--model models:/NAME/7, or leave out --attach."
        )
