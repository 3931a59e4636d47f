"""One Report from two: what needs no label from all cases, and the rest from those that have one.

The Report of all cases was measured against a stand-in label, so only what is named here is taken from it.
"""

from collections.abc import Callable, Iterator

from reportgen.evaluation.recheck.missing_labels import flagged, follows_output, is_lopsided
from reportgen.report.figures import Estimate, Figures, Results
from reportgen.report.gates import Gate
from reportgen.report.model import Group, Report, Slice, Threshold
from reportgen.report.recheck import Labels
from reportgen.stats.catalogue import split_key

NEED_NO_LABEL = ("rows", "threshold", "flag_rate", "pass_rate", "answered_rate", "interval_width")
_OF_FLAGGED_CASES = ("precision", "fdr")
_NEARLY_ALL = 0.98
PENDING, UNEVEN = "labels-pending", "labels-uneven"
_ANY_LABELS = ("id", "verdict", "created", "settings", "operating", "capacity", "versions", "logo", "profile")

IsSound = Callable[[str | None, str | None, str], bool]
"""By class, threshold and metric: whether the labels that are there give an unbiased figure."""


def needs_label(key: str) -> bool:
    return split_key(key)[0].key not in NEED_NO_LABEL


def joined(everyone: Report, labelled: Report | None, labels: Labels) -> Report:
    """With no findings, and its verdict yet to be drawn from the gates."""
    is_sound = _soundness(everyone, labelled)
    is_shown: IsSound = is_sound if is_lopsided(labels) else lambda *_place: True
    merge = _Merger(is_shown, UNEVEN if labelled else PENDING)
    judged = {gate.name: gate for gate in labelled.gates} if labelled else {}
    gates = [
        _with_labels(gate, judged.get(gate.name), labels, is_sound) if needs_label(gate.metric) else gate
        for gate in everyone.gates
    ]
    either = labelled or everyone
    known = {"sha256": everyone.data.sha256, "period": everyone.data.period}
    return Report(
        **{field: getattr(everyone, field) for field in _ANY_LABELS},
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
        if labelled is None or key not in _OF_FLAGGED_CASES:
            return False
        sides = (
            each.candidate.classes.get(class_name or "", each.candidate) for each in (everyone, labelled)
        )
        flags, known = (flagged(each, threshold) for each in sides)
        return flags is not None and known is not None and known >= _NEARLY_ALL * flags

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
    def __init__(self, is_shown: IsSound, why_not: str) -> None:
        self._is_shown, self._why_not = is_shown, why_not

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
        merger = self if some else _Merger(self._is_shown, PENDING)
        results = merger.results(every.candidate, some.candidate if some else None)
        return Group(name=every.name, missing=every.missing, small=not some or some.small, candidate=results)

    def _figures(
        self, every: Figures, some: Figures | None, class_name: str | None, threshold: str | None
    ) -> Figures:
        def figure(key: str) -> Estimate:
            if not needs_label(key):
                return every[key]
            is_shown = some and key in some and self._is_shown(class_name, threshold, key)
            return some[key] if some and is_shown else Estimate(note=self._why_not)

        return {key: figure(key) for key in every | (some or {})}
