"""Rechecking when some labels have not arrived: whether they are missing evenly, and what can be shown.

Two Reports are joined. That of all cases was measured against a stand-in label, so only figures that need no
label are taken from it. The rest come from the Report of the cases that have a label.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.profile import MonitoredOutput
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Group, Report, Slice, Threshold
from reportgen.report.recheck import Coverage, Labels
from reportgen.stats.arrays import Flags
from reportgen.stats.metrics.registry import Registry
from reportgen.stats.sample import Sample
from reportgen.stats.significance import design_effect, holm, rao_scott_lower
from reportgen.stats.stability import shares_in

# A kind of case is short of labels, or badly so, if it has under this part of the others' share of labels.
_UNEVEN, _LOPSIDED = 0.9, 0.5
# Precision is unbiased once this share of the flagged cases has a label, whatever the cleared ones lack.
NEARLY_ALL = 0.98
PENDING, UNEVEN = "labels-pending", "labels-uneven"
_FIELDS_WITHOUT_LABELS = (
    "id",
    "verdict",
    "created",
    "settings",
    "operating",
    "capacity",
    "versions",
    "logo",
    "own_metrics",
)
IsSound = Callable[[str | None, str | None, str], bool]
"""A function of class, threshold and metric that tells whether the labels at hand give an unbiased figure."""


class Rows(NamedTuple):
    report: Report
    outputs: Sequence[MonitoredOutput]
    sample: Sample


def labels_of(everyone: Rows, labelled: Rows, has_label: Flags) -> Labels:
    """Return how many labels there are, and which kinds of case have clearly fewer than the rest."""
    reports = everyone.report, labelled.report
    cases, known = (int(each.candidate.overall["rows"].value or 0) for each in reports)
    shown = [*_by_decision(*reports), *_by_group(*reports)]
    parts = [
        each for each in (*shown, *_by_output(everyone, labelled, cases, known)) if 0 < each.cases < cases
    ]
    rest = [(known - each.labelled) / (cases - each.cases) for each in parts]
    # Only the parts by decision have weighted shares.
    counted = unweighted(everyone.sample)
    weighted, plain = (design_effect(has_label, each) for each in (everyone.sample, counted))
    effects = (weighted if each.by == "decision" else plain for each in parts)
    p_values = [
        rao_scott_lower(
            min(each.share, 1), each.cases / effect, min(others, 1), (cases - each.cases) / effect
        )
        for each, others, effect in zip(parts, rest, effects, strict=True)
    ]
    gaps = [parts[at] for at in holm(p_values) if parts[at].share < _UNEVEN * rest[at]]
    # However few the cases, a recall cannot be had from the flagged ones alone.
    gaps += [each for each in parts if (each.by, each.part, each.labelled) == ("decision", "cleared", 0)]
    ordered = sorted(dict.fromkeys(gaps), key=lambda each: (each.by != "decision", each.share, -each.cases))
    return Labels(cases=cases, labelled=known, gaps=tuple(ordered), coverage=tuple(shown))


def unweighted(sample: Sample) -> Sample:
    return replace(sample, weight=None, weight_square=None, weight_cube=None)


def follows_output(labels: Labels) -> bool:
    """Tell whether having a label depends on what the model said, which biases the figures."""
    return any(gap.by != "group" for gap in labels.gaps)


def is_lopsided(labels: Labels) -> bool:
    """Tell whether having a label depends on the model's output so much that any figure would mislead."""
    return any(
        gap.share < _LOPSIDED * (labels.labelled - gap.labelled) / (labels.cases - gap.cases)
        for gap in labels.gaps
        if gap.by != "group"
    )


def flagged(results: Results, threshold: str | None) -> float | None:
    """Return how many cases are flagged. With weights, it is the weighted share times the number of cases."""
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
        edges = every.edges(everyone.sample.count)
        sizes = np.round(cases * shares_in(edges, every.values, everyone.sample.count))
        with_label = np.round(known * shares_in(edges, some.values, labelled.sample.count))
        for at, pair in enumerate(zip(sizes.tolist(), with_label.tolist(), strict=True)):
            yield Coverage(by="output", name=every.name, part=str(at), cases=pair[0], labelled=pair[1])


