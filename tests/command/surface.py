"""What the user docs and --help promise, one promise a line. `make surface` adds new ones to surface.txt."""

import inspect
import re
from pathlib import Path

from typer.main import get_command

import reportgen
from reportgen.cli import app
from reportgen.commands.summary import EXIT_CODES
from reportgen.findings import KINDS
from reportgen.resources import TEMPLATES
from reportgen.settings.keys import fields, sections
from reportgen.stats.metrics.registry import SHIPPED

SNAPSHOT = Path(__file__).with_name("surface.txt")
# These are the attributes of a result that the docs use. tests/formats holds the fields of report.json.
REPORT_FIELDS = ("candidate", "leaders", "operating", "verdict")
# These are the templates and the blocks of report.html that docs/templates.md names.
SECTIONS = "decision findings criteria thresholds explorer errors classes champion slices calibration audit"
TEMPLATE_NAMES = (
    *("report.html", "brief.html", "index.html", "mail.txt", "mail.html"),
    *("report.css", "print.css", "screen.css"),
    *(f"sections/{name}.html" for name in SECTIONS.split()),
)
REPORT_BLOCKS = ("style", "first_page", "later_pages", "extra_sections")


def _api():
    for name in reportgen.__all__:
        yield f"api {name}"
        if inspect.isfunction(function := getattr(reportgen, name)):
            for position, parameter in enumerate(inspect.signature(function).parameters.values()):
                place = f" at {position}" if parameter.kind <= parameter.POSITIONAL_OR_KEYWORD else ""
                yield f"api {name}({parameter.replace(annotation=parameter.empty)}){place}"
            required = [
                parameter.name
                for parameter in inspect.signature(function).parameters.values()
                if parameter.default is parameter.empty and parameter.kind != parameter.VAR_KEYWORD
            ]
            yield f"api {name} requires {required}"
    yield from (f"api Report.{name}" for name in REPORT_FIELDS if name in reportgen.Report.model_fields)


def _commands():
    group = get_command(app)
    for name, command in {"reportgen": group, **group.commands}.items():
        arguments = [each for each in command.params if each.param_type_name == "argument"]
        for position, each in enumerate(arguments):
            # An argument may come to take more, as from DIR to DIR|URI, and must still take what it took.
            yield from (f"command {name} argument {position} {kind}" for kind in each.metavar.split("|"))
        required = [
            f"argument {arguments.index(each)}" if each in arguments else each.opts[0]
            for each in command.params
            if each.required
        ]
        yield f"command {name} requires {required}"
        for option in (each for each in command.params if each not in arguments):
            kind = (
                "switch" if option.is_flag else "repeated" if option.multiple else f"default {option.default}"
            )
            yield from (f"command {name} {flag} {kind}" for flag in option.opts)
    yield from (f"exit {verdict} {code}" for verdict, code in EXIT_CODES.items())


def _settings():
    for key, section in sections():
        required = [name for name, field in fields(section).items() if field.is_required()]
        yield f"setting {'.'.join(key) or 'top'} requires {required}"
        for name, field in fields(section).items():
            default = f" default {field.default}" if isinstance(field.default, str | int | float) else ""
            yield f"setting {'.'.join((*key, name))}{default}"


def _templates():
    yield from (f"template {name}" for name in TEMPLATE_NAMES if (TEMPLATES / name).is_file())
    blocks = re.findall(r"{%[-+]?\s*block\s+(\w+)", (TEMPLATES / "document.html").read_text(encoding="utf-8"))
    yield from (f"template report.html block {block}" for block in REPORT_BLOCKS if block in blocks)


def surface():
    codes = [*(f"finding {code}" for code in KINDS), *(f"metric {metric.key}" for metric in SHIPPED)]
    return {*_api(), *_commands(), *_settings(), *_templates(), *codes}


def promised():
    return set(SNAPSHOT.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    SNAPSHOT.touch()
    SNAPSHOT.write_text("\n".join(sorted(promised() | surface())) + "\n", encoding="utf-8")
