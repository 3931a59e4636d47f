"""The hashes that name a report and its data."""

import json
from collections.abc import Iterator
from hashlib import sha256
from typing import NamedTuple

import numpy as np

from reportgen.predictions import Inputs, Output, Predictions
from reportgen.stats.arrays import Flags, Indices

# Where the files were and who gets the mail make no difference to the report.
_NOT_IDENTIFYING: dict[str, set[str] | bool] = {
    "data": {"source", "labels_from"},
    "tuning": {"source"},
    "champion": {"source"},
    "report": {"logo", "templates"},
    "email": True,
}


class Identity(NamedTuple):
    id: str
    data_sha256: str
    cases_sha256: str


def report_id(inputs: Inputs) -> str:
    return identity_of(inputs).id


def identity_of(inputs: Inputs) -> Identity:
    test = inputs.test
    data = _digest(*_contents(test))
    # Defaults are left out, so that a key added by a later release does not rename old reports.
    settings = inputs.settings.model_dump(mode="json", exclude=_NOT_IDENTIFYING, exclude_defaults=True)
    settings = {key: value for key, value in settings.items() if value != {}}
    tuning = inputs.tuning and _digest(*_contents(inputs.tuning))
    reading = [(finding.code, finding.values) for finding in inputs.findings if finding.severity != "note"]
    cases = test.cases_sha256 or _digest(
        test.classes, _compact(test.label), test.sample.count, test.sample.weight
    )
    return Identity(_digest(data, tuning, settings, reading, inputs.logo)[:12], data, cases)


def _contents(predictions: Predictions) -> Iterator[object]:
    sample = predictions.sample
    yield from (predictions.classes, _compact(predictions.label), predictions.on_grid)
    yield from (sample.count, sample.weight, sample.weight_square, _compact(sample.cluster))
    for output in (predictions.candidate, predictions.champion or Output()):
        yield from (output.score, output.scale, _compact(output.predicted))
    yield from predictions.costs or ()
    for name, grouping in predictions.slices.items():
        yield from (name, grouping.names, _compact(grouping.index))


def _compact(codes: Flags | Indices | None) -> object:
    """Codes in the smallest type that holds them, whichever type the reader happened to use."""
    if codes is None or codes.dtype == np.bool_:
        return None if codes is None else np.packbits(codes.astype(np.bool_, copy=False))
    return codes.astype(np.min_scalar_type(int(codes.max())), copy=False)


def _digest(*parts: object) -> str:
    digest = sha256()
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(json.dumps(part).encode())
    return digest.hexdigest()
