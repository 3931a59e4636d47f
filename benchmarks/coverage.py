"""How often intervals hold and gates pass, by seeded simulation. Prints the tables of docs/methods.md."""

import argparse
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median

from benchmarks import graded, scenarios, trained
from benchmarks.false_alarms import print_false_alarms
from benchmarks.planning import print_plans
from benchmarks.segments import print_segments
from benchmarks.simulation import AIMED_POWER, LEAST_COVERAGE, LEAST_POWER, simulate
from benchmarks.winners import print_winners

SETS = {
    "Development": (*scenarios.DEVELOPMENT, *trained.DEVELOPMENT, *graded.DEVELOPMENT),
    "Held out": (*scenarios.HELD_OUT, *trained.HELD_OUT, *graded.HELD_OUT),
}
_SUSPECT = 0.01


def print_errors(heading, groups):
    print(
        f"\n| {heading} | Cells | Median false passes | Most | Median coverage | Lowest | Under 90% "
        "| Widened |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    for name, cells in groups.items():
        false, coverage = [each.false_pass for each in cells], [each.coverage for each in cells]
        print(
            f"| {name} | {len(cells):,} | {median(false):.1%} | {max(false):.1%} | {median(coverage):.1%} "
            f"| {min(coverage):.1%} | {sum(each < LEAST_COVERAGE for each in coverage)} "
            f"| {sum(each.widened for each in cells) / len(cells):.0%} |"
        )


def print_power(groups):
    print("\n| Passes at 3.24 standard errors | Cells | Median | Lowest | Under 80% | Under 65% |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, cells in groups.items():
        power = [each.power for each in cells]
        aim, least = (sum(each < bar for each in power) for bar in (AIMED_POWER, LEAST_POWER))
        print(f"| {name} | {len(power):,} | {median(power):.0%} | {min(power):.0%} | {aim} | {least} |")


def grouped(cells, by):
    groups = defaultdict(list)
    for cell in cells:
        groups[by(cell)].append(cell)
    return dict(sorted(groups.items()))


def print_set(name, cells):
    promised = [cell for cell in cells if not cell.is_outside_promise]
    print(f"\n## {name}")
    apart = {"Rare errors of unbounded size": [cell for cell in cells if cell.is_outside_promise]}
    by_design = grouped(promised, lambda cell: cell.scenario.design)
    print_errors("Design", by_design | {"all": promised} | {key: each for key, each in apart.items() if each})
    large = [cell for cell in promised if cell.scenario.is_large]
    print_power(grouped(large, lambda cell: cell.why_less_power or "Ordinary") | {"all": large})


def print_misses(pool, cells, runs):
    """Of thousands of cells, a few miss by chance. Those are drawn anew, and must clearly miss again."""
    suspects = [(cell, target) for cell in cells for target, luck in cell.luck().items() if luck < _SUSPECT]
    again = list(dict.fromkeys(cell.scenario for cell, _ in suspects))
    longer = dict(zip(again, pool.map(partial(simulate, runs=runs, seed=1), again), strict=True))
    print(f"\n## Cells that seemed to miss a target, in {runs:,} new runs\n")
    missed = 0
    for cell, target in suspects:
        (anew,) = (each for each in longer[cell.scenario] if each.figure == cell.figure)
        misses = anew.luck().get(target, 1.0) < 0.05 / len(suspects)
        print(f"- {anew}: {target} {getattr(anew, target):.1%}{', a miss' * misses}")
        missed += misses
    return missed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--development", action="store_true", help="Leave out what is run only to report.")
    parser.add_argument("--runs", type=int, default=600)
    asked, every = parser.parse_args(), []
    with ProcessPoolExecutor() as pool:
        for name in list(SETS)[: 1 if asked.development else None]:
            cells = [
                cell for each in pool.map(partial(simulate, runs=asked.runs), SETS[name]) for cell in each
            ]
            print_set(name, cells)
            every += cells
        missed = print_misses(pool, every, 3 * asked.runs)
        if not asked.development:
            missed += print_plans(pool, asked.runs // 2) + print_winners(pool, asked.runs // 2)
            missed += print_segments(pool, asked.runs // 3) + print_false_alarms(pool)
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
