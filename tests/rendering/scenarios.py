"""Reports in every state that a document must handle, from seeded synthetic data."""

from datetime import UTC, datetime
from functools import cache

import numpy as np
import pandas as pd

import reportgen
from reportgen.report.signoff import SignOff

HOSTILE_NAMES = ("$5_to_$9", "<script>alert(1)</script>", "=1+1", "_other", "华东地区", "bell\x07", "W" * 200)
LONG_TEXT = "A long account of what the model does and why anyone should care about it. " * 40
BINARY = {"label": "y", "score": "p"}


def binary_table(rows=4000, prevalence=0.1, seed=0):
    random = np.random.default_rng(seed)
    y = random.random(rows) < prevalence
    signal = 2 * y + random.normal(size=rows)
    return pd.DataFrame(
        {
            "y": y.astype(int),
            "p": 1 / (1 + np.exp(-(2 * signal - 2 + np.log(prevalence / (1 - prevalence))))),
            "old": 1 / (1 + np.exp(-(1.5 * (signal + random.normal(size=rows)) - 4))),
            "raw": 40 * signal,
            "said": (signal > 1.6).astype(int),
            "old_said": (signal > 2).astype(int),
            "weight": np.where(y, 0.013, 1.7),
            "region": random.choice(["North", "South", "East", None], rows, p=[0.5, 0.3, 0.19, 0.01]),
            "odd": random.choice(HOSTILE_NAMES, rows),
            "shop": [f"shop {n}" for n in random.integers(0, 300, rows)],
            "day": pd.Timestamp("2025-01-01") + pd.to_timedelta(random.integers(0, 180, rows), "D"),
        }
    )


def multiclass_table(names, rows, scores=True):
    random = np.random.default_rng(1)
    truth = np.arange(rows) % len(names)
    if not scores:
        said = np.where(random.random(rows) < 0.8, truth, (truth + random.integers(1, 3, rows)) % len(names))
        return pd.DataFrame({"y": np.array(names)[truth], "said": np.array(names)[said]})
    odds = np.exp(2 * (random.normal(size=(rows, len(names))) + 2.5 * np.eye(len(names))[truth]))
    table = pd.DataFrame(odds / odds.sum(axis=1, keepdims=True)).add_prefix("p")
    return table.assign(y=np.array(names)[truth], part=random.choice(["a", "b"], rows))


def _multiclass(names, rows, **settings):
    columns = {name: f"p{n}" for n, name in enumerate(names)}
    return multiclass_table(names, rows), {"data": {"label": "y", "score": columns}, **settings}


def _full(**changes):
    return binary_table(), {
        "model": {"name": "Fraud detector", "version": "7", "owner": "Risk", "purpose": "Picks payments."},
        "data": BINARY,
        "champion": {"score": "old", "name": "Version 6"},
        "thresholds": {"review": {"capacity": 0.1}, "wide": 0.1, "block": 0.9},
        "costs": {"false_positive": 10, "false_negative": 100, "currency": "EUR"},
        "prevalence": 0.02,
        "slices": {"region": {"column": "region"}, "month": {"column": "day", "every": "month"}},
        "gates": {
            "catches": {"metric": "recall", "at_least": 0.5},
            "no_regression": {"metric": "average_precision", "max_worsening": 0.01},
        },
        "report": {"signers": ["Owner", "Risk"], "per": {"cases": "payments", "positive": "frauds"}},
    } | changes


def _hostile():
    gates = {
        f"{name} {n}": {"metric": "recall", "slice": HOSTILE_NAMES[1], "at_least": 0.02 * n + 0.01}
        for n, name in enumerate(HOSTILE_NAMES * 2)
    }
    table, settings = _full(
        model={"name": "W" * 200, "version": "<b>" * 30, "owner": LONG_TEXT, "purpose": LONG_TEXT},
        champion={"score": "old", "name": "W" * 200},
        thresholds={name: 0.5 + 0.05 * n for n, name in enumerate(reversed(HOSTILE_NAMES))},
        costs={"false_positive": 1e7, "false_negative": 1e9, "currency": "</style>'\""},
        slices={HOSTILE_NAMES[1]: {"column": "odd"}, "W" * 200: {"column": "shop"}},
        gates=gates,
        report={
            "title": "</title><script>alert(1)</script>" + LONG_TEXT,
            "confidentiality": '"; } </style><script>alert(1)</script> \\ ' + LONG_TEXT,
            "signers": [*HOSTILE_NAMES],
            "accent": "#ff0",
            "paper": "Letter",
            "per": {"cases": "W" * 200, "positive": "{0.__class__}"},
        },
    )
    return table, settings


