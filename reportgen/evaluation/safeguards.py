"""The checks that withhold a pass from a gate whose interval meets its limit. They never cause a failure."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from reportgen.evaluation.groups.slices import furthest_apart, members_of, scale_of
from reportgen.evaluation.task import FEW_CASES, Task
from reportgen.findings import about_data, about_grades, about_model
from reportgen.predictions import CANDIDATE, CHAMPION, Grouping, Inputs, Output, Predictions
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import Gate
from reportgen.report.methods import METHODS, methods_in
from reportgen.report.model import Report, Threshold
from reportgen.stats.arrays import Indices
from reportgen.stats.sample import Sample
from reportgen.stats.significance import stretch_on, stretched

TUNING_OVERLAPS = (about_data.TUNING_OVERLAP.code, about_model.TUNING_RESEMBLES_TEST.code)
_USUAL_METHOD, _METHOD = "passes", "withheld-passes"


def is_champion_value_guessed(threshold: Threshold, report: Report) -> bool:
    """Tell whether the champion took the candidate's number, though its scores have a raw scale."""
    champion = report.settings.champion
    is_given = champion is not None and threshold.name in champion.thresholds
    is_fixed = threshold.rule is None or bool(threshold.rule.per_label)
    return is_fixed and not is_given and report.data.champion_scale == "raw"


class Subject(NamedTuple):
    """What one figure of a gate is about: all rows or one group, and all classes or one class."""

    group: str | None
    class_name: str | None

    def within(self, results: Results) -> Results:
        return results if self.class_name is None else results.classes[self.class_name]


class Doubts(NamedTuple):
    """The reasons to withhold a pass from one figure, as keys of `NOTES` and `REMEDIES`."""

    about_gate: str | None = None
    """Something was assumed, leaked or left out."""
    about_figure: str | None = None
    at_worst: Sequence[tuple[str, Estimate]] = ()
    """Further intervals that must meet the limit too, each with the reason to give if it does not."""


class _Rows:
    """One version of the test rows, such as with unscored rows put back.

    The rows are measured only when a gate needs their figures.
    """

    def __init__(
        self, test: Predictions, task: Task[Any], models: Mapping[str, Any], bands: Sequence[str]
    ) -> None:
        self._test, self._task, self._models, self._bands = test, task, models, bands
        self._members: dict[str, dict[str | None, Indices]] = {}
        self._figures: dict[tuple[str | None, bool], dict[str | None, Results]] = {}
        self._last: tuple[object, list[Any]] = (None, [])

    def figure(self, gate: Gate, subjects: Sequence[Subject]) -> Estimate:
        figures = [self._figure(gate, subject) for subject in subjects]
        return (
            furthest_apart(scale_of(gate), gate.definition, figures) if gate.is_between_groups else figures[0]
        )

    def models(self, gate: Gate, subject: Subject) -> list[Any]:
        # The last group's models are kept, as a gate asks for its classes one after another.
        if self._last[0] != (asked := (gate.slice, gate.compares, subject.group)):
            self._last = asked, self._judged_models(gate, subject.group)
        return self._last[1]

    def _figure(self, gate: Gate, subject: Subject) -> Estimate:
        if (key := (gate.slice, gate.compares)) not in self._figures:
            groups: Sequence[str | None] = [None]
            if gate.slice:
                groups = self._bands if gate.of_bands else list(self._groups(gate.slice))
            models = (self._judged_models(gate, group) for group in groups)
            if gate.compares:
                measured = self._task.differences((ours, theirs) for ours, theirs in models)
            else:
                measured = self._task.measure(model for (model,) in models)
            self._figures[key] = dict(zip(groups, measured, strict=True))
        # Rows that were drawn at random may hold no case of a group.
        if subject.group not in self._figures[key]:
            return Estimate(note="too-few-cases")
        return subject.within(self._figures[key][subject.group]).figures(gate.threshold)[gate.metric]

    def _judged_models(self, gate: Gate, group: str | None) -> list[Any]:
        names = [CANDIDATE, CHAMPION] if gate.compares else [CANDIDATE]
        if gate.slice is None:
            return [self._models[name] for name in names]
        if gate.of_bands:
            return [self._models[name].in_band(group, self._bands) for name in names]
        part = self._test.take(self._groups(gate.slice)[group], names)
        return [self._task.within(self._models[name], part) for name in names]

    def _groups(self, name: str) -> dict[str | None, Indices]:
        if name not in self._members:
            grouping = self._test.slices[name]
            self._members[name] = dict(zip(grouping.names, members_of(grouping), strict=True))
        return self._members[name]


