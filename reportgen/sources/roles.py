"""Which column plays which role, as the settings, a logged run or inference have decided."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from reportgen.predictions import CANDIDATE, CHAMPION
from reportgen.settings.data_sections import (
    FOLD,
    CostSettings,
    DeclaredScale,
    Grader,
    IntervalSettings,
    ScoreColumns,
    SliceSettings,
)
from reportgen.settings.grades import GRADED
from reportgen.settings.model import Settings
from reportgen.settings.own_metrics import MetricSettings


@dataclass(frozen=True)
class OutputColumns:
    """The columns that hold one model's output, and how to read them."""

    key: str
    """The model's section of the settings, "data" or "champion"."""
    score: ScoreColumns | None = None
    predicted: str | None = None
    scale: DeclaredScale | None = None
    flags_low: bool = False
    has_threshold: bool = False
    """Whether the settings give a threshold for this model's score."""
    is_predicted_spare: bool = False
    """Whether `predicted` was only inferred, and so may be dropped in favour of the score."""

    @property
    def is_named(self) -> bool:
        return self.score is not None or self.predicted is not None

    @property
    def score_columns(self) -> list[str]:
        return [*filter(None, self.score.values() if isinstance(self.score, dict) else [self.score])]

    @property
    def columns(self) -> list[str]:
        return [*self.score_columns, self.predicted] if self.predicted else self.score_columns


@dataclass(frozen=True)
class Roles:
    """Everything that reading a table needs to know. Most fields are the settings of the same name."""

    outputs: Mapping[str, OutputColumns]
    """Each model's columns, by the model's name."""
    slices: Mapping[str, SliceSettings]
    explore: tuple[str, ...]
    costs: CostSettings | None
    task: str | None
    """The task is None for a classifier, unless the settings say whether it is binary or multiclass."""
    label: str
    """The column of true labels. If each class has a column of its own, this is the first of them."""
    label_by_class: Mapping[str, str]
    ignore_labels: tuple[str, ...]
    where: Mapping[str, Sequence[str]]
    id: str | None
    count: str | None
    weight: str | None
    cluster: str | None
    fold: str | None
    positive: str | None
    classes: tuple[str, ...] | None
    date: str | None
    date_format: str | None
    missing: str
    interval: IntervalSettings | None
    grades: tuple[str, ...]
    checked_by: Mapping[str, str]
    graded_by: Mapping[str, tuple[Grader, ...]]
    threshold: float | None = None
    """The threshold that the table itself states, as DataRobot's tables do."""
    metrics: Mapping[str, MetricSettings] = field(default_factory=dict)
    is_recheck: bool = False
    """Whether a signed report has settled what kind each grade is, whatever values it has now."""

    @classmethod
    def given_in(cls, settings: Settings) -> "Roles":
        data = settings.data
        sections = {CANDIDATE: ("data", data), CHAMPION: ("champion", settings.champion)}
        is_cut = bool(settings.thresholds or settings.operating)
        has_own_cut = {CHAMPION} if settings.champion and settings.champion.thresholds else set()
        outputs = {
            name: OutputColumns(
                key,
                section.score,
                section.predicted,
                section.scale,
                settings.flags_low_scores(name),
                is_cut or name in has_own_cut,
            )
            for name, (key, section) in sections.items()
            if section
        }
        same: dict[str, Any] = {name: value for name, value in data if name in cls.__dataclass_fields__}
        same["label_by_class"] = by_class = data.label if isinstance(data.label, dict) else {}
        same["label"] = next(iter(by_class.values()), data.label or "")
        slices = settings.slices | ({FOLD: SliceSettings(column=data.fold)} if data.fold else {})
        task = settings.task or (GRADED if data.grades else None)
        return cls(outputs, slices, settings.explore, settings.costs, task, **same, metrics=settings.metrics)

    @property
    def means(self) -> dict[str, MetricSettings]:
        """The metrics that are means of columns. Any column will do, so these take no part in inference."""
        return {key: each for key, each in self.metrics.items() if each.mean_of}

    @property
    def label_columns(self) -> list[str]:
        return [*self.label_by_class.values()] or [*filter(None, [self.label])]

    @property
    def judged_columns(self) -> list[str]:
        """The columns of the labels, of every model's output and of the grades."""
        outputs = (name for output in self.outputs.values() for name in output.columns)
        return [*self.label_columns, *outputs, *self.grades, *self.checked_by.values()]

    @property
    def columns(self) -> list[str]:
        costs = (self.costs.false_positive, self.costs.false_negative) if self.costs else ()
        named = (*self.judged_columns, self.id, self.count, self.weight, self.cluster, self.date, *costs)
        return [
            *(name for name in named if name and isinstance(name, str)),
            *(one.column for one in self.slices.values()),
            *self.explore,
            *self.where,
            *((self.interval.low, self.interval.high) if self.interval else ()),
        ]

    def with_output(self, model: str, **found: Any) -> "Roles":
        return replace(self, outputs={**self.outputs, model: replace(self.outputs[model], **found)})

    def by_settings_key(self) -> dict[str, object]:
        """Return every role that may have been inferred, to be written into the report's settings."""
        found = {f"data.{name}": getattr(self, name) for name in ("id", "positive")}
        found |= {"task": self.task, "data.label": self.label_by_class or self.label or None}
        for output in self.outputs.values():
            found |= {
                f"{output.key}.{name}": getattr(output, name) for name in ("score", "predicted", "scale")
            }
        if self.grades:
            found |= {f"data.{name}": getattr(self, name) for name in ("grades", "graded_by")}
            found["metrics"] = {
                key: each.model_dump(exclude_defaults=True) for key, each in self.metrics.items()
            }
        return found | {"slices": self.slices, "data.where": dict(self.where)}
