"""`reportgen run`."""

from typing import Annotated, Literal

import typer
from typer import Argument, Option

from reportgen.bundle.formats import parse_formats
from reportgen.commands.flags import FOLDER, SOURCE, Config, LanguageCode, Output, TrackingUri
from reportgen.commands.terminal import step
from reportgen.rendering.pdf.printer import Printer


def run(
    source: Annotated[str | None, Argument(metavar="SOURCE", help=SOURCE)] = None,
    config: Config = None,
    output: Output = FOLDER,
    label: Annotated[str | None, Option(metavar="COL", help="The column with the truth.")] = None,
    score: Annotated[str | None, Option(metavar="COL", help="The column with the score.")] = None,
    predicted: Annotated[
        str | None,
        Option(metavar="COL", help="The column with predicted labels or numbers."),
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
    kinds = parse_formats(formats)
    # WeasyPrint loads on the other core, beside the libraries below.
    with Printer(warm="pdf" in kinds) as printer:
        from reportgen.bundle.folder import write_bundle
        from reportgen.commands.attach import attach_and_say
        from reportgen.commands.summary import EXIT_CODES, say_files, say_summary
        from reportgen.settings.load import load_settings
        from reportgen.settings.overrides import parse_assignment
        from reportgen.workflows.run import check_runnable, evaluate

        settings = load_settings(config, given | dict(map(parse_assignment, assignments or [])))
        check_runnable(settings, output, attach=attach)
        report = evaluate(settings, None, tracking_uri, step)
        say_summary(report)
        with step("Writing the report"):
            bundle = write_bundle(report, output, kinds, printer=printer)
    say_files(bundle)
    if attach:
        attach_and_say(bundle, None, tracking_uri)
    raise typer.Exit(EXIT_CODES[report.verdict])