class Safeguards:
    """Finds the doubts about each gate on one set of rows."""

    def __init__(self, task: Task[Any], models: Mapping[str, Any], inputs: Inputs, report: Report) -> None:
        test, bands, looks = inputs.test, inputs.settings.bands, inputs.picked_from
        self._task, self._test, self._report, self.metrics = task, test, report, task.metrics
        self._as_tested = _Rows(test, task, models, bands)
        self._stretch = stretch_on(test.label, test.sample, looks) if looks > 1 else None
        variants = []
        if inputs.unscored and report.settings.gates:
            for rows in _with_unscored(test, inputs.unscored, task, models):
                variants.append(("unscored-rows", rows))
        if inputs.same_case is not None:
            variants.append(
                ("repeated-cases", replace(test, sample=test.sample.in_clusters(inputs.same_case)))
            )
        if inputs.in_blocks:
            variants.append(("errors-correlated", replace(test, sample=inputs.in_blocks)))
        if test.drawn and test.drawn.sample.moment is not None:
            variants.append(("errors-correlated", test.drawn))
        self._at_worst: list[tuple[str, _Rows]] = []
        for reason, rows in variants:
            on_rows = {name: task.within(model, rows) for name, model in models.items()}
            self._at_worst.append((reason, _Rows(rows, task, on_rows, bands)))

    def doubts(self, gate: Gate, subjects: Mapping[Subject, Results], found: Estimate) -> Doubts:
        """Each subject comes with the candidate's results in its group."""
        if gate.basis == "estimate":
            return Doubts(found.note if self._is_flattered_by_gaps(gate, found) else None)
        if (about_gate := self._about_gate(gate)) or None in (found.low, found.high):
            return Doubts(about_gate)
        for subject, results in subjects.items():
            if reason := self._about_subject(gate, subject, results):
                return Doubts(about_figure=reason)
        return Doubts(at_worst=self.at_worst(gate, list(subjects), found))

    def at_worst(
        self, gate: Gate, subjects: Sequence[Subject], found: Estimate
    ) -> list[tuple[str, Estimate]]:
        """Return the further intervals that must meet the limit, whatever other doubts there are."""
        if gate.basis == "estimate" or None in (found.low, found.high):
            return []
        on_other_rows = [(reason, rows.figure(gate, subjects)) for reason, rows in self._at_worst]
        return [*on_other_rows, *self._as_picked(found)]

    @property
    def has_unweighed_repeats(self) -> bool:
        """Whether cases are repeated in rows that were reduced to counts, which no longer show which."""
        has_repeats = any(finding.code == about_data.REPEATED_IDS.code for finding in self._report.findings)
        return has_repeats and "repeated-cases" not in dict(self._at_worst)

    def _as_picked(self, found: Estimate) -> list[tuple[str, Estimate]]:
        """Return the wider interval of a model that was picked from many, as one would pass by luck."""
        value, low, high = map(float, found.numbers)
        return (
            [("picked", Estimate.of(value, *stretched(value, low, high, self._stretch)))]
            if self._stretch
            else []
        )

    def _is_flattered_by_gaps(self, gate: Gate, found: Estimate) -> bool:
        """Tell whether grades are missing, and the figure does not already count them against the gate."""
        if found.note != about_grades.GRADES_MISSING.code:
            return False
        checks = {
            key for each in self._report.grades if each.is_pass_or_fail for key in (each.key, each.judged_key)
        }
        return gate.compares or gate.is_between_groups or gate.metric not in checks

    def _about_gate(self, gate: Gate) -> str | None:
        report = self._report
        if self.has_unweighed_repeats:
            return "repeats-unweighed"
        used = report.settings.bands if gate.of_bands else [gate.threshold]
        for threshold in (entry for entry in report.thresholds if entry.name in used):
            if threshold.tuned_on_test:
                return "tuned-on-test"
            if threshold.is_tuned and any(finding.code in TUNING_OVERLAPS for finding in report.findings):
                return "tuning-overlap"
            if gate.compares and is_champion_value_guessed(threshold, report):
                return "champion-threshold-guessed"
        if grouping := self._test.slices.get(gate.slice or ""):
            if grouping.missing is not None and len(grouping.names) == 1:
                return "slice-empty"
            if grouping.absent and not gate.one_group:
                return "group-dropped"
        return None

    def _about_subject(self, gate: Gate, subject: Subject, results: Results) -> str | None:
        cases = self._task.denominator(gate.metric, results, gate.threshold)[0]
        if subject.group is not None and cases < FEW_CASES:
            return "small-group"
        if (
            gate.is_between_groups
            and subject.within(results).figures(gate.threshold)[gate.metric].low is None
        ):
            return "too-few-cases"
        if reason := self._task.against_pass(gate, results, self._as_tested.models(gate, subject)):
            return reason
        if gate.definition.unit == "money":
            rows, positives = (results.overall[key].value for key in ("rows", "positives"))
            if positives in (0, rows):
                return "no-negatives" if positives else "no-positives"
        return None


