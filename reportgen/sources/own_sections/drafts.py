"""Read the sections that the settings name, or that `evaluate` was given, as far as that needs no run."""

import os
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator, Mapping, Sequence
from glob import iglob
from itertools import islice
from pathlib import Path, PurePosixPath, PureWindowsPath
from textwrap import dedent
from typing import NamedTuple

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.report.own_sections import Block, DraftSection, FiguresInRun, OwnFigure
from reportgen.report.picture import StoredPicture
from reportgen.settings.paths import absolute, is_uri
from reportgen.settings.report_sections import MAX_SECTIONS, OwnSectionSettings, check_distinct, checked_title
from reportgen.sources.own_sections.limits import LIMITS, PICTURES, Tally, check_amount
from reportgen.sources.own_sections.markdown_blocks import markdown_blocks
from reportgen.sources.own_sections.python_objects import block_of
from reportgen.sources.pictures import MAX_FILE_BYTES, is_picture, read_picture_file

_TEXT_SUFFIXES = (".md", ".markdown", ".txt")
_ONE_WORD_WITH_SUFFIX = re.compile(r"[^\s<>\[\]]+\.[A-Za-z]{2,8}")
_KEYS = ("title", "text", "figures", "tables")


class _Figures(NamedTuple):
    pattern: str


class _Asked(NamedTuple):
    """A section before anything of it is read."""

    title: str
    items: Sequence[object]
    folder: Path


def read_drafts(
    named: Sequence[OwnSectionSettings], kept: Sequence[DraftSection] = (), given: object = None
) -> tuple[DraftSection, ...]:
    """Return the sections `named` in the settings, or else those `kept` in a policy, and then those `given`.

    A given section takes the place of another that has its title.
    """
    asked: dict[str, _Asked | DraftSection] = {each.title: each for each in map(_of_settings, named)}
    asked = (asked or {each.title: each for each in kept}) | {each.title: each for each in _of_python(given)}
    if len(asked) > MAX_SECTIONS:
        raise ReportgenError(f"sections: found {len(asked):,}. Give at most {MAX_SECTIONS}.")
    tally, drafts = Tally(), []
    for section in asked.values():
        blocks = []
        for block in section.blocks if isinstance(section, DraftSection) else _blocks(section):
            tally.add([block], place_of(section.title))
            blocks.append(block)
        if not blocks:
            raise ReportgenError(
                f"{place_of(section.title)} is empty. Give it text or figures, or remove it."
            )
        drafts.append(DraftSection(title=section.title, blocks=tuple(blocks)))
    return tuple(drafts)


def place_of(title: str) -> str:
    return f"The section {quoted(title)}"


def figure_named(path: str, picture: StoredPicture) -> OwnFigure:
    """Return the picture under a title that is made of its file's name, without folders or suffix."""
    words = " ".join(PurePosixPath(path).stem.replace("_", " ").split()).encode(errors="replace").decode()
    return OwnFigure(picture=picture, title=words[:1].upper() + words[1:])


def in_reading_order(paths: Iterable[str]) -> list[str]:
    """Sort paths by name, with `step_2` before `step_10`."""
    return sorted(paths, key=lambda path: (re.sub(r"\d+", lambda n: n[0].zfill(20), path.lower()), path))


def _of_settings(section: OwnSectionSettings) -> _Asked:
    items = [*([section.text] if section.text else []), *map(_Figures, section.figures)]
    return _Asked(section.title, items, Path(section.folder or "."))


def _of_python(given: object) -> list[_Asked]:
    """Return the sections of a mapping from titles to content, or of a list like that of the settings."""
    if isinstance(given, Mapping):
        pairs = [(title, _listed(content)) for title, content in given.items()]
    elif given is None or (isinstance(given, list | tuple) and all(isinstance(e, Mapping) for e in given)):
        pairs = [(each.get("title"), _items_of(each)) for each in given or ()]
    else:
        raise ReportgenError('sections: give each title with its content, as in {"Method": "method.md"}.')
    try:
        asked = [_Asked(checked_title(title), items, Path.cwd()) for title, items in pairs]
        check_distinct([each.title for each in asked])
    except ValueError as error:
        raise ReportgenError(f"sections: {error}") from None
    return asked


