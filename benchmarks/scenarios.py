"""Synthetic models and ways of sampling them, whose true metrics are known."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import signal, special, stats

from reportgen.predictions import CANDIDATE, CHAMPION, Inputs, Output, Predictions
from reportgen.settings.model import Settings
from reportgen.stats.sample import Sample

BETA = 2.0
FALSE_ALARM_COST, MEAN_AMOUNT = 10.0, 200.0
CLASS_SHARES = np.array([0.4, 0.3, 0.2, 0.1])
TRUTH_ROWS = 2_000_000
STREAK = 0.9

# Each turns standard normal noise into the noise of a score, given the labels.
SHAPES = {
    "normal": lambda noise, label: noise,
    "ties": lambda noise, label: noise,
    "blind spot": lambda noise, label: np.where(label & (noise < -2.05), noise - 4, noise),
    "heavy tails": lambda noise, label: np.sinh(noise) * 0.7,
    "skewed": lambda noise, label: -special.log_ndtr(-noise) - 1,
    "stray negatives": lambda noise, label: np.where(~label & (noise > 3.1), noise + 3, noise),
    "wide positives": lambda noise, label: noise * np.where(label, 1.8, 1),
}
AMOUNTS = {
    "lognormal": lambda random, rows: random.lognormal(-0.5, 1.0, rows),
    "Pareto": lambda random, rows: (1 + random.pareto(2.5, rows)) * 0.6,
    "rarely large": lambda random, rows: np.where(random.random(rows) < 0.05, 10.5, 0.5),
    "fixed": lambda random, rows: np.ones(rows),
}


def clusters_of(design, random, rows, prevalence):
    """Each row's cluster and label, and the share of a score's variance that its cluster has in common."""
    label = random.random(rows) < prevalence
    if design == "small clusters":
        cluster = np.repeat(np.arange(rows), random.integers(1, 6, rows))[:rows]
        return cluster, label[cluster], 0.5
    if design == "negatives in 3 clusters":
        return np.where(label, 3 + np.arange(rows), random.integers(0, 3, rows)), label, 0.3
    if design == "uneven clusters":
        return np.repeat(np.arange(rows), random.geometric(0.15, rows))[:rows], label, 0.5
    if design == "15 sites":
        return random.choice(15, rows, p=np.arange(3, 18) / 150), label, 0.1
    return None, label, 0.0


def in_time(design, noise):
    """Give rows, which lie along the second axis, an autocorrelation of 0.9 if the design has streaks."""
    if design != "streaks":
        return noise
    later, _ = signal.lfilter([(1 - STREAK**2) ** 0.5], [1, -STREAK], noise[:, 1:], 1, STREAK * noise[:, :1])
    return np.concatenate([noise[:, :1], later], axis=1)


def inputs_of(design, settings, test):
    times = np.arange(len(test.label)).astype("datetime64[h]") if design == "streaks" else None
    return Inputs(settings, replace(test, times=times), {})


def chance_of_being_kept(design, random, label, distance, old_distance):
    """`distance` is how far each score lies above the threshold."""
    match design:
        case "negatives 1 in 10":
            return np.where(label, 1.0, 0.1)
        case "cleared 1 in 20":
            return np.where(distance >= 0, 1.0, 0.05)
        case "lognormal weights":
            return np.minimum(random.lognormal(-1.5, 1.0, len(label)), 1.0)
        case "champion's cleared 1 in 8":
            return np.where(old_distance >= 0, 1.0, 0.125)
        case "three score strata":
            return np.select([distance >= 0.5, distance >= -0.7], [1.0, 0.25], 1 / 16)
        case "two regions":
            return random.choice([1.0, 0.1], len(label), p=[0.3, 0.7])
    return None


@dataclass(frozen=True)
class Binary:
    """Judged at a threshold that catches about four positives in five. The champion is never the worse."""

    design: str
    shape: str
    auc: float
    """What the ROC AUC would be, were the shape normal."""
    prevalence: float
    positives: int
    """Expected before any sampling."""
    champion: str = "better"
    amounts: str = "lognormal"

    @property
    def is_large(self):
        return self.positives >= 100

    @property
    def rare_errors(self):
        return 0.02 * self.positives * (self.shape == "blind spot")

    @property
    def is_near_copy(self):
        return self.champion in ("lost positives", "new false alarms")

    def draw(self, random):
        rows = round(self.positives / self.prevalence)
        cluster, label, shared = clusters_of(self.design, random, rows, self.prevalence)
        noise = in_time(self.design, random.standard_normal((2, rows)))
        if cluster is not None:
            common = random.standard_normal((2, cluster.max() + 1))[:, cluster]
            noise = (1 - shared) ** 0.5 * noise + shared**0.5 * common
        evidence = self._evidence(random, label, noise)
        chance = chance_of_being_kept(self.design, random, label, *(evidence - self._cut))
        kept = slice(None) if chance is None else random.random(rows) < chance
        sample = Sample(weight=None if chance is None else 1 / chance[kept], cluster=cluster)
        amount = MEAN_AMOUNT * AMOUNTS[self.amounts](random, rows) * label
        return self._inputs(label[kept], evidence[:, kept], sample, amount[kept])

    def population(self):
        random, label = np.random.default_rng(0), np.arange(TRUTH_ROWS) % 2 == 0
        evidence = self._evidence(random, label, random.standard_normal((2, TRUTH_ROWS)))
        sample = Sample(weight=np.where(label, self.prevalence, 1 - self.prevalence))
        return replace(self, design="plain")._inputs(label, evidence, sample, MEAN_AMOUNT)

    @property
    def _separation(self):
        return 2**0.5 * special.ndtri(self.auc)

    @property
    def _cut(self):
        return self._separation - 0.8416

    def _evidence(self, random, label, noise):
        ours, other = (
            SHAPES[self.shape](each, label) for each in (noise[0], 0.8 * noise[0] + 0.6 * noise[1])
        )
        ours, chance = ours + self._separation * label, random.random(len(label))
        pair = {
            "better": (ours, other + 1.15 * self._separation * label),
            "equal": (ours, other + self._separation * label),
            "lost positives": (np.where(label & (chance < 0.02), ours - self._separation - 1, ours), ours),
            "new false alarms": (
                np.where(~label & (chance < 0.002), ours + self._separation + 1, ours),
                ours,
            ),
        }[self.champion]
        return np.round(pair) if self.shape == "ties" else np.array(pair)

    def _inputs(self, label, evidence, sample, amount):
        def probability(values):
            prior = special.logit(self.prevalence)
            return special.expit(prior + self._separation * values - self._separation**2 / 2).clip(
                1e-6, 1 - 1e-6
            )

        outputs = {
            name: Output(probability(values), "probability")
            for name, values in zip((CANDIDATE, CHAMPION), evidence, strict=True)
        }
        test = Predictions("binary", ("0", "1"), label, outputs, sample, (FALSE_ALARM_COST, amount))
        return inputs_of(
            self.design, Settings(beta=BETA, thresholds={"t": float(probability(self._cut))}), test
        )


@dataclass(frozen=True)
class FourClasses:
    """Softmax scores. `positives` is the expected size of the rarest class."""

    design: str
    shape: str
    separation: float
    positives: int

    @property
    def is_large(self):
        return self.positives >= 100

    def draw(self, random, rows=None):
        rows = rows or round(self.positives / CLASS_SHARES[-1])
        label = random.choice(len(CLASS_SHARES), rows, p=CLASS_SHARES)
        cluster, _, shared = clusters_of(self.design, random, rows, 0)
        noise = in_time(self.design, random.standard_normal((2, rows, len(CLASS_SHARES))))
        if cluster is not None:
            common = random.standard_normal((2, cluster.max() + 1, len(CLASS_SHARES)))[:, cluster]
            noise = (1 - shared) ** 0.5 * noise + shared**0.5 * common
        chance = chance_of_being_kept(self.design, random, label > 0, None, None)
        kept = slice(None) if chance is None else random.random(rows) < chance
        truth, outputs = np.eye(len(CLASS_SHARES), dtype=bool)[label], {}
        for name, own, skill in (
            (CANDIDATE, noise[0], 1.0),
            (CHAMPION, 0.8 * noise[0] + 0.6 * noise[1], 1.15),
        ):
            evidence = SHAPES[self.shape](own, truth) + skill * self.separation * truth
            outputs[name] = Output((self.separation * evidence + np.log(CLASS_SHARES))[kept], "logit")
        sample = Sample(weight=None if chance is None else 1 / chance[kept], cluster=cluster)
        test = Predictions("multiclass", tuple("abcd"), label[kept], outputs, sample)
        return inputs_of(self.design, Settings(beta=BETA), test)

    def population(self):
        return FourClasses("plain", self.shape, self.separation, 0).draw(
            np.random.default_rng(0), TRUTH_ROWS // 4
        )


# Each turns standard normal noise into a prediction's error, given the size of the prediction.
ERRORS = {
    "normal": lambda noise, size: 5 * noise,
    "t3": lambda noise, size: 3 * stats.t.ppf(special.ndtr(noise), 3),
    "lognormal": lambda noise, size: 3 * np.exp(noise) - 3,
    "whole numbers": lambda noise, size: np.round(2 * noise),
    "in proportion": lambda noise, size: size * (1 - np.exp(0.2 * noise)),
    "Laplace": lambda noise, size: 3 * stats.laplace.ppf(special.ndtr(noise)) + 1,
    "rarely far too low": lambda noise, size: np.where(noise < -2.33, 15, 3) * noise,
}


@dataclass(frozen=True)
class Regression:
    """Labels of about 100. The champion is never the worse."""

    design: str
    errors: str
    rows: int
    blow_ups: float = 0.0
    """The share of rows on which the candidate, otherwise the champion's copy, is off by 50."""

    @property
    def is_large(self):
        return self.rows >= 1000

    @property
    def rare_errors(self):
        return self.rows * self.blow_ups

    def draw(self, random):
        cluster, _, shared = clusters_of(self.design, random, self.rows, 0)
        noise = in_time(self.design, random.standard_normal((3, self.rows)))
        if cluster is not None:
            common = random.standard_normal((3, cluster.max() + 1))[:, cluster]
            noise = (1 - shared) ** 0.5 * noise + shared**0.5 * common
        label = np.round(50 + 50 * np.exp(0.4 * noise[2]))
        ours, theirs = (
            ERRORS[self.errors](each, label) for each in (noise[0], 0.8 * noise[0] + 0.6 * noise[1])
        )
        if self.blow_ups:
            ours, theirs = ours + 50 * (random.random(self.rows) < self.blow_ups), ours / 0.9
        ours, theirs = label + ours, label + 0.9 * theirs
        chance = chance_of_being_kept(
            self.design, random, label > 120, *((each - 120) / 20 for each in (ours, theirs))
        )
        kept = slice(None) if chance is None else random.random(self.rows) < chance
        outputs = {
            CANDIDATE: Output(predicted=ours[kept], interval=ours[kept, None] * [0.92, 1.08]),
            CHAMPION: Output(predicted=theirs[kept]),
        }
        sample = Sample(weight=None if chance is None else 1 / chance[kept], cluster=cluster)
        test = Predictions("regression", (), label[kept], outputs, sample)
        return inputs_of(self.design, Settings(tolerance=5), test)

    def population(self):
        return replace(self, design="plain", rows=TRUTH_ROWS).draw(np.random.default_rng(0))


