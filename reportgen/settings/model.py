"""Every settings key, with its type, default and meaning."""

from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    field_validator,
    model_serializer,
    model_validator,
)

from reportgen.errors import quoted, suggestion
from reportgen.stats.catalogue import GATEABLE_KEYS, METRICS, split_key

MAX_THRESHOLDS = 200
DEFAULT_THRESHOLDS = (0.5, 0.1, 0.3, 0.7, 0.9)
EVERY_CLASS = "*"

Scale = Literal["probability", "logit", "raw"]
Period = Literal["day", "week", "month", "quarter", "year"]


def threshold_name(value: float) -> str:
    """An unnamed threshold is named by its number: `0.7`, `5`."""
    return repr(float(value)).removesuffix(".0")


def _as_text(value: object) -> object:
    return str(value) if isinstance(value, bool | int | float) else value


def _gateable(key: str) -> str:
    if key in METRICS and key not in GATEABLE_KEYS:
        raise ValueError(f"{quoted(key)} has no interval to judge. Use a rate, such as flag_rate or recall.")
    if key not in GATEABLE_KEYS:
        raise ValueError(f"no metric {quoted(key)}. {suggestion(key, GATEABLE_KEYS)}")
    return key


def _tunable(key: str) -> str:
    tunable = [name for name in GATEABLE_KEYS if name in METRICS and METRICS[name].at_threshold]
    # Its exchange rate is the threshold itself, so it cannot compare one threshold with another.
    tunable.remove("net_benefit")
    if key not in tunable:
        raise ValueError(f"no metric {quoted(key)} that can choose a threshold. {suggestion(key, tunable)}")
    return key


def _check_in_range(key: str, limit: float) -> None:
    low, high = split_key(key)[0].range
    if not low <= limit <= high:
        raise ValueError(f"{key} lies between {low:g} and {high:g}, not at {limit:g}. Write 80% as 0.8.")


Text = Annotated[str, BeforeValidator(_as_text)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_as_text)]
Share = Annotated[float, Field(gt=0, le=1)]
AmountOrColumn = Annotated[float | str, Field(union_mode="left_to_right")]
ScoreColumns = Text | dict[Text, Text]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        use_attribute_docstrings=True,
        validate_by_name=True,
        serialize_by_alias=True,
    )

    @model_serializer(mode="wrap")
    def _with_unknown_keys(self, dump: Any) -> Any:
        """Only a stored report's settings can have any."""
        return dump(self) | (self.model_extra or {})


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
    purpose: Text | None = None
    """What the model does, in one sentence for page 1."""
    intended_use: Text | None = None
    """Where and how the model is meant to be used."""
    limitations: tuple[Text, ...] = ()
    """What the model is known not to do."""


class DataSettings(Section):
    """The predictions that are judged."""

    source: str | None = None
    """A file, folder or glob, `runs:/ID[/PATH]`, `models:/NAME/7` or `models:/NAME@alias`."""
    artifact: str | None = None
    """The predictions' path within the run, when a run holds several tables."""
    sheet: Text | None = None
    """The sheet of a workbook."""
    encoding: str = "utf-8"
    """The encoding of a text file."""
    date_format: str | None = None
    """How dates are written, such as `%d/%m/%Y`, when day and month could be either way round."""
    label: Text | None = None
    """The column with the truth."""
    positive: Text | None = None
    """The label that the model should flag. Inferred only for 0/1, -1/1, true/false and yes/no."""
    score: ScoreColumns | None = None
    """The column with the score; for multiclass, a list column or a mapping from class to column."""
    classes: tuple[Text, ...] | None = None
    """The classes in the order of a list or vector score column."""
    predicted: Text | None = None
    """The column with the predicted label, for a model that gives no score."""
    scale: Scale | None = None
    """What a score is. Unset: probability if all lie in [0, 1], else raw."""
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
    missing: Literal["refuse", "drop"] = "refuse"
    """What to do with a row that lacks a label or score. The report states what was dropped."""
    predict: bool = False
    """Load `model.uri` and score the rows. This runs the model's code."""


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
    """The column with the champion's predicted label."""
    scale: Scale | None = None
    """What the champion's score is. Unset: probability if all lie in [0, 1], else raw."""
    thresholds: dict[Text, FiniteFloat] = {}
    """The champion's own value for a named threshold."""


