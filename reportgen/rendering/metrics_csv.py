"""`metrics.csv`: every figure, unrounded, one a row."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from io import BytesIO, StringIO

from reportgen.rendering.words.user_text import visible
from reportgen.report.figures import NOTES, Estimate, Figures, Results
from reportgen.report.judgements import logged_run
from reportgen.report.model import Group, Report, Slice
from reportgen.report.ranking import Ranking
from reportgen.report.recheck import Recheck
from reportgen.settings.criteria import BAND
from reportgen.stats.catalogue import split_key

COLUMNS = ("model", "slice", "group", "class", "threshold", "metric", "value", "low", "high", "note")

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")


def metrics_csv(report: Report) -> bytes:
    """UTF-8 with a byte-order mark, without which Excel garbles names."""
    content = BytesIO()
    content.write(",".join(COLUMNS).encode("utf-8-sig") + b"\n")
    content.writelines(_rows(report))
    return content.getvalue()


def _rows(report: Report) -> Iterator[bytes]:
    if report.ranking:
        yield from _of_ranking(report.ranking, report.operating)
        return
    if report.recheck:
        yield from _of_recheck(report.recheck)
    yield from _of_results(report.candidate, "candidate")
    if report.data.task is None:
        logged = {name: Estimate(value) for name, value in logged_run(report).metrics.items()}
        yield from _of_figures(logged, ("self_reported", "", "", "", ""))
    if report.projection:
        for threshold, figures in report.projection.at.items():
            yield from _of_figures(figures, ("candidate", "", "", "", threshold), "_projected")
    if comparison := report.comparison:
        yield from _of_results(comparison.champion, "champion")
        yield from _of_results(comparison.difference, "difference")
        for threshold, equal in comparison.equal_workload.items():
            for model, figures in (("champion", equal.champion), ("difference", equal.difference)):
                yield from _of_figures(figures, (model, "", "", "", threshold), "_equal_workload")
    yield from _of_groups(report)


def _of_ranking(ranking: Ranking, operating: str | None) -> Iterator[bytes]:
    threshold = (split_key(ranking.metric)[0].at_threshold and operating) or ""
    for run in ranking.runs:
        yield from _of_results(run.results, run.name)
        if run.from_best:
            yield from _of_figures(
                {ranking.metric: run.from_best}, (run.name, "", "", "", threshold), "_from_best"
            )


def _of_recheck(recheck: Recheck) -> Iterator[bytes]:
    for at, shift in enumerate(recheck.outputs):
        key = "psi_predicted" if at and shift.bins and not shift.name else "psi"
        yield from _of_figures({key: Estimate(shift.psi)}, ("candidate", "", "", shift.name, ""))
    for shift in recheck.groups:
        yield from _of_figures({"psi_mix": Estimate(shift.psi)}, ("candidate", shift.name, "", "", ""))
    yield from _of_results(recheck.signed.results, "signed")
    yield from _of_results(recheck.difference, "difference")


def _of_groups(report: Report) -> Iterator[bytes]:
    for band in report.bands:
        yield from _of_figures(band.figures, ("candidate", BAND, band.name, "", ""))
    for segment in report.segments:
        for suffix, figures in (("", segment.figures), ("_elsewhere", segment.elsewhere)):
            yield from _of_figures(
                figures, ("candidate", "segment", segment.name, "", segment.threshold or ""), suffix
            )
    for slice_ in report.slices:
        yield from _of_gaps(slice_, slice_.name, "")
        for group in slice_.groups:
            yield from _of_gaps(group, slice_.name, group.name)
            models = {
                "candidate": group.candidate,
                "champion": group.champion,
                "difference": group.difference,
            }
            for model, results in models.items():
                if results:
                    yield from _of_results(results, model, slice_.name, group.name)


def _of_gaps(holder: Slice | Group, slice_name: str, group: str) -> Iterator[bytes]:
    for suffix, results in (("_gap", holder.gaps), ("_ratio", holder.ratios)):
        if results:
            yield from _of_results(results, "candidate", slice_name, group, suffix=suffix)


def _of_results(
    results: Results,
    model: str,
    slice_name: str = "",
    group: str = "",
    class_name: str = "",
    suffix: str = "",
) -> Iterator[bytes]:
    for threshold, figures in (("", results.overall), *results.at.items()):
        yield from _of_figures(figures, (model, slice_name, group, class_name, threshold), suffix)
    for name, of_class in results.classes.items():
        yield from _of_results(of_class, model, slice_name, group, name, suffix)


def _of_figures(figures: Figures, place: Sequence[str], suffix: str = "") -> Iterator[bytes]:
    where = ",".join(map(_cell, place))
    yield "".join(
        [
            f"{where},{_cell(key + suffix)},{_last_cells(one.value, one.low, one.high, one.note)}\n"
            for key, one in figures.items()
        ]
    ).encode()


@lru_cache(maxsize=1 << 16)
def _last_cells(value: float | None, low: float | None, high: float | None, note: str | None) -> str:
    """Small groups repeat each other's figures."""
    return f"{_exact(value)},{_exact(low)},{_exact(high)},{_cell(NOTES.get(note, note)) if note else ''}"


@lru_cache(maxsize=1024)
def _cell(name: str) -> str:
    """A leading apostrophe stops a spreadsheet from running a name as a formula."""
    name, cell = visible(name), StringIO()
    if name:
        is_formula = _FORMULA.match(name) and not _NUMBER.fullmatch(name)
        csv.writer(cell, lineterminator="\n").writerow([f"'{name}" if is_formula else name])
    return cell.getvalue().removesuffix("\n")


def _exact(number: float | None) -> str:
    """Adding 0 clears -0."""
    return "" if number is None else repr(float(number) + 0.0).removesuffix(".0")
