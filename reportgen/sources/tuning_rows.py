"""The rows on which threshold rules are solved, read as the test rows were."""

from dataclasses import dataclass, replace

import numpy as np

from reportgen.findings import about_data
from reportgen.predictions import CANDIDATE, Output, Predictions
from reportgen.report.model import Finding
from reportgen.sources.chosen_rows import chosen_alike
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.joins import join_labels
from reportgen.sources.columns.roles import OutputColumns, Roles
from reportgen.sources.columns_to_arrays import Reading, read_predictions
from reportgen.sources.pooled_rows import refuse_several_models
from reportgen.sources.readers import Reader
from reportgen.stats.arrays import Flags, Indices


@dataclass(frozen=True)
class TuningReader:
    roles: Roles
    reader: Reader
    test: Reading
    findings: list[Finding]

    def shared(self, tuning: Frame, cases: Cases) -> Predictions:
        """The candidate's tuning rows, with each other model whose columns they hold."""
        refuse_several_models(tuning := chosen_alike(tuning, self.roles.where), self.roles)
        needed = {model: _needed(output, tuning) for model, output in self.roles.outputs.items()}
        own = {*map(tuning.find, needed[CANDIDATE].columns)}
        outputs = {
            model: output
            for model, output in needed.items()
            if model == CANDIDATE or {*map(tuning.find, output.columns)}.isdisjoint({None, *own})
        }
        roles = replace(self._for_tuning, outputs=outputs, id=tuning.find(self.roles.id))
        tuning.load(roles.columns)
        labels = tuning
        if cases.has_labels_apart and tuning.find(roles.label) in (None, *own):
            labels, _ = join_labels(tuning, cases.labels, roles.id or "")
        reading = self._read(Cases(tuning, labels), roles)
        if shared := _shared_cases(self.test, reading):
            total = len(self.test.predictions.label)
            self.findings.append(about_data.TUNING_OVERLAP(shared=shared, total=total))
        return self._on_grid(reading.predictions)

    def own(self, model: str, tuning: Frame, label: str) -> Predictions | None:
        """The rows that another model logged. None if they lack a column, such as the weights."""
        tuning = chosen_alike(tuning, self.roles.where)
        outputs = {CANDIDATE: _needed(self.roles.outputs[model], tuning)}
        roles = replace(self._for_tuning, outputs=outputs, label=label, id=None)
        if not all(map(tuning.find, roles.columns)):
            return None
        read = self._read(Cases(tuning, tuning), roles).predictions
        return self._on_grid(replace(read, outputs={model: read.candidate}))

    @property
    def _for_tuning(self) -> Roles:
        return replace(self.roles, slices={}, explore=(), date=None, where={})

    def _read(self, cases: Cases, roles: Roles) -> Reading:
        reading = read_predictions(cases, roles, self.reader, self.test.predictions, is_tuning=True)
        if reading.dropped:
            self.findings.append(about_data.TUNING_ROWS_DROPPED(dropped=reading.dropped, total=reading.total))
        return reading

    def _on_grid(self, tuning: Predictions) -> Predictions:
        """Rules then settle on grid points, where the test data's counts are exact."""
        test = self.test.predictions
        if not test.grids:
            return tuning
        outputs = {name: _rounded_down(one, test.outputs[name]) for name, one in tuning.outputs.items()}
        return replace(tuning, outputs=outputs)


def _needed(output: OutputColumns, tuning: Frame) -> OutputColumns:
    """Rules are solved on scores, so the tuning table may lack the decisions beside them."""
    is_spare = output.score is not None and output.scale != "confidence" and not tuning.find(output.predicted)
    return replace(output, predicted=None) if is_spare else output


def _rounded_down(tuning: Output, test: Output) -> Output:
    if test.score is None or tuning.score is None:
        return tuning
    grid = np.unique(test.score)
    return tuning._replace(score=grid[np.maximum(np.searchsorted(grid, tuning.score, side="right") - 1, 0)])


def _shared_cases(test: Reading, tuning: Reading) -> int:
    if test.ids is None or tuning.ids is None:
        return 0
    positions = test.ids.ids.positions_in(tuning.ids.ids)
    rows = np.flatnonzero(positions >= 0)
    if not rows.size or (test.ids.are_named and tuning.ids.are_named):
        return rows.size
    # Row numbers that restart in each file match too, but their rows agree no more than neighbours do.
    ours, theirs, neighbours = (
        test.predictions,
        tuning.predictions,
        (positions[rows] + 1) % len(tuning.predictions.label),
    )
    same, by_chance = _agree(ours, rows, theirs, positions[rows]), _agree(ours, rows, theirs, neighbours)
    return int(same.sum()) if same.mean() > (1 + by_chance.mean()) / 2 else 0


def _agree(ours: Predictions, rows: Indices, theirs: Predictions, their_rows: Indices) -> Flags:
    """In label and score, but for the digits that one file may have lost."""
    same: Flags = (ours.label[rows] == theirs.label[their_rows]).reshape(len(rows), -1).all(axis=1)
    if ours.candidate.score is None or theirs.candidate.score is None:
        return same
    close = np.isclose(ours.candidate.score[rows], theirs.candidate.score[their_rows], rtol=1e-6, atol=1e-6)
    return same & close.reshape(len(rows), -1).all(axis=1)
