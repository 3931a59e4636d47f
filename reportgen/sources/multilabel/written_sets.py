"""Several labels in a cell of text: `a|b`, or a list as JSON, Python, numpy, Spark or PostgreSQL print it."""

import ast
import json
import re
from collections.abc import Collection
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from reportgen.sources.values.arrow_numpy import holds
from reportgen.sources.values.categories import tidy
from reportgen.sources.values.column import Column
from reportgen.sources.values.numbers import MISSING_WORDS

_BRACKETED = re.compile(r"""\[.*\]|\{.*\}|\((['"\d].*)?\)|set\(\)""", re.DOTALL)
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_BETWEEN_QUOTES = re.compile(r"(np\.str_\(|[\s,)])*")
_BARE_VALUES = re.compile(r"((\d+\.?\d*|True|False)(\s+|$))*")

Parsed = list[str] | dict[str, str] | None


def as_lists(column: Column, known: Collection[str]) -> pa.Array:
    """Blank is no label among `a|b`, and a gap among lists, which have `[]`. Known labels are never split."""
    coded = pc.dictionary_encode(cells := column.as_text(column.whole()))
    texts = coded.dictionary.to_pylist()
    are_lists = any(_BRACKETED.fullmatch(text) and text not in known for text in texts)
    to_split = [text for text in texts if tidy(text) not in known]
    separator = next((mark for mark in "|;," if any(mark in text for text in to_split)), "|")
    parsed: list[Parsed] = []
    for text in texts:
        try:
            if are_lists:
                parsed.append(_bracketed(text))
            else:
                parsed.append([text] if tidy(text) in known else text.split(separator))
        except (ValueError, SyntaxError, RecursionError):
            raise column.refusal(
                holds(pc.equal(cells, text)), 'is not a list of labels. Write it as ["a", "b"], or [].'
            ) from None
    if len({type(one) for one in parsed} - {type(None)}) > 1:
        raise column.refusal(0, "starts a column that mixes lists and objects. Write all as lists.")
    return pa.array(parsed).take(coded.indices)


def _bracketed(text: str) -> Parsed:
    if not text or text.casefold() in MISSING_WORDS:
        return None
    if not _BRACKETED.fullmatch(text):
        raise ValueError
    inner = text.removeprefix("set")[1:-1].strip()
    if not inner:
        return []
    with suppress(json.JSONDecodeError):
        return _as_text(json.loads(text))
    # Python would join numpy's ['a' 'b'] into one label.
    if _BETWEEN_QUOTES.fullmatch(_QUOTED.sub("", inner)):
        return [ast.literal_eval(item) for item in _QUOTED.findall(inner)]
    if _QUOTED.match(inner) or '"' in inner:
        return _as_text(ast.literal_eval(text))
    if "..." in inner or "[" in inner:
        raise ValueError
    return (
        [item.removesuffix(".") for item in inner.split()]
        if _BARE_VALUES.fullmatch(inner)
        else inner.split(",")
    )


def _as_text(value: object) -> Parsed:
    items = value.values() if isinstance(value, dict) else value
    if not isinstance(items, Collection) or not all(isinstance(item, str | int | float) for item in items):
        raise ValueError
    if isinstance(value, dict):
        return {str(name): str(mark) for name, mark in value.items()}
    return [*map(str, items)]
