"""A report on every registered version, and an index of them."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import quote

from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import Bundle, open_bundle, write_bundle, writing
from reportgen.bundle.manifest import HTML, INDEX, MANIFEST, PDF
from reportgen.errors import ReportgenError
from reportgen.evaluation.assess import assess
from reportgen.evaluation.identity import identity_of
from reportgen.language import Language
from reportgen.rendering.templates import templates_folder
from reportgen.rendering.version_index import IndexEntry, index_html
from reportgen.settings.model import Settings
from reportgen.tracking.attach.attachment import attach_bundle, fetch_attached
from reportgen.tracking.errors import UnreachableError
from reportgen.tracking.read.versions import settings_by_version
from reportgen.workflows.inputs import load
from reportgen.workflows.run import Step


def sync(
    name: str, settings: Settings, folder: Path, tracking_uri: str | None, step: Step
) -> Iterator[tuple[str, str | ReportgenError]]:
    """Each version in turn, with what became of it. The index is written after the last."""
    Language(settings.report.language, templates_folder(None, settings.report.templates))
    entries = []
    for version, own_settings in settings_by_version(name, settings, tracking_uri).items():
        try:
            with step(f"Version {version}"):
                bundle, outcome = _bring_up_to_date(own_settings, folder / version, tracking_uri)
        except UnreachableError:
            raise
        except ReportgenError as error:
            entries.append(IndexEntry(version, None, None, problem=str(error)))
            yield version, error
        else:
            link = quote((bundle.folder / HTML).relative_to(folder).as_posix())
            entries.append(IndexEntry(version, bundle.report, link))
            yield version, f"{bundle.report.verdict.replace('_', ' ')} ({outcome})"
    html = index_html(name, entries, language=settings.report.language)
    with writing(folder):
        replace_files(folder, {INDEX: html.encode()})


def _bring_up_to_date(settings: Settings, parent: Path, tracking_uri: str | None) -> tuple[Bundle, str]:
    inputs = load(settings, None, tracking_uri)
    identity = identity_of(inputs)
    for known in dict.fromkeys([identity.id, identity.as_written]):
        if bundle := fetch_attached(str(settings.model.uri), known, parent / known, tracking_uri):
            return bundle, "already attached"
    folder = parent / identity.id
    bundle = open_bundle(folder) if (folder / MANIFEST).exists() else None
    if bundle is None or not {HTML, PDF} <= set(bundle.files):
        bundle = write_bundle(assess(inputs), folder)
    attach_bundle(bundle, None, tracking_uri)
    return bundle, "attached"
