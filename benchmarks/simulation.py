"""How often an interval holds a scenario's truth, and how often a gate passes."""

from collections import defaultdict
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from scipy.stats import binom

from reportgen.evaluation.assess import prepared, task_for
from reportgen.evaluation.gate_judging import judge
from reportgen.evaluation.safeguards import Safeguards
from reportgen.predictions import CANDIDATE, CHAMPION
from reportgen.report.model import Comparison, Report
from reportgen.settings.criteria import GateSettings
from reportgen.stats.metrics.registry import SHIPPED
from reportgen.stats.widening import AGREE, WIDENED

MOST_FALSE_PASSES, LEAST_COVERAGE, LEAST_POWER, AIMED_POWER = 0.04, 0.9, 0.65, 0.8
ROOM = 3.24
"""The distance in standard errors from the truth at which an ideal test passes 90% of the time."""
BATCH = 50
# So that the truth misses the limit. A median of whole numbers can be known to lie exactly on it.
_HAIR = 1e-9
_UNBOUNDED = ("mae", "rmse", "r2", "bias", "mape", "wape", "log_loss", "calibration_slope")
_WORST_CASE_INTERVALS = ("ks", "log_loss", "cost_per_case")
# A count of 25 lies five standard errors from zero, and is as skewed as Cochran's rule allows.
_NEAR_THE_END = 5


class Cell(NamedTuple):
    """One metric, or its difference from the champion's, in one scenario. Shares are of the runs."""

    scenario: Any
    figure: tuple[str, bool]
    runs: int
    truth: float
    error: float
    coverage: float
    false_pass: float
    """With the gate's limit set at the truth."""
    power: float
    """The passes with the limit `ROOM` standard errors on the safe side of the truth."""
    widened: float

    def __str__(self):
        return f"{self.scenario}, {self.figure[0]}{' difference' * self.figure[1]}"

    @property
    def is_outside_promise(self):
        """Whether errors of unbounded size move the figure, and a sample expects three of them at most."""
        key, is_paired = self.figure
        return not is_paired and key in _UNBOUNDED and 0 < getattr(self.scenario, "rare_errors", 0) <= 3

    @property
    def why_less_power(self):
        """The reason why the target for power does not bind this cell, or None."""
        key, is_paired = self.figure
        if self.widened >= 0.5:
            return "Interval widened in most runs"
        # Boyd's interval takes the variance of a share, which overstates that of a high average precision.
        if key in _WORST_CASE_INTERVALS or (self.figure == ("average_precision", False) and self.truth > 0.9):
            return "KS, log loss, cost, and average precision over 0.9"
        if getattr(self.scenario, "ungraded", 0):
            return "Grades missing"
        if self.scenario.design not in ("plain", "trained"):
            return "Weights, clusters and streaks"
        is_near_the_end = any(
            abs(self.truth - end) <= _NEAR_THE_END * self.error for end in SHIPPED[key].range
        )
        is_few = getattr(self.scenario, "is_near_copy", False) if is_paired else is_near_the_end
        return "Under 25 failures or disagreements" if is_few else None

    def luck(self):
        """Return, for each target that binds this cell, the chance of faring this badly when just on it."""
        if self.is_outside_promise:
            return {}
        found = {
            "false_pass": binom.sf(round(self.false_pass * self.runs) - 1, self.runs, MOST_FALSE_PASSES),
            "coverage": binom.cdf(round(self.coverage * self.runs), self.runs, LEAST_COVERAGE),
        }
        if self.scenario.is_large and not self.why_less_power:
            found["power"] = binom.cdf(round(self.power * self.runs), self.runs, LEAST_POWER)
        return found


class Run:
    """One test set, with as much of a Report as gates read."""

    def __init__(self, inputs, task, models, results, difference):
        self.report = Report.model_construct(
            settings=inputs.settings,
            candidate=results,
            comparison=Comparison.model_construct(difference=difference),
            operating=task.operating,
            thresholds=(),
            findings=(),
        )
        self._checks = Safeguards(task, models, inputs, self.report)
        self.figures = {
            (key, paired): found
            for paired, each in zip((False, True), (results, difference), strict=True)
            for key, found in each.figures(task.operating).items()
            if found.low is not None and not task.metrics[key].is_total
            # No gate can ask for a change in what is neither better high nor low.
            if task.metrics[key].better or not paired
        }

    def gate(self, key, paired, limit):
        sign = direction(key)
        asked = {"max_worsening": -sign * limit} if paired else {"at_least" if sign > 0 else "at_most": limit}
        return judge("gate", GateSettings.model_construct(metric=key, **asked), self.report, self._checks)

    def strictest(self, key, paired):
        """Return the strictest limit that passes, on the figure's own scale, or NaN if none does."""
        found = self.figures[key, paired]
        end = found.low if direction(key) > 0 else found.high
        return end if self.gate(key, paired, end).status == "pass" else np.nan


def direction(key):
    return -1 if SHIPPED[key].better == "lower" else 1


def runs_of(draws):
    inputs, tasks, models = zip(*(prepared(each, task_for(each)) for each in draws), strict=True)
    results = tasks[0].measure(each[CANDIDATE] for each in models)
    differences = tasks[0].differences((each[CANDIDATE], each[CHAMPION]) for each in models)
    return map(Run, inputs, tasks, models, results, differences)


def sampled(scenario, runs, seed=0):
    random = np.random.default_rng(crc32(repr(scenario).encode()) + seed)
    for start in range(0, runs, BATCH):
        yield from runs_of([scenario.draw(random) for _ in range(min(BATCH, runs - start))])


def truth_of(scenario):
    return {name: found.value for name, found in next(runs_of([scenario.population()])).figures.items()}


@np.errstate(all="ignore")
def simulate(scenario, runs, seed=0):
    """Return each Cell of the scenario, over the runs in which its metric is defined."""
    truth, seen = truth_of(scenario), defaultdict(list)
    for run in sampled(scenario, runs, seed):
        # A sample can have a figure that is undefined on the whole population.
        for figure in run.figures.keys() & truth.keys():
            found = run.figures[figure]
            is_widened = found.note in (WIDENED, AGREE)
            seen[figure].append((found.value, found.low, found.high, run.strictest(*figure), is_widened))
    return [
        _cell(scenario, figure, truth[figure], *np.transpose(rows)) for figure, rows in sorted(seen.items())
    ]


def _cell(scenario, figure, truth, values, lows, highs, strictest, widened):
    beyond, error = direction(figure[0]) * (strictest - truth), values.std()
    shares = ((lows <= truth) & (truth <= highs), beyond >= _HAIR, beyond >= -ROOM * error, widened)
    return Cell(scenario, figure, len(values), truth, error, *map(np.mean, shares))
