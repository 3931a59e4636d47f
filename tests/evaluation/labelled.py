"""Small multilabel inputs, built without any reader."""

import numpy as np

from reportgen.evaluation.assess import assess
from reportgen.predictions import Grouping, Inputs, Predictions
from reportgen.settings.model import Settings
from reportgen.stats.sample import Sample
from tests.evaluation.building import output

NAMES = ("spam", "abuse", "scam")


def labelled(label, score, *, champion=None, groups=None, **sample):
    outputs = {"candidate": output(score)} | ({} if champion is None else {"champion": output(champion)})
    slices = {} if groups is None else {"g": Grouping(("0", "1"), groups)}
    names = (*NAMES, *map(str, range(300)))[: label.shape[1]]
    return Predictions("multilabel", names, label, outputs, Sample(**sample), slices=slices)


def report(label, score, settings=None, *, tuning=None, unscored=None, **arrays):
    test = labelled(label, score, **arrays)
    given = {"slices": {name: {"column": name} for name in test.slices}} | (settings or {})
    return assess(Inputs(Settings.model_validate(given), test, {}, tuning, unscored=unscored))


def example(seed=0, rows=300, labels=3, skill=2.0):
    """The labels of a row go together, and so do the errors. Gives two models' scores."""
    random = np.random.default_rng(seed)
    label = random.normal(size=(rows, 1)) + random.normal(size=(rows, labels)) > 0.8
    noise = random.normal(size=(2, rows, 1)) * 0.7 + random.normal(size=(2, rows, labels)) * 0.7
    return random, label, *np.round(1 / (1 + np.exp(-noise - skill * (label - 0.5))), 2)