def regression_table(rows=3000, scale=1.0):
    random = np.random.default_rng(0)
    usual = random.lognormal(3.4, 0.4, rows) * scale
    actual, theirs = usual * random.lognormal([[0.02], [0.05]], 0.1, (2, rows))
    table = pd.DataFrame({"y": actual, "p": usual, "old": theirs, "lo": usual * 0.9, "hi": usual * 1.1})
    return table.assign(
        region=random.choice(HOSTILE_NAMES[:3], rows),
        day=pd.Timestamp("2026-01-01") + pd.to_timedelta(random.integers(0, 150, rows), "D"),
    )


def regression(scale=1.0, **changes):
    return regression_table(scale=scale), {
        "data": {"label": "y", "predicted": "p", "interval": {"low": "lo", "high": "hi", "level": 0.9}},
        "champion": {"predicted": "old"},
        "tolerance": "10%",
        "slices": {"region": {"column": "region"}, "month": {"column": "day", "every": "month"}},
        "gates": {
            "close": {"metric": "mae", "at_most": 3 * scale},
            "level": {"metric": "bias", "at_least": -0.5 * scale},
            "gain": {"metric": "mae", "max_worsening": 0},
        },
        "report": {"per": {"unit": "<b>kg"}},
    } | changes


def multilabel_table(names, rows):
    """Labels get rarer down the list, and the last has no case."""
    random = np.random.default_rng(0)
    has = random.random((rows, len(names))) < np.geomspace(0.3, 0.004, len(names))
    has[:, -1] = False
    logits = random.normal(size=(2, *has.shape)) + random.uniform(2, 4, len(names)) * has - 2.3
    ours, theirs = 1 / (1 + np.exp(-2 * logits))
    table = {"y": has, "said": ours >= 0.5}
    table = {key: [np.array(names)[row].tolist() for row in marks] for key, marks in table.items()}
    table |= {"p": list(ours), "old": list(theirs), "raw": list(logits[0]), "weight": 1 + has[:, 0]}
    return pd.DataFrame(table).assign(part=random.choice(["a", "b"], rows))


def multilabel(names=HOSTILE_NAMES, rows=600, output=(("score", "p"),), **changes):
    return multilabel_table(names, rows), {
        "data": {"label": "y", "classes": names, **dict(output)},
        "slices": {"part": {"column": "part"}},
    } | changes


def _graded():
    random, rows = np.random.default_rng(0), 600
    table = pd.DataFrame({name: random.random(rows) < 0.9 for name in HOSTILE_NAMES[:5]})
    table["topic"] = random.choice(HOSTILE_NAMES[:3], rows)
    table["rating"] = np.where(table.topic == HOSTILE_NAMES[0], 2, 4) + random.integers(0, 2, rows)
    table["old"], table["length"] = random.random(rows) < 0.7, random.integers(0, 900, rows)
    table["person"] = (table.iloc[:, 0] & (random.random(rows) < 0.9)).where(random.random(rows) < 0.3)
    table[HOSTILE_NAMES[1]] = table[HOSTILE_NAMES[1]].where(random.random(rows) < 0.95)
    first, second, third = HOSTILE_NAMES[:3]
    data = {"grades": [*HOSTILE_NAMES[:5], "rating", "length"], "checked_by": {first: "person"}}
    return table, {
        "data": data | {"graded_by": {first: "model", second: "model", third: "code"}},
        "champion": {"name": "Version 1"},
        "metrics": {third: {"champion": "old"}, "rating": {"better": "higher"}},
        "slices": {"topic": {"column": "topic"}},
        "gates": {"right": {"metric": first, "at_least": 0.6}},
    }


