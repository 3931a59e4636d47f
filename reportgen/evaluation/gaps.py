"""How far a slice's groups lie apart: each from the reference, and the two furthest from each other."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from reportgen.report.figures import Contrast, Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Slice
from reportgen.stats.catalogue import split_key
from reportgen.stats.intervals import Intervals
from reportgen.stats.many_groups import lowest_ratio, widest_gap

Scale = Literal["gaps", "ratios"]


class Place(NamedTuple):
    """Where a figure stands in a set of Results."""

    class_name: str | None
    threshold: str | None
    metric: str

    def figure(self, results: Results) -> Estimate:
        within = results if self.class_name is None else results.classes[self.class_name]
        figures = within.overall if self.threshold is None else within.at[self.threshold]
        return figures.get(self.metric, Estimate())


def with_gaps(one: Slice, places: Iterable[Place]) -> Slice:
    if len(one.groups) < 2:
        return one
    figures = {place: [place.figure(group.candidate) for group in one.groups] for place in places}
    signed = {place for place in figures if split_key(place.metric)[0].range[0] < 0}
    reference = [group.name for group in one.groups].index(one.reference or "")

    def against_reference(position: int) -> dict[str, Results]:
        contrasts = {
            place: Contrast.unpaired(
                place.metric, {place.metric: of[position]}, {place.metric: of[reference]}
            )
            for place, of in figures.items()
        }
        return {
            "gaps": _results({place: each.difference for place, each in contrasts.items()}),
            "ratios": _results(
                {place: each.ratio for place, each in contrasts.items() if place not in signed}
            ),
        }

    groups = tuple(
        group if position == reference else group.model_copy(update=against_reference(position))
        for position, group in enumerate(one.groups)
    )
    gaps = {place: furthest_apart("gaps", place.metric, of) for place, of in figures.items()}
    ratios = {
        place: furthest_apart("ratios", place.metric, of)
        for place, of in figures.items()
        if place not in signed
    }
    return one.model_copy(update={"groups": groups, "gaps": _results(gaps), "ratios": _results(ratios)})


def scale_of(gate: Gate) -> Scale:
    return "gaps" if gate.requirement == "max_gap" else "ratios"


def furthest_apart(scale: Scale, key: str, figures: Sequence[Estimate]) -> Estimate:
    """Among the groups that have the figure."""
    groups = as_intervals([each for each in figures if each.value is not None])
    if len(groups.value) < 2:
        return Estimate(note="one-group")
    if scale == "ratios" and not groups.value.any():
        return Estimate(note="no-ratio")
    found = Estimate.of(*(widest_gap if scale == "gaps" else lowest_ratio)(groups, split_key(key)[0]))
    is_open = None in (found.low, found.high) and np.isnan(groups.low).any()
    return replace(found, note="too-few-cases") if is_open else found


def as_intervals(figures: Sequence[Estimate]) -> Intervals:
    numbers = np.array([(each.value, each.low, each.high) for each in figures], np.float64).reshape(-1, 3)
    return Intervals(*numbers.T)


def _results(figures: dict[Place, Estimate]) -> Results:
    by_class: dict[str, dict[Place, Estimate]] = {}
    overall: Figures = {}
    at: dict[str, Figures] = {}
    for place, found in figures.items():
        if place.class_name is not None:
            by_class.setdefault(place.class_name, {})[place._replace(class_name=None)] = found
        else:
            (overall if place.threshold is None else at.setdefault(place.threshold, {}))[place.metric] = found
    classes = {name: _results(each) for name, each in by_class.items()}
    return Results.model_construct(overall=overall, at=at, classes=classes)
