"""The top level of the settings. Each key has its type, default and meaning."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, FiniteFloat, field_validator

from reportgen.settings.criteria import GateSettings, Rule, checked_tolerance
from reportgen.settings.data_sections import (
    ChampionSettings,
    CostSettings,
    DatasetSettings,
    DataSettings,
    ModelSettings,
    SliceSettings,
    TuningSettings,
)
from reportgen.settings.own_metrics import MAX_METRICS, MetricSettings
from reportgen.settings.report_sections import ApprovalSettings, ReportSettings
from reportgen.settings.section import Name, Section, Text

TaskName = Literal["binary", "multiclass", "regression", "multilabel", "graded"]
MAX_THRESHOLDS = 200
MAX_EXPLORED = 30
MAX_DATASETS = 8
DEFAULT_THRESHOLDS = (0.5, 0.1, 0.3, 0.7, 0.9)


def threshold_name(value: float) -> str:
    """Return the name of a threshold that has none, which is its number: `0.7` or `5`."""
    return repr(float(value)).removesuffix(".0")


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

    task: TaskName | None = None
    """The kind of model. Unset: inferred where it is plain."""
    model: ModelSettings = ModelSettings()
    data: DataSettings = DataSettings()
    datasets: dict[Name, DatasetSettings] = Field({}, max_length=MAX_DATASETS)
    tuning: TuningSettings | None = None
    champion: ChampionSettings | None = None
    thresholds: dict[Name, FiniteFloat | Rule] = Field({}, max_length=MAX_THRESHOLDS)
    """Numbers or rules by name, or a plain list. Unset, for probabilities: 0.5, then 0.1, 0.3, 0.7, 0.9."""
    operating: Text | None = None
    """The threshold that page 1 and gates use. Unset: the first."""
    abstain_below: Annotated[float, Field(gt=0, le=1)] | None = None
    """Multiclass: when the predicted class has a lower probability than this, a person decides."""
    bands: tuple[Text, ...] = ()
    """Named thresholds, strictest first, then a name for the rest."""
    costs: CostSettings | None = None
    beta: Annotated[FiniteFloat, Field(gt=0, le=1000)] = 1.0
    """How many times as much recall counts as precision in `f_beta`."""
    prevalence: Annotated[float, Field(gt=0, lt=1)] | None = None
    """The share of positives expected in production, for a projection beside what was observed."""
    tolerance: (
        Annotated[float | str, Field(union_mode="left_to_right"), AfterValidator(checked_tolerance)] | None
    ) = None
    """Regression: an error this small is fine. In the label's unit, or such as `"10%"` of the label."""
    slices: dict[Name, SliceSettings] = {}
    explore: tuple[Text, ...] = Field((), max_length=MAX_EXPLORED)
    """Columns to search, alone and in pairs, for weak segments."""
    metrics: dict[Name, MetricSettings] = Field({}, max_length=MAX_METRICS)
    gates: dict[Name, GateSettings] = {}
    report: ReportSettings = ReportSettings()
    email: EmailSettings = EmailSettings()
    approval: ApprovalSettings = ApprovalSettings()

    def flags_low_scores(self, model: str = "candidate") -> bool:
        own = self.champion.direction if self.champion and model == "champion" else None
        return (own or self.data.direction) == "lower"

    @field_validator("thresholds", mode="before")
    @classmethod
    def _name_by_number(cls, given: Any) -> Any:
        if isinstance(given, list | tuple):
            return {threshold_name(float(value)): value for value in given}
        return given
