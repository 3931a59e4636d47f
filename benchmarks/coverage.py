"""How often each interval holds the truth, by seeded simulation. Prints the tables of docs/methods.md."""

import sys
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from statistics import median

from benchmarks.simulation import AUC, DESIGNS, Binary, FourClasses, simulate
from reportgen.stats.catalogue import split_key
from reportgen.stats.metric import Loss, OfRanking, Rate

LEAST_COVERAGE, MOST_FALSE_PASSES = 0.93, 0.05
RUNS, RUNS_IN_DOUBT = 2_000, 10_000
SCENARIOS = (
    *(Binary(*cell) for cell in product(DESIGNS, AUC, (0.01, 0.1, 0.5), (30, 200, 2000))),
    *(FourClasses(*cell) for cell in product(DESIGNS, AUC, (30, 200))),
)


def method_of(scenario, key, paired):
    metric = split_key(key)[0]
    if isinstance(metric, Loss):
        name = "Brier score, log loss"
    elif isinstance(scenario, FourClasses):
        name = "Multiclass, of scores" if not metric.at_threshold else "Multiclass, of decisions"
    elif isinstance(metric, OfRanking) or key == "cost":
        name = metric.label
    else:
        name = "Rates, F-scores" if isinstance(metric, Rate) else "Other functions of counts"
    return f"{name}: difference" if paired else name


def falls_short(outcome):
    return outcome.coverage < LEAST_COVERAGE or outcome.false_pass > MOST_FALSE_PASSES


def study(scenario):
    """Among thousands of cells one falls short by chance. Its scenario is run on, and that result stands."""
    outcomes = simulate(scenario, RUNS)
    return simulate(scenario, RUNS_IN_DOUBT) if any(map(falls_short, outcomes.values())) else outcomes


def table(heading, groups):
    print(
        f"\n| {heading} | Cells | Lowest coverage | Most false passes | Mean width | Nominal width | Ratio "
        "(largest) |"
    )
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, outcomes in groups.items():
        coverage, false_passes, widths, nominal = zip(*outcomes, strict=True)
        ratios = [outcome.width / outcome.nominal_width for outcome in outcomes]
        print(
            f"| {name} | {len(outcomes):,} | {min(coverage):.1%} | {max(false_passes):.1%} "
            f"| {median(widths):.3f} | {median(nominal):.3f} | {median(ratios):.2f} ({max(ratios):.1f}) |"
        )


def main():
    with ProcessPoolExecutor() as pool:
        return report(list(pool.map(study, SCENARIOS)))


def report(results):
    by_method, by_design, short = defaultdict(list), defaultdict(list), []
    for scenario, outcomes in zip(SCENARIOS, results, strict=True):
        for (key, paired), outcome in outcomes.items():
            by_method[method_of(scenario, key, paired)].append(outcome)
            by_design[f"{scenario.design}, {scenario.positives:,} positives"].append(outcome)
            if falls_short(outcome):
                short.append(f"- {scenario}, {key}{' difference' * paired}: {outcome}")
    table("Method", dict(sorted(by_method.items())))
    table("Design", by_design)
    print(f"\nCells that fall short: {len(short)}", *short, sep="\n")
    return 1 if short else 0


if __name__ == "__main__":
    sys.exit(main())