@dataclass(frozen=True)
class Abstaining(FourClasses):
    below: float = 0.8

    def draw(self, random, rows=None):
        return self._abstaining(super().draw(random, rows))

    def population(self):
        return self._abstaining(super().population())

    def _abstaining(self, inputs):
        return replace(inputs, settings=Settings(beta=BETA, abstain_below=self.below))


@dataclass(frozen=True)
class Labels:
    """Prevalences fall from the commonest label's to a quarter of it. The champion is never the worse."""

    design: str
    shape: str
    labels: int
    rows: int
    commonest: float
    separation: float
    together: float = 0.5
    """The share of the variance, of the truth and of the errors, that a row's labels have in common."""
    lost_rows: float = 0.0
    """The share of rows on which the candidate, otherwise the champion's copy, finds nothing."""

    @property
    def is_large(self):
        return self.rows * self.commonest / 4 >= 100

    def draw(self, random):
        cluster, _, shared = clusters_of(self.design, random, self.rows, 0)
        noise = in_time(self.design, self._noise(random, self.rows))
        if cluster is not None:
            noise = (1 - shared) ** 0.5 * noise + shared**0.5 * self._noise(random, cluster.max() + 1)[
                :, cluster
            ]
        label = noise[2] < special.ndtri(self.commonest * np.geomspace(1, 0.25, self.labels))
        ours, theirs = (
            SHAPES[self.shape](each, label) for each in (noise[0], 0.8 * noise[0] + 0.6 * noise[1])
        )
        ours, theirs = ours + self.separation * label, theirs + 1.15 * self.separation * label
        if self.lost_rows:
            ours, theirs = ours - 6 * (random.random((self.rows, 1)) < self.lost_rows), ours
        logits = {CANDIDATE: ours - self.separation + 0.5, CHAMPION: theirs - self.separation + 0.5}
        distances = (each.max(axis=1) for each in logits.values())
        chance = chance_of_being_kept(self.design, random, label.any(axis=1), *distances)
        kept = slice(None) if chance is None else random.random(self.rows) < chance
        outputs = {name: Output(values[kept], "logit") for name, values in logits.items()}
        sample = Sample(weight=None if chance is None else 1 / chance[kept], cluster=cluster)
        names = tuple(map(str, range(self.labels)))
        test = Predictions("multilabel", names, label[kept], outputs, sample)
        return inputs_of(self.design, Settings(beta=BETA), test)

    def population(self):
        return replace(self, design="plain", rows=2 * TRUTH_ROWS // self.labels).draw(
            np.random.default_rng(0)
        )

    def _noise(self, random, rows):
        own, common = (random.standard_normal((3, rows, width)) for width in (self.labels, 1))
        return (1 - self.together) ** 0.5 * own + self.together**0.5 * common


