"""`reportgen run`."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from reportgen.bundle.documents import parse_formats
from reportgen.bundle.folder import check_unsigned, write_bundle
from reportgen.commands.summary import EXIT_CODES, say_files, say_summary
from reportgen.commands.terminal import step
from reportgen.errors import ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.language import Language
from reportgen.rendering.templates import templates_folder
from reportgen.report.model import Report
from reportgen.settings.load import load_settings
from reportgen.settings.model import Settings
from reportgen.settings.overrides import parse_assignment
from reportgen.tracking.attach.attachment import check_attachable
from reportgen.workflows.inputs import load


def run(
    config: Path | None,
    flags: Mapping[str, object],
    assignments: Sequence[str],
    folder: Path,
    formats: str,
    then_attach: bool,
    tracking_uri: str | None,
) -> int:
    kinds = parse_formats(formats)
    given = {name: value for name, value in flags.items() if value}
    settings = load_settings(config, given | dict(map(parse_assignment, assignments)))
    if not (settings.data.source or settings.model.uri):
        raise ReportgenError(
            "No predictions are named. Give a source, as in reportgen run predictions.csv, "
            "or settings with data.source, as in reportgen run -c reportgen.yaml."
        )
    # What can be refused without the data is refused before it is read.
    Language(settings.report.language, templates_folder(None, settings.report.templates))
    check_unsigned(folder)
    if then_attach:
        check_attachable(settings)
    report = _evaluate(settings, tracking_uri)
    say_summary(report)
    with step("Writing the report"):
        bundle = write_bundle(report, folder, kinds)
    say_files(bundle)
    if then_attach:
        from reportgen.commands.attach import attach

        attach(bundle, None, tracking_uri)
    return EXIT_CODES[report.verdict]


def _evaluate(settings: Settings, tracking_uri: str | None) -> Report:
    """Apart from `run`, so that the rows are freed before the documents are drawn."""
    with step("Reading the predictions"):
        inputs = load(settings, None, tracking_uri)
    with step(f"Evaluating {len(inputs.test.label):,} rows"):
        return assess(inputs)
