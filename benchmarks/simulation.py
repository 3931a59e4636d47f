"""How often an interval holds a scenario's truth, and how often a gate passes."""

from collections import defaultdict
from typing import NamedTuple
from zlib import crc32

import numpy as np

from reportgen.evaluation.assess import TASKS
from reportgen.evaluation.gate_judging import judge
from reportgen.evaluation.safeguards import Safeguards
from reportgen.predictions import CANDIDATE, CHAMPION
from reportgen.report.model import Comparison, Report
from reportgen.settings.criteria import GateSettings
from reportgen.stats.intervals import Z
from reportgen.stats.metrics.registry import SHIPPED

BATCH = 50
# So that the truth misses the limit. A median of whole numbers can be known to lie exactly on it.
_HAIR = 1e-9


class Outcome(NamedTuple):
    """Of one metric, or its difference from the champion's, in one scenario. Shares are of the runs."""

    coverage: float
    false_pass: float
    """With the gate's limit set at the truth."""
    false_pass_by_interval: float
    """Had the interval alone decided."""
    width: float
    nominal_width: float
    """Of a normal interval that knew the estimate's true spread."""


class Run:
    """One test set, with as much of a Report as gates read."""

    def __init__(self, inputs, task, models, results, difference):
        comparison = Comparison.model_construct(difference=difference)
        self._report = Report.model_construct(
            settings=inputs.settings,
            candidate=results,
            comparison=comparison,
            operating=task.operating,
            thresholds=(),
            findings=(),
        )
        self._checks = Safeguards(task, models, inputs, self._report)
        self.figures = {
            (key, paired): found
            for paired, each in enumerate((results, difference))
            for key, found in each.figures(task.operating).items()
            if found.low is not None and not SHIPPED[key].is_total
            # No gate can ask for a change in what is neither better high nor low.
            if SHIPPED[key].better or not paired
        }

    def passes(self, key, paired, limit):
        sign = direction(key)
        asked = {"max_worsening": -sign * limit} if paired else {"at_least" if sign > 0 else "at_most": limit}
        gate = GateSettings.model_construct(metric=key, **asked)
        return judge("gate", gate, self._report, self._checks).status == "pass"


def direction(key):
    return -1 if SHIPPED[key].better == "lower" else 1


def runs_of(draws):
    tasks = [TASKS[inputs.test.task](inputs) for inputs in draws]
    models = [{name: task.model(name) for name in (CANDIDATE, CHAMPION)} for task in tasks]
    results = tasks[0].measure(each[CANDIDATE] for each in models)
    differences = tasks[0].differences((each[CANDIDATE], each[CHAMPION]) for each in models)
    return map(Run, draws, tasks, models, results, differences)


def sampled(scenario, runs):
    random = np.random.default_rng(crc32(repr(scenario).encode()))
    for start in range(0, runs, BATCH):
        yield from runs_of([scenario.draw(random) for _ in range(min(BATCH, runs - start))])


def truth_of(scenario):
    return {name: found.value for name, found in next(runs_of([scenario.population()])).figures.items()}


@np.errstate(all="ignore")
def simulate(scenario, runs):
    """The Outcome by (metric, whether it is a difference), over the runs in which the metric is defined."""
    truth, seen = truth_of(scenario), defaultdict(list)
    for run in sampled(scenario, runs):
        for (key, paired), found in run.figures.items():
            # A sample can have a figure that is undefined on the whole population.
            if (true := truth.get((key, paired))) is None:
                continue
            limit = true + direction(key) * _HAIR
            clears = found.low >= limit if direction(key) > 0 else found.high <= limit
            covers, passes = found.low <= true <= found.high, clears and run.passes(key, paired, limit)
            seen[key, paired].append((covers, passes, clears, found.high - found.low, found.value))
    return {
        name: Outcome(*np.mean(rows, axis=0)[:4], 2 * Z * np.std(np.array(rows)[:, 4]))
        for name, rows in seen.items()
    }


@np.errstate(all="ignore")
def power(scenario, key, runs, paired=False):
    """The share of gates that pass when the limit lies four standard errors on the safe side of the truth."""
    every = list(sampled(scenario, runs))
    error = np.std([run.figures[key, paired].value for run in every])
    limit = truth_of(scenario)[key, paired] - 4 * direction(key) * error
    return np.mean([run.passes(key, paired, limit) for run in every])