def _items_of(section: Mapping[str, object]) -> list[object]:
    if unknown := [key for key in section if key not in _KEYS]:
        raise ReportgenError(
            f"sections: unknown key {quoted(unknown[0])}. {suggestion(str(unknown[0]), _KEYS)}"
        )
    text, figures, tables = ([] if section.get(key) is None else _listed(section[key]) for key in _KEYS[1:])
    return [*text, *(_Figures(each) if isinstance(each, str) else each for each in figures), *tables]


def _listed(content: object) -> list[object]:
    items = content if isinstance(content, list | tuple) else [content]
    return [os.fspath(each) if isinstance(each, os.PathLike) else each for each in items]


def _blocks(section: _Asked) -> Iterator[Block | FiguresInRun]:
    place = place_of(section.title)
    for item in section.items:
        if isinstance(item, _Figures):
            yield from _figures(item.pattern, section.folder, place)
        elif not isinstance(item, str):
            yield block_of(item, place)
        elif not _names_a_file(name := item.strip()):
            yield from markdown_blocks(dedent(item), section.title, section.folder, place)
        elif is_picture(name):
            yield from _figures(name, section.folder, place)
        else:
            path = _text_file(name, section.folder, place)
            yield from markdown_blocks(_text_in(path), section.title, path.parent, str(path))


def _names_a_file(text: str) -> bool:
    """Tell a file's name from the text itself, without looking, so that a mistyped name is never printed."""
    has_suffix = text.lower().endswith(_TEXT_SUFFIXES) or is_picture(text)
    return "\n" not in text and len(text) < 1000 and bool(has_suffix or _ONE_WORD_WITH_SUFFIX.fullmatch(text))


def _text_file(name: str, folder: Path, place: str) -> Path:
    if is_uri(name) or not name.lower().endswith(_TEXT_SUFFIXES):
        raise ReportgenError(
            f"{place}: {quoted(Path(name).name)} is not a local Markdown file. Save it as one, ending in .md."
        )
    path = Path(absolute(name.replace("\\", "/"), folder))
    if not os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        raise ReportgenError(
            f"{place}: no file {quoted(path.name)} in {path.parent}. Check the path. If this is the text "
            "itself, end it with a full stop."
        )
    return path


def _text_in(path: Path) -> str:
    try:
        if (size := path.stat().st_size) > MAX_FILE_BYTES:
            raise ReportgenError(f"{path} has {size:,} bytes, and may have {MAX_FILE_BYTES:,}. Shorten it.")
        content = path.read_bytes()
        text = content.decode("utf-16" if content.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else "utf-8")
    except OSError as error:
        raise ReportgenError(f"{path}: {error.strerror}. Check the file's permissions.") from None
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise ReportgenError(f"{path}: not UTF-8 text. Save it as UTF-8.")
    return text


def _figures(pattern: str, folder: Path, place: str) -> Iterator[OwnFigure | FiguresInRun]:
    """Yield the local pictures that match. If there are none, the pattern is left for the run's artifacts."""
    pattern = os.path.expanduser(pattern.replace("\\", "/"))  # noqa: PTH111
    if is_uri(pattern):
        raise ReportgenError(
            f"{place}: figures are never fetched from an address. Name local files, or a path among the "
            "artifacts of the model's run, such as shap/*.png."
        )
    if os.path.isfile(folder / pattern):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        found = [pattern]
    else:
        matches = iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - it may be absolute
        found = list(islice(filter(is_picture, matches), LIMITS[PICTURES] + 1))
    check_amount(len(found), PICTURES, place)
    for name in in_reading_order(Path(each).as_posix() for each in found):
        yield figure_named(name, read_picture_file(folder / name, f"{place}: {quoted(name)}"))
    if not found:
        if PureWindowsPath(pattern).anchor or ".." in PurePosixPath(pattern).parts:
            raise no_figures(pattern, place, f"in {folder}")
        yield FiguresInRun(pattern=PurePosixPath(pattern).as_posix())


def no_figures(pattern: str, place: str, where: str) -> ReportgenError:
    return ReportgenError(
        f"{place}: no PNG, JPEG, GIF or WebP picture matches {quoted(pattern)} {where}. Check the pattern."
    )
