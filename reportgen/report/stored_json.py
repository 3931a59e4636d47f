"""A Report as the bytes of `report.json`, and back."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from reportgen.errors import ReportgenError, quoted
from reportgen.report.model import SCHEMA_VERSION, Report, Slice


class _Versioned(BaseModel):
    schema_version: int


def dump_report(report: Report) -> bytes:
    """One top-level key a line. Classes and groups, which can be thousands, leave out what is None."""
    small = report.model_dump(mode="json", exclude={"candidate", "slices"})
    values = {key: [to_json(value)] for key, value in small.items()}
    values["candidate"] = [to_json(report.candidate, exclude_none=True)]
    values["slices"] = [b"[", *_between(b",", map(_dump_slice, report.slices)), b"]"]
    lines = ([b'"%s": ' % key.encode(), *values[key]] for key in Report.model_fields if key in values)
    return b"".join([b"{\n", *_between(b",\n", lines), b"\n}\n"])


def _dump_slice(slice_: Slice) -> list[bytes]:
    head = to_json(slice_, exclude={"groups"}).removesuffix(b"}")
    groups = ([to_json(group, exclude_none=True)] for group in slice_.groups)
    return [head, b',"groups":[', *_between(b",", groups), b"]}"]


def _between(separator: bytes, items: Iterable[list[bytes]]) -> Iterator[bytes]:
    """In pieces, which are joined once: the whole can be hundreds of megabytes."""
    for at, pieces in enumerate(items):
        yield from [separator, *pieces] if at else pieces


def parse_report(content: bytes, place: object) -> Report:
    try:
        require_known_version(content, place)
        return Report.model_validate_json(content)
    except ValidationError as error:
        first = error.errors()[0]
        where = quoted(".".join(map(str, first["loc"]))) if first["loc"] else "the JSON"
        raise ReportgenError(
            f"{place}: damaged, or not a report of reportgen ({where}: {first['msg']}). "
            "Restore it from a copy, or make the report again."
        ) from None


def require_known_version(content: bytes, place: object) -> None:
    version = _Versioned.model_validate_json(content).schema_version
    if version > SCHEMA_VERSION:
        raise ReportgenError(
            f"{place}: schema_version {version} is from a newer reportgen; this one reads up to "
            f"{SCHEMA_VERSION}. Upgrade reportgen."
        )
