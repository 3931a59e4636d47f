"""Jinja, sandboxed and with a user's templates ahead of the shipped ones, and the names that they can use."""

import re
from base64 import b64encode
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path, PurePosixPath
from traceback import extract_tb
from typing import Any

from jinja2 import (
    ChoiceLoader,
    FileSystemBytecodeCache,
    FileSystemLoader,
    FunctionLoader,
    PrefixLoader,
    StrictUndefined,
    TemplateNotFound,
    TemplateSyntaxError,
)
from jinja2.exceptions import SecurityError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup
from pydantic import BaseModel

from reportgen.errors import ReportgenError, quoted, suggestion
from reportgen.language import Language
from reportgen.rendering.outline import summary
from reportgen.rendering.templating.own_templates import OwnTemplates
from reportgen.rendering.words.user_text import visible
from reportgen.rendering.words.wording import Wording
from reportgen.report.figures import Estimate
from reportgen.report.model import Report
from reportgen.report.signoff import SignOff
from reportgen.resources import TEMPLATES

# A template may look only into objects from these packages. A chart also holds NumPy arrays and can make a
# matplotlib figure, and both of those have methods that write files.
_READABLE_PACKAGES = frozenset({"builtins", "datetime", "jinja2", "markupsafe", "reportgen"})
# A class of ours that derives from another library's has that library's methods, so its bases count too.
_READABLE_BASES = _READABLE_PACKAGES | {"collections", "typing"}


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # A template sees only the fields of a Report, because some of pydantic's methods read files.
        if isinstance(obj, BaseModel):
            return attr in type(obj).model_fields
        package, *bases = (each.__module__.partition(".")[0] for each in type(obj).__mro__)
        is_readable = package in _READABLE_PACKAGES and _READABLE_BASES.issuperset(bases)
        return is_readable and super().is_safe_attribute(obj, attr, value)


class Templates:
    def __init__(self, language: Language, own: OwnTemplates | None = None) -> None:
        self._own = own or OwnTemplates()
        self._folder = self._own.folder if self._own.files else None
        shipped = FileSystemLoader(TEMPLATES)
        self._environment = _Sandbox(
            loader=ChoiceLoader(
                [FunctionLoader(self._own_source), shipped, PrefixLoader({"reportgen": shipped})]
            ),
            autoescape=lambda name: not (name or "").endswith(".txt"),
            undefined=StrictUndefined,
            finalize=_shown,
            trim_blocks=True,
            lstrip_blocks=True,
            auto_reload=False,
            # Compiling the templates takes longer than rendering them, so the compiled form is kept on disk.
            # Jinja compiles a template again when its source has changed.
            bytecode_cache=FileSystemBytecodeCache(pattern=f"reportgen-{version('reportgen')}-%s.cache"),
        )
        self._environment.filters |= {
            "css_string": _css_string,
            "css_url": _css_url,
            "svg_url": _svg_url,
            "headings": _headings,
            "class_name": lambda part: type(part).__name__,
        }
        self._environment.globals |= {"say": language.say, "language": language.code.replace("_", "-")}

    def render(self, name: str, **context: object) -> str:
        try:
            return self._environment.get_template(name).render(context)
        except Exception as error:
            if place := self._place_in_own_template(error):
                raise ReportgenError(f"{place}: {_problem(error)}") from error
            raise

    def _own_source(self, name: str) -> tuple[str, str, None] | None:
        name = PurePosixPath(name).as_posix().lstrip("/")
        text = self._own.files.get(name)
        return None if text is None else (text, str(self._own.folder / name), None)

    def _place_in_own_template(self, error: Exception) -> str | None:
        """Return the file and line of an error in a user's template, which Jinja puts into the traceback."""
        for frame in reversed(extract_tb(error.__traceback__)):
            if self._folder and Path(frame.filename).is_relative_to(self._folder):
                return f"{frame.filename}, line {frame.lineno}"
        return None


def _problem(error: Exception) -> str:
    if isinstance(error, TemplateNotFound):
        return f"no template {quoted(error.name)} in the templates folder or among the shipped ones."
    if isinstance(error, RecursionError):
        return 'the template includes itself. To extend a shipped one, write {% extends "reportgen/NAME" %}.'
    if isinstance(error, SecurityError):
        return f"{error} A template may read the report's fields and nothing else."
    return visible(str(error.message if isinstance(error, TemplateSyntaxError) else error))


def _shown(value: object) -> object:
    if value is None:
        return ""
    return visible(value) if type(value) is str else value


def _css_string(text: str) -> Markup:
    escaped = "".join(char if char.isalnum() else f"\\{ord(char):06x}" for char in visible(text))
    return Markup(f'"{escaped}"')


def _css_url(url: str) -> Markup:
    """Quote the URL of a font. Such a URL is percent-encoded or base64, and so needs no escaping."""
    return Markup(f'"{url}"')


def _svg_url(svg: str) -> str:
    return f"data:image/svg+xml;base64,{b64encode(svg.encode()).decode()}"


def _headings(html: str) -> list[tuple[str, str]]:
    """Return the id and text of each heading in the HTML, so that the contents list a user's sections too."""
    found = re.findall(r"""<h2[^>]*\sid=["']?([^"'\s>]+)[^>]*>(.*?)</h2>""", html, flags=re.S | re.I)
    return [(anchor, Markup(heading).striptags()) for anchor, heading in found]


def documented_names(words: Wording, signoffs: Sequence[SignOff]) -> dict[str, object]:
    """Return the variables and functions that every template may rely on, as docs/templates.md lists them."""

    def label(key: str) -> str:
        return words.metric(_known(key, words.report))

    def figure(key: str, estimate: Estimate) -> str:
        return words.figure(_known(key, words.report), estimate.value)

    def interval(key: str, estimate: Estimate) -> str:
        return words.interval(_known(key, words.report), estimate)

    return {
        "report": words.report,
        "summary": summary(words),
        "signoffs": tuple(signoffs),
        "colours": words.colours,
        "label": label,
        "figure": figure,
        "interval": interval,
    }


def _known(key: str, report: Report) -> str:
    if key not in report.metrics:
        raise ReportgenError(f"no metric {quoted(key)}. {suggestion(key, report.metrics.all_keys)}")
    return key
