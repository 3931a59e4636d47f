"""`reportgen verify`."""

from typing import Annotated

from typer import Argument, Option

from reportgen.commands.flags import (
    ReportId,
    TrackingUri,
    Trust,
)
from reportgen.commands.terminal import say, say_all, step


def verify(
    folder: Annotated[
        str, Argument(metavar="DIR|URI", help="A report's folder, its PDF, or a version that has one.")
    ],
    recompute: Annotated[
        bool, Option("--recompute", help="Also read the source again and compare the numbers.")
    ] = False,
    predict: Annotated[
        bool,
        Option("--predict", help="Let --recompute load the model, if the report did. This runs its code."),
    ] = False,
    source: Annotated[
        str | None,
        Option(
            metavar="FILE", help="Where --recompute finds the data, if not where it was or beside the PDF."
        ),
    ] = None,
    trust: Trust = None,
    report_id: ReportId = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Check that a report and its sign-offs are unchanged."""
    from reportgen.bundle.manifest import REPORT_JSON
    from reportgen.commands.summary import say_signoffs
    from reportgen.workflows.verify import verify

    checked = verify(folder, report_id, trust, tracking_uri)
    report = checked.report
    if checked.files:
        say(f"Report {report.id} is unchanged: {', '.join(checked.files)}.", "green")
    elif checked.sealed_by:
        say(f"{folder} holds report {report.id}, with its sign-offs as they stood at sealing.")
    else:
        say(
            f"{folder} holds report {report.id}. Without the bundle, its pages and sign-offs are not checked."
        )
    if checked.sealed_by:
        say(f"Sealed by {checked.sealed_by}, and unchanged since.", "green")
    say(f"Verdict: {report.verdict}\nSHA-256 of {REPORT_JSON}: {checked.sha256}")
    if checked.decisions:
        say_signoffs(checked.decisions)
    say_all(checked.remarks)
    if recompute or source:
        from reportgen.workflows.present_sources import with_present_sources
        from reportgen.workflows.recompute import check_recomputed

        with step("Reading the source again"):
            report = with_present_sources(report, folder, source, checked.renamed)
            sentences = check_recomputed(report, tracking_uri, predict=predict)
        say("\n".join(sentences), "green" if len(sentences) == 1 else None)
