"""A quick part of benchmarks/coverage.py."""

import numpy as np
import pytest

from benchmarks.planning import PLANS, planned_and_passed
from benchmarks.scenarios import DEVELOPMENT, Binary, FourClasses, Regression
from benchmarks.simulation import direction, sampled, simulate
from benchmarks.trained import Trained


@pytest.fixture(autouse=True)
def _a_coarser_truth(monkeypatch):
    monkeypatch.setattr("benchmarks.scenarios.TRUTH_ROWS", 200_000)


def misses(cells):
    """The cells that miss a target by more than luck explains, among so many."""
    return [(str(cell), target) for cell in cells for target, luck in cell.luck().items() if luck < 0.001]


@pytest.mark.parametrize(
    "scenario",
    [
        Binary("cleared 1 in 20", "normal", 0.95, 0.02, 50),
        Binary("plain", "normal", 0.95, 0.2, 200, "lost positives"),
        Binary("small clusters", "blind spot", 0.99, 0.2, 50),
        Regression("plain", "normal", 200, blow_ups=0.005),
        Regression("plain", "t3", 300),
    ],
    ids=str,
)
def test_where_few_cases_decide_intervals_are_widened_and_hold(scenario):
    cells = simulate(scenario, 300)
    assert misses(cells) == []
    assert max(cell.widened for cell in cells) > 0.5


@pytest.mark.parametrize(
    ("scenario", "runs"),
    [(Binary("plain", "ties", 0.7, 0.5, 200), 400), (FourClasses("plain", "normal", 1.0, 100), 100)],
    ids=str,
)
def test_on_ordinary_data_intervals_hold_and_are_seldom_widened(scenario, runs):
    cells = simulate(scenario, runs)
    assert len(cells) > 40
    assert misses(cells) == []
    assert np.median([cell.widened for cell in cells]) == 0
    assert np.median([cell.power for cell in cells]) > 0.8


@pytest.mark.parametrize(
    ("scenario", "figures"),
    [
        (
            Trained("binary", "forest", "forest", 3000, 0.1),
            [("average_precision", paired) for paired in (False, True)],
        ),
        (Regression("plain", "normal", 1000), [("rmse", False), ("r2", False), ("rmse", True)]),
    ],
    ids=["average precision", "squared errors"],
)
def test_a_model_well_clear_of_the_limit_passes(scenario, figures):
    power = {cell.figure: cell.power for cell in simulate(scenario, 200)}
    assert min(power[figure] for figure in figures) > 0.7


def test_streaks_of_errors_earn_no_false_pass(monkeypatch):
    scenario = Regression("streaks", "normal", 500)
    assert misses(simulate(scenario, 200)) == []
    monkeypatch.setattr("reportgen.evaluation.streaks.run_in_streaks", lambda *_: False)
    assert (f"{scenario}, mae", "false_pass") in misses(simulate(scenario, 200))


@pytest.mark.parametrize("plan", [PLANS[0], PLANS[-2]], ids=lambda plan: plan[1])
def test_a_test_of_the_planned_size_passes_four_times_in_five(plan):
    assert planned_and_passed(plan, 200)[1] == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize(
    "scenario",
    {type(each): each for each in DEVELOPMENT[::-1]}.values(),
    ids=lambda each: type(each).__name__,
)
@np.errstate(all="ignore")
def test_every_figure_of_every_task_passes_a_limit_far_away_and_no_limit_inside_its_interval(scenario):
    run = next(sampled(scenario, 1))
    for (key, paired), found in run.figures.items():
        assert run.gate(key, paired, (found.low + found.high) / 2).status != "pass", key
        assert run.gate(key, paired, -direction(key) * 1e9).status == "pass", key
