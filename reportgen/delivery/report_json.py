"""A Report as the bytes of `report.json`, and back."""

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from reportgen.errors import ReportgenError, quoted
from reportgen.report import SCHEMA_VERSION, Report


class _Versioned(BaseModel):
    schema_version: int


def dump_report(report: Report) -> bytes:
    """One top-level key a line. Classes and groups, which can be thousands, leave out what is None."""
    content = report.model_dump(mode="json", exclude={"slices": {"__all__": {"groups"}}})
    content["candidate"] = report.candidate.model_dump(mode="json", exclude_none=True)
    for dumped, slice_ in zip(content["slices"], report.slices, strict=True):
        dumped["groups"] = [group.model_dump(mode="json", exclude_none=True) for group in slice_.groups]
    lines = (b"%s: %s" % (to_json(key), to_json(value)) for key, value in content.items())
    return b"{\n%s\n}\n" % b",\n".join(lines)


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
