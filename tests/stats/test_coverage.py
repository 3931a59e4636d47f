"""A quick part of benchmarks/coverage.py."""

import pytest

from benchmarks.simulation import Binary, FourClasses, simulate


@pytest.mark.parametrize(
    ("scenario", "runs"),
    [
        (Binary("plain", "strong", 0.1, 30), 500),
        (Binary("ties", "weak", 0.5, 200), 500),
        (Binary("weights", "weak", 0.01, 30), 500),
        (Binary("clusters", "strong", 0.1, 200), 500),
        (FourClasses("plain", "strong", 30), 150),
    ],
    ids=str,
)
def test_intervals_hold_the_truth_without_being_needlessly_wide(scenario, runs):
    outcomes = simulate(scenario, runs)
    # The targets are for 2,000 runs. Fewer runs get two standard errors of room.
    room = 2 * (0.05 * 0.95 / runs) ** 0.5
    assert len(outcomes) > 40
    assert {name: found for name, found in outcomes.items() if found.coverage < 0.93 - room} == {}
    assert {name: found for name, found in outcomes.items() if found.false_pass > 0.05 + room} == {}
    assert sum(found.width / found.nominal_width for found in outcomes.values()) / len(outcomes) < 1.35
