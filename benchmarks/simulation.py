"""Synthetic classifiers whose true metrics are known, and how often the intervals catch them."""

from collections import defaultdict
from dataclasses import dataclass
from statistics import NormalDist
from typing import NamedTuple
from zlib import crc32

import numpy as np

from reportgen.evaluation.assess import TASKS
from reportgen.predictions import Inputs, Output, Predictions
from reportgen.settings.model import Settings
from reportgen.stats.catalogue import split_key
from reportgen.stats.intervals import Z
from reportgen.stats.sample import Sample

DESIGNS = ("plain", "ties", "weights", "clusters")
AUC = {"weak": 0.7, "strong": 0.95}
MODELS = ("candidate", "champion")
BETA = 2.0
CHAMPION_STRENGTH = 0.85
SHARED_NOISE = 0.8
FALSE_ALARM_COST = 10.0
MEAN_AMOUNT = 200.0
CLASS_SHARES = np.array([0.4, 0.3, 0.2, 0.1])


class Outcome(NamedTuple):
    coverage: float
    false_pass: float
    width: float
    nominal_width: float
    """Of a normal interval that knew the estimate's true spread."""


def noise_and_clusters(random, rows, columns, design):
    """Standard normal noise. Clusters have one to five rows, which share a label and half their variance."""
    noise = random.standard_normal((2, rows, columns))
    cluster = np.arange(rows)
    if design == "clusters":
        cluster = np.repeat(cluster, random.integers(1, 6, rows))[:rows]
        noise = (noise + random.standard_normal((2, cluster[-1] + 1, columns))[:, cluster]) / 2**0.5
    noise[1] = SHARED_NOISE * noise[0] + (1 - SHARED_NOISE**2) ** 0.5 * noise[1]
    return noise, cluster


@dataclass(frozen=True)
class Binary:
    """Calibrated binormal scores, judged at the threshold that catches about three positives in four."""

    design: str
    model: str
    prevalence: float
    positives: int

    @property
    def separations(self):
        separation = 2**0.5 * NormalDist().inv_cdf(AUC[self.model])
        return separation, CHAMPION_STRENGTH * separation

    def probability(self, evidence, separation):
        if self.design == "ties":
            evidence = np.round(evidence)
        odds = self.prevalence / (1 - self.prevalence) * np.exp(separation * evidence - separation**2 / 2)
        return odds / (1 + odds)

    def inputs(self, label, evidence, sample, miss_cost):
        threshold = float(self.probability(np.array(self.separations[0] - 0.65), self.separations[0]))
        outputs = {
            name: Output(self.probability(values, separation), "probability")
            for name, values, separation in zip(MODELS, evidence, self.separations, strict=True)
        }
        test = Predictions("binary", ("0", "1"), label, outputs, sample, (FALSE_ALARM_COST, miss_cost))
        return Inputs(Settings(beta=BETA, thresholds={"t": threshold * (1 - 1e-12)}), test, {})

    def draw(self, random):
        kept = 0.1 if self.design == "weights" else 1.0
        share = self.prevalence / (self.prevalence + (1 - self.prevalence) * kept)
        rows = round(self.positives / share)
        noise, cluster = noise_and_clusters(random, rows, 1, self.design)
        label = (random.random(rows) < share)[cluster]
        if label.all() or not label.any():
            # The report says that such data can show nothing.
            return self.draw(random)
        sample = Sample(
            weight=np.where(label, 1.0, 1 / kept) if self.design == "weights" else None,
            cluster=cluster if self.design == "clusters" else None,
        )
        amount = np.zeros(rows)
        amount[label] = MEAN_AMOUNT * random.lognormal(-0.5, 1.0, label.sum())
        evidence = [
            part[:, 0] + separation * label for part, separation in zip(noise, self.separations, strict=True)
        ]
        return self.inputs(label, evidence, sample, amount)

    def population(self):
        """A fine grid of scores, each weighted by its density."""
        grid = np.tile(np.linspace(-8, 8, 200_000), 2)
        label = np.arange(len(grid)) >= len(grid) // 2
        weight = np.exp(-(grid**2) / 2) * np.where(label, self.prevalence, 1 - self.prevalence)
        evidence = [grid + separation * label for separation in self.separations]
        return self.inputs(label, evidence, Sample(weight=weight), MEAN_AMOUNT)


@dataclass(frozen=True)
class FourClasses:
    """Calibrated softmax scores. `positives` is the expected size of the rarest class."""

    design: str
    model: str
    positives: int
    prevalence: float = float(CLASS_SHARES[-1])

    def draw(self, random, rows=None):
        kept = np.array([0.1 if self.design == "weights" else 1.0, 1, 1, 1])
        shares = CLASS_SHARES * kept / (CLASS_SHARES * kept).sum()
        rows = rows or round(self.positives / shares[-1])
        noise, cluster = noise_and_clusters(random, rows, len(shares), self.design)
        label = random.choice(len(shares), rows, p=shares)[cluster]
        sample = Sample(
            weight=1 / kept[label] if self.design == "weights" else None,
            cluster=cluster if self.design == "clusters" else None,
        )
        strength = {"weak": 1.0, "strong": 2.5}[self.model]
        outputs = {}
        for name, part, separation in zip(
            MODELS, noise, (strength, CHAMPION_STRENGTH * strength), strict=True
        ):
            evidence = part + separation * np.eye(len(shares))[label]
            evidence = np.round(evidence) if self.design == "ties" else evidence
            outputs[name] = Output(separation * evidence + np.log(CLASS_SHARES), "logit")
        return Inputs(
            Settings(beta=BETA), Predictions("multiclass", tuple("abcd"), label, outputs, sample), {}
        )

    def population(self):
        return self.draw(np.random.default_rng(0), rows=round(300 * self.positives / self.prevalence))


def estimates(draws):
    """For each draw: (value, low, high) by (metric, whether it is a difference). Cost is per case."""
    tasks = [TASKS[inputs.test.task](inputs) for inputs in draws]
    pairs = [tuple(map(task.model, MODELS)) for task in tasks]
    singles = tasks[0].measure(candidate for candidate, _ in pairs)
    for (candidate, _), *results in zip(pairs, singles, tasks[0].differences(pairs), strict=True):
        yield {
            (key, paired): np.array([found.value, found.low, found.high])
            / (candidate.rows.population.mass if key == "cost" else 1)
            for paired, result in zip((False, True), results, strict=True)
            for key, found in result.figures("t" if result.at else None).items()
            if found.low is not None
        }


def simulate(scenario, runs):
    """The Outcome by (metric, whether it is a difference), over the runs in which the metric is defined."""
    random = np.random.default_rng(crc32(repr(scenario).encode()))
    found = defaultdict(list)
    batch = max(1, min(100, round(3e5 * scenario.prevalence / scenario.positives)))
    with np.errstate(all="ignore"):
        truth = next(estimates([scenario.population()]))
        for start in range(0, runs, batch):
            for run in estimates([scenario.draw(random) for _ in range(min(batch, runs - start))]):
                for name, interval in run.items():
                    found[name].append(interval)
    outcomes = {}
    for name, intervals in found.items():
        (value, low, high), true = np.array(intervals).T, truth[name][0]
        flattering = high < true if split_key(name[0])[0].better == "lower" else low > true
        outcomes[name] = Outcome(
            float(np.mean((low <= true) & (true <= high))),
            float(flattering.mean()),
            float(np.mean(high - low)),
            float(2 * Z * value.std()),
        )
    return outcomes
