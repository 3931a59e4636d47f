"""Evidently's classification report as HTML: with_evidently.py PARQUET THRESHOLD..."""

import sys

import pandas as pd
from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.presets import ClassificationPreset, ClassificationQuality


def main(path, first, *others):
    roles = DataDefinition(classification=[BinaryClassification(target="label", prediction_probas="score")])
    parts = [
        ClassificationPreset(probas_threshold=float(first)),
        *(ClassificationQuality(probas_threshold=float(other), conf_matrix=True) for other in others),
    ]
    dataset = Dataset.from_pandas(pd.read_parquet(path, columns=["label", "score"]), data_definition=roles)
    Report(parts).run(dataset).save_html("evidently.html")


if __name__ == "__main__":
    main(*sys.argv[1:])
