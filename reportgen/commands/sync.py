"""`reportgen sync`: a report on every registered version, and an index of them."""

from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import quote

from reportgen.bundle.folder import Bundle, open_bundle, write_bundle, writing
from reportgen.bundle.manifest import HTML, MANIFEST, PDF
from reportgen.commands.terminal import say, step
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

INDEX = "index.html"


def sync(name: str, settings: Settings, folder: Path, tracking_uri: str | None) -> int:
    """The exit code says whether every version has a report, not what the reports say."""
    Language(settings.report.language, templates_folder(None, settings.report.templates))
    entries, exit_code = [], 0
    for version, own_settings in settings_by_version(name, settings, tracking_uri).items():
        try:
            with step(f"Version {version}"):
                bundle, outcome = _bring_up_to_date(own_settings, folder / version, tracking_uri)
        except UnreachableError:
            raise
        except ReportgenError as error:
            say(f"Version {version}: no report. {error}", "red")
            entries.append(IndexEntry(version, None, None, problem=str(error)))
            exit_code = max(exit_code, error.exit_code)
        else:
            say(f"Version {version}: {bundle.report.verdict.replace('_', ' ')} ({outcome})")
            link = quote((bundle.folder / HTML).relative_to(folder).as_posix())
            entries.append(IndexEntry(version, bundle.report, link))
    _write_index(index_html(name, entries, language=settings.report.language), folder)
    say(f"Index: {folder / INDEX}")
    return exit_code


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


def _write_index(html: str, folder: Path) -> None:
    with writing(folder), TemporaryDirectory(dir=folder) as staging:
        draft = Path(staging) / INDEX
        draft.write_text(html, encoding="utf-8")
        draft.replace(folder / INDEX)
