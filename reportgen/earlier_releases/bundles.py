"""Where the output folders and PDFs of releases 1.0 and 1.1 differ from the present ones."""

import shutil
from collections.abc import Iterable, Mapping
from hashlib import sha256
from pathlib import Path


def finish_interrupted_write(folder: Path, names: Iterable[str]) -> None:
    """Put the named files in place if release 1.0 or 1.1 was killed while it wrote the folder.

    Those releases kept the files that count in `.reportgen-work/current`, and left symbolic links to them in
    the folder. An empty `NAME.absent` stood for a file that was to be removed.
    """
    work = folder.resolve() / ".reportgen-work"
    if not work.exists():
        return
    current = work / "current"
    # `current` may itself be a link, which must not make us move files from outside the folder.
    if current.resolve().parent == work:
        for name in names:
            if (current / name).exists():
                (current / name).replace(folder / name)
            elif (current / f"{name}.absent").exists():
                (folder / name).unlink(missing_ok=True)
    shutil.rmtree(work)


def hash_of_embedded_report(embedded: bytes) -> str:
    """Return the SHA-256 of `report.json` for a PDF that embeds that whole file and so states no hash."""
    return sha256(embedded).hexdigest()


def stand_in_for_templates(language: str, *, is_shipped: bool) -> tuple[str, str]:
    """Return the language to use, and a remark for the user, for a bundle that did not keep its templates.

    Such a bundle only names the folder of its templates, which may have been edited since. The shipped
    templates are used instead, in English if the catalogue of the bundle's language was in that folder too.
    """
    language = language if is_shipped else "en"
    return language, (
        f"The report has its own templates, but did not keep them. The shipped ones stand in (language "
        f"{language}), unless you name their folder with --templates."
    )


def small_groups_from_shares(
    shares_by_slice: Mapping[str, Mapping[str, float]], cases: float, fewest: int
) -> dict[str, list[str]]:
    """Return the signed report's groups of under `fewest` cases, by slice, for a recheck made by release 1.1.

    That release did not list them, but it stored each group's share of the cases.
    """
    small = {
        name: [group for group, share in shares.items() if round(share * cases) < fewest]
        for name, shares in shares_by_slice.items()
    }
    return {name: groups for name, groups in small.items() if groups}
