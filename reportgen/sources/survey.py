"""Guessing columns from what they hold, for when their names say nothing."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from reportgen.errors import ReportgenError
from reportgen.predictions import CANDIDATE
from reportgen.sources.classification.classes import distinct_classes, read_labels, usual_positive
from reportgen.sources.classification.output_columns import score_readings
from reportgen.sources.columns.frame import Cases, Frame
from reportgen.sources.columns.inference import infer_roles
from reportgen.sources.columns.roles import Roles
from reportgen.sources.columns.truth import columns_by_label
from reportgen.sources.layouts import folded, label_candidates
from reportgen.sources.readers import infer_output
from reportgen.sources.values.numbers import read_numbers
from reportgen.sources.values.one_hot import is_one_hot

COLUMNS_SURVEYED = 200
_FEW_GROUPS = 30


class Survey:
    def __init__(self, frame: Frame) -> None:
        self._frame, self._probabilities = frame, []
        self.classes: dict[str, list[str]] = {}
        """Of each column that has only a few values."""
        self.guessed: set[str] = set()
        frame.load(names := frame.table.names[:COLUMNS_SURVEYED])
        for name in names:
            column = frame.column(name, "data")
            with suppress(ReportgenError):
                values = read_numbers(column).values
                if ((values > 0) & (values < 1)).any() and not ((values < 0) | (values > 1)).any():
                    self._probabilities.append(name)
                    continue
            with suppress(ReportgenError):
                if 1 < len(classes := distinct_classes(read_labels(column).values)) <= _FEW_GROUPS:
                    self.classes[name] = classes

    def guess_roles(self, roles: Roles) -> Roles:
        """From the names where they tell, else the only column that could play the role."""
        cases = Cases(self._frame, self._frame)
        by_label = columns_by_label(self._frame, self._frame.table.names)
        if by_label and not is_one_hot(self._frame.first_rows(by_label.values())):
            self.guessed.add("label")
            return replace(roles, label=next(iter(by_label.values())), label_by_class=by_label)
        two_valued = [name for name, classes in self.classes.items() if len(classes) == 2]
        labels = [*filter(self._has_class_scores, self.classes)] or two_valued
        if not label_candidates(self._frame.table.names) and len(labels) == 1:
            roles = replace(roles, label=labels[0])
            self.guessed.add("label")
        try:
            found = infer_roles(cases, roles, infer_output, [])
        except ReportgenError:
            if len(self._probabilities) != 1:
                raise
            roles = roles.with_output(CANDIDATE, score=self._probabilities[0])
            self.guessed.add("score")
            found = infer_roles(cases, roles, infer_output, [])
        if found.label in two_valued and not (found.positive or usual_positive(self.classes[found.label])):
            roles = replace(roles, positive=self._likely_positive(found))
            self.guessed.add("positive")
        return roles

    def _has_class_scores(self, label: str) -> bool:
        others = [name for name in self._frame.table.names if name != label]
        return any(isinstance(one, dict) for one in score_readings(others, label, self.classes[label], None))

    def _likely_positive(self, roles: Roles) -> str:
        """The class that the score column is named after, else the rarer."""
        classes = self.classes[roles.label]
        scores = " ".join(map(folded, replace(roles.outputs[CANDIDATE], predicted=None).columns))
        if len(named := [name for name in classes if folded(name) in scores]) == 1:
            return named[0]
        found = read_labels(self._frame.column(roles.label, "data.label")).categories
        counts = dict(zip(found.values, np.bincount(found.index), strict=True))
        return min(classes, key=counts.__getitem__)
