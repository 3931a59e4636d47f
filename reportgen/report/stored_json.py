"""Writing a Report as the bytes of `report.json`, and reading it back."""

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from reportgen.errors import ReportgenError, quoted
from reportgen.report.model import SCHEMA_VERSION, Report


class _Versioned(BaseModel):
    schema_version: int


def dump_report(report: Report) -> bytes:
    """Return the bytes of `report.json`. Classes and groups, of which there can be thousands, omit nulls."""
    stored = report.model_dump(mode="json", exclude={"candidate": True, "slices": {"__all__": {"groups"}}})
    stored["candidate"] = report.candidate.model_dump(mode="json", exclude_none=True)
    for entry, one in zip(stored["slices"], report.slices, strict=True):
        # A generator is written one group at a time, so that hundreds of megabytes are never held twice.
        entry["groups"] = (group.model_dump(exclude_none=True) for group in one.groups)
    return to_json({key: stored[key] for key in Report.model_fields if key in stored}) + b"\n"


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
