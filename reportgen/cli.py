"""The command line: the list of commands, and errors as exit codes."""

import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from reportgen.commands import (
    attach,
    compare,
    init,
    policy,
    promote,
    recheck,
    render,
    run,
    send,
    serve,
    signoff,
    status,
    sync,
    verify,
)
from reportgen.commands.reporting import printer_ahead
from reportgen.commands.single_values import SingleValuesCommand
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

# In the order of --help.
for _command in (
    run.run,
    init.init,
    policy.policy,
    compare.compare,
    render.render,
    attach.attach,
    sync.sync,
    send.send,
    signoff.signoff,
    verify.verify,
    status.status,
    promote.promote,
    recheck.recheck,
    serve.serve,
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
        with printer_ahead(sys.argv[1:] if arguments is None else arguments) as printer:
            app(arguments, prog_name="reportgen", obj=printer)
    except ReportgenError as error:
        say(f"Error: {error}", "red")
        sys.exit(error.exit_code)
    except Exception as error:
        if os.environ.get("REPORTGEN_DEBUG"):
            raise
        say(_crash_notice(error), "red")
        sys.exit(1)


def _crash_notice(error: Exception) -> str:
    """The error's own text is left out: a library may have put a password or a token in it."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(__file__).parent)][-1]
    return (
        f"Error: reportgen stopped on an unexpected {type(error).__name__} "
        f"({Path(ours.filename).name}, line {ours.lineno}). "
        "Set REPORTGEN_DEBUG=1 for details, and check them for secrets before you pass them on."
    )
