"""The Task for answers that were graded one by one, and its findings."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from math import isfinite
from typing import Any

import numpy as np

from reportgen.evaluation.graded.graded_rows import GradedRows, grade_estimate, worst_mark
from reportgen.evaluation.graded.judge_checks import judge_check, uneven_checks
from reportgen.evaluation.profile import MonitoredOutput
from reportgen.evaluation.row_errors import Errors
from reportgen.evaluation.task import Task
from reportgen.findings import about_grades
from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Output, Predictions, amounts_of
from reportgen.report.figures import Estimate, Results
from reportgen.report.gates import Gate
from reportgen.report.grades import Grade
from reportgen.report.model import Finding, Report
from reportgen.settings.criteria import GateSettings, Rule
from reportgen.settings.grades import GRADED, grade_key, judged_key
from reportgen.stats.arrays import Floats
from reportgen.stats.metrics.own_kinds import MeanGrade


class GradedTask(Task[GradedRows]):
    options = ("data.grades", "data.checked_by", "data.graded_by")
    tables_per_group = 1

    def __init__(self, inputs: Inputs) -> None:
        self._inputs, self.metrics = inputs, inputs.metrics.for_task(GRADED)
        self.thresholds: Mapping[str, float | Rule] = {}
        self._all = sorted(self.metrics.of_kind(MeanGrade), key=lambda each: each.better is None)
        self._as_given = [each for each in self._all if not each.is_corrected]
        self._corrected = [each for each in self._all if each.is_corrected]
        self._marks = {each.grade for each in self._all if self.model(CANDIDATE).is_pass_or_fail(each)}
        # A group seldom has enough checked answers, so groups are compared on the judge's own grades.
        self.group_metrics = [each.key for each in self._as_given]
        self.ranking_metrics = [each.key for each in self._all]

    def setting_problems(self) -> Iterator[str]:
        if (champion := self._inputs.settings.champion) and champion.thresholds:
            yield "champion.thresholds: graded answers have no thresholds. Remove them."
        if self._inputs.test.explored and not any(each.better for each in self._all):
            key = self._all[0].key
            yield f"explore: no grade has a direction, so none can be weak. Set metrics.{key}.better."

    def gate_problems(self, gate: GateSettings) -> Iterator[str]:
        metric, inputs = self.metrics.as_kind(gate.metric, MeanGrade), self._inputs
        if gate.class_ is not None:
            yield ".class: graded answers have no classes. Remove it."
        if gate.at_most is not None and self._is_only_good(metric):
            yield (
                f".at_most: a yes in {metric.grade} counts as a pass, so this would limit the passes. "
                f"If yes is bad, set metrics.{metric.grade}.better to lower."
            )
        rows = named.rows if (named := inputs.datasets.get(gate.dataset or "")) else inputs.test
        if not (gate.needs_champion and CHAMPION in rows.outputs):
            return
        if (champion := GradedRows(CHAMPION, rows)).grades(metric) is None:
            yield (
                f".max_worsening: the champion has no grades for {metric.grade}. Add the column to its own "
                f"table, or name its column in metrics.{metric.grade}.champion."
            )
        elif metric.is_corrected and not champion.checked(metric).any():
            yield (
                ".max_worsening: nobody checked the champion's answers. Add the person's column to its own "
                f"table, or compare the judge's grades with metric: {judged_key(metric.key)}."
            )

    def _is_only_good(self, metric: MeanGrade) -> bool:
        """Tell whether a yes is a pass, with no sign that the share is meant to lie between two limits."""
        gates = (each for each in self._inputs.settings.gates.values() if each.metric == metric.key)
        has_floor = any(each.at_least is not None for each in gates)
        return metric.grade in self._marks and metric.better == "higher" and not has_floor

    def model(self, name: str) -> GradedRows:
        return GradedRows(name, self._inputs.test)

    def within(self, model: GradedRows, part: Predictions) -> GradedRows:
        return GradedRows(model.name, part)

    def measure(self, models: Iterable[GradedRows]) -> list[Results]:
        return [Results(overall=_sizes(model) | self._figures([model])) for model in models]

    def differences(self, pairs: Iterable[tuple[GradedRows, GradedRows]]) -> list[Results]:
        return [Results(overall=self._figures(pair)) for pair in pairs]

    def _figures(self, sides: Sequence[GradedRows]) -> dict[str, Estimate]:
        def are_marks(metric: MeanGrade) -> bool:
            # A group may hold only 0 and 1 by chance, and a further data set may hold other numbers too.
            return metric.grade in self._marks and all(each.is_pass_or_fail(metric) for each in sides)

        figures = {each.key: grade_estimate(each, sides, are_marks=are_marks(each)) for each in self._all}
        return self.metrics.in_order(figures)

    def errors(self, model: GradedRows) -> Mapping[str, Errors]:
        """Return how far each answer falls short of the best grade, for the grades that have a direction."""
        found = {}
        for metric, grades in self._filled(model):
            if metric.better:
                best, sign = self._best(metric), 1 if metric.better == "lower" else -1
                found[metric.key] = Errors(
                    np.nan_to_num(sign * (grades - best)), ~np.isnan(grades), best=best
                )
        return found

    def _best(self, metric: MeanGrade) -> float:
        """Return the best possible grade or, where none is stated, the best seen. For a cost that is zero."""
        stated = metric.range[metric.better == "higher"]
        seen = self.model(CANDIDATE).grades(metric)
        if isfinite(stated) or seen is None or np.isnan(seen).all():
            return stated if isfinite(stated) else 0.0
        return float(np.nanmax(seen)) if metric.better == "higher" else min(float(np.nanmin(seen)), 0.0)

    def _filled(self, model: GradedRows) -> Iterator[tuple[MeanGrade, Floats]]:
        """Yield each grade that the model has, with a missing pass or fail counted as a fail."""
        for metric in self._as_given:
            if (grades := model.grades(metric)) is not None:
                stand_in = float(worst_mark(metric)) if metric.grade in self._marks else np.nan
                yield metric, np.where(np.isnan(grades), stand_in, grades)

    def further_errors(self, model: GradedRows) -> Sequence[Errors]:
        amounts = [grades for metric, grades in self._filled(model) if not metric.better]
        amounts += [model.persons_marks(metric) for metric in self._corrected]
        return [Errors(np.nan_to_num(each), ~np.isnan(each)) for each in amounts]

    def monitored_outputs(self, model: GradedRows) -> Sequence[MonitoredOutput]:
        return [
            MonitoredOutput(metric.grade, grades, ("no", "yes") if metric.grade in self._marks else ())
            for metric, grades in self._filled(model)
            if not np.isnan(grades).all()
        ]

    def against_pass(self, gate: Gate, results: Results, models: list[GradedRows]) -> str | None:
        metric = self.metrics.as_kind(gate.metric, MeanGrade)
        # Uneven checks in the test rows are a finding. This guards the further data sets.
        if not metric.is_corrected or gate.slice:
            return None
        if other := self._inputs.datasets.get(gate.against or ""):
            models = [*models, GradedRows(CANDIDATE, other.rows)]
        return next((finding.code for finding in self._uneven_checks(metric, models)), None)

    def _uneven_checks(self, metric: MeanGrade, models: Sequence[GradedRows]) -> Iterator[Finding]:
        looks = len(self._corrected) * len(self._inputs.test.outputs)
        return filter(None, (uneven_checks(metric, one, self._known(one, metric), looks) for one in models))

    def _known(self, model: GradedRows, besides: MeanGrade) -> dict[str, Floats]:
        """Return each further amount by which a person could have picked the answers to check."""
        data, rows = self._inputs.settings.data, model.rows
        known = {each.label: grades for each, grades in self._filled(model) if each.grade != besides.grade}
        if data.weight and rows.sample.weight is not None:
            known[data.weight] = rows.sample.weight
        if data.date and rows.times is not None:
            known[data.date] = np.unique(rows.times, return_inverse=True)[1].astype(np.float64)
        return known

    def made_up_outputs(self, model: GradedRows, rows: Predictions, *, is_right: bool) -> list[Output]:
        """Return missing grades, for which the intervals allow whatever they would have been."""
        names = model.rows.outputs[model.name].amounts_by_name()
        return [Output(amounts=amounts_of(dict.fromkeys(names, np.full(len(rows.label), np.nan))))]

    def denominator(self, key: str, results: Results, threshold: str | None) -> tuple[float, float]:
        cases = results.overall["rows"]
        return cases.value or 0.0, results.overall.get("weight", cases).value or 0.0

    def details(self, models: Mapping[str, GradedRows], results: Results) -> dict[str, Any]:
        candidate, stated = models[CANDIDATE], self._inputs.settings.data.graded_by
        graders = {grade_key(name): who for name, who in stated.items()}
        grades = (
            Grade(
                key=metric.key,
                is_pass_or_fail=metric.grade in self._marks,
                graded_by=graders.get(metric.key, ()),
                missing=candidate.missing(metric),
                judged_key=judged_key(metric.key) if metric.is_corrected else None,
                check=judge_check(metric, candidate) if metric.is_corrected else None,
            )
            for metric in self.metrics.of_kind(MeanGrade)
            if metric.key == metric.grade
        )
        return {"thresholds": (), "baselines": {}, "grades": tuple(grades)}

    def findings(self, report: Report, candidate: GradedRows) -> Iterator[Finding]:
        models = [GradedRows(name, candidate.rows) for name in candidate.rows.outputs]
        for metric in self._corrected:
            yield from islice(self._uneven_checks(metric, models), 1)
        for grade in (each for each in report.grades if each.missing):
            counts = {"missing": grade.missing, "total": candidate.rows.cases}
            kind = {} if grade.is_pass_or_fail else {"amounts": 1}
            yield about_grades.GRADES_MISSING(metric=self.metrics[grade.key], **counts, **kind)
        for champion in (each for each in models if each.name == CHAMPION):
            for metric in self._as_given:
                if champion.grades(metric) is not None and (missing := champion.missing(metric)):
                    counts = {"missing": missing, "total": champion.rows.cases}
                    yield about_grades.CHAMPION_GRADES_MISSING(metric=self.metrics[metric.grade], **counts)
        if unchecked := [each.key for each in report.grades if "model" in each.graded_by and not each.check]:
            yield about_grades.JUDGE_UNCHECKED(grades=", ".join(self.metrics[key].label for key in unchecked))

    def methods(self) -> dict[str, bool]:
        return {
            "grades": True,
            "column-means": True,
            "checked-judge": bool(self._corrected),
            "published-paired": False,
        }


def _sizes(model: GradedRows) -> dict[str, Estimate]:
    weight = {} if model.rows.sample.weight is None else {"weight": Estimate(model.population.mass)}
    return {"rows": Estimate(float(model.rows.cases)), **weight}
