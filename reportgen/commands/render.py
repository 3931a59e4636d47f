"""`reportgen render`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reportgen.commands.flags import (
    LanguageCode,
    ReportId,
    Templates,
    TrackingUri,
)
from reportgen.commands.terminal import step


def render(
    source: Annotated[
        str,
        Argument(metavar="DIR|REPORT_JSON|URI", help="A report.json, its folder, or a version that has one."),
    ],
    output: Annotated[
        Path | None,
        Option(
            "-o", "--output", metavar="DIR", help="The folder to write. Unset: the same; for a URI, report."
        ),
    ] = None,
    language: LanguageCode = None,
    templates: Templates = None,
    report_id: ReportId = None,
    tracking_uri: TrackingUri = None,
) -> None:
    """Make the documents again from report.json, without the data.

    From a version, it downloads them with their sign-offs, unless you ask for another look.
    """
    from reportgen.commands.summary import say_files
    from reportgen.workflows.fetch import render_stored

    with step("Writing the report"):
        bundle = render_stored(
            source,
            output,
            ("html", "pdf"),
            language=language,
            templates=templates,
            report_id=report_id,
            tracking_uri=tracking_uri,
        )
    say_files(bundle)
