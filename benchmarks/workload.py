"""The synthetic predictions that every tool is timed on."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

PREVALENCE = 0.05
GROUPS = 50
THRESHOLDS = (0.5, 0.7, 0.9)
THRESHOLD_FLAGS = tuple(f"--threshold={each}" for each in THRESHOLDS)
ROLES = ("--label=label", "--score=score")
CLASSES = ("a", "b", "c", "d", "e")
PARTS = ("first", "second", "third", "fourth")
_ROWS_AT_ONCE = 1_000_000


def batches(rows, columns=("label", "score"), seed=0):
    """Yield binary predictions with distinct, calibrated scores and a ROC AUC of about 0.96."""
    random = np.random.default_rng(seed)
    names = pa.array([f"region {number}" for number in range(GROUPS)])
    for start in range(0, rows, _ROWS_AT_ONCE):
        size = min(_ROWS_AT_ONCE, rows - start)
        label = random.random(size) < PREVALENCE
        logit = np.log(PREVALENCE / (1 - PREVALENCE)) + 2.5 * (random.normal(2.5 * label) - 1.25)
        makers = {
            "label": lambda label=label: label.astype(np.int8),
            "score": lambda logit=logit: 1 / (1 + np.exp(-logit)),
            "champion": lambda logit=logit: 1 / (1 + np.exp(-random.normal(logit))),
            "region": lambda size=size: pa.DictionaryArray.from_arrays(
                random.integers(0, GROUPS, size), names
            ),
        }
        yield pa.record_batch({name: makers[name]() for name in columns})


def write(path, rows):
    writer = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    with writer(str(path), next(batches(1)).schema) as file:
        for batch in batches(rows):
            file.write_batch(batch)
    return path


def frame(rows, seed=0):
    return pa.Table.from_batches(batches(rows, ("label", "score", "champion", "region"), seed)).to_pandas()


def for_every_feature(rows):
    """Return the binary predictions beside those of every other task, and the columns that features name."""
    random = np.random.default_rng(1)
    truth = random.normal(size=(len(CLASSES), rows))
    odds = np.exp(2 * random.normal(truth, 0.7))
    estimate = random.lognormal(3, 0.5, rows)
    return frame(rows).assign(
        kind=np.array(CLASSES)[truth.argmax(axis=0)],
        **{f"chance_{name}": each for name, each in zip(CLASSES, odds / odds.sum(axis=0), strict=True)},
        **{f"has_{name}": each for name, each in zip(CLASSES, truth > 1, strict=True)},
        amount=estimate * random.lognormal(0, 0.1, rows),
        estimate=estimate,
        correct=random.random(rows) < 0.9,
        tone=random.integers(1, 6, rows),
        seen=np.datetime64("2026-01-01T00:00:00") + random.integers(365 * 24 * 3600, size=rows),
        portion=random.choice(PARTS, rows),
        exposure=random.gamma(4, 0.25, rows),
        customer=random.integers(rows // 5, size=rows),
        latency=random.gamma(3, 10, rows),
    )
