"""The commands that read predictions: `run`, `init`, `plan`, `compare` and `recheck`."""

import json
import os
import shlex
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from reportgen.bundle.formats import parse_formats
from reportgen.commands import flags
from reportgen.commands.publishing import attach_and_say
from reportgen.commands.terminal import say, show, step
from reportgen.errors import DeliveryError, ReportgenError

if TYPE_CHECKING:
    from reportgen.report.model import Report
    from reportgen.workflows.report_setup import ReportSetup


def run(
    source: Annotated[str | None, Argument(metavar="SOURCE", help=flags.SOURCE)] = None,
    config: flags.Config = None,
    output: flags.Output = flags.FOLDER,
    label: flags.Label = None,
    score: flags.Score = None,
    predicted: flags.Predicted = None,
    positive: flags.Positive = None,
    task: flags.Task = None,
    thresholds: flags.Thresholds = None,
    slices: flags.Slices = None,
    champion: Annotated[
        str | None, Option(metavar="SOURCE", help="The predictions of the model in use, to compare with.")
    ] = None,
    model: Annotated[
        str | None, Option(metavar="URI", help="The MLflow model or run that the report is about.")
    ] = None,
    predict: Annotated[
        bool, Option("--predict", help="Load --model and score the rows. This runs the model's code.")
    ] = False,
    formats: flags.Formats = "html,pdf",
    language: flags.LanguageCode = None,
    assignments: flags.Assignments = None,
    attach: flags.Attach = False,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Evaluate predictions and write the report.

    Without -c, a report on a registered version starts from its model's policy. Flags override both.
    The report is also written when a gate fails (exit code 3) or is
    inconclusive (4).
    """
    given = {"source": source, "label": label, "score": score, "predicted": predicted, "positive": positive}
    more = {"task": task, "thresholds": thresholds, "slices": slices, "language": language}
    models = {"champion": champion, "model": model, "predict": predict}

    def make() -> "Report":
        from reportgen.workflows.report_setup import setup_for_report
        from reportgen.workflows.run import check_runnable, evaluate

        setup = setup_for_report(config, _overrides({**given, **more, **models}, assignments), tracking_uri)
        _say_policy(setup)
        check_runnable(setup, attach=attach)
        return evaluate(setup, None, tracking_uri, step)

    raise typer.Exit(_deliver(make, output, formats, tracking_uri, attach=attach))


def init(
    source: Annotated[str, Argument(metavar="SOURCE", help=flags.SOURCE)],
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="The file to write. It must not exist.")
    ] = Path("reportgen.yaml"),
    label: flags.Label = None,
    score: flags.Score = None,
    predicted: flags.Predicted = None,
    positive: flags.Positive = None,
    task: flags.Task = None,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Write a commented settings file from the columns found.

    Flags settle what the columns leave open.
    """
    from reportgen.settings.load import load_settings
    from reportgen.sources.starter_settings import starter_settings
    from reportgen.workflows.load_inputs import open_source
    from reportgen.workflows.plan import supported_floor

    if os.path.lexists(output):
        raise ReportgenError(f"{output} exists, and is never overwritten. Name another file with -o.")
    given = {"label": label, "score": score, "predicted": predicted, "positive": positive, "task": task}
    settings = load_settings(None, {"source": source, **_overrides(given, None)})
    with step("Reading the columns"), open_source(settings, tracking_uri) as opened:
        text = starter_settings(opened, _as_seen_from(output, source), supported_floor)
    try:
        _write_new(output, text)
    except OSError as error:
        raise DeliveryError(f"Cannot write {output}: {error.strerror}. Name another file with -o.") from None
    say(f"Wrote {output}. Read it through, then: reportgen run -c {shlex.quote(str(output))}")


def _as_seen_from(output: Path, source: str) -> str:
    """Return the source's path relative to the settings file, since that is how the file's paths are read."""
    from reportgen.settings.paths import is_uri

    if is_uri(source) or Path(source).is_absolute() or source.startswith("~"):
        return source
    return Path(os.path.relpath(source, output.parent.resolve())).as_posix()


def _write_new(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(exist_ok=False)
    try:
        path.write_text(text, encoding="utf-8")
    except OSError:
        path.unlink()
        raise


def plan(
    source: Annotated[str | None, Argument(metavar="SOURCE", help=flags.SOURCE)] = None,
    config: flags.Config = None,
    rows: Annotated[
        int | None, Option(metavar="N", help="The size of the test to plan. Unset: that of SOURCE.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print a list with one object a gate.")] = False,
    label: flags.Label = None,
    score: flags.Score = None,
    predicted: flags.Predicted = None,
    positive: flags.Positive = None,
    task: flags.Task = None,
    thresholds: flags.Thresholds = None,
    slices: flags.Slices = None,
    assignments: flags.Assignments = None,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Say what a test can show for each gate, and how many cases it needs.

    Plan on other cases than those of the test, such as the validation set. Nothing is written.
    """
    from reportgen.commands.plan_text import plan_text
    from reportgen.evaluation.planning import plan_of
    from reportgen.workflows.plan import report_to_plan_from
    from reportgen.workflows.report_setup import setup_for_report

    given = {"source": source, "label": label, "score": score, "predicted": predicted, "positive": positive}
    more = {"task": task, "thresholds": thresholds, "slices": slices}
    setup = setup_for_report(config, _overrides({**given, **more}, assignments), tracking_uri)
    _say_policy(setup)
    report = report_to_plan_from(setup, None, rows, tracking_uri, step)
    if as_json:
        print(json.dumps([plan_of(gate, report, rows)._asdict() for gate in report.gates], indent=2))
    else:
        show(plan_text(report, rows))


def compare(
    sources: Annotated[
        list[str] | None, Argument(metavar="SOURCE...", help="Two or more files, runs or versions.")
    ] = None,
    experiment: Annotated[
        str | None, Option(metavar="NAME", help="Every run of this MLflow experiment, nested trials too.")
    ] = None,
    condition: Annotated[
        str | None, Option("--filter", metavar="TEXT", help="Only the runs that this MLflow search finds.")
    ] = None,
    metric: Annotated[
        str | None, Option(metavar="KEY", help="The metric to rank by. Unset: the task's main one.")
    ] = None,
    config: flags.Config = None,
    output: flags.Output = flags.FOLDER,
    label: flags.Label = None,
    score: flags.Score = None,
    predicted: flags.Predicted = None,
    positive: flags.Positive = None,
    task: flags.Task = None,
    thresholds: flags.Thresholds = None,
    slices: flags.Slices = None,
    predict: Annotated[
        bool, Option("--predict", help="Load each model and score data.source. This runs their code.")
    ] = False,
    formats: flags.Formats = "html,pdf",
    language: flags.LanguageCode = None,
    assignments: flags.Assignments = None,
    attach: flags.Attach = False,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Rank runs, and say which cannot be told from the best.

    A comparison approves nothing, so the exit code is 0 whichever gates the runs meet. --attach uploads it to
    the best run.
    """
    given = {"label": label, "score": score, "predicted": predicted, "positive": positive, "task": task}
    more = {"thresholds": thresholds, "slices": slices, "predict": predict, "language": language}

    def make() -> "Report":
        from reportgen.workflows import compare as workflow
        from reportgen.workflows.report_setup import setup_for_comparison

        setup = setup_for_comparison(
            sources or [], config, _overrides({**given, **more}, assignments), tracking_uri
        )
        _say_policy(setup)
        with step("Finding the runs"):
            found = workflow.find_sources(sources or [], experiment, condition, tracking_uri)
        if attach and not any(each.run for each in found):
            raise ReportgenError(
                "--attach: no source is an MLflow run. Leave it out, and name a run afterwards: "
                f"reportgen attach {output} runs:/ID"
            )
        return setup.with_branding(workflow.compare(found, setup.settings, metric, tracking_uri, step))

    _deliver(make, output, formats, tracking_uri, attach=attach)


def recheck(
    place: flags.Place,
    data: Annotated[str, Argument(metavar="NEW_DATA", help=flags.SOURCE)],
    output: flags.Output = Path("recheck"),
    report_id: flags.ReportId = None,
    label: flags.Label = None,
    score: flags.Score = None,
    predicted: flags.Predicted = None,
    formats: flags.Formats = "html,pdf",
    language: flags.LanguageCode = None,
    assignments: flags.Assignments = None,
    attach: flags.Attach = False,
    tracking_uri: flags.TrackingUri = None,
) -> None:
    """Check on new data that what was signed still holds.

    Thresholds, gates, slices and costs are those of the signed report. Labels may be missing. The exit codes
    are those of run, and the approval stays as it is.
    """
    given = {"label": label, "score": score, "predicted": predicted, "language": language}

    def make() -> "Report":
        from reportgen.workflows.recheck import recheck

        if output.resolve() == Path(place).resolve():
            raise ReportgenError(f"-o: {output} holds the report that is rechecked. Name another folder.")
        return recheck(place, data, _overrides(given, assignments), report_id, tracking_uri, step)

    raise typer.Exit(_deliver(make, output, formats, tracking_uri, attach=attach))


def _overrides(given: Mapping[str, object], assignments: Iterable[str] | None) -> dict[str, object]:
    """Return the settings that the command line overrides: the flags that were given, then each --set."""
    from reportgen.settings.load import parse_assignment

    from_flags = {name: value for name, value in given.items() if value}
    return from_flags | dict(map(parse_assignment, assignments or []))


def _say_policy(setup: "ReportSetup") -> None:
    if setup.policy:
        say(f"Using the model's policy of {setup.policy.at:%Y-%m-%d}.")


def _deliver(
    make: Callable[[], "Report"], folder: Path, formats: str, tracking_uri: str | None, *, attach: bool
) -> int:
    """Make a Report, print its summary, write it, and attach it if asked. Return its verdict's exit code."""
    from reportgen.workflows.write_report import make_and_write

    def make_and_summarise() -> "Report":
        from reportgen.commands.summary import say_summary

        say_summary(report := make())
        return report

    bundle = make_and_write(make_and_summarise, folder, parse_formats(formats), step)
    from reportgen.commands.summary import EXIT_CODES, say_files

    say_files(bundle)
    if attach:
        attach_and_say(bundle, None, tracking_uri)
    return EXIT_CODES[bundle.report.verdict]
