"""`reportgen run`."""

from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context, Option

from reportgen.commands import flags
from reportgen.commands.reporting import changes, deliver, say_policy
from reportgen.commands.terminal import step

if TYPE_CHECKING:
    from reportgen.report.model import Report


def run(
    context: Context,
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
        from reportgen.workflows.basis import basis_for
        from reportgen.workflows.run import check_runnable, evaluate

        basis = basis_for(config, changes({**given, **more, **models}, assignments), tracking_uri)
        say_policy(basis)
        check_runnable(basis, attach=attach)
        return evaluate(basis, None, tracking_uri, step)

    raise typer.Exit(deliver(make, output, formats, tracking_uri, context.obj, attach=attach))
