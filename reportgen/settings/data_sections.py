"""The sections of the settings that say which model is judged, and where its data and columns are."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, FiniteFloat, field_validator, model_validator

from reportgen.settings.section import Name, Section, Text

Scale = Literal["probability", "logit", "raw"]
DeclaredScale = Literal["probability", "logit", "raw", "confidence"]
Direction = Literal["higher", "lower"]
Grader = Literal["code", "model", "person"]
Period = Literal["day", "week", "month", "quarter", "year"]
AmountOrColumn = Annotated[float | str, Field(union_mode="left_to_right")]
ScoreColumns = Text | dict[Text, Text]
TEST = "test"
"""The name by which gates and documents know the rows of `data`."""
DATASET, FOLD = "dataset", "fold"
"""The slices under which `metrics.csv` lists the data sets and the folds."""


def _as_list(values: str | tuple[str, ...]) -> tuple[str, ...]:
    """Return the values as a sorted tuple, so that settings which choose the same rows compare as equal."""
    if values == ():
        raise ValueError("an empty list, which no row would match. Give a value, or remove it.")
    return (values,) if isinstance(values, str) else tuple(sorted(set(values)))


def _one_or_more(given: object) -> object:
    return (given,) if isinstance(given, str) else given


OneOrMore = Annotated[Text | tuple[Text, ...], AfterValidator(_as_list)]


class ModelSettings(Section):
    """What is being signed off."""

    name: Text | None = None
    """The model's name. Unset: its name in the registry, else the run's, else the file's."""
    version: Text | None = None
    """The version under review."""
    uri: str | None = None
    """The MLflow model or run that the report is about and is attached to."""
    owner: Text | None = None
    """The person or team that answers for the model."""
    risk_tier: Text | None = Field(None, exclude_if=lambda tier: tier is None)
    """How much is at stake, in your own words, such as `High`. The inventory shows it."""
    purpose: Text | None = None
    """What the model does, in one sentence for page 1."""
    intended_use: Text | None = None
    """Where and how the model is meant to be used."""
    limitations: tuple[Text, ...] = ()
    """What the model is known not to do."""


class IntervalSettings(Section):
    """Regression: the range that the model gives with each prediction."""

    low: Text
    """The column with its low end."""
    high: Text
    """The column with its high end."""
    level: Annotated[float, Field(gt=0, lt=1)]
    """The share of labels that the ranges are meant to hold, such as 0.9."""


class DataSettings(Section):
    """The predictions that are judged."""

    source: str | None = None
    """A file, folder or glob, `runs:/ID[/PATH]`, `models:/NAME/7` or `models:/NAME@alias`."""
    description: Text | None = None
    """Who or what is in the test data, in one sentence for page 1."""
    artifact: str | None = None
    """The predictions' path within the run, when a run holds several tables."""
    where: dict[Text, OneOrMore] = {}
    """By column: judge only the rows with this value, or one of a list. The report says so."""
    sheet: Text | None = None
    """The sheet of a workbook."""
    encoding: str = "utf-8"
    """The encoding of a text file."""
    date: Text | None = None
    """The column with each case's date, which gives the period on page 1."""
    date_format: str | None = None
    """How dates are written, such as `%d/%m/%Y`, when day and month could be either way round."""
    label: Text | dict[Text, Text] | None = None
    """The column with the truth, or a mapping from each class or label to its column of 0 and 1."""
    ignore_labels: tuple[Text, ...] = ()
    """Labels, such as -100, whose rows are left out. The report states how many."""
    positive: Text | None = None
    """The label that the model should flag. Inferred only for 0/1, -1/1, true/false and yes/no."""
    score: ScoreColumns | None = None
    """The column with the score; for several classes or labels, a list column or a mapping to columns."""
    classes: tuple[Text, ...] | None = None
    """The classes in the order of a list or vector score column."""
    predicted: Text | None = None
    """The column with the predicted label or number. With no threshold set, it is what gates judge."""
    interval: IntervalSettings | None = None
    grades: Annotated[tuple[Name, ...], BeforeValidator(_one_or_more)] = ()
    """Graded answers: the columns with pass and fail, or with a number. Each is a metric of that name."""
    checked_by: dict[Name, Name] = {}
    """By grade: the column with a person's pass or fail, for a random part of the cases."""
    graded_by: dict[Name, Annotated[tuple[Grader, ...], BeforeValidator(_one_or_more)]] = {}
    """By grade: who gave it. An evaluation run says so itself."""
    scale: DeclaredScale | None = None
    """Unset: probability if all scores lie in [0, 1], else raw. A confidence is in the `predicted` class."""
    direction: Direction = "higher"
    """`lower`: a low score means positive, and a case is flagged at or below the threshold."""
    id: Text | None = None
    """The column that identifies a case. Joins need it."""
    labels_from: str | None = None
    """Another table that holds the labels, joined on `id`."""
    count: Text | None = None
    """The column that says how many cases a row stands for. It adds evidence."""
    weight: Text | None = None
    """The column with the sampling weight. Rescaling it changes no rate and no rate's interval."""
    cluster: Text | None = None
    """The column that groups rows which are not independent, such as one customer's."""
    fold: Text | None = None
    """The column with each row's fold, if the predictions are out of fold from a cross-validation."""
    missing: Literal["refuse", "drop"] = "refuse"
    """What to do with a row that lacks a label or score. The report states what was dropped."""
    predict: bool = False
    """Load `model.uri` and score the rows. This runs the model's code."""

    def for_another_table(self, sheet: str | None = None) -> "DataSettings":
        """Return the settings for reading a further file, which shares the encoding but not the sheet."""
        return DataSettings(encoding=self.encoding, sheet=sheet)