class Rule(Section):
    """A threshold that is solved from the data."""

    capacity: Share | None = None
    """The largest share of cases that may be flagged. Alone: the lowest threshold within it."""
    best: Annotated[str, AfterValidator(_tunable)] | None = None
    """The metric to make as good as the limits allow."""
    at_least: dict[Annotated[str, AfterValidator(_tunable)], FiniteFloat] = {}
    """Floors that the lower end of each metric's interval must meet."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.capacity is None and not self.uses_labels:
            raise ValueError("an empty rule. Give capacity, best or at_least.")
        for key, floor in self.at_least.items():
            if METRICS[key].better != "higher":
                raise ValueError(f"at_least cannot hold {key}, where lower is better. Use its opposite.")
            _check_in_range(key, floor)
        return self

    @property
    def uses_labels(self) -> bool:
        return bool(self.best or self.at_least)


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

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.bins and self.every:
            raise ValueError("both bins and every. Keep one.")
        if self.bins and list(self.bins) != sorted(set(self.bins)):
            raise ValueError(f"bins {list(self.bins)} do not rise. List each edge once, lowest first.")
        return self


Requirement = Literal["at_least", "at_most", "max_worsening"]


class GateSettings(Section):
    """A criterion. Give exactly one of at_least, at_most and max_worsening."""

    metric: Annotated[str, AfterValidator(_gateable)]
    """The metric to judge."""
    at_least: FiniteFloat | None = None
    """The lowest acceptable value."""
    at_most: FiniteFloat | None = None
    """The highest acceptable value."""
    max_worsening: Annotated[FiniteFloat, Field(ge=0)] | None = None
    """How much worse than the champion's the value may be."""
    threshold: Text | None = None
    """The threshold's name. Unset: the operating threshold."""
    slice: Text | None = None
    """A slice, every group of which must meet the limit."""
    class_: Text | None = Field(None, alias="class")
    """Multiclass: the class to judge, or `"*"` for every class."""
    basis: Literal["interval", "estimate"] = "interval"
    """Judge the whole 95% interval, or the estimate alone."""
    blocking: bool = True
    """Whether the gate counts towards the verdict."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(self._limits()) != 1:
            raise ValueError(
                f"{len(self._limits())} limits. Give one of at_least, at_most and max_worsening."
            )
        requirement, limit = self.limit
        if requirement != "max_worsening":
            _check_in_range(self.metric, limit)
        elif split_key(self.metric)[0].better is None:
            raise ValueError(f"{self.metric} is the same for every model. Use at_least or at_most.")
        return self

    def _limits(self) -> list[tuple[Requirement, float]]:
        given: dict[Requirement, float | None] = {
            "at_least": self.at_least,
            "at_most": self.at_most,
            "max_worsening": self.max_worsening,
        }
        return [(requirement, limit) for requirement, limit in given.items() if limit is not None]

    @property
    def limit(self) -> tuple[Requirement, float]:
        return self._limits()[0]


class PerSettings(Section):
    """The words of page 1: "Of every 10,000 transactions ... 120 frauds caught"."""

    count: Annotated[int, Field(gt=0, le=10**12)] | None = None
    """How many cases page 1 speaks of. Unset: a round number that suits the data."""
    cases: Text | None = None
    """The business's word for cases, in the plural."""
    positive: Text | None = None
    """The business's word for positives, in the plural."""


class ReportSettings(Section):
    """How the document looks."""

    language: str = "en"
    """`en`, `zh`, or any language with a catalogue among the templates."""
    title: Text | None = None
    """The document's title."""
    logo: str | None = None
    """A PNG, JPEG or SVG file."""
    accent: str = Field("#1f4e79", pattern=r"^#([0-9a-fA-F]{3}){1,2}$")
    """The one colour of headings and charts, in quotes: `"#1f4e79"`."""
    confidentiality: Text | None = None
    """A line at the foot of every page."""
    paper: Literal["A4", "Letter"] = "A4"
    """The PDF's paper size."""
    one_page: bool = False
    """Make the PDF page 1 alone. The HTML stays whole."""
    templates: str | None = None
    """A folder whose templates replace the shipped ones of the same name."""
    signers: tuple[Name, ...] = ()
    """The roles that sign."""
    per: PerSettings = PerSettings()


class EmailSettings(Section):
    """Who is sent the PDF. The server and its secrets come from the environment alone."""

    from_: str | None = Field(None, alias="from")
    """The sender's address."""
    to: tuple[str, ...] = ()
    """The recipients."""
    cc: tuple[str, ...] = ()
    """The recipients of a copy."""


class Settings(Section):
    """Settings for one report."""

    model: ModelSettings = ModelSettings()
    data: DataSettings = DataSettings()
    tuning: TuningSettings | None = None
    champion: ChampionSettings | None = None
    thresholds: dict[Name, FiniteFloat | Rule] = Field({}, max_length=MAX_THRESHOLDS)
    """Numbers or rules by name, or a plain list. Unset, for probabilities: 0.5, then 0.1, 0.3, 0.7, 0.9."""
    operating: Text | None = None
    """The threshold that page 1 and gates use. Unset: the first."""
    costs: CostSettings | None = None
    beta: Annotated[FiniteFloat, Field(gt=0, le=1000)] = 1.0
    """How many times as much recall counts as precision in `f_beta`."""
    prevalence: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The share of positives expected in production, for a projection beside what was observed."""
    slices: dict[Name, SliceSettings] = {}
    gates: dict[Name, GateSettings] = {}
    report: ReportSettings = ReportSettings()
    email: EmailSettings = EmailSettings()

    @field_validator("thresholds", mode="before")
    @classmethod
    def _name_by_number(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return {threshold_name(float(value)): value for value in given}
        return given
