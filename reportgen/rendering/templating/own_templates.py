"""A user's templates, read once into memory, so that a bundle or a policy can keep exactly those."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Self

from jinja2 import Environment, TemplateSyntaxError, nodes

from reportgen.errors import ReportgenError
from reportgen.language import Language
from reportgen.rendering.words.user_text import visible
from reportgen.report.model import Report
from reportgen.resources import TEMPLATES

MAX_BYTES = 20_000_000
REFERENCE_DOCX = "reference.docx"
_WORD_STYLES = "reference.docx.styles.xml"
"""The name under which the styles of that file are kept. The file itself never is."""
_SUFFIXES = (".html", ".css", ".js", ".txt", ".svg", ".j2", ".jinja")


@dataclass(frozen=True)
class OwnTemplates:
    files: Mapping[str, str] = field(default_factory=dict)
    """The text of each file, by its path within the folder. A shipped template stands in for any other."""
    folder: Path = Path("stored templates")
    """The folder that error messages name as the place of these files."""

    @classmethod
    def read(cls, folder: str | Path | None) -> Self:
        """Read only the files that a document can use, since the folder may also hold data or code."""
        if not folder:
            return cls()
        if not Path(folder).is_dir():
            raise ReportgenError(
                f"report.templates: no folder {folder}. Restore it, or name another "
                "(render --templates; an empty folder gives the shipped templates)."
            )
        root = Path(folder).resolve()
        return cls(dict(sorted((_usable_files(root) | _word_styles(root)).items())), root)

    @classmethod
    def of(cls, report: Report) -> Self:
        """Return the templates that the report's settings name, or else those of its model's policy."""
        folder = report.settings.report.templates
        return cls.read(folder) if folder else cls(report.policy_templates)

    @property
    def word_styles(self) -> str | None:
        return self.files.get(_WORD_STYLES)

    def language(self, code: str) -> Language:
        catalogues = {self.folder / name: text for name, text in self.files.items() if name.endswith(".po")}
        return Language(code, catalogues)


def _usable_files(root: Path) -> dict[str, str]:
    """Read the translations, the files that replace a shipped template, and every file that those include."""
    files: dict[str, str] = {}
    wanted = [
        *_names_in(TEMPLATES),
        *(f"translations/{path.name}" for path in root.glob("translations/*.po")),
    ]
    room = MAX_BYTES
    while wanted:
        name = wanted.pop()
        if name in files or ".." in PurePosixPath(name).parts or not (path := root / name).is_file():
            continue
        if (room := room - path.stat().st_size) < 0:
            raise ReportgenError(
                f"{root}: its templates come to over {MAX_BYTES:,} bytes. Shrink their pictures, or move "
                "them to a folder of their own."
            )
        files[name] = _text(path, root)
        for included in () if name.endswith(".po") else _included(files[name], path):
            # A name that is computed while rendering could be that of any template.
            wanted += [PurePosixPath(included).as_posix().lstrip("/")] if included else _names_in(root)
    return files


def _word_styles(root: Path) -> dict[str, str]:
    if not (path := root / REFERENCE_DOCX).is_file():
        return {}
    from reportgen.rendering.templating.reference_styles import read_styles

    _check_inside(path, root)
    return {_WORD_STYLES: read_styles(path)}


def _names_in(folder: Path) -> list[str]:
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.suffix in _SUFFIXES)
    return [path.as_posix() for path in paths if not any(part.startswith(".") for part in path.parts)]


def _check_inside(path: Path, root: Path) -> None:
    if not path.resolve().is_relative_to(root):
        raise ReportgenError(f"{path}: a link that leaves the templates folder. Copy the file in.")


def _text(path: Path, root: Path) -> str:
    _check_inside(path, root)
    try:
        return path.read_text(encoding="utf-8")
    except UnicodeDecodeError:
        kind = "a gettext catalogue" if path.suffix == ".po" else "text"
        raise ReportgenError(f"{path}: not {kind} in UTF-8. Save it as UTF-8.") from None
    except OSError as error:
        raise ReportgenError(f"{path}: {error.strerror}. Check the file's permissions.") from None


def _included(text: str, path: Path) -> Iterator[str | None]:
    try:
        tree = Environment().parse(text)
    except TemplateSyntaxError as error:
        raise ReportgenError(f"{path}, line {error.lineno}: {visible(str(error.message))}") from None
    for statement in tree.find_all((nodes.Extends, nodes.Include, nodes.Import, nodes.FromImport)):
        yield from _possible_names(statement.template)  # type: ignore[attr-defined]


def _possible_names(expression: nodes.Node | None) -> list[str | None]:
    """Return the names that an include can ask for, with None for one that is computed while rendering."""
    if isinstance(expression, nodes.Const):
        return [str(expression.value)]
    if isinstance(expression, nodes.CondExpr):
        return [*_possible_names(expression.expr1), *_possible_names(expression.expr2)]
    return [None] if expression else []
