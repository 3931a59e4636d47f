"""`reportgen compare`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from reportgen.commands import flags
from reportgen.commands.reporting import changes, deliver, say_policy
from reportgen.commands.terminal import step
from reportgen.errors import ReportgenError

if TYPE_CHECKING:
    from reportgen.report.model import Report


def compare(
    context: Context,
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
        from reportgen.workflows.basis import basis_for_comparing

        basis = basis_for_comparing(
            sources or [], config, changes({**given, **more}, assignments), tracking_uri
        )
        say_policy(basis)
        with step("Finding the runs"):
            found = workflow.find_sources(sources or [], experiment, condition, tracking_uri)
        if attach and not any(each.run for each in found):
            raise ReportgenError(
                "--attach: no source is an MLflow run. Leave it out, and name a run afterwards: "
                f"reportgen attach {output} runs:/ID"
            )
        return basis.dressed(workflow.compare(found, basis.settings, metric, tracking_uri, step))

    deliver(make, output, formats, tracking_uri, context.obj, attach=attach)
