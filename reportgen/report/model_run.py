"""The run that a report's model came from, and the account of that model."""

from reportgen.report.model import Report, Run
from reportgen.report.model_account import Build, ModelAccount


def model_run(report: Report) -> Run | None:
    origins = (report.data.origins.get("model"), report.data.origins.get("test"))
    return next((origin.run for origin in origins if origin and origin.run), None)


def account_of(report: Report) -> ModelAccount:
    """Return the report's account. One from an earlier release has only its run's parameters to tell."""
    run = model_run(report)
    return report.account or ModelAccount(build=Build(parameters=run.parameters if run else {}))
