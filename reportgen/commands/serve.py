"""`reportgen serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reportgen.commands.flags import TrackingUri
from reportgen.commands.terminal import say
from reportgen.errors import ReportgenError


def serve(
    names: Annotated[
        list[str] | None,
        Argument(metavar="[MODEL_NAME]...", help="Models in the MLflow registry. Unset: all of them."),
    ] = None,
    config: Annotated[
        Path | None,
        Option(
            "-c",
            "--config",
            metavar="FILE",
            help="The server's settings, and those of models without a policy.",
        ),
    ] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[
        int, Option("--port", metavar="PORT", min=0, max=65535, help="The port to listen on.")
    ] = 8000,
    tracking_uri: TrackingUri = None,
) -> None:
    """Take approvers' answers, and report on new versions.

    It needs the REPORTGEN_LINK_SECRET that send uses. With REPORTGEN_WEBHOOK_SECRET, it makes, attaches and
    mails a report for each version that is registered from now on. Each model's policy is used, and -c for
    models without one.
    """
    from reportgen.server.listen import serve
    from reportgen.settings.load import load_settings
    from reportgen.workflows.review.service import Service

    if not host.strip():
        raise ReportgenError("--host: it is empty. Give 127.0.0.1, or 0.0.0.0 for every network.")
    serve(
        Service(load_settings(config, {}), tuple(dict.fromkeys(names or ())), tracking_uri), host, port, say
    )
