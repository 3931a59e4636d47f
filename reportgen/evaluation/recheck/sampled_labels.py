"""Rechecking when the flagged cases have labels, and only a sample of the cleared ones does.

Each labelled case is weighted to stand for the unlabelled ones on its side of the threshold. That is right
only if the labels are missing at random within each side, so the rows are first searched for signs that they
are not.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.assess import task_for
from reportgen.evaluation.recheck.missing_labels import NEARLY_ALL, unweighted
from reportgen.evaluation.task import FEW_CASES
from reportgen.predictions import CANDIDATE, Inputs, NewData, Predictions
from reportgen.report.judgements import value_of
from reportgen.report.model import FEWEST_CASES
from reportgen.report.recheck import Sampling
from reportgen.stats.arrays import Flags, Floats, Indices
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.own_kinds import OfFunction
from reportgen.stats.sample import times
from reportgen.stats.significance import design_effect, holm, rao_scott_lower

# Most misses score just short of the threshold, so the cuts lie closer together towards either end.
_CUTS = (0.01, 0.03, 0.1, 0.25, 0.5, 0.75, 0.9, 0.97, 0.99)


class _Sides(NamedTuple):
    """Rows, and the side of the operating threshold that each is on."""

    rows: Predictions
    flagged: Flags

    @property
    def cleared(self) -> Flags:
        return ~self.flagged

    def cases(self, among: Flags) -> int:
        return self.rows.sample.cases(among)

    def mass(self, among: Flags) -> float:
        return float(times(among.astype(np.float64), self.rows.sample.mass).sum())


class LabelSample:
    """New data in which nearly every flagged case has a label, and clearly fewer of the cleared ones do."""

    def __init__(self, inputs: Inputs, everyone: _Sides, labelled: _Sides, has_label: Flags) -> None:
        self._inputs, self._everyone, self._labelled, self._has_label = inputs, everyone, labelled, has_label

    @classmethod
    def found_in(cls, new: NewData) -> "LabelSample | None":
        if new.labelled is None or new.has_label is None or new.everyone.test.task != "binary":
            return None
        everyone, labelled = _sides(new.everyone), _sides(new.labelled)
        # A labelled row that lacks its cost is left out, and is then no part of a random sample.
        if not (everyone and labelled) or labelled.rows.cases != everyone.cases(new.has_label):
            return None
        flags, cleared = everyone.cases(everyone.flagged), everyone.cases(everyone.cleared)
        known_flags, known_cleared = labelled.cases(labelled.flagged), labelled.cases(labelled.cleared)
        if not (flags and known_flags >= NEARLY_ALL * flags and known_cleared < NEARLY_ALL * cleared):
            return None
        is_thinner = rao_scott_lower(known_cleared / cleared, cleared, known_flags / flags, flags) < 0.05
        return cls(new.labelled, everyone, labelled, new.has_label) if is_thinner else None

    def sampling(self) -> Sampling:
        """Return "weighted" if the sample can stand for the cleared cases, and else the reason why not."""
        if self._labelled.cases(self._labelled.cleared) < FEW_CASES:
            return "too-few"
        metrics = self._inputs.metrics
        if any(_takes_no_weights(metrics[key]) for key in self._inputs.settings.metrics if key in metrics):
            return "function-unweighted"
        tests = [*self._tests_of_choice(), *self._tests_of_outcomes()]
        rejected = holm([p_value for _reason, p_value in tests])
        return tests[rejected[0]][0] if rejected else "weighted"

    def weighted(self) -> Inputs:
        """Return the labelled rows, weighted so that each side has the size that it has among all cases."""
        everyone, labelled, inputs = self._everyone, self._labelled, self._inputs
        of_flagged = everyone.mass(everyone.flagged) / labelled.mass(labelled.flagged)
        of_cleared = everyone.mass(everyone.cleared) / labelled.mass(labelled.cleared)
        test = _scaled(inputs.test, np.where(labelled.flagged, of_flagged, of_cleared))
        # A row without a score is on neither side, so it takes the heavier weight.
        unscored = inputs.unscored and _scaled(
            inputs.unscored, np.full(len(inputs.unscored.label), of_cleared)
        )
        return replace(inputs, test=test, unscored=unscored)

    def thin_groups(self) -> frozenset[tuple[str, str]]:
        """Return the slice and name of each group whose cleared cases the sample has all but passed over.

        No weight can make up for that: with none of them, the group would seem to miss nothing.
        """
        rows, cleared = self._everyone.rows, self._everyone.cleared
        thin = set()
        for name, grouping in rows.slices.items():
            cases, known = (
                self._cases_by(grouping.index, each) for each in (cleared, cleared & self._has_label)
            )
            thin |= {
                (name, grouping.names[at]) for at in np.flatnonzero(known < np.minimum(cases, FEWEST_CASES))
            }
        return frozenset(thin)

    def _cases_by(self, index: Indices, among: Flags) -> Floats:
        cases = times(among.astype(np.float64), self._everyone.rows.sample.count)
        return np.bincount(index, cases).astype(np.float64)

    def _tests_of_choice(self) -> Iterator[tuple[Sampling, float]]:
        """Yield p-values that, within one side, a kind of case has as many labels as the rest."""
        rows, has_label = self._everyone.rows, self._has_label
        for side in (self._everyone.flagged, self._everyone.cleared):
            cases, known = rows.sample.cases(side), rows.sample.cases(side & has_label)
            if known == cases:
                continue
            effect = design_effect(has_label[side], unweighted(rows.sample).take(side))
            for reason, index in _divisions(rows, side):
                sizes, labels = (self._cases_by(index, each) for each in (side, side & has_label))
                parts = list(zip(sizes.tolist(), labels.tolist(), strict=True))
                # Of two parts, the second would only repeat the test of the first.
                for size, with_label in parts[:1] if len(parts) == 2 else parts:
                    if 0 < size < cases:
                        part = with_label / size, size / effect
                        rest = (known - with_label) / (cases - size), (cases - size) / effect
                        yield reason, 2 * min(rao_scott_lower(*part, *rest), rao_scott_lower(*rest, *part))

    def _tests_of_outcomes(self) -> Iterator[tuple[Sampling, float]]:
        """Yield p-values against the two plainest signs that cases got a label because of their outcome.

        Labels that come from complaints make cleared cases positive more often than flagged ones. Labels that
        only confirm good cases show no miss at all, where the signed report leads one to expect many.
        """
        labelled, signed = self._labelled, self._inputs.frozen
        positive = labelled.rows.label.astype(np.bool_)
        flags, cleared = labelled.cases(labelled.flagged), labelled.cases(labelled.cleared)
        caught, missed = (labelled.cases(side & positive) for side in (labelled.flagged, labelled.cleared))
        yield "follows-outcome", rao_scott_lower(caught / flags, flags, missed / cleared, cleared)
        assert signed is not None
        rightly_cleared = value_of(signed.figures(task_for(self._inputs).operating), "npv")
        if not missed and rightly_cleared is not None:
            yield "follows-outcome", rightly_cleared**cleared


def _takes_no_weights(metric: Metric) -> bool:
    return isinstance(metric, OfFunction) and metric.compute is not None and metric.weights_as is None


def _sides(inputs: Inputs) -> _Sides | None:
    """Return None if the model has no operating decisions."""
    task = task_for(inputs)
    wrong = task.errors(task.model(CANDIDATE)).get("fnr")
    # A case is flagged if it is positive and the model is right, or negative and the model is wrong.
    return None if wrong is None else _Sides(inputs.test, wrong.size != inputs.test.label)


def _divisions(rows: Predictions, side: Flags) -> Iterator[tuple[Sampling, Indices]]:
    """Yield ways to divide the rows that a random sample would ignore, each as every row's part."""
    if (score := rows.candidate.score) is not None:
        for cut in np.unique(np.quantile(score[side], _CUTS, method="lower")):
            yield "follows-score", (score > cut).astype(np.intp)
    if (weight := rows.sample.weight) is not None:
        yield "follows-group", (weight > weight[side].mean()).astype(np.intp)
    for grouping in rows.slices.values():
        yield "follows-group", grouping.index


def _scaled(rows: Predictions, factor: Floats) -> Predictions:
    sample = rows.sample
    square, cube = sample.weight_square, sample.weight_cube
    scaled = replace(
        sample,
        weight=times(factor, sample.weight),
        weight_square=None if square is None else square * factor**2,
        weight_cube=None if cube is None else cube * factor**3,
    )
    return replace(rows, sample=scaled)
