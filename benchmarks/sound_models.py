"""Synthetic test sets of a model that has none of the faults that findings name, in awkward designs.

The model is useful, calibrated and the same in every group, period and data set. Where a finding has a limit,
the truth lies on it: the champion is exactly as good, and the workload is exactly the capacity.
"""

from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr, softmax

import reportgen
from reportgen.stats.metrics.registry import SHIPPED

CLASSES = {"a": 0.5, "b": 0.3, "c": 0.15, "d": 0.05}
LABELS = {"a": 0.4, "b": 0.2, "c": 0.1, "d": 0.1, "e": 0.05}
GATED = {
    "binary": ("recall", "precision", "roc_auc", "brier"),
    "multiclass": ("accuracy", "f1_macro", "roc_auc_macro", "log_loss"),
    "multilabel": ("recall_micro", "precision_micro", "f1_macro", "roc_auc_macro"),
    "regression": ("mae", "rmse", "median_ae", "within_tolerance"),
    "graded": ("correct_judged", "rating"),
}
_CLUSTER_SIZE, _WITHIN_CLUSTER, _KEPT = 10, 0.5, 0.2
# These are whole weeks from a Monday and one day more, so the last week of a trend is a single day.
_FIRST_DAY, _DAYS = pd.Timestamp("2026-01-05"), 57
_TRUTH_ROWS = 200_000


@dataclass(frozen=True)
class Design:
    task: str
    rows: int = 1_000
    groups: int = 0
    sampling: str = "plain"
    """One of plain, weights, negatives 1 in 5 and clusters."""
    has: tuple[str, ...] = ()
    """Further traits: the words that `Draw` and `settings_of` look for."""
    prevalence: float = 0.2

    def __str__(self):
        groups = [f"{self.groups} groups"] if self.groups else []
        sampling = [] if self.sampling == "plain" else [self.sampling]
        rare = [f"{self.prevalence:.0%} positive"] if self.prevalence < 0.2 else []
        return ", ".join([self.task, f"{self.rows:,} rows", *rare, *groups, *sampling, *self.has])


class Draw:
    """One test set. The rows of a cluster are alike in their labels, their errors and their group."""

    def __init__(self, design, random):
        self._design, self._random = design, random
        size = _CLUSTER_SIZE if design.sampling == "clusters" else 1
        self._rows = design.rows
        self._unit = np.arange(self._rows) // size

    def table(self):
        design, random = self._design, self._random
        columns = {"binary": self._binary, "multiclass": self._multiclass}
        columns |= {"multilabel": self._multilabel, "regression": self._regression, "graded": self._graded}
        table = pd.DataFrame(columns[design.task]() | {"unit": self._unit, "g": self._groups()})
        table["kind"], table["size"] = self._by_unit(random.integers(0, 5, self._rows)), self._normal()
        table["day"] = _FIRST_DAY + pd.to_timedelta(self._days(), "D")
        table["part"] = self._unit % 5
        if "row numbers" in design.has:
            table["index"] = table.groupby("part").cumcount()
            table["id"] = np.arange(self._rows)
        if design.sampling == "weights":
            table["w"] = random.lognormal(0, 1, self._rows)
        if design.sampling == "negatives 1 in 5":
            table["w"] = np.where(table.y == 1, 1, 1 / _KEPT)
            table = table[random.random(self._rows) * table.w < 1]
        return table

    def without_some_labels(self, table):
        """Take the labels from three in ten of the cases, or of the clusters, at random."""
        is_known = self._by_unit(self._random.random(self._rows) > 0.3)[table.index]
        names = [name for name in table if name == "y" or name.startswith("y_")]
        return table.assign(**{name: table[name].where(is_known) for name in names})

    def _by_unit(self, values):
        return values[self._unit]

    def _normal(self, *shape):
        own, shared = self._random.normal(size=(2, self._rows, *shape))
        if self._design.sampling != "clusters":
            return own
        return np.sqrt(1 - _WITHIN_CLUSTER) * own + np.sqrt(_WITHIN_CLUSTER) * self._by_unit(shared)

    def _groups(self):
        groups = max(self._design.groups, 1)
        if "very unequal" not in self._design.has:
            return self._unit % groups
        shares = 1 / np.arange(1, groups + 1) ** 1.5
        return self._by_unit(self._random.choice(groups, self._rows, p=shares / shares.sum()))

    def _days(self):
        is_series = "one series" in self._design.has
        return np.arange(self._rows) if is_series else np.arange(self._rows) * _DAYS // self._rows

    def _classes(self, shares):
        """Return the true classes, and two equally good models' exact probabilities of each class."""
        truth = np.searchsorted(np.cumsum(shares)[:-1], ndtr(self._normal()))
        skill = 2.0 if "strong" in self._design.has else 1.3
        signal, shared = skill * np.eye(len(shares))[truth], self._normal(len(shares))
        seen = (signal + 0.8 * shared + 0.6 * self._normal(len(shares)) for _ in range(2))
        chances = [softmax(np.log(shares) + skill * each, axis=1) for each in seen]
        return truth, *(
            each.round(2).clip(0.001, 0.999) if "rounded" in self._design.has else each for each in chances
        )

    def _binary(self, prevalence=None, suffix=""):
        prevalence = prevalence or self._design.prevalence
        truth, ours, theirs = self._classes([1 - prevalence, prevalence])
        ours, theirs = (
            (each[:, 1] >= 0.5).astype(int) if "hard labels" in self._design.has else each[:, 1]
            for each in (ours, theirs)
        )
        return {f"y{suffix}": truth, f"p{suffix}": ours, f"old{suffix}": theirs}

    def _multiclass(self):
        truth, *models = self._classes([*CLASSES.values()])
        scores = {
            f"{model}_{name}": column
            for model, chances in zip(("p", "old"), models, strict=True)
            for name, column in zip(CLASSES, chances.T, strict=True)
        }
        return {"y": np.array([*CLASSES])[truth]} | scores

    def _multilabel(self):
        each = (self._binary(share, f"_{name}") for name, share in LABELS.items())
        return {name: column for columns in each for name, column in columns.items()}

    def _regression(self):
        label, shared, *own = (self._normal() for _ in range(4))
        ours, theirs = (0.8 * shared + 0.6 * each for each in own)
        label = 3 * label
        if "one series" in self._design.has:
            # The errors run in streaks, and are exactly as large as the steps from one value to the next.
            label, ours = np.cumsum(label / 3), lfilter([0.6], [1, -0.8], ours)
        size = np.sqrt(3 / self._random.chisquare(3, self._rows)) if "t3 errors" in self._design.has else 1
        reach = size * NormalDist().inv_cdf(0.95)
        ours, theirs = label + size * ours, label + size * theirs
        return {"y": label, "p": ours, "old": theirs, "low": ours - reach, "high": ours + reach}

    def _graded(self):
        """Return two equally good models' grades, with a person's for a random part of the cases."""
        shared, is_checked = self._normal(), self._by_unit(self._random.random(self._rows) < 0.3)
        columns = {}
        for prefix in ("", "old_"):
            merit = 0.8 * shared + 0.6 * self._normal()
            columns[f"{prefix}correct"] = (merit + 0.5 * self._normal() > -1.1).astype(int)
            columns[f"{prefix}rating"] = np.clip(np.round(4 + 0.5 * merit + 0.7 * self._normal()), 1, 5)
            columns[f"{prefix}person"] = np.where(is_checked, merit > -0.8, np.nan)
        return columns


