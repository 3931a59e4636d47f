"""Withhold the marks of single cases, which only a recheck of the whole bundle needs."""

from typing import TypeVar

from reportgen.report.model import DatasetFigures, Report
from reportgen.report.recheck import Cases, Profile, Reference, Signed

_Profiled = TypeVar("_Profiled", Report, DatasetFigures, Reference, Signed)
_Marked = TypeVar("_Marked", Profile, Cases)


def without_marks(report: Report) -> Report:
    recheck = report.recheck and report.recheck.model_copy(update={"signed": _signed(report.recheck.signed)})
    update = {"datasets": tuple(map(_with_bare_profile, report.datasets)), "recheck": recheck}
    return _with_bare_profile(report).model_copy(update=update)


def _signed(signed: Signed) -> Signed:
    update = {
        "cases": signed.cases and _bare(signed.cases),
        "dataset_cases": tuple(map(_bare, signed.dataset_cases)),
        "references": {name: _with_bare_profile(each) for name, each in signed.references.items()},
    }
    return _with_bare_profile(signed).model_copy(update=update)


def _with_bare_profile(part: _Profiled) -> _Profiled:
    return part.model_copy(update={"profile": part.profile and _bare(part.profile)})


def _bare(part: _Marked) -> _Marked:
    return part.model_copy(update={"marks": None})
