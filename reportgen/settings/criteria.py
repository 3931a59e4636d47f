"""The settings that say what a model must achieve: threshold rules and gates."""

from math import isfinite
from typing import Annotated, Any, Literal, NamedTuple, Self, get_args

from pydantic import AfterValidator, Field, FiniteFloat, ValidationInfo, model_validator

from reportgen.errors import quoted, suggestion
from reportgen.settings.data_sections import TEST
from reportgen.settings.section import Section, Text
from reportgen.stats.metrics.metric_kinds import Metric
from reportgen.stats.metrics.own_kinds import MeanGrade
from reportgen.stats.metrics.registry import CLINICAL_NAMES, SHIPPED, Registry

EVERY_CLASS = "*"
PSI = "psi"
BAND = "band"
"""The slice under which gates and `metrics.csv` know the bands."""
BAND_METRICS = {
    "prevalence": "precision",
    "flag_rate": "flag_rate",
    "recall": "recall",
    "precision": "precision",
}
"""The metrics that a gate can ask of a band, each with its key in a model that flags the band alone."""


_UNMOVED = "is the same at every threshold, so it cannot choose one. Use a metric of the decisions"


def _registry(info: ValidationInfo) -> Registry | None:
    """Return the run's metrics, which the caller passes as the context of the validation.

    Settings that are read from a stored report have no context, so their metric keys go unchecked.
    """
    return info.context if isinstance(info.context, Registry) else None


def _gateable(key: str, info: ValidationInfo) -> str:
    key, metrics = CLINICAL_NAMES.get(key, key), _registry(info)
    if metrics and key not in metrics:
        guess = suggestion(key, metrics.gateable_keys)
        may_be_grade = not (metrics.of_kind(MeanGrade) or guess.endswith("?"))
        raise ValueError(
            f"no metric {quoted(key)}. {guess}{' For a grade, set task: graded.' * may_be_grade}"
        )
    if metrics and not metrics[key].has_interval:
        instead = "flag_rate or recall" if "binary" in metrics[key].tasks else "within_tolerance"
        raise ValueError(f"{quoted(key)} has no interval to judge. Use a rate, such as {instead}.")
    return key


def _tunable(key: str, info: ValidationInfo) -> str:
    key = CLINICAL_NAMES.get(key, key)
    if metrics := _registry(info):
        at_threshold = [
            m.key for m in metrics.for_task("binary") if m.at_threshold and m.has_interval and m.better
        ]
        # Net benefit takes its exchange rate from the threshold, so it cannot compare one with another.
        tunable = [name for name in at_threshold if name != "net_benefit"]
        if key not in tunable and (own := metrics[key]) in metrics.own and own.has_interval:
            why = f"has no direction. Set metrics.{key}.better" if own.at_threshold else _UNMOVED
            raise ValueError(f"{key} {why}.")
        if key not in tunable:
            raise ValueError(
                f"no metric {quoted(key)} that can choose a threshold. {suggestion(key, tunable)}"
            )
    return key


def _check_in_range(metric: Metric, limit: float) -> None:
    key, (low, high) = metric.key, metric.range
    if not low <= limit <= high:
        remedy = "Write 80% as 0.8" if high == 1 or key in SHIPPED else "Give a limit within that range"
        raise ValueError(f"{key} lies between {low:g} and {high:g}, not at {limit:g}. {remedy}.")


Share = Annotated[float, Field(gt=0, le=1)]


class Tolerance(NamedTuple):
    amount: float
    is_relative: bool
    """Whether the amount is a share of the label's size."""

    def allowed(self, label_size: Any) -> Any:
        return self.amount * label_size if self.is_relative else self.amount

    def holds(self, error_size: Any, label_size: Any, precision: float) -> Any:
        """Tell which errors are within the tolerance, for arrays or for Spark columns.

        A prediction of 1.1 for a label of 0.6 is within 0.5, though in binary the gap is a little more.
        """
        allowed = self.allowed(label_size)
        # Rounding may excuse no more than a sliver of the tolerance, however coarsely numbers were stored.
        return (error_size <= allowed + 2 * precision * (label_size + allowed)) & (
            error_size <= allowed * 1.0001
        )

    @classmethod
    def of(cls, given: float | str) -> "Tolerance":
        written = str(given).strip()
        is_relative = written.endswith("%")
        try:
            amount = float(written.removesuffix("%")) / (100 if is_relative else 1)
        except ValueError:
            amount = -1.0
        if not (isfinite(amount) and amount >= 0):
            raise ValueError(
                f'{quoted(written)} is no size of error. Give one in the label\'s unit, such as 5, or "10%".'
            )
        return cls(amount, is_relative)


def checked_tolerance(given: float | str) -> float | str:
    Tolerance.of(given)
    return given


class Rule(Section):
    """A threshold that is solved from the data."""

    capacity: Share | None = None
    """The largest share of cases that may be flagged. Alone: the lowest threshold within it."""
    best: Annotated[str, AfterValidator(_tunable)] | None = None
    """The metric to make as good as the limits allow."""
    at_least: dict[Annotated[str, AfterValidator(_tunable)], FiniteFloat] = {}
    """Floors that the lower end of each metric's interval must meet."""
    per_label: dict[Text, FiniteFloat] = {}
    """Multilabel: fixed values by label, with `"*"` for all others. The rule solves those left."""

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> Self:
        if not self.is_solved and not self.per_label:
            raise ValueError("an empty rule. Give capacity, best or at_least.")
        if (metrics := _registry(info)) is None:
            return self
        for key, floor in self.at_least.items():
            if metrics[key].better != "higher":
                raise ValueError(f"at_least cannot hold {key}, where lower is better. Use its opposite.")
            if metrics[key].is_total:
                raise ValueError(f"{key} grows with the number of cases. Set a floor on a figure per case.")
            _check_in_range(metrics[key], floor)
        return self

    @property
    def metrics(self) -> list[str]:
        """The keys of the metrics that the rule names."""
        return [*filter(None, [self.best]), *self.at_least]

    @property
    def uses_labels(self) -> bool:
        return bool(self.best or self.at_least)

    @property
    def is_solved(self) -> bool:
        return self.capacity is not None or self.uses_labels