class DatasetSettings(Section):
    """Further rows, which are shown beside the test data and never pooled with it."""

    source: str | None = None
    """Any source that `data.source` takes, with the same columns. Unset: the whole table of `data`."""
    artifact: str | None = None
    """The table's path within the run."""
    sheet: Text | None = None
    """The sheet of a workbook."""
    where: dict[Text, OneOrMore] = {}
    """By column: only the rows with this value, or one of a list. `data.where` does not apply."""
    training: bool = False
    """Whether the model was trained on these rows. A name such as `train` says so too."""


class TuningSettings(Section):
    """The data on which threshold rules are solved."""

    source: str
    """Any source that `data.source` takes, with the same columns."""
    artifact: str | None = None
    """The tuning data's path within the run."""
    sheet: Text | None = None
    """The sheet of a workbook."""


class ChampionSettings(Section):
    """The model in use, to compare with."""

    source: str | None = None
    """The champion's predictions, joined on `data.id`. Unset: a column of the same table."""
    name: Text | None = None
    """What the report calls the champion."""
    score: ScoreColumns | None = None
    """The champion's score column. Unset: the same name as `data.score`."""
    predicted: Text | None = None
    """The column with the champion's predicted label or number."""
    scale: DeclaredScale | None = None
    """What the champion's score is. Unset: probability if all lie in [0, 1], else raw."""
    direction: Direction | None = None
    """Unset: that of `data`, if the scale is the same."""
    thresholds: dict[Text, FiniteFloat | dict[Text, FiniteFloat]] = {}
    """The champion's own value for a named threshold; for multilabel, also a value by label."""


class CostSettings(Section):
    """What each kind of error costs."""

    false_positive: AmountOrColumn
    """The cost of a false alarm: a number or a column."""
    false_negative: AmountOrColumn
    """The cost of a miss: a number or a column."""
    currency: Text | None = None
    """A currency code such as EUR, or any other unit."""

    @field_validator("false_positive", "false_negative")
    @classmethod
    def _check(cls, cost: float | str) -> float | str:
        if isinstance(cost, float) and not 0 <= cost < float("inf"):
            raise ValueError(f"a cost of {cost:g}. Give a finite number, zero or more.")
        return cost


class SliceSettings(Section):
    """One way to split the cases into groups."""

    column: Text
    """The column to group by."""
    bins: tuple[FiniteFloat, ...] | None = Field(None, min_length=1)
    """Rising edges for a numeric column. An edge belongs to the bin above it."""
    every: Period | None = None
    """The calendar period for a date column."""
    reference: Text | None = None
    """The group that the others are compared with. Unset: the largest."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.bins and self.every:
            raise ValueError("both bins and every. Keep one.")
        if self.bins and list(self.bins) != sorted(set(self.bins)):
            raise ValueError(f"bins {list(self.bins)} do not rise. List each edge once, lowest first.")
        return self
