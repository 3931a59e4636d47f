"""Which runs were judged on the same rows, and those rows in one order."""

from collections import Counter
from collections.abc import Mapping
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from reportgen.evaluation.identity import hashed
from reportgen.predictions import CANDIDATE, Inputs, Predictions
from reportgen.report.ranking import Reason
from reportgen.stats.arrays import Indices


class _Test(NamedTuple):
    """Two runs can be paired if all of this is equal."""

    rows: int
    classes: tuple[str, ...]
    has_ids: bool
    cases: str
    has_scores: bool


def in_paired_order(inputs: Inputs) -> Predictions:
    """By id; with no ids, as they stand."""
    test = inputs.test
    order = np.arange(len(test.label)) if inputs.ids is None else np.argsort(inputs.ids, kind="stable")
    return test.take(order, [CANDIDATE])


def unpaired(runs: Mapping[str, Inputs]) -> dict[str, Reason]:
    """Why each run is not among the largest set that shares its rows. Of equal sets, the first counts."""
    tests = {name: _test_of(inputs) for name, inputs in runs.items()}
    if not tests:
        return {}
    ((usual, _count),) = Counter(tests.values()).most_common(1)
    return {name: _reason(test, usual) for name, test in tests.items() if test != usual}


def _test_of(inputs: Inputs) -> _Test:
    rows, ids = in_paired_order(inputs), None if inputs.ids is None else np.sort(inputs.ids)
    sample = rows.sample
    arrays = (rows.label, sample.mass, sample.square, _by_first_row(sample.cluster), *(rows.costs or ()))
    # Whichever type the reader happened to use.
    values = (None if each is None else np.asarray(each, np.float64) for each in arrays)
    cases = hashed(sha256(), (ids, *values)).hexdigest()
    return _Test(len(rows.label), rows.classes, ids is not None, cases, rows.candidate.score is not None)


def _by_first_row(cluster: Indices | None) -> Indices | None:
    return None if cluster is None else np.unique(cluster, return_index=True)[1][cluster]


def _reason(test: _Test, usual: _Test) -> Reason:
    if test.rows != usual.rows:
        return "other-rows"
    if test.classes != usual.classes:
        return "other-classes"
    if test.has_ids != usual.has_ids:
        return "no-ids"
    return "other-rows" if test.cases != usual.cases else "other-output"
