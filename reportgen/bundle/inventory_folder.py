"""Write the inventory's files in place of an earlier inventory but never of someone's own work.

The HTML ends in a comment that lists the hashes of all three files, so an edited or foreign file is known.
"""

from pathlib import Path

from reportgen.bundle.atomic_write import replace_files
from reportgen.bundle.folder import writing
from reportgen.bundle.manifest import INVENTORY, INVENTORY_CSV, INVENTORY_HTML, INVENTORY_PDF, digest
from reportgen.errors import ReportgenError

_COMMENT = b"<!-- reportgen inventory "


def check_inventory_folder(folder: Path) -> None:
    """Refuse a folder that cannot take the inventory, before any time is spent on the registry."""
    if folder.is_dir():
        with writing(folder):
            _check_replaceable(folder)
    elif folder.exists():
        raise ReportgenError(f"{folder} is a file. Name a folder for the inventory.")


def save_inventory(folder: Path, html: bytes, pdf: bytes, csv: bytes) -> list[Path]:
    """Write all three files or none, and return their paths."""
    hashes = " ".join(map(digest, (html, pdf, csv))).encode()
    files = {INVENTORY_HTML: html + _COMMENT + hashes + b" -->\n", INVENTORY_PDF: pdf, INVENTORY_CSV: csv}
    with writing(folder):
        _check_replaceable(folder)
        replace_files(folder, files)
    return [folder / name for name in files]


def _check_replaceable(folder: Path) -> None:
    there = {name: (folder / name).read_bytes() for name in INVENTORY if (folder / name).is_file()}
    page, _comment, hashes = there.get(INVENTORY_HTML, b"").partition(_COMMENT)
    for name, content in there.items():
        if digest(page if name == INVENTORY_HTML else content).encode() not in hashes:
            raise ReportgenError(
                f"{folder / name} is not as reportgen wrote it, and would be lost. Move it, or name another "
                "folder."
            )