Requirement = Literal["at_least", "at_most", "max_worsening", "max_gap", "min_ratio"]
BETWEEN_GROUPS = ("max_gap", "min_ratio")


class GateSettings(Section):
    """A criterion. Give exactly one of at_least, at_most, max_worsening, max_gap and min_ratio."""

    metric: Annotated[str, AfterValidator(_gateable)]
    """The metric to judge."""
    at_least: FiniteFloat | None = None
    """The lowest acceptable value."""
    at_most: FiniteFloat | None = None
    """The highest acceptable value."""
    max_worsening: Annotated[FiniteFloat, Field(ge=0)] | None = None
    """How much worse the value may be than the champion's, or than on the data set `against`."""
    max_gap: Annotated[FiniteFloat, Field(ge=0)] | None = None
    """How far apart any two groups of the slice may be."""
    min_ratio: FiniteFloat | None = None
    """The least that the slice's lowest group may be, as a share of its highest."""
    threshold: Text | None = None
    """The threshold's name. Unset: the operating threshold."""
    slice: Text | None = None
    """A slice, every group of which must meet the limit."""
    group: Text | None = None
    """The one group of the slice to judge."""
    class_: Text | None = Field(None, alias="class")
    """Multiclass and multilabel: the class or label to judge, or `"*"` for every one."""
    dataset: Text | None = None
    """The data set to judge. Unset: `test`, the rows of `data`."""
    against: Text | None = None
    """The data set to compare with. Unset: the champion for `max_worsening`, and `test` for `psi`."""
    basis: Literal["interval", "estimate"] = "interval"
    """Judge the whole 95% interval, or the estimate alone."""
    blocking: bool = True
    """Whether the gate counts towards the verdict."""

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> Self:
        if len(self._limits()) != 1:
            raise ValueError(
                f"{len(self._limits())} limits. Give one of at_least, at_most, max_worsening, max_gap and "
                "min_ratio."
            )
        requirement, limit = self.limit
        if self.group is not None and (self.slice is None or requirement in BETWEEN_GROUPS):
            raise ValueError("group picks one group to judge. Give it with slice, and at_least or at_most.")
        if requirement in BETWEEN_GROUPS and self.slice is None:
            raise ValueError(f"{requirement} compares groups. Name their slice with slice: NAME.")
        self._check_datasets(requirement)
        if (metrics := _registry(info)) is None:
            return self
        if self.against is not None and metrics[self.metric].is_total:
            raise ValueError(f"{self.metric} grows with a data set's size. Use a figure per case.")
        if requirement in BETWEEN_GROUPS:
            self._check_between_groups(metrics[self.metric], requirement, limit)
        elif requirement != "max_worsening":
            _check_in_range(metrics[self.metric], limit)
        elif metrics[self.metric].better is None:
            own = f", or set metrics.{self.metric}.better" * (self.metric not in SHIPPED)
            raise ValueError(f"{self.metric} is neither better high nor low. Use at_least or at_most{own}.")
        return self

    def _check_datasets(self, requirement: Requirement) -> None:
        is_psi = self.metric == PSI
        if is_psi and (requirement != "at_most" or self.class_ or self.threshold):
            raise ValueError(
                "psi is one figure for the model's answers. Give it at_most, and no class or threshold."
            )
        if self.against is not None and not (is_psi or requirement == "max_worsening"):
            raise ValueError(
                f"against compares two data sets, and {requirement} does not. Use max_worsening."
            )
        if (is_psi or self.against is not None) and (self.dataset or TEST) == (self.against or TEST):
            raise ValueError(
                f"it compares {quoted(self.dataset or TEST)} with itself. Set dataset or against to another."
            )
        if self.slice is not None and self.datasets:
            raise ValueError(
                "slices are measured on the test rows alone. Remove slice, or dataset and against."
            )

    @property
    def datasets(self) -> list[str]:
        """The further data sets that the gate names."""
        return [name for name in (self.dataset, self.against) if name and name != TEST]

    @property
    def needs_champion(self) -> bool:
        return self.max_worsening is not None and self.against is None

    def _check_between_groups(self, metric: Metric, requirement: Requirement, limit: float) -> None:
        if metric.is_total:
            raise ValueError(f"{self.metric} grows with a group's size. Use a figure per case.")
        if requirement == "max_gap" and limit >= metric.range[1] - metric.range[0]:
            raise ValueError(f"no gap in {self.metric} can exceed {limit:g}. Write 5 points as 0.05.")
        if requirement == "min_ratio" and metric.range[0] < 0:
            own = f", or set metrics.{self.metric}.range" * (self.metric not in SHIPPED)
            raise ValueError(f"{self.metric} can be negative, so it has no ratio. Use max_gap{own}.")
        if requirement == "min_ratio" and not 0 < limit <= 1:
            raise ValueError(f"min_ratio lies above 0 and up to 1, not at {limit:g}. Write 80% as 0.8.")

    def _limits(self) -> list[tuple[Requirement, float]]:
        return [(key, limit) for key in get_args(Requirement) if (limit := getattr(self, key)) is not None]

    @property
    def limit(self) -> tuple[Requirement, float]:
        return self._limits()[0]
