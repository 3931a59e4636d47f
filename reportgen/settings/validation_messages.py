"""Reword pydantic's validation errors for the user: the key, the value found and the remedy."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from reportgen.errors import quoted, suggestion
from reportgen.settings.keys import Key, fields, section_at, sections

_REMEDIES = {
    "bool": "Write true or false.",
    "dict": "Give names with values, as in {{name: value}}.",
    "finite_number": "Give a finite number.",
    "greater_than": "Give a number above {gt:g}.",
    "greater_than_equal": "Give a number of at least {ge:g}.",
    "int": "Give a whole number, such as 10000.",
    "int_from_float": "Give a whole number.",
    "less_than": "Give a number below {lt:g}.",
    "less_than_equal": "Give a number of at most {le:g}.",
    "string": "Give one piece of text, in quotes if it holds : or a bracket.",
    "string_pattern_mismatch": 'Give a colour such as "#1f4e79".',
    "string_too_short": "Give a name that is not empty.",
    "too_long": "Give at most {max_length:,}.",
    "too_short": "Give at least {min_length:,}.",
    "tuple": "Give a list, as in [first, second].",
}


def problem(key: Key, text: str) -> str:
    name = ".".join(quoted(part)[1:-1] for part in key)
    return f"{name or 'settings'}: {text}"


def found(value: object) -> str:
    if value is None:
        return "no value"
    if isinstance(value, Mapping | list):
        return f"found a {'list' if isinstance(value, list) else 'mapping'} of {len(value):,}"
    return f"found {quoted(value)}"


def not_a_number(value: object) -> str:
    return f"{found(value)}. {_number_remedy(value)}"


def problems(error: ValidationError, given: Mapping[str, Any]) -> list[str]:
    """Return one line for each mistake.

    Pydantic reports an error for every branch of a union. Only the branch that fits the value's shape is
    kept.
    """
    located = [(*_locate(detail, given), detail) for detail in error.errors()]
    fitting = [key for key, wrong_shape, _ in located if not wrong_shape]
    lines: dict[Key, str] = {}
    for key, wrong_shape, detail in located:
        if not (wrong_shape and any(other[: len(key)] == key for other in fitting)):
            lines.setdefault(key, problem(key, _explain(key, detail)))
    return list(lines.values())


def _locate(detail: ErrorDetails, given: Any) -> tuple[Key, bool]:
    """Return an error's key, and whether the error only says that a union's branch has another shape.

    Pydantic puts the names of union branches into an error's location. They are left out of the key.
    """
    key: list[str] = []
    is_branch = False
    for part in detail["loc"]:
        is_branch = not (part in given if isinstance(given, Mapping) else isinstance(part, int))
        if not is_branch:
            key.append(str(part))
            entries = dict(enumerate(given)) if isinstance(given, list) else given
            given = entries.get(part) if isinstance(entries, Mapping) else None
    if detail["type"] == "missing":
        last = detail["loc"][-1]
        return tuple(key[:-1]) if isinstance(last, int) else (*key, last), False
    return tuple(key), is_branch and detail["type"].endswith("_type")


def _explain(key: Key, detail: ErrorDetails) -> str:
    kind, value, context = detail["type"], detail["input"], detail.get("ctx", {})
    if kind == "value_error":
        return str(context["error"])
    if kind in ("extra_forbidden", "invalid_key"):
        return f"unknown key. {_key_remedy(key)}"
    if key[:1] == ("metrics",) and key[2:3] == ("range",):
        return f"{found(value)}. Give the lowest and the highest value, as in [1, 5] or [0, null]."
    if kind == "missing":
        section = section_at(key[:-1])
        meaning = section and fields(section)[key[-1]].description
        return f"missing. Add it. {meaning or ''}".strip()
    if kind == "literal_error":
        choices = re.findall("'([^']*)'", context["expected"])
        return f"{found(value)}. {suggestion(str(value), choices)}"
    kind = re.sub("_(type|parsing|parsing_size|unicode)$", "", kind)
    if kind == "float":
        return not_a_number(value)
    if kind == "model" and (section := section_at(key)):
        return f"{found(value)}. Give keys with values: {', '.join(fields(section))}."
    if kind == "too_long" and isinstance(value, str):
        return f"{found(value)}. Give at most {context['max_length']:,} characters."
    remedy = _REMEDIES[kind].format(**context) if kind in _REMEDIES else detail["msg"]
    if context.get("le", context.get("lt")) == 1:
        remedy = f"{remedy} Write 2% as 0.02."
    return f"{found(value)}. {remedy}"


def _number_remedy(value: object) -> str:
    if percentage := re.fullmatch(r"(\d+(?:\.\d+)?)\s*%", str(value)):
        return f"Write it as {float(percentage[1]) / 100:g}."
    if re.fullmatch(r"-?\d[\d,. ]*", str(value)):
        return "Write a decimal point and no thousands separator, as in 1250.5."
    return "Give a number, such as 0.8."


def _key_remedy(key: Key) -> str:
    """Suggest a similar key in the same section, or else the section in which the unknown key belongs."""
    name, section = key[-1], section_at(key[:-1])
    choices = list(fields(section)) if section else []
    if name.isdigit():
        return "A comma inside { } starts a new key: write numbers as 1250.5."
    if not get_close_matches(name.lower(), choices, cutoff=0.8):
        homes = [
            ".".join((*home, match))
            for home, other in sections()
            for match in get_close_matches(name.lower(), fields(other), n=1, cutoff=0.8)
        ]
        # A metric's label is far less often meant than the column of labels.
        if homes := [home for home in homes if not home.startswith("metrics.")] or homes:
            return f"Did you mean {' or '.join(homes)}?"
    return suggestion(name.lower(), choices)
