"""`reportgen recheck`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Context

from reportgen.commands import flags
from reportgen.commands.reporting import changes, deliver
from reportgen.commands.terminal import step
from reportgen.errors import ReportgenError

if TYPE_CHECKING:
    from reportgen.report.model import Report


def recheck(
    context: Context,
    place: flags.Place,
    data: Annotated[str, Argument(metavar="NEW_DATA", help=flags.SOURCE)],
    output: flags.Output = Path("recheck"),
    report_id: flags.ReportId = None,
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

    def make() -> "Report":
        from reportgen.workflows.recheck import recheck

        if output.resolve() == Path(place).resolve():
            raise ReportgenError(f"-o: {output} holds the report that is rechecked. Name another folder.")
        return recheck(
            place, data, changes({"language": language}, assignments), report_id, tracking_uri, step
        )

    raise typer.Exit(deliver(make, output, formats, tracking_uri, context.obj, attach=attach))
