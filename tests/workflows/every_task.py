"""Synthetic predictions for each task, with settings that solve a threshold where the task has one."""

import numpy as np
import pandas as pd
from sklearn import metrics

NAMES = ["a", "b", "c"]


def table(task, noise=1.0, seed=0, rows=1500, model=0):
    """Return predictions for a task. The seed fixes the cases, and `noise` sets the size of the errors."""
    cases, own = np.random.default_rng(seed), np.random.default_rng([seed, model, 1])
    truth = cases.normal(size=(rows, 3))
    scores = 1 / (1 + np.exp(-2 * (truth + noise * own.normal(size=(rows, 3)))))
    by_name = {f"p_{name}": column for name, column in zip(NAMES, scores.T, strict=True)}
    columns = {
        "binary": {"y": (truth[:, 0] > 0.5).astype(int), "p": scores[:, 0]},
        "multiclass": {"y": np.array(NAMES)[truth.argmax(axis=1)]}
        | {name: column / scores.sum(axis=1) for name, column in by_name.items()},
        "regression": {
            "y": 10 + truth[:, 0],
            "guess": 10 + truth[:, 0] + 0.9 * noise * own.normal(size=rows),
        },
        "multilabel": {
            f"is_{name}": (column > 0.5).astype(int) for name, column in zip(NAMES, truth.T, strict=True)
        }
        | by_name,
    }[task]
    about = {
        "id": [f"case-{seed}-{row}" for row in range(rows)],
        "region": cases.choice(["north", "south"], rows),
        "day": pd.Timestamp("2026-01-01") + pd.to_timedelta(cases.integers(0, 150, rows), "D"),
    }
    return pd.DataFrame(about | columns)


_SCORES = {name: f"p_{name}" for name in NAMES}
_RULE = {"review": {"capacity": 0.4}}
SETTINGS = {
    "binary": {
        "data": {"label": "y", "score": "p"},
        "thresholds": _RULE,
        "gates": {"good": {"metric": "recall", "at_least": 0.65}},
    },
    "multiclass": {
        "data": {"label": "y", "score": _SCORES},
        "thresholds": _RULE,
        "gates": {"good": {"metric": "accuracy", "at_least": 0.58}},
    },
    "regression": {
        "task": "regression",
        "data": {"label": "y", "predicted": "guess"},
        "gates": {"good": {"metric": "mae", "at_most": 1.0}},
    },
    "multilabel": {
        "task": "multilabel",
        "data": {"label": {name: f"is_{name}" for name in NAMES}, "score": _SCORES},
        "thresholds": _RULE,
        "gates": {"good": {"metric": "recall_micro", "at_least": 0.65}},
    },
}
MAIN_METRIC = {
    "binary": lambda rows: metrics.average_precision_score(rows.y, rows.p),
    "multiclass": lambda rows: metrics.f1_score(
        rows.y, np.array(NAMES)[rows.filter(like="p_").to_numpy().argmax(axis=1)], average="macro"
    ),
    "regression": lambda rows: metrics.mean_absolute_error(rows.y, rows.guess),
    "multilabel": lambda rows: metrics.average_precision_score(
        rows.filter(like="is_"), rows.filter(like="p_")
    ),
}


def label_columns(rows):
    return [name for name in rows if name == "y" or name.startswith("is_")]
