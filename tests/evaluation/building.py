"""Small inputs for the evaluation, built without any reader."""

import numpy as np
from hypothesis import strategies as st

from reportgen.evaluation.assess import assess
from reportgen.predictions import Grouping, Inputs, Output, Predictions
from reportgen.report.model import Origin
from reportgen.settings.model import Settings
from reportgen.stats.sample import Sample

seeds = st.integers(0, 10_000)

# (cases, label, score): 200 frauds among 10,000 transactions.
FRAUD = [
    (80, 1, 0.9),
    (20, 0, 0.9),
    (40, 1, 0.7),
    (60, 0, 0.7),
    (55, 1, 0.5),
    (245, 0, 0.5),
    (25, 1, 0.1),
    (9475, 0, 0.1),
]


def columns(runs):
    """Each run is a number of cases and then their values; gives one array per value."""
    times, *values = zip(*runs, strict=True)
    return [np.repeat(column, times) for column in values]


def output(score):
    score = np.asarray(score)
    if score.dtype.kind != "f":
        return Output(predicted=score)
    return Output(score, "probability" if 0 <= score.min() <= score.max() <= 1 else "raw")


def predictions(label, score, *, champion=None, costs=None, groups=None, classes=None, grid=None, **sample):
    """A score that is not a float is a predicted label. `groups` becomes the slice "g"."""
    slices = {}
    if groups is not None:
        names, index = np.unique(groups, return_inverse=True)
        slices["g"] = Grouping(tuple(map(str, names)), index)
    return Predictions(
        task="multiclass" if classes else "binary",
        classes=tuple(map(str, range(classes or 2))),
        label=np.asarray(label, dtype=int if classes else bool),
        outputs={"candidate": score if isinstance(score, Output) else output(score)}
        | ({} if champion is None else {"champion": output(champion)}),
        sample=Sample(
            **{key: np.asarray(v, dtype=int if key == "cluster" else float) for key, v in sample.items()}
        ),
        costs=costs,
        slices=slices,
        grids={} if grid is None else {"candidate": grid},
    )


def report_of(label, score, settings=None, *, tuning=None, **arrays):
    test = predictions(label, score, **arrays)
    settings = {"slices": {name: {"column": name} for name in test.slices}} | (settings or {})
    origins = {"test": Origin(location="test")}
    return assess(Inputs(Settings.model_validate(settings), test, origins, tuning))


def random_binary(seed, rows=None):
    """Labels with both classes and two models' scores, often with heavy ties."""
    random = np.random.default_rng(seed)
    rows = rows or int(random.integers(4, 120))
    label = random.random(rows) < random.uniform(0.1, 0.9)
    label[:2] = True, False
    scores = 1 / (1 + np.exp(-random.normal(label * random.uniform(0, 2), 1, (2, rows))))
    return random, label, *np.round(scores, random.choice([1, 2, 12])).clip(0.01, 0.99)


def random_multiclass(seed, classes=4):
    random = np.random.default_rng(seed)
    rows = int(random.integers(60, 150))
    label = np.concatenate([np.arange(classes), random.integers(0, classes, rows - classes)])
    powers = np.exp(
        np.round(random.normal(size=(2, rows, classes)) + np.eye(classes)[label], random.choice([0, 6]))
    )
    return random, label, *(powers / powers.sum(axis=-1, keepdims=True))


def codes(report):
    return [finding.code for finding in report.findings]


def all_figures(report):
    """Every estimate in a report, by where it stands."""

    def walk(place, results):
        for threshold, figures in {None: results.overall, **results.at}.items():
            yield from (((*place, threshold, key), estimate) for key, estimate in figures.items())
        for name, of_class in results.classes.items():
            yield from walk((*place, name), of_class)

    found = dict(walk(("candidate",), report.candidate))
    if report.comparison:
        found |= walk(("champion",), report.comparison.champion)
        found |= walk(("difference",), report.comparison.difference)
        for name, matched in report.comparison.equal_workload.items():
            found |= {("equal", name, key): estimate for key, estimate in matched.difference.items()}
    for one in report.slices:
        for group in one.groups:
            found |= walk((one.name, group.name), group.candidate)
    if report.calibration:
        found |= {("bin", entry.low, "prevalence"): entry.observed for entry in report.calibration.bins}
    return found
