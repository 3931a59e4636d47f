"""Small regression inputs, built without any reader."""

import numpy as np

from reportgen.evaluation.assess import assess
from reportgen.predictions import Grouping, Inputs, Output, Predictions
from reportgen.report.model import Origin
from reportgen.settings.model import Settings
from reportgen.stats.sample import Sample


def floats(values):
    return values if isinstance(values, np.ndarray) and values.dtype.kind == "f" else np.array(values, float)


def predictions(label, outputs, groups=None, **sample):
    slices = {}
    if groups is not None:
        names, index = np.unique(groups, return_inverse=True)
        slices["g"] = Grouping(tuple(map(str, names)), index)
    arrays = {key: np.asarray(each, int if key == "cluster" else float) for key, each in sample.items()}
    return Predictions("regression", (), floats(label), outputs, Sample(**arrays), slices=slices)


def report_of(label, predicted, settings=None, *, champion=None, interval=None, unscored=None, **arrays):
    """`interval` is rows by two, at 90%. `unscored` are the labels of rows with no prediction."""
    outputs = {"candidate": Output(predicted=floats(predicted), interval=interval)}
    if champion is not None:
        outputs["champion"] = Output(predicted=floats(champion))
    test = predictions(label, outputs, **arrays)
    given = {"slices": {name: {"column": name} for name in test.slices}} | (settings or {})
    if interval is not None:
        given["data"] = {"interval": {"low": "low", "high": "high", "level": 0.9}}
    left_out = None if unscored is None else predictions(unscored, {})
    origins = {"test": Origin(location="test")}
    return assess(Inputs(Settings.model_validate(given), test, origins, unscored=left_out))


def random_numbers(seed, rows=None):
    """Labels, two models' predictions and the first's intervals, sometimes with heavy ties."""
    random = np.random.default_rng(seed)
    rows, decimals = rows or int(random.integers(40, 150)), random.choice([0, 9])
    label = np.round(random.normal(50, 10, rows), decimals)
    ours, theirs = np.round(label + random.normal(0.5, [[3], [4]], (2, rows)), decimals)
    return random, label, ours, theirs, ours[:, None] + random.uniform(3, 7, (rows, 1)) * [-1, 1]


def every_kind_of_report(seed):
    """Between them, its figures hold every regression metric."""
    random, label, ours, theirs, interval = random_numbers(seed)
    weight = random.uniform(1, 3, len(label))
    return report_of(label, ours, {"tolerance": 3}, champion=theirs, interval=interval, weight=weight)
