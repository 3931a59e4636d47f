"""`reportgen init`."""

import os
import shlex
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from reportgen.commands.flags import (
    SOURCE,
    TrackingUri,
)
from reportgen.commands.terminal import say, step
from reportgen.errors import DeliveryError, ReportgenError


def init(
    source: Annotated[str, Argument(metavar="SOURCE", help=SOURCE)],
    output: Annotated[
        Path, Option("-o", "--output", metavar="FILE", help="The file to write. It must not exist.")
    ] = Path("reportgen.yaml"),
    tracking_uri: TrackingUri = None,
) -> None:
    """Write a commented settings file from the columns found."""
    from reportgen.settings.load import load_settings
    from reportgen.sources.starter_settings import starter_settings
    from reportgen.workflows.inputs import open_source

    if os.path.lexists(output):
        raise ReportgenError(f"{output} exists, and is never overwritten. Name another file with -o.")
    settings = load_settings(None, {"source": source})
    with step("Reading the columns"), open_source(settings, tracking_uri) as opened:
        text = starter_settings(opened, _as_seen_from(output, source))
    try:
        _write_new(output, text)
    except OSError as error:
        raise DeliveryError(f"Cannot write {output}: {error.strerror}. Name another file with -o.") from None
    say(f"Wrote {output}. Read it through, then: reportgen run -c {shlex.quote(str(output))}")


def _as_seen_from(output: Path, source: str) -> str:
    """Paths in a settings file start at the file."""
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
