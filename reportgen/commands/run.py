"""`reportgen run`."""

from pathlib import Path

from reportgen.bundle.documents import parse_formats
from reportgen.bundle.folder import write_bundle
from reportgen.commands.deliver import attach
from reportgen.commands.summary import EXIT_CODES, say_files, say_summary
from reportgen.commands.terminal import step
from reportgen.settings.model import Settings
from reportgen.workflows.run import check_runnable, evaluate


def run(settings: Settings, folder: Path, formats: str, then_attach: bool, tracking_uri: str | None) -> int:
    kinds = parse_formats(formats)
    check_runnable(settings, folder, attach=then_attach)
    report = evaluate(settings, None, tracking_uri, step)
    say_summary(report)
    with step("Writing the report"):
        bundle = write_bundle(report, folder, kinds)
    say_files(bundle)
    if then_attach:
        attach(bundle, None, tracking_uri)
    return EXIT_CODES[report.verdict]
