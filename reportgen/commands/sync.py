"""`reportgen sync`."""

from typing import Annotated

import typer
from typer import Argument

from reportgen.commands.flags import FOLDER, Config, Output, TrackingUri
from reportgen.commands.terminal import say, say_all, step
from reportgen.errors import ReportgenError


def sync(
    name: Annotated[str, Argument(metavar="MODEL_NAME", help="A model in the MLflow registry.")],
    config: Config = None,
    output: Output = FOLDER,
    tracking_uri: TrackingUri = None,
) -> None:
    """Report on every registered version that lacks a report.

    Without -c it uses the model's policy. A signed version is left alone. It also writes an index.
    It is safe to interrupt and to run again.
    """
    from reportgen.approval.promotion import newer_failures
    from reportgen.bundle.manifest import INDEX
    from reportgen.settings.load import load_settings
    from reportgen.workflows.sync import sync

    exit_code = 0  # It says whether every version has a report, not what the reports say.
    for version, outcome in sync(
        name, load_settings(config, {}) if config else None, output, tracking_uri, step
    ):
        if isinstance(outcome, ReportgenError):
            say(f"Version {version}: no report. {' '.join(str(outcome).split())}", "red")
            exit_code = max(exit_code, outcome.exit_code)
        else:
            say(f"Version {version}: {outcome.record.outline.verdict.replace('_', ' ')} ({outcome.outcome})")
            say_all(newer_failures(outcome.history))
    say(f"Index: {output / INDEX}")
    raise typer.Exit(exit_code)
