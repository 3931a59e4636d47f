"""`metrics.csv`: every figure of a report, unrounded, one to a row."""

import csv
import re
from collections.abc import Iterator
from functools import cache
from io import BytesIO, TextIOWrapper
from typing import NamedTuple

from reportgen.rendering.words.user_text import visible
from reportgen.report.figures import NOTES, Estimate, Figures, Results
from reportgen.report.judgements import logged_run
from reportgen.report.model import Group, Report, Slice
from reportgen.report.recheck import Recheck
from reportgen.report.run_ranking import Ranking
from reportgen.settings.criteria import BAND, PSI
from reportgen.settings.data_sections import DATASET

COLUMNS = ("model", "slice", "group", "class", "threshold", "metric", "value", "low", "high", "note")
NUMBER_COLUMNS = ("value", "low", "high")
MetricRow = tuple[str, str, str, str, str, str, float | None, float | None, float | None, str]

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")


class _Place(NamedTuple):
    """The first five columns, which say what a set of figures was measured on."""

    model: str = "candidate"
    slice: str = ""
    group: str = ""
    class_name: str = ""
    threshold: str = ""


_Placed = Iterator[tuple[_Place, Figures]]


def metrics_csv(report: Report) -> bytes:
    """Return the file in UTF-8 with a byte-order mark, without which Excel garbles names."""
    content = BytesIO()
    text = TextIOWrapper(content, "utf-8-sig", newline="")
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(COLUMNS)
    as_text = cache(spreadsheet_text)
    writer.writerows(
        (*map(as_text, names), _exact(value), _exact(low), _exact(high), as_text(note))
        for *names, value, low, high, note in metric_rows(report)
    )
    text.flush()
    return content.getvalue()


def metric_rows(report: Report) -> Iterator[MetricRow]:
    for place, figures in _all_figures(report):
        for key, one in figures.items():
            yield (
                *place,
                key,
                one.value,
                one.low,
                one.high,
                NOTES.get(one.note, one.note) if one.note else "",
            )


def _all_figures(report: Report) -> _Placed:
    if report.ranking:
        yield from _of_ranking(report.ranking, report)
        return
    if report.recheck:
        yield from _of_recheck(report.recheck)
    yield from _of_results(report.candidate, _Place())
    if report.data.task is None:
        logged = logged_run(report).metrics
        yield _Place("self_reported"), {name: Estimate(value) for name, value in logged.items()}
    if report.projection:
        for threshold, figures in report.projection.at.items():
            yield _Place(threshold=threshold), _suffixed(figures, "_projected")
    if report.regression and report.regression.forecast and (naive := report.regression.forecast.naive):
        yield _Place("naive"), naive.figures
    if comparison := report.comparison:
        yield from _of_results(comparison.champion, _Place("champion"))
        yield from _of_results(comparison.difference, _Place("difference"))
        for threshold, equal in comparison.equal_workload.items():
            for model, figures in (("champion", equal.champion), ("difference", equal.difference)):
                yield _Place(model, threshold=threshold), _suffixed(figures, "_equal_workload")
    yield from _of_datasets(report)
    yield from _of_groups(report)


def _of_ranking(ranking: Ranking, report: Report) -> _Placed:
    threshold = (report.metric(ranking.metric).at_threshold and report.operating) or ""
    for run in ranking.runs:
        yield from _of_results(run.results, _Place(run.name))
        if run.from_best:
            yield _Place(run.name, threshold=threshold), {f"{ranking.metric}_from_best": run.from_best}


def _of_recheck(recheck: Recheck) -> _Placed:
    for at, shift in enumerate(recheck.outputs):
        key = "psi_predicted" if at and shift.bins and not shift.name else "psi"
        yield _Place(class_name=shift.name), {key: Estimate(shift.psi)}
    for shift in recheck.groups:
        yield _Place(slice=shift.name), {"psi_mix": Estimate(shift.psi)}
    yield from _of_results(recheck.signed.results, _Place("signed"))
    yield from _of_results(recheck.difference, _Place("difference"))


def _of_datasets(report: Report) -> _Placed:
    for dataset in report.datasets:
        yield from _of_results(dataset.results, _Place(slice=DATASET, group=dataset.name))
    for name, shift in report.shifts.items():
        yield _Place(slice=DATASET, group=name), {PSI: shift.psi}


def _of_groups(report: Report) -> _Placed:
    for band in report.bands:
        yield _Place(slice=BAND, group=band.name), band.figures
    for segment in report.segments:
        place = _Place(slice="segment", group=segment.name, threshold=segment.threshold or "")
        yield place, segment.figures
        yield place, _suffixed(segment.elsewhere, "_elsewhere")
    for slice_ in report.slices:
        yield from _of_gaps(slice_, _Place(slice=slice_.name))
        for group in slice_.groups:
            yield from _of_gaps(group, _Place(slice=slice_.name, group=group.name))
            models = {
                "candidate": group.candidate,
                "champion": group.champion,
                "difference": group.difference,
            }
            for model, results in models.items():
                if results:
                    yield from _of_results(results, _Place(model, slice_.name, group.name))


def _of_gaps(holder: Slice | Group, place: _Place) -> _Placed:
    for suffix, results in (("_gap", holder.gaps), ("_ratio", holder.ratios)):
        for where, figures in _of_results(results, place) if results else ():
            yield where, _suffixed(figures, suffix)


def _of_results(results: Results, place: _Place) -> _Placed:
    for threshold, figures in (("", results.overall), *results.at.items()):
        yield place._replace(threshold=threshold), figures
    for name, of_class in results.classes.items():
        yield from _of_results(of_class, place._replace(class_name=name))


def _suffixed(figures: Figures, suffix: str) -> Figures:
    return {key + suffix: estimate for key, estimate in figures.items()}


def spreadsheet_text(name: str) -> str:
    """Put an apostrophe before a name that a spreadsheet would otherwise run as a formula."""
    name = visible(name)
    return f"'{name}" if _FORMULA.match(name) and not _NUMBER.fullmatch(name) else name


def _exact(number: float | None) -> str:
    # Adding 0.0 turns -0.0 into 0.0.
    return "" if number is None else repr(float(number) + 0.0).removesuffix(".0")
