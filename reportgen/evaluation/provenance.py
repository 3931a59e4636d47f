"""Where a report comes from: the hashes that name it and its data, and when and by what it was made."""

import json
import os
import platform
import time
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from hashlib import sha256
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from reportgen.earlier_releases.reports import first_release_id
from reportgen.predictions import CANDIDATE, CHAMPION, Claims, Inputs, Labels, Output, Predictions
from reportgen.report.own_metrics import described
from reportgen.report.own_sections import sections_sha256
from reportgen.settings.criteria import Rule
from reportgen.settings.grades import GRADED
from reportgen.settings.model import Settings
from reportgen.settings.section import Section
from reportgen.stats.arrays import row_blocks

# Where the files were and who gets the mail make no difference to the report.
_NOT_IDENTIFYING: dict[str, Any] = {
    "data": {"source", "labels_from"},
    "datasets": {"__all__": {"source"}},
    "tuning": {"source"},
    "champion": {"source"},
    "report": {"logo", "templates"},
    "email": True,
}


class Identity(NamedTuple):
    id: str
    as_written: str
    """The id that release 1.0 would have given, by which its stored reports are still recognised."""
    data_sha256: str
    cases_sha256: str


def identity_of(inputs: Inputs) -> Identity:
    test, written = inputs.test, inputs.settings
    rows = hashed(sha256(), _contents(test))
    tuning = inputs.tuning and rows_sha256(inputs.tuning)
    reading = [(finding.code, finding.values) for finding in inputs.findings if finding.severity != "note"]
    own_tuning = [rows_sha256(each) for each in inputs.own_tuning.values()]
    datasets = sorted((name, rows_sha256(each.rows)) for name, each in inputs.datasets.items())
    ordered = _in_fixed_order(written)
    data = {
        order: hashed(rows.copy(), _groups(test, order)).hexdigest()
        for order in {tuple(ordered.slices), tuple(written.slices)}
    }

    def parts(settings: Settings) -> tuple[object, ...]:
        return data[tuple(settings.slices)], tuning, _given(settings), reading, own_content(inputs)

    own_metrics = sorted(
        each.model_dump_json(exclude_defaults=True) for each in described(inputs.metrics.for_task(test.task))
    )
    report_id = hashed(sha256(), (*parts(ordered), *own_tuning, *own_metrics, *datasets)).hexdigest()[:12]

    labels = test.classes, _compact(test.label), test.sample.count, test.sample.weight
    # Graded answers have no labels, so without ids only their grades tell one test from another.
    grades = [test.candidate.amounts] if test.task == GRADED else []
    cases = test.cases_sha256 or hashed(sha256(), (*labels, *grades)).hexdigest()
    return Identity(report_id, first_release_id(*parts(written)), data[tuple(written.slices)], cases)


def own_content(read: Inputs | Claims) -> object:
    """Return what the team's logo and sections add to a report's id."""
    return (read.logo, sections_sha256(read.sections)) if read.sections else read.logo


def rows_sha256(rows: Predictions) -> str:
    return str(hashed(sha256(), _contents(rows)).hexdigest())


def identifying(settings: Settings) -> dict[str, Any]:
    """Return the settings that bear on a report's id, as plain data in a fixed order."""
    return _given(_in_fixed_order(settings))


def _given(settings: Settings) -> dict[str, Any]:
    # Defaults are left out, so that a key added by a later release does not rename old reports.
    given = settings.model_dump(mode="json", exclude=_NOT_IDENTIFYING, exclude_defaults=True)
    return {key: value for key, value in given.items() if value != {}}


def _in_fixed_order(settings: Settings) -> Settings:
    """Sort the named entries by kind and then by name.

    Thresholds and classes keep their order, as it matters.
    """
    gates = sorted(settings.gates.items(), key=lambda gate: (gate[1].slice or "", gate[0]))
    slices = sorted(settings.slices.items(), key=lambda one: (bool(one[1].every), bool(one[1].bins), one[0]))
    thresholds = {
        name: _sorted_at(ask, "at_least") if isinstance(ask, Rule) else ask
        for name, ask in settings.thresholds.items()
    }
    champion = settings.champion and _sorted_at(settings.champion, "thresholds")
    update = {"gates": dict(gates), "slices": dict(slices), "thresholds": thresholds, "champion": champion}
    sections = {
        "datasets": {name: _sorted_at(one, "where") for name, one in sorted(settings.datasets.items())},
        "metrics": dict(sorted(settings.metrics.items())),
        "approval": _sorted_at(settings.approval, "approvers"),
        "data": _sorted_at(settings.data, "where"),
    }
    return settings.model_copy(update=update | sections)


def _sorted_at(section: Section, key: str) -> Section:
    return section.model_copy(update={key: dict(sorted(getattr(section, key).items()))})


def _contents(predictions: Predictions) -> Iterator[object]:
    sample = predictions.sample
    yield from (predictions.classes, _compact(predictions.label), predictions.on_grid)
    yield from (sample.count, sample.weight, sample.weight_square, _compact(sample.named_cluster))
    for output in (predictions.outputs.get(name, Output()) for name in (CANDIDATE, CHAMPION)):
        yield from (output.score, output.scale, _compact(output.predicted))
        yield from (each for each in (output.interval, output.amounts) if each is not None)
    for _, arrays in sorted([*predictions.grids.items(), *predictions.summaries.items()]):
        yield from arrays
    yield from predictions.costs or ()
    for name, grouping in predictions.explored.items():
        yield from (name, grouping.names, _compact(grouping.index))


def _groups(predictions: Predictions, slices: Iterable[str]) -> Iterator[object]:
    for name in slices:
        yield from (name, predictions.slices[name].names, _compact(predictions.slices[name].index))


def _compact(codes: Labels | None) -> object:
    """Return codes in the smallest type that holds them, so that the hash does not depend on the reader."""
    if codes is not None and codes.dtype.kind == "f":
        return codes
    if codes is None or codes.dtype == np.bool_:
        return None if codes is None else np.packbits(codes.astype(np.bool_, copy=False))
    return codes.astype(np.min_scalar_type(int(codes.max())), copy=False)


def hashed(digest: Any, parts: Iterable[object]) -> Any:
    for part in parts:
        if isinstance(part, np.ndarray):
            digest.update(f"{part.dtype}{part.shape}".encode())
            for rows in row_blocks(np.atleast_1d(part)):
                digest.update(rows.data)
        else:
            digest.update(json.dumps(part).encode())
    return digest


def created_now() -> datetime:
    return datetime.fromtimestamp(int(os.environ.get("SOURCE_DATE_EPOCH") or time.time()), UTC)


def software_versions() -> dict[str, str]:
    return {"reportgen": version("reportgen"), "python": platform.python_version(), "numpy": np.__version__}
