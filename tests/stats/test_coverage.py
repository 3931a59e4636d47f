"""A quick part of benchmarks/coverage.py, on scenarios in which the interval alone passes far too often."""

import numpy as np
import pytest

from benchmarks.coverage import LEAST_POWER, MOST_FALSE_PASSES, ORDINARY
from benchmarks.scenarios import DEVELOPMENT, Binary, FourClasses, Regression
from benchmarks.simulation import direction, power, sampled, simulate


@pytest.fixture(autouse=True)
def _a_coarser_truth(monkeypatch):
    monkeypatch.setattr("benchmarks.scenarios.TRUTH_ROWS", 200_000)


@pytest.mark.parametrize(
    "scenario",
    [
        Binary("cleared 1 in 20", "normal", 0.95, 0.02, 50),
        Binary("plain", "normal", 0.95, 0.2, 200, "lost positives"),
        Binary("small clusters", "blind spot", 0.99, 0.2, 50),
        Regression("plain", "normal", 200, blow_ups=0.005),
    ],
    ids=str,
)
def test_few_gates_pass_with_the_limit_at_the_truth(scenario):
    outcomes = simulate(scenario, 300)
    # The target is for 2,000 runs. Fewer runs get two standard errors of room.
    most = MOST_FALSE_PASSES + 2 * (0.04 * 0.96 / 300) ** 0.5
    assert {name: found for name, found in outcomes.items() if found.false_pass > most} == {}
    assert max(found.false_pass_by_interval for found in outcomes.values()) > 2 * most


@pytest.mark.parametrize(
    ("scenario", "runs"),
    [(Binary("plain", "ties", 0.7, 0.5, 200), 500), (FourClasses("plain", "normal", 1.0, 60), 100)],
    ids=str,
)
def test_on_ordinary_data_intervals_hold_the_truth_without_being_needlessly_wide(scenario, runs):
    outcomes = simulate(scenario, runs)
    room = 2 * (0.05 * 0.95 / runs) ** 0.5
    assert len(outcomes) > 40
    assert {name: found for name, found in outcomes.items() if found.coverage < 0.93 - room} == {}
    assert sum(found.width / found.nominal_width for found in outcomes.values()) / len(outcomes) < 1.35


def test_a_regression_well_clear_of_the_limit_passes():
    assert power(Regression("plain", "normal", 3000), "mae", 100) >= LEAST_POWER


@pytest.mark.parametrize("key", ["recall", "roc_auc"])
def test_a_model_well_clear_of_the_limit_passes(key):
    assert power(ORDINARY, key, 200) >= LEAST_POWER


@pytest.mark.parametrize(
    "scenario",
    {type(each): each for each in DEVELOPMENT[::-1]}.values(),
    ids=lambda each: type(each).__name__,
)
@np.errstate(all="ignore")
def test_every_figure_of_every_task_passes_a_limit_far_away_and_no_limit_inside_its_interval(scenario):
    run = next(sampled(scenario, 1))
    for (key, paired), found in run.figures.items():
        assert not run.passes(key, paired, (found.low + found.high) / 2), key
        assert run.passes(key, paired, -direction(key) * 1e9), key