def joined(everyone: Report, labelled: Report | None, labels: Labels) -> Report:
    """Return one Report from the two.

    It has no findings, and its verdict is yet to be drawn from its gates.
    """
    is_sound = _soundness(everyone, labelled)
    is_shown: IsSound = is_sound if is_lopsided(labels) else lambda *_place: True
    merge = _Merger(everyone.metrics, is_shown, UNEVEN if labelled else PENDING)
    judged = {gate.name: gate for gate in labelled.gates} if labelled else {}
    gates = [
        _with_labels(gate, judged.get(gate.name), labels, is_sound) if gate.definition.needs_label else gate
        for gate in everyone.gates
    ]
    either = labelled or everyone
    known = {"sha256": everyone.data.sha256, "period": everyone.data.period}
    # Marks cover the labels, of which `everyone` has only stand-ins.
    marks = {"marks": labelled.profile.marks if labelled and labelled.profile else None}
    return Report(
        **{field: getattr(everyone, field) for field in _FIELDS_WITHOUT_LABELS},
        profile=everyone.profile and everyone.profile.model_copy(update=marks),
        gates=tuple(gates),
        findings=(),
        data=either.data.model_copy(update=known),
        thresholds=tuple(
            Threshold(**one.model_dump(exclude={"saving", "capacity_cost"})) for one in everyone.thresholds
        ),
        candidate=merge.results(everyone.candidate, labelled.candidate if labelled else None),
        baselines={},
        slices=tuple(merge.slices(everyone, labelled)),
        methods=either.methods,
        method_codes=either.method_codes,
    )


def _soundness(everyone: Report, labelled: Report | None) -> IsSound:
    def is_sound(class_name: str | None, threshold: str | None, key: str) -> bool:
        if labelled is None or key != "precision":
            return False
        sides = (
            each.candidate.classes.get(class_name or "", each.candidate) for each in (everyone, labelled)
        )
        flags, known = (flagged(each, threshold) for each in sides)
        return flags is not None and known is not None and known >= NEARLY_ALL * flags

    return is_sound


def _with_labels(asked: Gate, judged: Gate | None, labels: Labels, is_sound: IsSound) -> Gate:
    unknown: dict[str, object] = {"status": "inconclusive", "statuses": {}, "more_cases": None}
    no_figure = {"group": None, "class_name": None if asked.every_class else asked.class_name}
    if judged is None:
        return asked.model_copy(
            update=unknown | no_figure | {"estimate": Estimate(note=PENDING), "note": PENDING}
        )
    if not labels.gaps or (
        not judged.every_class and is_sound(judged.class_name, judged.threshold, judged.metric)
    ):
        return judged
    if is_lopsided(labels):
        return judged.model_copy(
            update=unknown | no_figure | {"estimate": Estimate(note=UNEVEN), "note": UNEVEN}
        )
    # A failure among the groups or periods that do have labels is a failure still.
    if judged.status == "fail" and not follows_output(labels):
        return judged
    return judged.model_copy(update=unknown | {"note": UNEVEN})


class _Merger:
    def __init__(self, metrics: Registry, is_shown: IsSound, why_not: str) -> None:
        self._metrics, self._is_shown, self._why_not = metrics, is_shown, why_not

    def results(self, every: Results, some: Results | None, class_name: str | None = None) -> Results:
        known = Estimate(some.overall["rows"].value if some else 0.0)
        return Results(
            overall=self._figures(every.overall, some.overall if some else None, class_name, None)
            | {"labelled": known},
            at={
                name: self._figures(figures, some.at[name] if some else None, class_name, name)
                for name, figures in every.at.items()
            },
            classes={
                name: self.results(each, some and some.classes[name], name)
                for name, each in every.classes.items()
            },
        )

    def slices(self, everyone: Report, labelled: Report | None) -> Iterator[Slice]:
        judged = {one.name: one for one in labelled.slices} if labelled else {}
        for one in everyone.slices:
            known = {group.name: group for group in judged[one.name].groups} if one.name in judged else {}
            groups = (self._group(group, known.get(group.name)) for group in one.groups)
            yield Slice(
                name=one.name, kind=one.kind, metric=one.metric, threshold=one.threshold, groups=tuple(groups)
            )

    def _group(self, every: Group, some: Group | None) -> Group:
        merger = self if some else _Merger(self._metrics, self._is_shown, PENDING)
        results = merger.results(every.candidate, some.candidate if some else None)
        return Group(name=every.name, missing=every.missing, small=not some or some.small, candidate=results)

    def _figures(
        self, every: Figures, some: Figures | None, class_name: str | None, threshold: str | None
    ) -> Figures:
        def figure(key: str) -> Estimate:
            if not self._metrics[key].needs_label:
                return every[key]
            is_shown = some and key in some and self._is_shown(class_name, threshold, key)
            return some[key] if some and is_shown else Estimate(note=self._why_not)

        return {key: figure(key) for key in every | (some or {})}
