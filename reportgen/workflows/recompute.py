"""Read a report's sources again and compare the numbers."""

from collections.abc import Iterator
from itertools import islice
from math import isclose
from typing import Any

from reportgen.errors import DeliveryError, ReportgenError, quoted
from reportgen.evaluation.assess import assess
from reportgen.report.model import Data, Report
from reportgen.settings.load import load_settings
from reportgen.stats.rounding import ROUNDING
from reportgen.workflows.inputs import load

_DIFFERENCES_LISTED = 12
# Wording and circumstances may differ between two runs; a figure may not.
_NOT_FIGURES: dict[str, Any] = {
    **dict.fromkeys(
        ["id", "created", "settings", "findings", "methods", "method_codes", "versions", "logo"], True
    ),
    "data": {"origins"},
}


def check_recomputed(report: Report, tracking_uri: str | None, *, predict: bool) -> None:
    """Raises unless the same data gives the figures that the report holds. Any added since are no fault."""
    settings = report.settings
    if settings.data.source is None:
        raise ReportgenError(
            "This report was made from a table in memory, so it has no source to read again."
        )
    if settings.data.predict and not predict:
        raise ReportgenError(
            f"Recomputing loads {quoted(settings.model.uri)}, which runs its code. Add --predict to allow it."
        )
    fresh = assess(load(load_settings(settings, {"report.logo": None}), None, tracking_uri))
    stated = report.model_dump(mode="json", exclude=_NOT_FIGURES, exclude_unset=True)
    now = fresh.model_dump(mode="json")
    lines = list(islice(_differences(stated, now, ()), _DIFFERENCES_LISTED + 1))
    if len(lines) > _DIFFERENCES_LISTED:
        lines[-1] = "and more"
    if lines:
        heading = f"Report {report.id} fails verification: {_cause(report.data, fresh.data)}."
        raise DeliveryError("\n  ".join([heading, *lines]))


def _cause(stated: Data, now: Data) -> str:
    if stated.sha256 != now.sha256:
        return "the data has changed"
    if len({data.origins["tuning"].sha256 for data in (stated, now) if "tuning" in data.origins}) > 1:
        return "the tuning data has changed"
    return "the data is the same, but the figures differ"


def _differences(stated: Any, now: Any, key: tuple[object, ...]) -> Iterator[str]:
    place = ".".join(map(str, key))
    if stated == now:
        return
    if isinstance(stated, dict) and isinstance(now, dict):
        for name in stated:
            yield from _differences(stated[name], now.get(name), (*key, name))
    elif isinstance(stated, list) and isinstance(now, list):
        if len(stated) != len(now):
            yield f"{place}: {len(stated):,} entries in the report, {len(now):,} now"
        else:
            for position, pair in enumerate(zip(stated, now, strict=True)):
                yield from _differences(*pair, (*key, position))
    # Sums may differ in their last digits between machines.
    elif not (
        isinstance(stated, float) and isinstance(now, float) and isclose(stated, now, abs_tol=ROUNDING)
    ):
        yield f"{place}: {quoted(stated)} in the report, {quoted(now)} now"
