"""The synthetic predictions that every tool is timed on."""

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

PREVALENCE = 0.05
GROUPS = 50
THRESHOLDS = (0.5, 0.7, 0.9)
_ROWS_AT_ONCE = 1_000_000


def batches(rows, columns=("label", "score")):
    """Yield binary predictions with distinct, calibrated scores and a ROC AUC of about 0.96."""
    random = np.random.default_rng(0)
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


def amounts(rows):
    """Yield a regression's labels and predictions, all distinct, with errors of about a tenth."""
    random = np.random.default_rng(0)
    for start in range(0, rows, _ROWS_AT_ONCE):
        predicted = random.lognormal(3, 0.5, min(_ROWS_AT_ONCE, rows - start))
        label = predicted * random.lognormal(0, 0.1, len(predicted))
        yield pa.record_batch({"label": label, "predicted": predicted})


def write(path, rows, source=batches):
    writer = pyarrow.csv.CSVWriter if path.suffix == ".csv" else pyarrow.parquet.ParquetWriter
    with writer(str(path), next(source(1)).schema) as file:
        for batch in source(rows):
            file.write_batch(batch)
    return path


def frame(rows):
    return pa.Table.from_batches(batches(rows, ("label", "score", "champion", "region"))).to_pandas()
