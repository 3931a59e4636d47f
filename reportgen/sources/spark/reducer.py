"""Choosing the keys that Spark groups by: the scores themselves if the cells fit, else grid points."""

from collections.abc import Callable
from dataclasses import replace

from pyspark.sql import Column, types
from pyspark.sql import functions as sql

from reportgen.errors import ReportgenError, listed, quoted
from reportgen.findings import about_data
from reportgen.report.model import Finding
from reportgen.settings.inputs import SliceSettings
from reportgen.sources.classification.classes import (
    declared_classes,
    settle_classes,
)
from reportgen.sources.classification.truth import class_order, classes_seen, read_truth
from reportgen.sources.columns.frame import Frame
from reportgen.sources.columns.roles import OutputColumns, Roles
from reportgen.sources.formats.spark import SparkTable
from reportgen.sources.layouts import confidence_partner
from reportgen.sources.spark.cells import Grouped, require_numbers, slice_key
from reportgen.sources.spark.grid import grid_points, quantiles, rounded_down
from reportgen.sources.weights_and_costs import CELL_COUNT, CELL_WEIGHT

MAX_CELLS = 500_000
# Every quantile, then every fourth and so on, until the cells fit.
_COARSENESS = (1, 4, 16, 64)


class Reducer:
    """Each way to reduce gives the grouping, and the roles of its cells' columns."""

    def __init__(self, roles: Roles, frame: Frame, spark: SparkTable) -> None:
        self._roles, self._frame, self._spark = roles, frame, spark
        self._label = frame.resolve(roles.label, "data.label")
        self._positive: str | None = None

    def repeated_ids(self) -> list[Finding]:
        if self._roles.id is None:
            return []
        ids = self._column(self._roles.id, "data.id")
        total, present, distinct = self._spark.frame.agg(
            sql.count("*"), sql.count(ids), sql.countDistinct(ids)
        ).collect()[0]
        return (
            [about_data.REPEATED_IDS(repeated=present - distinct, total=total)] if present > distinct else []
        )

    def days(self, name: str) -> Grouped:
        """The distinct days of `data.date`, which as a key of the cells would multiply them."""
        cells = self._column(name, "data.date")
        day = slice_key(cells, self._kind(cells), SliceSettings(column=name, every="day"))
        grouped = Grouped(self._spark.frame, {name: day}, None, None)
        if not grouped.fits(MAX_CELLS):
            raise ReportgenError(
                f"data.date: the Spark column {quoted(name)} has more than {MAX_CELLS:,} distinct values. "
                "Cast it to a date."
            )
        return grouped

    def exact(self) -> tuple[Grouped, Roles] | None:
        keys: dict[str, Column] = {}
        for output in self._roles.outputs.values():
            names = [self._frame.resolve(name, f"{output.key}.score") for name in output.columns]
            partners = [
                found[1]
                for name in names
                if (found := confidence_partner(self._frame.table.names, name, self._label))
            ]
            keys |= {name: self._column(name, output.key) for name in names + partners}
        grouped, reduced = self._grouped(keys, self._roles)
        return (grouped, reduced) if grouped.fits(MAX_CELLS) else None

    def on_grid(
        self, thresholds: list[float], flags_low_scores: Callable[[str], bool]
    ) -> tuple[Grouped, Roles]:
        roles, scores = self._roles, {}
        keys: dict[str, Column] = {}
        signs: dict[str, int] = {}
        for model, output in self._roles.outputs.items():
            if output.predicted is not None:
                name = self._frame.resolve(output.predicted, output.key)
                keys[name] = self._column(name, output.key)
            if output.score is None:
                continue
            name, score = self._one_score(output)
            # Low scores are flagged at or below a threshold, so they are rounded up.
            scores[name], signs[name] = (-score, -1) if flags_low_scores(model) else (score, 1)
            roles = roles.with_output(model, score=name)
        label = self._column(self._label, "data.label")
        points = {name: quantiles(self._spark.frame, score, label) for name, score in scores.items()}
        for every in _COARSENESS if scores else ():
            for name, score in scores.items():
                kind = self._kind(score)
                float32 = isinstance(kind, types.FloatType)
                grid = grid_points(
                    points[name], every, [signs[name] * t for t in thresholds], float32=float32
                )
                keys[name] = (signs[name] * rounded_down(score, grid)).cast("float" if float32 else "double")
            grouped, reduced = self._grouped(keys, roles)
            if grouped.fits(MAX_CELLS):
                return grouped, reduced
        raise ReportgenError(
            f"slices: their groups make more than {MAX_CELLS:,} combinations with the labels and scores, too "
            "many to fetch from Spark. Use fewer slices, or coarser ones."
        )

    def _one_score(self, output: OutputColumns) -> tuple[str, Column]:
        """The positive class's score, and the name under which it is fetched."""
        roles, key, score = self._roles, output.key, output.score
        labels = read_truth(self._frame, roles, declared_classes(roles))
        found = classes_seen(labels, roles)
        name = self._frame.resolve(output.columns[0], f"{key}.score")
        cells = self._column(name, key)
        is_vector = isinstance(self._kind(cells), types.ArrayType)
        names = list(score) if isinstance(score, dict) else class_order(roles) or ("0", "1")
        if len(found) > 2 or len(names) > 2 or (is_vector and self._any(sql.size(cells) > 2)):
            raise self._too_fine(key, "scores for more than two classes", "Give the predicted label instead.")
        if isinstance(score, str) and not is_vector:
            require_numbers(name, self._kind(cells), f"{key}.score")
            partner = confidence_partner(self._frame.table.names, name, self._label)
            if output.scale == "confidence" or (
                partner and (partner[0].confidence == "always" or not self._any(cells < 0.5))
            ):
                raise self._too_fine(key, "a confidence", "Give the positive class's probability instead.")
            return name, cells
        classes = settle_classes(names, roles.positive, labels.column)
        if None in classes.positions(found):
            raise ReportgenError(
                f"{labels.column.title}: the labels are {listed(found)}, but the scores are for "
                f"{listed(names)}. Name the classes in data.classes or {key}.score."
            )
        at = names.index(classes.names[1])
        if isinstance(score, dict):
            name = self._frame.resolve(score[names[at]], f"{key}.score")
        cells = sql.try_element_at(cells, sql.lit(at + 1)) if is_vector else self._column(name, key)
        require_numbers(name, self._kind(cells), f"{key}.score")
        if output.scale not in (None, "probability") or self._any(
            (cells < 0) | ((cells > 1) & ~sql.isnan(cells))
        ):
            raise self._too_fine(
                key, "two scores that are not probabilities", "Give their difference instead."
            )
        self._positive = classes.names[1]
        return name, cells

    def _too_fine(self, key: str, what: str, remedy: str) -> ReportgenError:
        return ReportgenError(
            f"{key}.score: the Spark DataFrame has more than {MAX_CELLS:,} distinct rows, and {what} cannot "
            f"be put on a grid. {remedy}"
        )

    def _grouped(self, outputs: dict[str, Column], roles: Roles) -> tuple[Grouped, Roles]:
        labels = [self._frame.resolve(name, "data.label") for name in roles.label_columns]
        keys, slices = {name: self._column(name, "data.label") for name in labels} | outputs, {}
        for name, one in roles.slices.items():
            cells = self._column(one.column, f"slices.{name}.column")
            fetched_as = self._frame.resolve(one.column, name)
            while fetched_as in keys:
                fetched_as += "'"
            keys[fetched_as] = slice_key(cells, self._kind(cells), one)
            slices[name] = one.model_copy(update={"column": fetched_as})
        count, weight = self._amount(roles.count, "data.count"), self._amount(roles.weight, "data.weight")
        roles = replace(roles, id=None, slices=slices, positive=roles.positive or self._positive)
        cells_roles = replace(roles, count=CELL_COUNT, weight=roles.weight and CELL_WEIGHT)
        return Grouped(self._spark.frame, keys, count, weight), cells_roles

    def _amount(self, name: str | None, key: str) -> Column | None:
        if name is None:
            return None
        require_numbers(name, self._kind(cells := self._column(name, key)), key)
        return cells

    def _column(self, name: str, key: str) -> Column:
        cells = sql.col(self._spark.aliases[self._frame.resolve(name, key)])
        kind = self._kind(cells)
        if isinstance(kind, types.UserDefinedType):
            from pyspark.ml.functions import vector_to_array

            return vector_to_array(cells)
        if isinstance(kind, types.StructType | types.MapType):
            raise ReportgenError(
                f"{key}: the Spark column {quoted(name)} is nested. Select the field you need."
            )
        return cells

    def _kind(self, cells: Column) -> types.DataType:
        return self._spark.frame.select(cells).schema[0].dataType

    def _any(self, condition: Column) -> bool:
        return not self._spark.frame.where(condition).isEmpty()
