"""How many labels are missing, and whether they are missing evenly."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.profile import Watched
from reportgen.report.figures import Results
from reportgen.report.model import Report
from reportgen.report.recheck import Coverage, Labels
from reportgen.stats.arrays import Floats
from reportgen.stats.significance import holm, rao_scott_lower
from reportgen.stats.stability import shares_in

_UNEVEN, _LOPSIDED = 0.9, 0.5
"""Of the share of the other cases that have a label."""


class Rows(NamedTuple):
    report: Report
    outputs: Sequence[Watched]
    repeats: Floats | None


def labels_of(everyone: Rows, labelled: Rows) -> Labels:
    reports = everyone.report, labelled.report
    cases, known = (int(each.candidate.overall["rows"].value or 0) for each in reports)
    shown = [*_by_decision(*reports), *_by_group(*reports)]
    parts = [
        each for each in (*shown, *_by_output(everyone, labelled, cases, known)) if 0 < each.cases < cases
    ]
    rest = [(known - each.labelled) / (cases - each.cases) for each in parts]
    p_values = [
        rao_scott_lower(min(each.share, 1), each.cases, min(others, 1), cases - each.cases)
        for each, others in zip(parts, rest, strict=True)
    ]
    gaps = [parts[at] for at in holm(p_values) if parts[at].share < _UNEVEN * rest[at]]
    # However few the cases, a recall cannot be had from the flagged ones alone.
    gaps += [each for each in parts if (each.by, each.part, each.labelled) == ("decision", "cleared", 0)]
    ordered = sorted(dict.fromkeys(gaps), key=lambda each: (each.by != "decision", each.share, -each.cases))
    return Labels(cases=cases, labelled=known, gaps=tuple(ordered), coverage=tuple(shown))


def follows_output(labels: Labels) -> bool:
    """Which cases have a label depends on what the model said, so that the figures lean one way."""
    return any(gap.by != "group" for gap in labels.gaps)


def is_lopsided(labels: Labels) -> bool:
    """It depends on it so much that a figure would mislead, whatever warning stood beside it."""
    return any(
        gap.share < _LOPSIDED * (labels.labelled - gap.labelled) / (labels.cases - gap.cases)
        for gap in labels.gaps
        if gap.by != "group"
    )


def flagged(results: Results, threshold: str | None) -> float | None:
    """How many cases are. With weights, as many as the weighted share would make it."""
    figures = results.figures(threshold)
    share = figures["flag_rate"].value if "flag_rate" in figures else None
    return None if share is None else round(share * (figures["rows"].value or 0.0), 6)


def _by_decision(everyone: Report, labelled: Report) -> Iterator[Coverage]:
    name, sides = everyone.operating, (everyone.candidate, labelled.candidate)
    (cases, known), (flags, known_flags) = (
        [each.overall["rows"].value or 0.0 for each in sides],
        [flagged(each, name) for each in sides],
    )
    if flags is not None and known_flags is not None:
        counts = {"flagged": (flags, known_flags), "cleared": (cases - flags, known - known_flags)}
        for part, (size, with_label) in counts.items():
            if size > 0:
                yield Coverage(by="decision", name=name or "", part=part, cases=size, labelled=with_label)


def _by_group(everyone: Report, labelled: Report) -> Iterator[Coverage]:
    known = {
        (one.name, group.name): group.candidate.overall["rows"].value or 0.0
        for one in labelled.slices
        for group in one.groups
    }
    for one in everyone.slices:
        for group in one.groups:
            cases, with_label = group.candidate.overall["rows"].value, known.get((one.name, group.name), 0.0)
            yield Coverage(
                by="group", name=one.name, part=group.name, cases=cases or 0.0, labelled=with_label
            )


def _by_output(everyone: Rows, labelled: Rows, cases: int, known: int) -> Iterator[Coverage]:
    for every, some in zip(everyone.outputs, labelled.outputs, strict=True):
        edges = every.edges(everyone.repeats)
        sizes = np.round(cases * shares_in(edges, every.values, everyone.repeats))
        with_label = np.round(known * shares_in(edges, some.values, labelled.repeats))
        for at, pair in enumerate(zip(sizes.tolist(), with_label.tolist(), strict=True)):
            yield Coverage(by="output", name=every.name, part=str(at), cases=pair[0], labelled=pair[1])
