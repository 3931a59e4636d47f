"""`verify --recompute`: evaluate a report's sources again and compare the figures."""

from collections.abc import Iterator
from itertools import islice
from math import isclose
from typing import Any

from reportgen.disclosure.excerpt import excerpt_of
from reportgen.earlier_releases.reports import comparable_estimates, has_same_methods, moved_thresholds
from reportgen.errors import DeliveryError, ReportgenError, listed, quoted
from reportgen.evaluation.gate_judging import verdict_of
from reportgen.evaluation.self_reported import self_reported
from reportgen.predictions import Claims
from reportgen.report.judgements import logged_run
from reportgen.report.methods import methods_in
from reportgen.report.model import Data, Report
from reportgen.report.model_run import model_run
from reportgen.settings.load import load_settings
from reportgen.stats.arrays import ROUNDING
from reportgen.tracking.connection import connect
from reportgen.tracking.provenance import origin_with_own_metrics
from reportgen.tracking.uris import resolve
from reportgen.workflows.compare import compare_again
from reportgen.workflows.own_functions import without_functions
from reportgen.workflows.recheck import recheck_again
from reportgen.workflows.report_setup import ReportSetup
from reportgen.workflows.run import evaluate

_DIFFERENCES_LISTED = 12
# These fields hold wording and circumstances, which may differ between two runs on the same data.
_NOT_FIGURES: dict[str, Any] = {
    **dict.fromkeys(["id", "created", "settings", "findings", "methods", "versions", "logo"], True),
    **dict.fromkeys(["method_codes", "as_given", "waived_gates", "champion_alias", "excerpt"], True),
    **dict.fromkeys(["sections", "account"], True),
    "data": {"origins"},
    "datasets": {"__all__": {"origin", "findings"}},
    "ranking": {"settings": True, "apart": True, "runs": {"__all__": {"parameters", "source"}}},
}


def _run_again(report: Report, tracking_uri: str | None) -> Report:
    settings = load_settings(report.settings, {"report.logo": None})
    if report.data.task is None:
        # The run's own figures are read even if it has traces, which earlier releases did not look for.
        with connect(tracking_uri) as client:
            origin = origin_with_own_metrics(client, resolve(client, str(settings.data.source)))
        return self_reported(Claims(settings, origin))
    return evaluate(ReportSetup(settings), None, tracking_uri)


_MADE_AGAIN = {"signoff": _run_again, "comparison": compare_again, "recheck": recheck_again}


def check_recomputed(report: Report, tracking_uri: str | None, *, predict: bool) -> list[str]:
    """Raise unless the same data gives the report's figures again, and return what to tell the user.

    Figures that a later release added are ignored. If a method has changed since, only the estimates are
    compared and not their intervals.
    """
    settings = report.settings
    if settings.data.source is None:
        raise ReportgenError(
            "This report was made from a table in memory, so it has no source to read again."
        )
    if settings.data.predict and not predict:
        raise ReportgenError(
            f"Recomputing loads {quoted(settings.model.uri)}, which runs its code. Add --predict to allow it."
        )
    if report.excerpt and report.recheck and report.recheck.signed.small_groups:
        raise ReportgenError(
            "This PDF withholds the earlier report's groups of under ten cases, which a recheck is compared "
            "with. Verify its bundle instead."
        )
    fresh = _MADE_AGAIN[report.kind](report, tracking_uri)
    fresh = excerpt_of(fresh) if report.excerpt else fresh
    if report.data.task is None:
        _require_same(logged_run(report).metrics, _logged_metrics(fresh), report, fresh)
        return [
            "The run still holds the figures that it reported. They are its own, and were not recomputed."
        ]
    (report, fresh), left_out = without_functions(report, fresh)
    stated = report.model_dump(mode="json", exclude=_NOT_FIGURES, exclude_unset=True)
    now = fresh.model_dump(mode="json")
    if has_same_methods(methods_in(report), methods_in(fresh)) or not any(_differences(stated, now, ())):
        _require_same(stated, now, report, fresh)
        return [
            f"The source is unchanged and gives the same {'other ' * bool(left_out)}figures as report.json.",
            *left_out,
        ]
    stored, again = report.model_dump(), fresh.model_dump()
    moved = moved_thresholds(stored, again)
    _require_same(comparable_estimates(stored, moved), comparable_estimates(again, moved), report, fresh)
    # A change of method cannot explain a passed gate that clearly fails, or a verdict that contradicts the
    # report's own gates.
    failed = {new.name: "fail" for new in fresh.gates if new.status == "fail" and new.threshold not in moved}
    passed = {old.name: "pass" for old in report.gates if old.status == "pass" and old.name in failed}
    stated = {"verdict": report.verdict, "gates": passed}
    _require_same(stated, {"verdict": verdict_of(report.gates), "gates": failed}, report, fresh)
    return [*_about_changed_methods(report, fresh, moved), *left_out]


def _logged_metrics(report: Report) -> dict[str, float | None]:
    return run.metrics if (run := model_run(report)) else {}


def _about_changed_methods(report: Report, fresh: Report, moved: set[str]) -> Iterator[str]:
    yield "The source is unchanged and gives the same estimates as report.json."
    yield "The methods have changed since the report was made, so its intervals were not compared."
    if moved:
        yield f"Nor were the figures at {listed(sorted(moved))}, where the rule now picks another threshold."
    for old, new in zip(report.gates, fresh.gates, strict=True):
        if old.status != new.status:
            yield f"The gate {quoted(old.name)} is {old.status} in the report, and would now be {new.status}."
    if report.verdict != fresh.verdict:
        yield f"The verdict is {report.verdict} in the report, and would now be {fresh.verdict}."


def _require_same(stated: Any, now: Any, report: Report, fresh: Report) -> None:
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
        yield f"{place}: {_shown(stated)} in the report, {_shown(now)} now"


def _shown(value: object) -> str:
    return (
        f"{value:.12g}" if isinstance(value, int | float) and not isinstance(value, bool) else quoted(value)
    )
