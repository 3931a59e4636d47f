"""Read JSON as records, lines or columns, or in the split and table layouts of pandas and MLflow."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from reportgen.errors import ReportgenError, quoted
from reportgen.settings.data_sections import DataSettings
from reportgen.sources.formats.compression import MAX_ROW_BYTES, open_text
from reportgen.sources.formats.in_memory import MemoryTable, from_columns, from_records
from reportgen.sources.values.column import TablePart

_NOT_SPACE = re.compile(r"\S")
# A character takes at most four bytes, so no shorter line can be past the limit.
_LONG_LINE = re.compile(rf"\n([^\n]{{{MAX_ROW_BYTES // 4},}})")


def open_json(path: Path, data: DataSettings) -> TablePart:
    with open_text(path, data.encoding) as stream:
        text = stream.read().removeprefix("\ufeff")
    documents = _documents(text)
    if len(first := list(islice(documents, 2))) > 1:
        _refuse_long_lines(text)
    match first:
        case [{"columns": list(header), "data": list(rows)}] | [[list(header), *rows]]:
            return _from_rows(header, rows)
        case [list(records)] | [{"schema": dict(), "data": list(records)}]:
            return from_records(records)
        case [dict(document)] if document:
            return _from_object(document)
    return from_records(chain(first, documents))


def _documents(text: str) -> Iterator[Any]:
    """Yield each JSON value in the text: one for a plain file, and one a line for JSON lines."""
    decoder, end = json.JSONDecoder(object_pairs_hook=_object), 0
    try:
        while start := _NOT_SPACE.search(text, end):
            document, end = decoder.raw_decode(text, start.start())
            yield document
    except (ValueError, RecursionError) as error:
        raise ReportgenError(f"is not valid JSON ({error}). Mend it there, or export it again.") from error


def _refuse_long_lines(text: str) -> None:
    """Apply the limit on a row to JSON lines.

    It does not apply to a single document, which may be a whole table on one line.
    """
    for line in _LONG_LINE.finditer("\n" + text):
        if len(line[1].removesuffix("\r").encode()) > MAX_ROW_BYTES:
            number = text.count("\n", 0, line.start()) + 1
            raise ReportgenError(
                f"line {number} is longer than the limit of {MAX_ROW_BYTES:,} bytes. Leave out its long "
                "values, or save the table as Parquet."
            )


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, refusing a repeated key, of which `json` would silently keep the last."""
    found = dict(pairs)
    if len(found) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise ReportgenError(f"an object has the key {quoted(key)} twice. Rename or remove one.")
    return found


def _from_object(document: dict[str, Any]) -> TablePart:
    """Read one object: records under a key, lists by column, pandas' index or columns layout, or a row."""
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


def _from_rows(header: list[Any], rows: list[Any]) -> TablePart:
    for number, row in enumerate(rows, 1):
        if not isinstance(row, list) or len(row) != len(header):
            raise ReportgenError(
                f"row {number}, {quoted(row)}, does not have the header's {len(header)} cells. Complete or "
                "delete it."
            )
    return MemoryTable(header, lambda at: [row[at] for row in rows])
