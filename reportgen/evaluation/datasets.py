"""Measure the model on further data sets, judge the gates that name one, and look for overfitting."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import Any

from reportgen.evaluation.gate_judging import as_asked, judge, outcome_of, worst_of
from reportgen.evaluation.profile import MonitoredOutput, by_tenths, largest_psi, output_shifts, profile_of
from reportgen.evaluation.provenance import rows_sha256
from reportgen.evaluation.safeguards import Doubts, Safeguards, Subject, withheld
from reportgen.evaluation.streaks import allowing_for_streaks
from reportgen.evaluation.task import Task
from reportgen.evaluation.tuning_data import share_rows
from reportgen.findings import about_data, about_datasets, about_model, about_time
from reportgen.findings.about_grades import GRADES_MISSING
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs
from reportgen.report.figures import Contrast, Estimate
from reportgen.report.gates import Gate
from reportgen.report.judgements import figures_at, fit_metric, lacks_grades
from reportgen.report.model import FEWEST_CASES, Comparison, DatasetFigures, DatasetShift, Finding, Report
from reportgen.report.recheck import Profile, Shift
from reportgen.settings.criteria import PSI, GateSettings
from reportgen.settings.data_sections import TEST

# A loss from training to test is large if it is this much of a metric that runs to 1, or if an error in the
# label's unit grows by this factor. With many cases, far smaller losses are clear but do not matter.
_LARGE_LOSS, _LARGE_GROWTH = 0.05, 1.25
_ABOUT_ROWS = (about_data.ROWS_DROPPED.code, about_data.REPEATED_IDS.code, about_time.ERRORS_CORRELATED.code)


class _Set:
    """The test rows or a further set, with the models at the thresholds that were solved once for all."""

    def __init__(self, task: Task[Any], models: Mapping[str, Any], inputs: Inputs, report: Report) -> None:
        self.task, self.models, self.inputs, self.report = task, models, inputs, report

    @cached_property
    def checks(self) -> Safeguards:
        return Safeguards(self.task, self.models, self.inputs, self.report)

    @cached_property
    def outputs(self) -> Sequence[MonitoredOutput]:
        return self.task.monitored_outputs(self.models[CANDIDATE])

    @cached_property
    def profile(self) -> Profile:
        return self.report.profile or profile_of(self.outputs, self.inputs.test, self.inputs.settings)

    def shifts_from(self, reference: "_Set") -> tuple[Sequence[Shift], Estimate]:
        """Return the shift in each output that both sets have, and the largest PSI among them."""
        shifts = output_shifts(
            by_tenths(reference.profile), self.profile, self.outputs, self.inputs.test.sample.mass
        )
        return shifts, largest_psi(shifts, reference.profile, self.profile)


class Datasets:
    """The model on the test rows and on each further set."""

    def __init__(self, task: Task[Any], models: Mapping[str, Any], inputs: Inputs, report: Report) -> None:
        self._inputs, self._test = inputs, _Set(task, models, inputs, report)
        self._training = sorted(name for name, each in inputs.datasets.items() if each.is_training)
        self._sets = {TEST: self._test} | {name: self._measured(name) for name in inputs.datasets}

    def report_fields(self) -> dict[str, Any]:
        """Return the Report's `datasets`, and the `shifts` from the training set or else from the test."""
        reference = self._sets[next(iter(self._training), TEST)]
        found = {name: one.shifts_from(reference) for name, one in self._sets.items() if one is not reference}
        return {
            "datasets": tuple(map(self._figures, sorted(self._inputs.datasets))),
            "shifts": {
                name: DatasetShift(
                    psi=psi, is_shifted=any(one.is_shifted for one in each), main_output=each[0]
                )
                for name, (each, psi) in found.items()
                if each
            },
        }

    def judge(self, name: str, asked: GateSettings) -> Gate:
        """Judge any gate on the rows that it names."""
        ours = self._sets[asked.dataset or TEST]
        if not asked.datasets:
            return judge(name, asked, ours.report, ours.checks)
        if asked.against is None and asked.metric != PSI:
            gate = judge(name, asked, ours.report, ours.checks)
        else:
            gate = as_asked(name, asked, ours.report.settings, ours.report.operating, self._inputs.metrics)
            gate = _between_sets(gate, asked.class_, ours, self._sets[gate.against or TEST])
        return withheld(gate, self._doubt(gate))

    def findings(self) -> Iterator[Finding]:
        """Yield what the training sets show about the test rows."""
        yield from self._resembles_training(self._inputs)
        report = self._test.report
        if (key := fit_metric(report)) is None:
            return
        for name in self._training:
            sides = (report.candidate, self._sets[name].report.candidate)
            test, training = (figures_at(each, report.operating) for each in sides)
            found = Contrast.unpaired(report.metric(key), test, training)
            if found.ours is None or found.theirs is None or (training["rows"].value or 0) < FEWEST_CASES:
                continue
            is_large = abs(found.ours - found.theirs) >= _LARGE_LOSS
            if report.metric(key).unit == "label":
                is_large = found.ours >= _LARGE_GROWTH * found.theirs
            if is_large and found.reading == "worse":
                values = {"value": found.ours, "training": found.theirs}
                yield about_datasets.OVERFIT(metric=report.metric(key), dataset=name, **values)

    def _measured(self, name: str) -> _Set:
        """Return a further set as if it were the test data, so that its gates get every usual safeguard."""
        dataset, task, report = self._inputs.datasets[name], self._test.task, self._test.report
        rows = dataset.rows
        inputs = replace(
            self._inputs,
            test=rows,
            findings=dataset.findings,
            unscored=dataset.unscored,
            same_case=dataset.same_case,
            in_blocks=None,
        )
        models = {model: task.within(self._test.models[model], rows) for model in rows.outputs}
        inputs, models = allowing_for_streaks(inputs, task, models)
        (results,), comparison = task.measure([models[CANDIDATE]]), None
        if CHAMPION in models:
            (theirs,) = task.measure([models[CHAMPION]])
            (difference,) = task.differences([(models[CANDIDATE], models[CHAMPION])])
            comparison = Comparison(champion=theirs, difference=difference)
        findings = list(inputs.findings)
        if not dataset.is_training and any(name in gate.datasets for gate in inputs.settings.gates.values()):
            findings += self._resembles_training(inputs)
            if share_rows(rows, inputs.tuning or self._inputs.test):
                findings.append(about_model.TUNING_RESEMBLES_TEST())
        # To this set, the rows on which a rule was solved are tuning rows even if they are the test rows.
        thresholds = tuple(
            one.model_copy(update={"solved_on": one.solved_on and "tuning"}) for one in report.thresholds
        )
        update = {
            "candidate": results,
            "comparison": comparison,
            "findings": tuple(findings),
            "profile": None,
        }
        return _Set(task, models, inputs, report.model_copy(update=update | {"thresholds": thresholds}))

    def _resembles_training(self, inputs: Inputs) -> Iterator[Finding]:
        """Yield an overlap with the training rows that shows in the scores, where no ids have shown one."""
        if not any(each.code == about_datasets.DATASETS_OVERLAP.code for each in inputs.findings):
            for name in self._training:
                if share_rows(inputs.test, self._inputs.datasets[name].rows):
                    yield about_datasets.DATASETS_OVERLAP(dataset=name)

    def _doubt(self, gate: Gate) -> str | None:
        """Return a reason why the gate's data sets cannot earn it a pass, as a key of `NOTES`."""
        if gate.dataset in self._training:
            return "training-rows"
        named = [self._sets[name] for name in (gate.dataset, gate.against) if name]
        if any(finding.severity == "critical" for each in named for finding in each.report.findings):
            return "critical-finding"
        # Made-up answers test a figure at its worst. That says nothing of a bias or of how answers spread,
        # and would only make the set that a gate compares with easier to match.
        unsafe = [gate.against or TEST] if gate.against or gate.metric == PSI else []
        unsafe += [gate.dataset or TEST] if gate.metric in ("bias", PSI) else []
        return "unscored-rows" if any(self._sets[name].inputs.unscored for name in unsafe) else None

    def _figures(self, name: str) -> DatasetFigures:
        dataset, measured = self._inputs.datasets[name], self._sets[name]
        return DatasetFigures(
            name=name,
            is_training=dataset.is_training,
            origin=dataset.origin and dataset.origin.model_copy(update={"run": None}),
            sha256=rows_sha256(dataset.rows),
            period=dataset.period,
            results=measured.report.candidate,
            champion=measured.report.comparison and measured.report.comparison.champion,
            profile=measured.profile,
            findings=tuple(
                each
                for each in measured.report.findings
                if each.code in _ABOUT_ROWS or each.severity == "critical"
            ),
            **measured.task.dataset_details(measured.models[CANDIDATE]),
        )