DEVELOPMENT = (
    Labels("plain", "normal", 5, 400, 0.3, 2.5),
    Labels("plain", "normal", 20, 600, 0.15, 2.0, together=0.1),
    Labels("plain", "normal", 4, 400, 0.3, 3.0, lost_rows=0.01),
    Labels("negatives 1 in 10", "normal", 4, 4000, 0.04, 2.5),
    Labels("small clusters", "normal", 5, 600, 0.3, 2.5),
    Abstaining("plain", "normal", 2.5, 30),
    Abstaining("small clusters", "normal", 1.5, 60, below=0.7),
    Binary("plain", "normal", 0.95, 0.1, 30),
    Binary("plain", "normal", 0.7, 0.5, 200),
    Binary("plain", "ties", 0.9, 0.1, 200),
    Binary("plain", "blind spot", 0.99, 0.2, 100),
    Binary("plain", "normal", 0.95, 0.2, 50, "lost positives"),
    Binary("plain", "normal", 0.95, 0.2, 200, "lost positives"),
    Binary("negatives 1 in 10", "normal", 0.95, 0.01, 30),
    Binary("negatives 1 in 10", "normal", 0.7, 0.05, 200),
    Binary("cleared 1 in 20", "normal", 0.95, 0.02, 50),
    Binary("cleared 1 in 20", "normal", 0.95, 0.05, 500),
    Binary("lognormal weights", "normal", 0.9, 0.1, 500),
    Binary("small clusters", "normal", 0.95, 0.1, 30),
    Binary("small clusters", "normal", 0.9, 0.2, 200),
    Binary("negatives in 3 clusters", "normal", 0.9, 0.2, 100),
    FourClasses("plain", "normal", 2.5, 30),
    FourClasses("negatives 1 in 10", "normal", 1.0, 60),
    Regression("plain", "normal", 40),
    Regression("plain", "normal", 1000),
    Regression("plain", "t3", 300),
    Regression("plain", "lognormal", 200),
    Regression("plain", "whole numbers", 200),
    Regression("plain", "normal", 200, blow_ups=0.005),
    Regression("plain", "normal", 600, blow_ups=0.005),
    Regression("lognormal weights", "normal", 1500),
    Regression("small clusters", "t3", 600),
    Regression("streaks", "normal", 365),
    Regression("streaks", "normal", 2000),
    Binary("streaks", "normal", 0.9, 0.3, 400),
    Abstaining("two regions", "heavy tails", 2.0, 120, below=0.9),
    Binary("plain", "stray negatives", 0.97, 0.05, 120, "equal", "fixed"),
    Binary("plain", "heavy tails", 0.95, 0.1, 150, "new false alarms", "rarely large"),
    Binary("plain", "skewed", 0.9, 0.4, 600, "lost positives", "Pareto"),
    Binary("champion's cleared 1 in 8", "heavy tails", 0.95, 0.03, 100, "better", "fixed"),
    FourClasses("uneven clusters", "heavy tails", 2.0, 50),
    FourClasses("two regions", "skewed", 1.5, 120),
    FourClasses("streaks", "normal", 1.5, 150),
)
"""Looked at while the methods were chosen."""

