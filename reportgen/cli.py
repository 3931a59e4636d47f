"""The command line: flags, help and exit codes. Each command loads its code only when it runs."""

import os
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from reportgen.commands.single_values import SingleValuesCommand
from reportgen.commands.terminal import say, step
from reportgen.errors import ReportgenError

app = typer.Typer(
    help="Sign-off reports for classifiers: predictions in, HTML and PDF out, attached to the MLflow run.\n\n"
    "Start with: reportgen run predictions.csv --label y --score p",
    epilog="Exit codes: 0 gates passed or none set; 1 delivery or verification failed; "
    "2 bad settings or data; 3 a gate failed; 4 inconclusive.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)

_SOURCE = "A file, folder or glob, runs:/ID[/PATH], models:/NAME/7 or models:/NAME@alias."
_FOLDER = Path("report")

BundleFolder = Annotated[Path, Argument(metavar="DIR", help="The folder that reportgen run wrote.")]
Config = Annotated[Path | None, Option("-c", "--config", metavar="FILE", help="A YAML settings file.")]
Output = Annotated[Path, Option("-o", "--output", metavar="DIR", help="The folder to write.")]
LanguageCode = Annotated[str | None, Option(metavar="en|zh", help="The document's language.")]
TrackingUri = Annotated[
    str | None, Option(metavar="URI", help="The MLflow server. Unset: MLFLOW_TRACKING_URI.")
]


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


@app.command(cls=SingleValuesCommand)
def run(
    source: Annotated[str | None, Argument(metavar="SOURCE", help=_SOURCE)] = None,
    config: Config = None,
    output: Output = _FOLDER,
    label: Annotated[str | None, Option(metavar="COL", help="The column with the truth.")] = None,
    score: Annotated[str | None, Option(metavar="COL", help="The column with the score.")] = None,
    predicted: Annotated[
        str | None,
        Option(metavar="COL", help="The column with predicted labels, beside or without --score."),
    ] = None,
    positive: Annotated[str | None, Option(metavar="VALUE", help="The label that should be flagged.")] = None,
    task: Annotated[
        Literal["binary", "multiclass", "regression", "multilabel"] | None,
        Option(help="The kind of model. Unset: inferred where it is plain."),
    ] = None,
    thresholds: Annotated[
        list[str] | None,
        Option(
            "--threshold", metavar="T", help="Flag a score at or above T. Repeat for more; the first leads."
        ),
    ] = None,
    slices: Annotated[
        list[str] | None,
        Option("--slice", metavar="COL", help="Also report by this column. Repeat for more."),
    ] = None,
    champion: Annotated[
        str | None, Option(metavar="SOURCE", help="The predictions of the model in use, to compare with.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="URI", help="The MLflow model or run that the report is about.")
    ] = None,
    predict: Annotated[
        bool, Option("--predict", help="Load --model and score the rows. This runs the model's code.")
    ] = False,
    formats: Annotated[
        str, Option("--format", metavar="html,pdf|json", help="The documents to make; json makes none.")
    ] = "html,pdf",
    language: LanguageCode = None,
    assignments: Annotated[
        list[str] | None,
        Option("--set", metavar="KEY=VALUE", help="Any setting, as in data.missing=drop. Repeat for more."),
    ] = None,
    attach: Annotated[bool, Option("--attach", help="Upload the report to its MLflow run.")] = False,
    tracking_uri: TrackingUri = None,
) -> None:
    """Evaluate predictions and write the report.

    Flags override the settings file. The report is also written when a gate fails (exit code 3) or is
    inconclusive (4).
    """
    from reportgen.commands.run import run
    from reportgen.settings.load import load_settings
    from reportgen.settings.overrides import parse_assignment

    flags = {
        "source": source,
        "label": label,
        "score": score,
        "predicted": predicted,
        "positive": positive,
        "task": task,
        "thresholds": thresholds,
        "slices": slices,
        "champion": champion,
        "model": model,
        "predict": predict,
        "language": language,
    }
    given = {name: value for name, value in flags.items() if value}
    settings = load_settings(config, given | dict(map(parse_assignment, assignments or [])))
    raise typer.Exit(run(settings, output, formats, attach, tracking_uri))


@app.command()
def init(
    source: Annotated[str, Argument(metavar="SOURCE", help=_SOURCE)],
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="The file to write. It must not exist.")
    ] = Path("reportgen.yaml"),
    tracking_uri: TrackingUri = None,
) -> None:
    """Write a commented settings file from the columns found."""
    from reportgen.commands.init import init

    init(source, output, tracking_uri)


