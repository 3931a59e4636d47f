"""JSON as records, lines, columns, or the split and table layouts of pandas and MLflow."""

import json
from collections import Counter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from pydantic_core import from_json

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.memory import MemoryTable, from_columns, from_records, open_in_memory
from reportgen.sources.formats.streams import MAX_ROW_BYTES, open_bytes, open_text
from reportgen.sources.values.column import Part

_HEAD_CHARACTERS, _MANY_LINES = 1 << 20, 100


def open_json(path: Path, data: DataSettings) -> Part:
    if lines := _regular_lines(path, data):
        return lines
    with open_text(path, data.encoding) as stream:
        documents = _documents(text := stream.read().removeprefix("\ufeff"))
    if len(documents) > 1:
        _refuse_long_lines(text)
    match documents:
        case [{"columns": list(header), "data": list(rows)}] | [[list(header), *rows]]:
            return _from_rows(header, rows)
        case [list(records)] | [{"schema": dict(), "data": list(records)}]:
            return from_records(records)
        case [dict(document)] if document:
            return _from_object(document)
    return from_records(documents)


def _regular_lines(path: Path, data: DataSettings) -> Part | None:
    """Arrow reads many lines ten times faster, if all have the keys and types of the first."""
    import pyarrow.json

    with open_text(path, data.encoding) as stream:
        head = stream.read(_HEAD_CHARACTERS).rpartition("\n")[0]
    try:
        if data.encoding != "utf-8" or not _are_many_lines(head):
            return None
        first = pyarrow.json.read_json(pa.BufferReader(head.encode()))
        # Arrow takes text that looks like a date for one.
        schema = pa.schema(
            field.with_type(pa.string()) if pa.types.is_timestamp(field.type) else field
            for field in first.schema
        )
        if "timestamp[" in str(schema.types):
            return None
        options = pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error")
        with open_bytes(path) as stream:
            table = pyarrow.json.read_json(stream, parse_options=options)
        table.validate(full=True)
    except (ValueError, RecursionError, pa.ArrowException):
        return None
    # Arrow would round a long whole number among fractions.
    floats = (column for column in table.columns if pa.types.is_floating(column.type))
    ends = (end or 0 for column in floats for end in pc.min_max(column).as_py().values())
    return None if any(abs(end) >= 2**53 for end in ends) else open_in_memory(table)


def _are_many_lines(head: str) -> bool:
    """Another parser goes first, as Arrow crashes on nesting deeper than that one accepts."""
    lines = head.split("\n")
    return len(lines) >= _MANY_LINES and len(from_json(f"[{','.join(lines)}]")) == len(lines)


def _documents(text: str) -> list[Any]:
    """One value, or one a line."""
    decoder = json.JSONDecoder(object_pairs_hook=_object)
    documents: list[Any] = []
    at = 0
    try:
        while True:
            while text[at : at + 1].isspace():
                at += 1
            if at == len(text):
                return documents
            document, at = decoder.raw_decode(text, at)
            documents.append(document)
    except (ValueError, RecursionError) as error:
        raise ReportgenError(f"is not valid JSON ({error}). Mend it there, or export it again.") from error


def _refuse_long_lines(text: str) -> None:
    """Of JSON lines, each of which is a row. One document may well be a whole table on one line."""
    for number, line in enumerate(text.split("\n"), 1):
        if len(line.removesuffix("\r").encode()) > MAX_ROW_BYTES:
            raise ReportgenError(
                f"line {number} is longer than the limit of {MAX_ROW_BYTES:,} bytes. Leave out its long "
                "values, or save the table as Parquet."
            )


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ReportgenError(f"an object has the key {quoted(key)} twice. Rename or remove one.")
    return found


def _from_object(document: dict[str, Any]) -> Part:
    values = list(document.values())
    lists = [value for value in values if isinstance(value, list)]
    if len(lists) == 1 and lists[0] and isinstance(lists[0][0], dict):
        return from_records(lists[0])
    if len(lists) == len(values):
        return from_columns(document)
    if all(isinstance(value, dict) for value in values):
        if all(key.isdigit() for key in document):
            return from_records(values)
        index = list(dict.fromkeys(key for value in values for key in value))
        return MemoryTable(document, lambda at: [values[at].get(key) for key in index])
    return from_records([document])


def _from_rows(header: list[Any], rows: list[Any]) -> Part:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(header):
            raise ReportgenError(
                f"row {number}, {quoted(row)}, does not have the header's {len(header)} cells. Complete or "
                "delete it."
            )
    return MemoryTable(header, lambda at: [row[at] for row in rows])