HELD_OUT = (
    Labels("plain", "heavy tails", 10, 800, 0.2, 3.0, together=0.8),
    Labels("cleared 1 in 20", "skewed", 4, 4000, 0.05, 3.0),
    Labels("uneven clusters", "wide positives", 6, 1000, 0.2, 2.5, lost_rows=0.005),
    Binary("plain", "heavy tails", 0.9, 0.05, 80, "equal", "Pareto"),
    Binary("plain", "skewed", 0.8, 0.3, 400, "better", "rarely large"),
    Binary("plain", "wide positives", 0.9, 0.15, 15, "better", "Pareto"),
    Binary("champion's cleared 1 in 8", "wide positives", 0.9, 0.1, 400, "lost positives", "Pareto"),
    Binary("three score strata", "skewed", 0.9, 0.05, 150, "equal", "rarely large"),
    Binary("three score strata", "wide positives", 0.97, 0.1, 600, "new false alarms", "fixed"),
    Binary("two regions", "stray negatives", 0.9, 0.1, 300, "better", "Pareto"),
    Binary("two regions", "heavy tails", 0.8, 0.3, 1000, "lost positives", "fixed"),
    Binary("uneven clusters", "skewed", 0.9, 0.1, 100, "equal", "Pareto"),
    Binary("uneven clusters", "heavy tails", 0.95, 0.3, 400, "new false alarms", "fixed"),
    Binary("15 sites", "wide positives", 0.9, 0.2, 300, "better", "rarely large"),
    Binary("15 sites", "stray negatives", 0.8, 0.1, 60, "lost positives", "fixed"),
    Regression("plain", "in proportion", 150),
    Regression("plain", "rarely far too low", 400),
    Regression("three score strata", "in proportion", 1500),
    Regression("two regions", "Laplace", 1000, blow_ups=0.002),
    Regression("uneven clusters", "rarely far too low", 1000),
    Regression("15 sites", "Laplace", 600),
    Regression("streaks", "Laplace", 1000),
    Binary("streaks", "heavy tails", 0.85, 0.2, 500, "equal", "fixed"),
    Labels("streaks", "normal", 4, 2000, 0.3, 2.0),
    Binary("plain", "stray negatives", 0.9, 0.2, 250, "lost positives", "fixed"),
    Binary("champion's cleared 1 in 8", "skewed", 0.85, 0.08, 250, "equal", "fixed"),
    Abstaining("lognormal weights", "skewed", 2.0, 200, below=0.85),
    FourClasses("15 sites", "wide positives", 1.5, 100),
)
"""Run only to report. Once a method is changed for one of these, that scenario belongs above."""
