"""The command line: the list of commands, and errors as exit codes."""

import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from reportgen.commands import approving, evaluating, publishing
from reportgen.commands.flags import SingleValuesCommand
from reportgen.commands.terminal import say
from reportgen.errors import ReportgenError

app = typer.Typer(
    help="Sign-off reports for models: predictions in, HTML and PDF out, attached to the MLflow run.\n\n"
    "Start with: reportgen run predictions.csv --label y --score p",
    epilog="Exit codes: 0 gates passed or none set; 1 delivery or verification failed; "
    "2 bad settings or data; 3 a gate failed; 4 inconclusive; 5 not approved.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

# The commands are listed by --help in this order.
for _command in (
    evaluating.run,
    evaluating.init,
    evaluating.plan,
    approving.policy,
    evaluating.compare,
    publishing.render,
    publishing.attach,
    publishing.sync,
    publishing.send,
    approving.signoff,
    approving.verify,
    approving.status,
    approving.promote,
    evaluating.recheck,
    approving.serve,
):
    app.command(cls=SingleValuesCommand)(_command)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"reportgen {version('reportgen')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main(arguments: Sequence[str] | None = None) -> None:
    try:
        app(arguments, prog_name="reportgen")
    except ReportgenError as error:
        say(f"Error: {error}", "red")
        sys.exit(error.exit_code)
    except Exception as error:
        if os.environ.get("REPORTGEN_DEBUG"):
            raise
        say(_crash_notice(error), "red")
        sys.exit(1)


def _crash_notice(error: Exception) -> str:
    """Describe a bug without the error's own text, in which a library may have put a password or a token."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(__file__).parent)][-1]
    return (
        f"Error: reportgen stopped on an unexpected {type(error).__name__} "
        f"({Path(ours.filename).name}, line {ours.lineno}). "
        "Set REPORTGEN_DEBUG=1 for details, and check them for secrets before you pass them on."
    )
