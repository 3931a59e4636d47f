"""Whether a test of the size that `reportgen plan` asks for passes four times in five."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks.scenarios import Binary, FourClasses, Regression
from benchmarks.simulation import direction, sampled, truth_of
from reportgen.evaluation.planning import WANTED_CHANCE, plan_of

# Each has a scenario, a metric, whether it is a difference, and how far the limit lies from the truth.
PLANS = (
    (Binary("plain", "normal", 0.9, 0.1, 300), "recall", False, 0.04),
    (Binary("plain", "normal", 0.9, 0.1, 300), "precision", False, 0.08),
    (Binary("plain", "normal", 0.9, 0.1, 300), "roc_auc", False, 0.02),
    (Binary("plain", "normal", 0.9, 0.1, 300), "average_precision", False, 0.06),
    (Binary("plain", "normal", 0.9, 0.1, 300, "equal"), "roc_auc", True, 0.015),
    (Binary("small clusters", "normal", 0.9, 0.2, 400), "f1", False, 0.05),
    (FourClasses("plain", "normal", 1.5, 100), "f1_macro", False, 0.03),
    (Regression("plain", "normal", 1000), "mae", False, 0.2),
    (Regression("plain", "normal", 1000), "rmse", False, 0.4),
)
_FURTHEST = 0.1


@np.errstate(all="ignore")
def planned_and_passed(plan, runs):
    """Return the rows that a typical pilot asks for, and the share of tests of that size that pass."""
    scenario, key, paired, room = plan
    limit = truth_of(scenario)[key, paired] - direction(key) * room
    asked = []
    for pilot in sampled(scenario, runs):
        rows = pilot.report.candidate.overall["rows"].value
        asked.append(plan_of(pilot.gate(key, paired, limit), pilot.report).rows_needed or np.inf)
    size = "rows" if isinstance(scenario, Regression) else "positives"
    planned = replace(scenario, **{size: round(getattr(scenario, size) * np.median(asked) / rows)})
    passes = [run.gate(key, paired, limit).status == "pass" for run in sampled(planned, runs)]
    return np.median(asked), np.mean(passes)


def print_plans(pool, runs):
    """Return how many plans are off by more than ten points."""
    print("\n| Gate | Rows planned for 80% | Passes |\n|---|--:|--:|")
    found = list(pool.map(partial(planned_and_passed, runs=runs), PLANS))
    for (scenario, key, paired, _), (rows, passes) in zip(PLANS, found, strict=True):
        print(f"| {key}{' difference' * paired}, {scenario.design} | {rows:,.0f} | {passes:.0%} |")
    return sum(abs(passes - WANTED_CHANCE) > _FURTHEST for _, passes in found)