SCENARIOS = {
    "graded": _graded,
    "multilabel": lambda: multilabel(
        champion={"score": "old"},
        thresholds={"best": {"best": "f1", "per_label": {HOSTILE_NAMES[-1]: 0.5}}, "half": 0.5},
        gates={"all": {"metric": "recall", "class": "*", "at_least": 0.5}},
    ),
    "abstaining": lambda: _multiclass(HOSTILE_NAMES[:3], 600, abstain_below=0.9),
    "regression": regression,
    "one number": lambda: (pd.DataFrame({"y": [0.0], "pred": [0.0]}), {"task": "regression"}),
    "plain": lambda: (binary_table(), {"data": BINARY}),
    "pass": _full,
    "fail": lambda: _full(gates={"catches": {"metric": "recall", "at_least": 0.9}}),
    "inconclusive": lambda: _full(gates={"catches": {"metric": "recall", "at_least": 0.62}}),
    "worse": lambda: _full(
        data={"label": "y", "score": "old", "date": "day", "description": "Card payments in Europe"},
        champion={"score": "p", "name": "Version 6"},
        gates={"catches": {"metric": "recall", "at_least": 0.3}},
    ),
    "hostile": _hostile,
    "labels": lambda: (
        binary_table(300),
        {
            "data": {"label": "y", "predicted": "said"},
            "champion": {"predicted": "old_said"},
            "prevalence": 0.01,
            "costs": {"false_positive": 1, "false_negative": 5},
            "slices": {"region": {"column": "region"}},
        },
    ),
    "raw": lambda: (
        binary_table(),
        {"data": {"label": "y", "score": "raw"}, "slices": {"region": {"column": "region"}}},
    ),
    "logit": lambda: (binary_table().eval("p = raw / 20 - 4"), {"data": BINARY | {"scale": "logit"}}),
    "constant": lambda: (binary_table(50).assign(p=0.3), {"data": BINARY}),
    "unmet": lambda: _full(thresholds={"strict": {"best": "recall", "at_least": {"precision": 0.999}}}),
    "one class": lambda: (
        binary_table(200).assign(y=0),
        {"data": BINARY | {"positive": "1"}, "gates": {"catches": {"metric": "recall", "at_least": 0.5}}},
    ),
    "weighted": lambda: _full(data=BINARY | {"weight": "weight", "cluster": "shop"}),
    "crowded": lambda: _full(
        thresholds=[round(0.004 * n + 0.1, 3) for n in range(200)],
        slices={"day": {"column": "day", "every": "week"}},
        gates={f"gate_{n}": {"metric": "recall", "at_least": round(0.6 + n / 100, 2)} for n in range(40)},
    ),
    "4 classes": lambda: _multiclass(
        HOSTILE_NAMES[:2] + HOSTILE_NAMES[-2:],
        800,
        thresholds={"half": 0.5, "few": {"capacity": 0.1}},
        slices={"part": {"column": "part"}},
        gates={"each": {"metric": "recall", "class": "*", "at_least": 0.8}},
    ),
    "20 classes": lambda: _multiclass([f"Category number {n}" for n in range(20)], 3000),
    "1000 classes": lambda: (
        multiclass_table([f"species {n}" for n in range(1000)], 20_000, scores=False),
        {"data": {"label": "y", "predicted": "said"}},
    ),
}


@cache
def report_of(scenario):
    return reportgen.evaluate(*SCENARIOS[scenario]())


def signoff(role, decision="approve", note=None, waiver=False):
    at = datetime(2026, 3, 4, 9, 30, tzinfo=UTC)
    return SignOff(
        by=f"{role} signer",
        role=role,
        decision=decision,
        note=note,
        waiver=waiver,
        at=at,
        report_sha256="0" * 64,
    )


def decisions_by_group(settings=None, **groups):
    """Each group is given as its caught, missed, false alarms and cleared."""
    cells = ((1, 1), (1, 0), (0, 1), (0, 0))
    runs = [(n, *cell, name) for name, four in groups.items() for n, cell in zip(four, cells, strict=True)]
    usual = {"slices": {"g": {"column": "g"}}, "report": {"per": {"positive": "frauds"}}}
    table = pd.DataFrame(runs, columns=["n", "y", "said", "g"])
    return reportgen.evaluate(table, usual | (settings or {}), label="y", predicted="said", count="n")