def _between_sets(gate: Gate, class_name: str | None, ours: _Set, theirs: _Set) -> Gate:
    """Judge a gate on how far one set's figure lies from another's. The sets share no cases to pair."""
    if gate.metric == PSI:
        _, psi = ours.shifts_from(theirs)
        gate = gate.model_copy(update=outcome_of(gate, psi, Doubts())._asdict())
        if any(lacks_grades(each.report.candidate) for each in (ours, theirs)):
            return withheld(gate, GRADES_MISSING.code)
        is_repeated = any(
            each.inputs.same_case is not None or each.checks.has_unweighed_repeats for each in (ours, theirs)
        )
        return withheld(gate, "repeats-unweighed" if is_repeated else None)
    names = ours.report.candidate.classes if gate.every_class else [class_name]
    return worst_of([_unpaired(gate, Subject(None, name), ours, theirs) for name in names])


def _unpaired(gate: Gate, subject: Subject, ours: _Set, theirs: _Set) -> Gate:
    def difference(*sides: Estimate) -> Estimate:
        return Contrast.unpaired(gate.definition, *({gate.metric: side} for side in sides)).difference

    results = [subject.within(each.report.candidate) for each in (ours, theirs)]
    as_tested = [figures_at(each, gate.threshold).get(gate.metric, Estimate()) for each in results]
    found = difference(*as_tested)
    # To the safeguards `max_worsening` means the champion, so they are given a limit on the set's own figure.
    alone = gate.model_copy(update={"requirement": "at_least" if gate.needs_high else "at_most"})
    own = ours.checks.doubts(alone, {subject: ours.report.candidate}, as_tested[0])
    # Tuning on the other set only makes its figure harder to match, so just its wider intervals count.
    other = theirs.checks.at_worst(alone, [subject], as_tested[1])
    versions = product([("", as_tested[0]), *own.at_worst], [("", as_tested[1]), *other])
    at_worst = [(why or their_why, difference(one, two)) for (why, one), (their_why, two) in versions]
    unweighed = (
        "repeats-unweighed" if gate.basis != "estimate" and theirs.checks.has_unweighed_repeats else None
    )
    doubts = Doubts(about_figure=own.about_gate or own.about_figure or unweighed, at_worst=at_worst)
    return gate.model_copy(
        update=outcome_of(gate, found, doubts)._asdict() | {"class_name": subject.class_name}
    )
