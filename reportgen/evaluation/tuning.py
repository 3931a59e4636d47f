"""Whether the tuning rows are other rows than the test's."""

from dataclasses import replace

import numpy as np

from reportgen.predictions import Inputs


def without_false_tuning(inputs: Inputs) -> Inputs:
    """The test data under another name, in any order, is no tuning data."""
    test, tuning = inputs.test, inputs.tuning
    if tuning is None or tuning.candidate.score is None or test.candidate.score is None:
        return inputs
    same = len(tuning.label) == len(test.label) and tuning.label.sum() == test.label.sum()
    if same and np.array_equal(
        np.sort(tuning.candidate.score, axis=0), np.sort(test.candidate.score, axis=0)
    ):
        return replace(inputs, tuning=None)
    return inputs