def _with_unscored(
    test: Predictions, unscored: Predictions, task: Task[Any], models: Mapping[str, Any]
) -> Iterator[Predictions]:
    """Yield the test rows with the unscored ones put back, once for each way of getting those wrong.

    The candidate gets every unscored row wrong, and any other model gets them right.
    """
    sizes = len(test.label), len(unscored.label)

    def joined(first: Any, second: Any) -> Any:
        if not isinstance(first, np.ndarray):
            return first
        return np.concatenate([first, np.broadcast_to(second, (sizes[1], *first.shape[1:]))])

    def answered(name: str) -> list[Output]:
        made_up = task.made_up_outputs(models[name], unscored, is_right=name != CANDIDATE)
        return [Output(*map(joined, test.outputs[name], each)) for each in made_up]

    ours, theirs = test.sample, unscored.sample
    sample = Sample(
        joined(ours.count, theirs.count),
        joined(ours.weight, theirs.weight),
        joined(ours.weight_square, theirs.weight_square),
        None if ours.cluster is None else joined(ours.cluster, ours.cluster.max() + 1 + np.arange(sizes[1])),
        joined(ours.weight_cube, theirs.weight_cube),
    )
    costs: Any = test.costs and unscored.costs and tuple(map(joined, test.costs, unscored.costs))
    slices = {name: _joined_groups(grouping, unscored.slices[name]) for name, grouping in test.slices.items()}
    whole = replace(test, label=joined(test.label, unscored.label), made_up=np.repeat([False, True], sizes))
    whole = replace(whole, sample=sample, costs=costs, slices=slices, summaries={}, times=None)
    for outputs in product(*map(answered, test.outputs)):
        yield replace(whole, outputs=dict(zip(test.outputs, outputs, strict=True)))


def _joined_groups(first: Grouping, second: Grouping) -> Grouping:
    positions = {name: at for at, name in enumerate(dict.fromkeys([*first.names, *second.names]))}
    renumbered = np.array([positions[name] for name in second.names])[second.index]
    return Grouping(tuple(positions), np.concatenate([first.index, renumbered]))


def with_passes_withheld(report: Report, allowed_for: Collection[str] = ()) -> Report:
    """Make every pass inconclusive if the report has a critical finding.

    Call this once it has all its findings.
    """
    is_critical = any(
        each.severity == "critical" and each.code not in allowed_for for each in report.findings
    )
    if not is_critical:
        return report
    gates = tuple(withheld(gate, "critical-finding") for gate in report.gates)
    if not any(gate.status == "pass" for gate in report.gates):
        return report.model_copy(update={"gates": gates})
    # The method's own code lets `verify --recompute` tell these gates from ones that no finding withheld.
    methods = dict(
        (_METHOD, METHODS[_METHOD]) if code == _USUAL_METHOD else (code, sentence)
        for code, sentence in methods_in(report).items()
    )
    update = {
        "gates": gates,
        "verdict": "inconclusive" if report.verdict == "pass" else report.verdict,
        "methods": tuple(methods.values()),
        "method_codes": tuple(methods),
    }
    return report.model_copy(update=update)


def withheld(gate: Gate, reason: str | None) -> Gate:
    """Return the gate with no pass at any limit, if there is a reason. A reason is a key of `NOTES`."""
    if reason is None:
        return gate
    update: dict[str, object] = {"supported_limit": None}
    if gate.status == "pass":
        statuses = {"inconclusive": sum(gate.statuses.values())} if gate.statuses else {}
        update |= {"status": "inconclusive", "note": reason, "statuses": statuses}
    return gate.model_copy(update=update)
