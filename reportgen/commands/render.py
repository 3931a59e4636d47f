"""`reportgen render`."""

from pathlib import Path

from reportgen.bundle.documents import DOCUMENTS
from reportgen.bundle.rebuild import rebuild_bundle
from reportgen.commands.summary import say_files
from reportgen.commands.terminal import step


def render(source: Path, folder: Path | None, language: str | None, templates: Path | None) -> None:
    with step("Writing the report"):
        bundle = rebuild_bundle(source, folder, DOCUMENTS, language, templates)
    say_files(bundle)
