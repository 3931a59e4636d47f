"""How often a recheck passes falsely when only a sample of the cleared cases has labels.

Run `python -m benchmarks.sampled_labels [TRIALS]`. The data is synthetic, and each limit is at the truth.
"""

import sys
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import metrics

import reportgen


class Design(NamedTuple):
    rows: int
    prevalence: float
    sampled: float
    """The share of the cleared cases that gets a label."""
    threshold: float
    for_high_scores: float = 1.0
    for_positives: float = 1.0
    """The factors on that share for the highest tenth of the cleared scores, and for positive cases."""


DESIGNS = {
    "common, 20% sampled": Design(3000, 0.2, 0.2, 0.7),
    "rare, 5% sampled": Design(20_000, 0.02, 0.05, 0.85),
    "rare, 0.5% sampled": Design(20_000, 0.02, 0.005, 0.85),
    "high scores half as often": Design(20_000, 0.05, 0.1, 0.85, for_high_scores=0.5),
    "positives half as often": Design(20_000, 0.05, 0.1, 0.85, for_positives=0.5),
}


def cases(design: Design, rows: int, random: np.random.Generator) -> pd.DataFrame:
    label = random.random(rows) < design.prevalence
    return pd.DataFrame({"y": label.astype(float), "p": expit(random.normal(2.2 * label))})


def with_sampled_labels(design: Design, random: np.random.Generator) -> pd.DataFrame:
    rows = cases(design, design.rows, random)
    flagged = rows.p >= design.threshold
    is_high = rows.p > rows.p[~flagged].quantile(0.9)
    chance = design.sampled * design.for_high_scores**is_high * design.for_positives**rows.y
    return rows.assign(y=rows.y.where(flagged | (random.random(len(rows)) < chance)))


def outcomes(design: Design, trials: int, folder: Path) -> Counter[str]:
    """Count the trials in which the sample was weighted, and those in which each gate passed."""
    random = np.random.default_rng(0)
    many = cases(design, 1_000_000, random)
    flagged = many.p >= design.threshold
    truth = {
        "recall": metrics.recall_score(many.y, flagged),
        "precision": metrics.precision_score(many.y, flagged),
        "f1": metrics.f1_score(many.y, flagged),
        "accuracy": metrics.accuracy_score(many.y, flagged),
        "roc_auc": metrics.roc_auc_score(many.y, many.p),
        "average_precision": metrics.average_precision_score(many.y, many.p),
    }
    gates = {key: {"metric": key, "at_least": float(value)} for key, value in truth.items()}
    settings = {"data": {"label": "y", "score": "p"}, "thresholds": [design.threshold], "gates": gates}
    reportgen.render(reportgen.evaluate(cases(design, 20_000, random), settings), folder, formats="json")
    reportgen.signoff(folder, by="The reviewer", role="Risk", decision="approve", note="A simulation")
    found = Counter(dict.fromkeys(["weighted", *truth], 0))
    for _trial in range(trials):
        report = reportgen.recheck(folder, with_sampled_labels(design, random))
        assert report.recheck is not None
        found["weighted"] += report.recheck.labels.sampling == "weighted"
        found.update(gate.name for gate in report.gates if gate.status == "pass")
    return found


def main(trials: int = 300) -> None:
    for name, design in DESIGNS.items():
        with TemporaryDirectory() as folder:
            found = outcomes(design, trials, Path(folder, "signed"))
        print(
            f"{name}:", ", ".join(f"{key} {count / trials:.1%}" for key, count in found.items()), flush=True
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
