"""How often intervals hold and gates pass, by seeded simulation. Prints the tables of docs/methods.md."""

import argparse
import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import median

from benchmarks.scenarios import DEVELOPMENT, HELD_OUT, Binary, FourClasses, Labels, Regression
from benchmarks.segments import print_segments
from benchmarks.simulation import power, simulate
from benchmarks.winners import print_winners
from reportgen.stats.metrics.metric_kinds import Loss, OfRanking, Rate
from reportgen.stats.metrics.registry import SHIPPED

LEAST_COVERAGE, MOST_FALSE_PASSES, LEAST_POWER = 0.93, 0.04, 0.85
SETS = {"development": DEVELOPMENT, "held-out": HELD_OUT}
ORDINARY = Binary("plain", "normal", 0.9, 0.1, 300)


def method_of(scenario, key, paired):
    metric = SHIPPED[key]
    if isinstance(metric, Loss):
        name = "Brier score, log loss"
    elif isinstance(scenario, Labels):
        name = "Multilabel"
    elif metric.needs == "abstain_below":
        name = "Abstaining"
    elif isinstance(scenario, FourClasses):
        name = "Multiclass"
    elif isinstance(scenario, Regression) or isinstance(metric, OfRanking) or metric.unit == "money":
        name = metric.label
    else:
        name = "Rates, F-scores" if isinstance(metric, Rate) else "Other functions of counts"
    return f"{name}: difference" if paired else name


def print_table(heading, groups):
    print(
        f"\n| {heading} | Cells | Most false passes | By the interval alone | Median coverage | Lowest "
        "| Cells under 93% |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, outcomes in groups.items():
        coverage, false_passes, by_interval, *_ = zip(*outcomes, strict=True)
        short = sum(each < LEAST_COVERAGE for each in coverage)
        print(
            f"| {name} | {len(outcomes):,} | {max(false_passes):.1%} | {max(by_interval):.1%} "
            f"| {median(coverage):.1%} | {min(coverage):.1%} | {short} |"
        )


def print_set(name, results):
    """Returns the cells that miss the target, each as its scenario and its key."""
    by_method, by_design, missed = defaultdict(list), defaultdict(list), []
    for scenario, outcomes in zip(SETS[name], results, strict=True):
        for (key, paired), outcome in outcomes.items():
            by_method[method_of(scenario, key, paired)].append(outcome)
            by_design[scenario.design].append(outcome)
            if outcome.false_pass > MOST_FALSE_PASSES:
                missed.append((scenario, (key, paired)))
    print(f"\n## {name}")
    print_table("Method", dict(sorted(by_method.items())))
    print_table("Design", by_design | {"all": [each for group in by_design.values() for each in group]})
    print(f"\nCells with over {MOST_FALSE_PASSES:.0%} false passes: {len(missed)}")
    return missed


def print_longer(pool, cells, runs):
    """Of a thousand cells, a few go over by chance. Returns how many still do with more runs."""
    longer = pool.map(partial(simulate, runs=runs), [scenario for scenario, _ in cells])
    shares = [outcomes[key].false_pass for (_, key), outcomes in zip(cells, longer, strict=True)]
    for (scenario, (key, paired)), share in zip(cells, shares, strict=True):
        print(f"- {scenario}, {key}{' difference' * paired}: {share:.1%} in {runs:,} runs")
    return sum(share > MOST_FALSE_PASSES for share in shares)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=SETS, help="Work on a method with the development set alone.")
    parser.add_argument("--runs", type=int, default=2_000)
    asked, missed = parser.parse_args(), 0
    with ProcessPoolExecutor() as pool:
        for name in [asked.only] if asked.only else SETS:
            over = print_set(name, list(pool.map(partial(simulate, runs=asked.runs), SETS[name])))
            missed += print_longer(pool, over, 5 * asked.runs)
        if not asked.only:
            missed += print_segments(pool, asked.runs // 10) + print_winners(pool, asked.runs // 4)
    print("\n## Passes with 300 positives and a limit four standard errors away\n")
    for key in ("recall", "roc_auc"):
        share, paired = (power(ORDINARY, key, asked.runs, each) for each in (False, True))
        print(f"- {key}: {share:.1%}; its difference from the champion's: {paired:.1%}")
        missed += share < LEAST_POWER
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
