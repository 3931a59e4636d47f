"""How often `compare` names a sole winner among equally good models, and finds one that is better."""

from functools import partial

import numpy as np

from reportgen.evaluation.assess import task_for
from reportgen.evaluation.compare_runs import differences_from, not_told_apart
from reportgen.predictions import CANDIDATE, Inputs, Output, Predictions
from reportgen.settings.model import Settings
from reportgen.stats.metrics.registry import SHIPPED

MODELS, ROWS, MOST_SOLE_WINNERS = 20, 1_000, 0.05
CASES = (("binary", "average_precision"), ("binary", "recall"), ("regression", "mae"))


def _runs(task, seed, lead):
    """All models share most of their error. The first has `lead` less of its own."""
    random = np.random.default_rng(seed)
    label = random.random(ROWS) < 0.2 if task == "binary" else random.normal(size=ROWS)
    shared, own = random.normal(size=ROWS), random.normal(size=(MODELS, ROWS))
    own[0] *= 1 - lead
    answers = 2.0 * label + shared + 0.7 * own
    outputs = [
        Output(1 / (1 + np.exp(1 - one)), "probability") if task == "binary" else Output(predicted=one / 2)
        for one in answers
    ]
    classes = ("0", "1") if task == "binary" else ()
    settings = Settings(thresholds=[0.5] if task == "binary" else [])
    return {
        str(n): Inputs(settings, Predictions(task, classes, label, {CANDIDATE: output}), {})
        for n, output in enumerate(outputs)
    }


@np.errstate(all="ignore")
def leaders(seed, task, metric, lead=0.0):
    runs, values = _runs(task, seed, lead), {}
    tasks = [task_for(inputs) for inputs in runs.values()]
    for name, results in zip(runs, tasks[0].measure(each.model(CANDIDATE) for each in tasks), strict=True):
        values[name] = results.figures(tasks[0].operating)[metric].value
    best = (max if SHIPPED[metric].better == "higher" else min)(values, key=values.get)
    return [best, *not_told_apart(differences_from(best, runs, metric), runs[best])]


def print_winners(pool, runs):
    """Returns the number of cases that miss the target."""
    print(f"\n## Sole winners among {MODELS} models, on {ROWS:,} rows\n")
    print("| Ranked by | All equally good | One has no error of its own |\n|---|--:|--:|")
    missed = 0
    for task, metric in CASES:
        equal, ahead = (
            list(pool.map(partial(leaders, task=task, metric=metric, lead=lead), range(runs), chunksize=20))
            for lead in (0.0, 1.0)
        )
        share = np.mean([len(each) == 1 for each in equal])
        print(f"| {metric} | {share:.1%} | {np.mean([each == ['0'] for each in ahead]):.1%} |")
        missed += share > MOST_SOLE_WINNERS
    return missed