@app.command()
def render(
    source: Annotated[Path, Argument(metavar="DIR|REPORT_JSON", help="A report.json, or its folder.")],
    output: Annotated[
        Path | None, Option("-o", "--output", metavar="DIR", help="The folder to write. Unset: the same.")
    ] = None,
    language: LanguageCode = None,
    templates: Annotated[
        Path | None, Option(metavar="DIR", help="Templates that replace the shipped ones of the same name.")
    ] = None,
) -> None:
    """Make the documents again from report.json, without the data."""
    from reportgen.bundle.rebuild import rebuild_bundle
    from reportgen.commands.summary import say_files

    with step("Writing the report"):
        bundle = rebuild_bundle(source, output, ("html", "pdf"), language, templates)
    say_files(bundle)


@app.command()
def attach(
    folder: BundleFolder,
    uri: Annotated[
        str | None,
        Argument(metavar="URI", help="runs:/ID or models:/NAME/7. Unset: the one the report is about."),
    ] = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Upload a report and its sign-offs to MLflow."""
    from reportgen.bundle.folder import open_bundle
    from reportgen.commands.deliver import attach

    attach(open_bundle(folder), uri, tracking_uri)


@app.command()
def sync(
    name: Annotated[str, Argument(metavar="MODEL_NAME", help="A model in the MLflow registry.")],
    config: Config = None,
    output: Output = _FOLDER,
    tracking_uri: TrackingUri = None,
) -> None:
    """Report on every registered version that lacks a report.

    It also writes an index of all versions. It is safe to interrupt and to run again.
    """
    from reportgen.bundle.manifest import INDEX
    from reportgen.settings.load import load_settings
    from reportgen.workflows.sync import sync

    exit_code = 0  # It says whether every version has a report, not what the reports say.
    for version, outcome in sync(name, load_settings(config, {}), output, tracking_uri, step):
        if isinstance(outcome, ReportgenError):
            say(f"Version {version}: no report. {outcome}", "red")
            exit_code = max(exit_code, outcome.exit_code)
        else:
            say(f"Version {version}: {outcome}")
    say(f"Index: {output / INDEX}")
    raise typer.Exit(exit_code)


@app.command()
def send(
    folder: BundleFolder,
    to: Annotated[
        list[str] | None,
        Option(metavar="ADDRESS", help="A recipient, in place of email.to and email.cc. Repeat for more."),
    ] = None,
    sender: Annotated[str | None, Option("--from", metavar="ADDRESS", help="Unset: email.from.")] = None,
    dry_run: Annotated[bool, Option("--dry-run", help="Write an .eml draft; contact no server.")] = False,
    again: Annotated[bool, Option("--again", help="Also send to those who have this report.")] = False,
) -> None:
    """Mail the PDF, or its signed copy, to stakeholders.

    The server comes from REPORTGEN_SMTP_HOST, _PORT, _SECURITY (starttls, ssl or none), _USER and _PASSWORD.
    """
    from reportgen.commands.deliver import send

    send(folder, to or [], sender, dry_run, again)


@app.command()
def signoff(
    folder: BundleFolder,
    by: Annotated[str, Option(metavar="NAME", help="Who decides.")],
    role: Annotated[str, Option("--role", metavar="ROLE", help="One of report.signers, if those are set.")],
    decision: Annotated[Literal["approve", "reject"], Option(help="What they decide.")],
    note: Annotated[
        str | None, Option(metavar="TEXT", help="Why. Needed to approve a report that did not pass.")
    ] = None,
) -> None:
    """Record a decision on a report, and write the signed copy.

    Records are only ever added. This is a record, not proof of identity.
    """
    from reportgen.approval.sign import sign_bundle
    from reportgen.bundle.manifest import SIGNED_PDF
    from reportgen.commands.summary import say_signoffs

    with step("Recording the sign-off"):
        bundle = sign_bundle(folder, by, role, decision, note)
    say_signoffs(bundle)
    if SIGNED_PDF in bundle.files:
        say(f"The signed copy is {folder / SIGNED_PDF}")


@app.command()
def verify(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder that reportgen run wrote, or its PDF.")],
    recompute: Annotated[
        bool, Option("--recompute", help="Also read the source again and compare the numbers.")
    ] = False,
    predict: Annotated[
        bool,
        Option("--predict", help="Let --recompute load the model, if the report did. This runs its code."),
    ] = False,
    tracking_uri: TrackingUri = None,
) -> None:
    """Check that a report and its sign-offs are unchanged."""
    from reportgen.commands.verify import verify

    verify(folder, recompute, predict, tracking_uri)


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
    """The error's own text is left out: a library may have put a password or a token in it."""
    frames = traceback.extract_tb(error.__traceback__)
    ours = [frame for frame in frames if Path(frame.filename).is_relative_to(Path(__file__).parent)][-1]
    return (
        f"Error: reportgen stopped on an unexpected {type(error).__name__} "
        f"({Path(ours.filename).name}, line {ours.lineno}). "
        "Set REPORTGEN_DEBUG=1 for details, and check them for secrets before you pass them on."
    )