def _output(design, model):
    if design.task == "graded":
        return {"name": model}
    if design.task in ("multiclass", "multilabel"):
        names = CLASSES if design.task == "multiclass" else LABELS
        return {"score": {name: f"{model}_{name}" for name in names}}
    return {"predicted" if design.task == "regression" or "hard labels" in design.has else "score": model}


def plain_settings(design):
    """Return the settings that say only how to read the table."""
    label = {name: f"y_{name}" for name in LABELS} if design.task == "multilabel" else "y"
    data = {"label": label, **_output(design, "p")}
    if design.task == "graded":
        data = {"grades": ["correct", "rating"], "checked_by": {"correct": "person"}}
    data |= {"clusters": {"cluster": "unit"}, "plain": {}}.get(design.sampling, {"weight": "w"})
    settings = {"task": design.task, "data": data}
    if design.task == "regression":
        data["interval"] = {"low": "low", "high": "high", "level": 0.9}
        settings["tolerance"] = 1
    elif design.task == "graded":
        rating = {"better": "higher", "range": [1, 5], "champion": "old_rating"}
        settings["metrics"] = {"correct": {"champion": "old_correct"}, "rating": rating}
    elif design.task != "multiclass" and "hard labels" not in design.has:
        settings["thresholds"] = {"used": 0.5}
    return settings


@cache
def truth_of(design):
    """Return the figures of a test so large that they are as good as true."""
    whole = Design(design.task, _TRUTH_ROWS, has=design.has, prevalence=design.prevalence)
    table = Draw(whole, np.random.default_rng(0)).table()
    report = reportgen.evaluate(table, plain_settings(whole))
    return {key: found.value for key, found in report.candidate.figures(report.operating).items()}


def settings_of(design):
    settings, has = plain_settings(design), design.has
    keys = [key for key in GATED[design.task] if "hard labels" not in has or SHIPPED[key].at_threshold]
    if design.groups:
        settings["slices"] = {"g": {"column": "g"}}
    if "champion" in has:
        settings["champion"] = _output(design, "old")
        settings["gates"] = {key: {"metric": key, "max_worsening": 0.1} for key in keys}
    if "recheck" in has:
        limits = {key: "at_most" if SHIPPED[key].better == "lower" else "at_least" for key in keys}
        settings["gates"] = {
            key: {"metric": key, side: truth_of(design)[key]} for key, side in limits.items()
        }
    if "recheck" in has or "one series" in has:
        settings["data"]["date"] = "day"
    if "explore" in has:
        settings["explore"] = ["kind", "size"]
    if "folds" in has:
        settings["data"]["fold"] = "part"
    if "capacity" in has:
        settings["thresholds"]["full"] = {"capacity": truth_of(design)["flag_rate"]}
    if "tuning" in has:
        settings["thresholds"]["best"] = {"best": "f1"}
    return settings
