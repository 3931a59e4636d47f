"""Evaluate some predictions, and say what a test of that or another size can show."""

from contextlib import nullcontext
from dataclasses import replace
from numbers import Integral

from reportgen.errors import ReportgenError, quoted
from reportgen.evaluation.assess import assess
from reportgen.predictions import Inputs
from reportgen.report.model import Report
from reportgen.settings.criteria import GateSettings
from reportgen.settings.functions import Functions
from reportgen.workflows.report_setup import ReportSetup
from reportgen.workflows.run import Step, evaluate

MOST_ROWS = 10**12


def report_to_plan_from(
    setup: ReportSetup,
    data: object,
    rows: int | None,
    tracking_uri: str | None,
    step: Step = nullcontext,
    *,
    functions: Functions | None = None,
) -> Report:
    """Return the evaluation that a plan rests on, after refusing what cannot be planned."""
    if rows is not None and (
        isinstance(rows, bool) or not isinstance(rows, Integral) or not 1 <= rows <= MOST_ROWS
    ):
        raise ReportgenError(f"--rows: found {quoted(rows)}. Give a whole number from 1 to {MOST_ROWS:,}.")
    if not setup.settings.gates:
        raise ReportgenError(
            "gates: none is set, so there is nothing to plan. Give settings with -c FILE, or add "
            "--set 'gates.catches={metric: recall, at_least: 0.8}'."
        )
    report = evaluate(setup, data, tracking_uri, step, functions=functions)
    if report.data.task is None:
        raise ReportgenError("The run holds no predictions to plan from. Name a table of predictions.")
    return report


def supported_floor(inputs: Inputs, metric: str) -> float | None:
    """Return the highest `at_least` on this metric that the rows meet, if they earn a pass at any."""
    gates = {"trial": GateSettings(metric=metric, at_least=0.5)}
    (gate,) = assess(replace(inputs, settings=inputs.settings.model_copy(update={"gates": gates}))).gates
    return gate.supported_limit
