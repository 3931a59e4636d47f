"""How often `explore` reports a weak segment where there is none, and finds one that was planted."""

import numpy as np
import pandas as pd

import reportgen

MOST_FALSE_FINDS, LEAST_FOUND = 0.05, 0.9
# Each holds 2% of the rows.
PLANTED = {
    "two categories": lambda table: (table.kind_0 == 0) & (table.kind_1 == 0),
    "a category and a range": lambda table: (table.kind_1 == 0) & (table.size_0 > table.size_0.quantile(0.9)),
    "a tail": lambda table: table.size_1 > table.size_1.quantile(0.98),
}


def columns(random, rows):
    """Five of categories and five of numbers."""
    kinds = {f"kind_{n}": random.integers(0, groups, rows) for n, groups in enumerate((10, 5, 2, 3, 12))}
    return pd.DataFrame(kinds | {f"size_{n}": random.lognormal(3, 1, rows) for n in range(5)})


def is_found(seed, planted=None, rows=100_000):
    """One case in ten is positive, and one in twenty wrong; in the planted segment, three times as many.

    A planted segment counts as found if most cases of a reported one lie within it.
    """
    random = np.random.default_rng(seed)
    table = columns(random, rows)
    inside = PLANTED[planted](table).to_numpy() if planted else np.zeros(rows, bool)
    label, wrong = random.random(rows) < 0.1, random.random(rows) < np.where(inside, 0.15, 0.05)
    answers = table.assign(y=label, p=label ^ wrong)
    segments = reportgen.evaluate(answers, {"explore": list(table)}, label="y", predicted="p").segments
    queries = (" and ".join(each.conditions).translate({0x2265: ">=", 0x2264: "<="}) for each in segments)
    return any(
        not planted or inside[table.eval(query.replace(" = ", " == "))].mean() > 0.5 for query in queries
    )


def print_segments(pool, runs):
    """Returns the number of figures that miss their target."""
    print("\n## Weak segments, among ten columns of 100,000 rows\n")
    missed = 0
    for planted in (None, *PLANTED):
        share = np.mean(list(pool.map(is_found, range(runs), [planted] * runs)))
        print(f"- {planted or 'none planted'}: reported in {share:.1%} of {runs} runs")
        missed += share < LEAST_FOUND if planted else share > MOST_FALSE_FINDS
    return missed
