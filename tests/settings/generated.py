"""The files that follow from the models. Rewrite them with: python -m tests.settings.generated"""

import ast
import inspect
import json
from itertools import pairwise
from pathlib import Path
from typing import get_args

from pydantic.json_schema import GenerateJsonSchema

from reportgen.report.figures import Estimate
from reportgen.report.model import Report
from reportgen.settings import yaml_text
from reportgen.settings.criteria import Requirement
from reportgen.settings.keys import fields, section_at, sections
from reportgen.settings.model import MAX_THRESHOLDS, Settings
from reportgen.stats.metrics.registry import CLINICAL_NAMES, SHIPPED

ROOT = Path(__file__).parents[2]


class _WithDocstrings(GenerateJsonSchema):
    """Describes each field by its docstring. pydantic can do so, but slows every start."""

    def model_schema(self, schema):
        found, model = super().model_schema(schema), schema["cls"]
        for base in (each for each in reversed(model.__mro__) if each.__module__.startswith("reportgen.")):
            for field, after in pairwise(ast.parse(inspect.getsource(base)).body[0].body):
                if isinstance(field, ast.AnnAssign) and isinstance(after, ast.Expr):
                    name = model.model_fields[field.target.id].alias or field.target.id
                    found["properties"][name]["description"] = inspect.cleandoc(after.value.value)
        return found


class _AsPeopleWriteIt(GenerateJsonSchema):
    """Adds what the model's validators accept and refuse, which pydantic cannot see."""

    def function_before_schema(self, schema):
        plain = super().function_before_schema(schema)
        if plain.get("type") == "string":
            return {"type": ["string", "number", "boolean"]}
        if plain.get("type") == "array":
            return {"anyOf": [plain, plain["items"]]}
        return {"anyOf": [plain, {"type": "array", "items": {"type": "number"}, "maxItems": MAX_THRESHOLDS}]}

    def default_schema(self, schema):
        plain = self.generate_inner(schema["schema"])
        if "$ref" in plain or plain.get("type") in ("object", "array"):
            return {"anyOf": [plain, {"type": "null"}]}
        return super().default_schema(schema)

    def field_title_should_be_set(self, schema):
        return False


def settings_schema():
    schema = Settings.model_json_schema(schema_generator=_AsPeopleWriteIt)
    gate = schema["$defs"]["GateSettings"]
    shipped = {"enum": [*SHIPPED.gateable_keys, *CLINICAL_NAMES]}
    # An editor can check a gate's metric only if the settings add no metrics, but can always offer these.
    gate["properties"]["metric"]["examples"] = shipped["enum"]
    adds_metrics = [
        {"required": ["metrics"]},
        {"required": ["task"], "properties": {"task": {"const": "graded"}}},
        {"required": ["data"], "properties": {"data": {"required": ["grades"]}}},
    ]
    schema["if"] = {"anyOf": adds_metrics}
    schema["else"] = {"properties": {"gates": {"additionalProperties": {"properties": {"metric": shipped}}}}}
    gate["oneOf"] = [
        {"required": [limit], "properties": {limit: {"type": "number"}}} for limit in get_args(Requirement)
    ]
    return schema


def report_schema():
    schema = Report.model_json_schema(schema_generator=_WithDocstrings)
    # Only newer versions of pydantic take a dataclass's docstring.
    schema["$defs"]["Estimate"]["description"] = Estimate.__doc__
    return schema


def _dumped(schema):
    return json.dumps({"$schema": GenerateJsonSchema.schema_dialect} | schema, indent=1) + "\n"


def _choices(schema):
    for option in schema.get("anyOf", [schema]):
        if 1 < len(option.get("enum", ())) < 10:
            return " (" + ", ".join(f"`{choice}`" for choice in option["enum"]) + ")"
    return ""


def _default(field):
    if field.is_required():
        return " Required."
    return (
        "" if field.default in (None, (), {}) else f" Default: `{json.dumps(field.default).strip(chr(34))}`."
    )


def _sections():
    schema = settings_schema()
    for key, section in sections():
        properties = (schema["$defs"][section.__name__] if key else schema)["properties"]
        yield f"## `{'.'.join(key)}`\n\n{section.__doc__}\n" if key else "## Top level\n"
        for name, field in fields(section).items():
            # A key that is a section has a heading of its own.
            if (meaning := properties[name].get("description")) and not section_at((*key, name)):
                yield f"- `{name}`{_choices(properties[name])}: {meaning}{_default(field)}"
        yield ""


def settings_page():
    return (Path(__file__).with_name("settings_page.txt").read_text(encoding="utf-8")).format(
        keys="\n".join(_sections()),
        kilobytes=yaml_text.MAX_BYTES // 1024,
        depth=yaml_text.MAX_DEPTH,
        values=yaml_text.MAX_VALUES,
        thresholds=MAX_THRESHOLDS,
    )


def metrics_page():
    rows = (f"| `{each.key}` | {each.meaning} {each.formula}".rstrip() + " |" for each in SHIPPED)
    return (Path(__file__).with_name("metrics_page.txt").read_text(encoding="utf-8")).format(
        rows="\n".join(rows), averaged=", ".join(f"`{each.key}`" for each in SHIPPED if each.averaged)
    )


GENERATED = {
    "config/settings.schema.json": lambda: _dumped(settings_schema()),
    "config/report.schema.json": lambda: _dumped(report_schema()),
    "docs/settings.md": settings_page,
    "docs/metrics.md": metrics_page,
}

if __name__ == "__main__":
    for name, make in GENERATED.items():
        (ROOT / name).write_text(make(), encoding="utf-8")
